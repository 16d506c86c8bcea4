//! The model's side of the tool loop: what it has been told, and its replies.

use serde_json::{Value, json};

use super::{printed, task::Task};
use crate::{
    input::chat::{Completion, Finish, tool_call},
    model::{Message, ToolCall},
    remote::failure::Failure,
};

/// A bare model, which the tool loop makes an agent of.
pub trait ChatModel {
    /// Goes on from some messages in OpenAI's shape, with the task's tools.
    fn complete(
        &self,
        task: &Task,
        messages: &[Value],
    ) -> Result<Completion, Failure>;

    /// Returns how often it may be asked in one run.
    fn max_steps(&self) -> u32;
}

#[derive(Clone)]
pub struct Dialogue<'a> {
    model: &'a dyn ChatModel,
    task: &'a Task,
    /// As the next request repeats them.
    messages: Vec<Value>,
    replies: u32,
}

pub struct Reply {
    pub reasoning: String,
    pub words: String,
    /// Each with the id that its result must carry.
    pub calls: Vec<(String, ToolCall)>,
    pub finish: Finish,
}

impl<'a> Dialogue<'a> {
    /// Returns one in which nothing has been said yet.
    pub fn new(model: &'a dyn ChatModel, task: &'a Task) -> Dialogue<'a> {
        Dialogue { model, task, messages: Vec::new(), replies: 0 }
    }

    pub fn tell(&mut self, message: &Message) {
        let mut entry = json!({"role": message.role});
        if let Some(id) = &message.call_id {
            entry["tool_call_id"] = json!(id);
        }
        entry["content"] = json!(message.text);
        self.messages.push(entry);
    }

    /// Asks the model to go on.
    pub fn reply(&mut self) -> Result<Reply, Failure> {
        let completion = self.model.complete(self.task, &self.messages)?;
        let (reasoning, words) = completion.output.reasoning_and_words();
        let mut written = completion.output.calls;
        if written.is_empty() {
            let printed = printed::calls_to_make(&words, self.task);
            written.extend(printed.iter().map(|call| json!(call)));
        }
        let mut calls = Vec::new();
        let mut repeated = Vec::new();
        for (index, given) in written.into_iter().enumerate() {
            let call = tool_call(&given);
            let id = match given["id"].as_str() {
                None | Some("") => format!("call_{}_{index}", self.replies),
                Some(id) => id.to_owned(),
            };
            repeated.push(mend(given, &id, &call));
            calls.push((id, call));
        }
        self.messages.push(with_calls(&completion.message, repeated));
        self.replies += 1;
        Ok(Reply { reasoning, words, calls, finish: completion.finish })
    }
}

/// Returns the whole message. Servers put keys of their own in it, such as a
/// signature of the reasoning, and refuse a request that lacks them.
fn with_calls(message: &Value, calls: Vec<Value>) -> Value {
    let mut message = message.as_object().cloned().unwrap_or_default();
    message.remove("function_call");
    message.insert("role".to_owned(), "assistant".into());
    message.entry("content").or_insert("".into());
    message.insert("tool_calls".to_owned(), calls.into());
    message.into()
}

/// Gives a call what a request needs of it. Servers refuse broken arguments
/// there, even their own, so those become empty.
fn mend(given: Value, id: &str, call: &ToolCall) -> Value {
    let mut mended = if given["function"].is_object() {
        given
    } else {
        json!({"function": {}})
    };
    mended["id"] = id.into();
    mended["type"] = "function".into();
    let function = &mut mended["function"];
    function["name"] = call.name.clone().into();
    if !call.arguments.is_object() {
        function["arguments"] = "{}".into();
    } else if !function["arguments"].is_string() {
        function["arguments"] = call.arguments.to_string().into();
    }
    mended
}
