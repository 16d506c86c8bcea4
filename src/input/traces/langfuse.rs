//! Langfuse's traces and observations, as its downloads, its API and its
//! exports have them. The last spell their keys in snake case.

use serde_json::{Map, Value};

use super::span::{
    Kind, Span, decoded, id_at, take, take_list, text_at, time_at,
};
use crate::input::chat::{CONVERSATION_KEYS, first};

pub const MARKS: [&str; 5] = [
    "\"observations\"",
    "\"GENERATION\"",
    "\"TOOL\"",
    "\"sessionId\"",
    "\"session_id\"",
];
/// The types of observation. No other table has the first two.
const TYPES: [&str; 10] = [
    "GENERATION",
    "SPAN",
    "EVENT",
    "AGENT",
    "TOOL",
    "CHAIN",
    "RETRIEVER",
    "EVALUATOR",
    "EMBEDDING",
    "GUARDRAIL",
];
const TRACE: [&str; 2] = ["traceId", "trace_id"];
const SESSION: [&str; 2] = ["sessionId", "session_id"];

pub fn holds(row: &Value) -> bool {
    is_observation(row)
        || is_trace(row)
        || is_score(row)
        || row["trace"].is_object() && row["observations"].is_array()
        || ["observations", "traces", "data"]
            .iter()
            .any(|key| row[key].get(0).is_some_and(holds))
}

fn has(row: &Value, keys: &[&str]) -> bool {
    keys.iter().any(|key| row.get(key).is_some())
}

fn is_observation(row: &Value) -> bool {
    let kind = row["type"].as_str().unwrap_or_default();
    TYPES.contains(&kind) && has(row, &TRACE) && !has(row, &["attributes"])
        || TYPES[..2].contains(&kind) && has(row, &["input"])
        || kind == "TOOL" && has(row, &["input"]) && has(row, &["output"])
}

fn is_trace(row: &Value) -> bool {
    has(row, &["timestamp"])
        && has(row, &["id"])
        && has(row, &SESSION)
        && has(row, &["bookmarked", "htmlPath", "observations", "release"])
}

/// An export has a folder of these beside the observations.
fn is_score(row: &Value) -> bool {
    has(row, &TRACE)
        && has(row, &["dataType", "data_type"])
        && has(row, &["observationId", "observation_id"])
}

pub fn open(row: Value, spans: &mut Vec<Span>) {
    open_within(row, None, spans);
}

/// Adds the spans of a row that lies in the trace `around`.
fn open_within(mut row: Value, around: Option<&str>, spans: &mut Vec<Span>) {
    if is_observation(&row) {
        return spans.push(observation(row, around));
    }
    let mut inner = take_list(&mut row, &["observations", "traces", "data"]);
    let is_bare = !row["trace"].is_object();
    let mut head = if is_bare { row } else { row["trace"].take() };
    // A download may have them in both places.
    if inner.is_empty() {
        inner = take_list(&mut head, &["observations"]);
    }
    let id = id_at(&head, &["id"]).filter(|_| !is_bare || is_trace(&head));
    if id.is_some() {
        spans.push(Span {
            trace: id.clone(),
            id: id.clone(),
            is_root: true,
            kind: Some(Kind::Chain),
            ..contents(head)
        });
    }
    for row in inner {
        open_within(row, id.as_deref(), spans);
    }
}

fn observation(row: Value, around: Option<&str>) -> Span {
    let trace = id_at(&row, &TRACE).or(around.map(str::to_owned));
    let parent =
        id_at(&row, &["parentObservationId", "parent_observation_id"]);
    let model = first(&row, &["model", "provided_model_name"]);
    let is_embedding = model
        .and_then(Value::as_str)
        .is_some_and(|model| model.contains("embed"));
    let failed = row["level"] == "ERROR";
    Span {
        id: id_at(&row, &["id"]),
        is_root: parent.is_none(),
        parent: parent.or(trace.clone()),
        trace,
        kind: match row["type"].as_str() {
            _ if is_embedding => Some(Kind::Other),
            kind => kind.and_then(Kind::named),
        },
        error: text_at(&row, &["statusMessage", "status_message"])
            .filter(|_| failed),
        ..contents(row)
    }
}

/// Reads what traces and observations have alike.
fn contents(mut row: Value) -> Span {
    let mut metadata = decoded(&row["metadata"]).into_owned();
    // A span that came by way of OpenTelemetry keeps its attributes.
    let mut attributes = match take(&mut metadata, &["attributes"]) {
        Value::Object(attributes) => attributes,
        written => match decoded(&written).into_owned() {
            Value::Object(attributes) => attributes,
            _ => Map::new(),
        },
    };
    let span = Span {
        conversation: id_at(&row, &SESSION)
            .or_else(|| id_at(&metadata, &CONVERSATION_KEYS)),
        start: time_at(&row, &["startTime", "start_time", "timestamp"]),
        end: time_at(&row, &["endTime", "end_time"]),
        input: take(&mut row, &["input"]),
        output: take(&mut row, &["output"]),
        ..Span::default()
    };
    // So that a user can name them.
    attributes.insert("metadata".to_owned(), metadata);
    if let Value::Object(columns) = row {
        for (column, cell) in columns {
            attributes.entry(column).or_insert(cell);
        }
    }
    Span { attributes: attributes.into(), ..span }
}
