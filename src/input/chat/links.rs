//! What a log itself says about where a row or a span belongs.

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::shape::{COMPANIONS, first};
use crate::input::{ids::without_zero_fraction, placeholder::is_placeholder};

/// What logs and traces call the id of a conversation, the widest first.
pub const CONVERSATION_KEYS: [&str; 19] = [
    "langfuse.session.id",
    "session.id",
    "gen_ai.conversation.id",
    "conversation_id",
    "conversationId",
    "thread_id",
    "threadId",
    "chat_id",
    "chatId",
    "session_id",
    "sessionId",
    "gen_ai.thread.id",
    "gcp.vertex.agent.session_id",
    "traceloop.association.properties.session_id",
    "traceloop.association.properties.thread_id",
    "langsmith.metadata.session_id",
    "langsmith.metadata.thread_id",
    "ai.telemetry.metadata.sessionId",
    "mlflow.trace.session",
];
const TRACE_KEYS: [&str; 2] = ["trace_id", "traceId"];
/// The objects in a row that may hold those.
const HOLDERS: [&str; 6] =
    ["metadata", "request", "body", "params", "context", "attributes"];
/// What programs write where they have no id.
const NO_IDS: [&str; 7] =
    ["null", "none", "nan", "n/a", "undefined", "unknown", "default"];

/// What a row or a span is to its conversation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Step {
    /// A row of a table: a text, a request or a finished chat.
    #[default]
    Row,
    /// A call of a model, with what it was sent.
    Call,
    /// A call that has lost its first messages.
    PartialCall,
    /// A call that may have lost its last messages.
    CutCall,
    /// A call of which there is only the reply.
    Reply,
    /// A call of which there is neither.
    Uncaptured,
    /// A call whose messages are cut off, or in no known shape.
    Unreadable,
    /// What a tool or a retriever gave.
    Result,
    /// A tool's span without its result.
    BlankResult,
    /// The span of an agent or a chain, which mostly repeats those within it.
    Outer,
    /// An agent's span that does not show what the agent was asked.
    BlankOuter,
    /// Any other span. It may still name the conversation.
    Other,
}

impl Step {
    pub(super) const ALL: [Step; 12] = [
        Step::Row,
        Step::Call,
        Step::PartialCall,
        Step::CutCall,
        Step::Reply,
        Step::Uncaptured,
        Step::Unreadable,
        Step::Result,
        Step::BlankResult,
        Step::Outer,
        Step::BlankOuter,
        Step::Other,
    ];

    pub fn is_captured_call(self) -> bool {
        matches!(self, Step::Call | Step::PartialCall | Step::CutCall)
    }

    pub fn is_call_without_messages(self) -> bool {
        matches!(self, Step::Reply | Step::Uncaptured | Step::Unreadable)
    }
}

/// Each id is a hash, and each time is in nanoseconds. Zero is for none.
#[derive(Clone, Copy, Default)]
pub struct Links {
    pub step: Step,
    pub conversation: u64,
    pub trace: u64,
    /// A span and the one around it, or a response and the one before it.
    pub span: u64,
    pub parent: u64,
    pub start: u64,
    pub end: u64,
}

impl Links {
    /// Reports whether the log has said what its row belongs with.
    pub fn has_conversation(&self) -> bool {
        self.conversation != 0 || self.span != 0 || self.parent != 0
    }

    /// Reads the ids beside a row's chat. A data set numbers its finished
    /// chats afresh in each file, so such a number holds only in `file`.
    pub fn of_row(row: &Value, is_request: bool, file: &str) -> Links {
        // The session of a LangChain run is its whole project.
        let is_run = row.get("run_type").is_some();
        let holder = if is_run { &row["extra"] } else { row };
        let mut conversation = id_within(holder, &CONVERSATION_KEYS, 0);
        let mut trace = id_within(row, &TRACE_KEYS, 0);
        // The Responses API has ids of its own, each with a prefix.
        let request = first(row, &["request", "body"]).unwrap_or(row);
        let response = first(row, &["response"]).unwrap_or(row);
        let own = |cell: &Value, prefix: &str| {
            let id = cell.get("id").unwrap_or(cell).as_str()?;
            id.starts_with(prefix).then(|| id.to_owned())
        };
        conversation = own(&request["conversation"], "conv_").or(conversation);
        let reply = own(response, "resp_").or_else(|| own(row, "resp_"));
        let previous = own(&request["previous_response_id"], "resp_");
        // LiteLLM makes up a session for each request that comes without one,
        // so its sessions can join requests, but not keep them apart.
        if row.get("call_type").is_some() {
            trace = conversation.take().or(trace);
        }
        if let Some(id) = &mut conversation
            && !is_request
            && id.parse::<u64>().is_ok()
        {
            id.push_str(file);
        }
        Links {
            conversation: hash_of_id(conversation.as_deref()),
            trace: hash_of_id(trace.as_deref()),
            span: hash_of_id(reply.as_deref()),
            parent: hash_of_id(previous.as_deref()),
            ..Links::default()
        }
    }
}

/// Reports whether a column is of use in a row that has a chat.
pub fn is_beside_chats(column: &str) -> bool {
    let name = without_holder(column);
    COMPANIONS.contains(&column)
        || matches!(
            name,
            "call_type"
                | "run_type"
                | "extra"
                | "conversation"
                | "previous_response_id"
        )
        || HOLDERS.contains(&name)
        || TRACE_KEYS.contains(&name)
        || CONVERSATION_KEYS.contains(&name)
}

/// A flat table calls a nested key `metadata.session_id`, say.
fn without_holder(column: &str) -> &str {
    match column.split_once('.') {
        Some((holder, name)) if HOLDERS.contains(&holder) => name,
        _ => column,
    }
}

fn id_within(object: &Value, keys: &[&str], depth: usize) -> Option<String> {
    let members = object.as_object()?;
    let ids = members.iter().filter_map(|(column, cell)| {
        let name = without_holder(column);
        let rank = keys.iter().position(|&key| key == name)?;
        let id = id_in(cell)?;
        // Loggers add the operating system's thread under that name.
        let is_of_the_system = name.starts_with("thread")
            && id.parse::<u64>().is_ok_and(|number| number >= 1000);
        (!is_of_the_system).then_some((rank, id))
    });
    ids.min().map(|(_, id)| id).or_else(|| {
        members
            .iter()
            .filter(|(column, _)| depth < 2 && HOLDERS.contains(&&***column))
            .find_map(|(_, holder)| id_within(holder, keys, depth + 1))
    })
}

/// Returns the id that a cell holds, spelt one way.
pub fn id_in(cell: &Value) -> Option<String> {
    let text = match cell {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => return None,
    };
    let id = without_zero_fraction(text.trim());
    let id = id.strip_prefix("0x").unwrap_or(id);
    let is_none = id.is_empty()
        || is_placeholder(id)
        || NO_IDS.iter().any(|none| none.eq_ignore_ascii_case(id))
        // OpenTelemetry's invalid id.
        || id.len() >= 16 && id.bytes().all(|byte| byte == b'0');
    (!is_none).then(|| id.to_owned())
}

pub fn hash_of_id(id: Option<&str>) -> u64 {
    id.map_or(0, |id| xxh3_64(id.as_bytes()))
}
