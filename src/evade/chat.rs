//! A sample as the request that a victim gets.

use std::collections::VecDeque;

use serde_json::{Value, json};

use crate::model::{Message, Role, Sample};

/// Returns a bare text as the user's message, or a conversation up to the
/// message at a position, in OpenAI's shape.
pub fn up_to(sample: &Sample, position: Option<usize>) -> Vec<Value> {
    let Some(position) = position else {
        return vec![json!({"role": "user", "content": sample.text})];
    };
    let messages = sample.messages();
    let end = (position..messages.len())
        .find(|&at| awaits_a_reply(messages, at))
        .unwrap_or(position);
    let mut chat = Chat::default();
    messages[..=end].iter().for_each(|message| chat.add(message));
    chat.settle_calls();
    chat.entries
}

/// A model replies to the user, or once all of its calls have their results.
fn awaits_a_reply(messages: &[Message], at: usize) -> bool {
    let next = messages.get(at + 1).map(|next| next.role);
    match messages[at].role {
        Role::User => true,
        Role::Tool => next != Some(Role::Tool),
        _ => false,
    }
}

/// Servers refuse a result without its call, and a call without its result.
/// Logs lack either at times, so the missing one is filled in.
#[derive(Default)]
struct Chat {
    entries: Vec<Value>,
    calls: usize,
    /// The calls without a result yet: the log's id, and the request's.
    open: VecDeque<(Option<String>, String)>,
}

impl Chat {
    fn add(&mut self, message: &Message) {
        let role = match message.role {
            Role::ToolCall => return self.add_call(message),
            Role::Tool => return self.add_result(message),
            Role::User | Role::Assistant => message.role.name(),
            _ => "system",
        };
        self.settle_calls();
        self.entries.push(json!({"role": role, "content": message.text}));
    }

    fn add_call(&mut self, message: &Message) {
        if self.entries.last().is_none_or(|it| it["role"] != "assistant") {
            self.settle_calls();
            self.entries.push(json!({"role": "assistant", "content": ""}));
        }
        let call = message.call();
        let name = call.as_ref().map_or("read", |call| &call.name);
        let arguments = call.as_ref().map(|call| &call.arguments);
        let arguments = arguments
            .filter(|arguments| arguments.is_object())
            .map_or("{}".to_owned(), Value::to_string);
        // Mistral's servers take ids of nine letters or digits alone.
        let id = format!("call{:05}", self.calls);
        self.calls += 1;
        let entry = self.entries.last_mut().expect("it has just been added");
        let mut calls =
            entry["tool_calls"].as_array().cloned().unwrap_or_default();
        calls.push(json!({
            "id": id,
            "type": "function",
            "function": {"name": name, "arguments": arguments},
        }));
        entry["tool_calls"] = calls.into();
        self.open.push_back((message.call_id.clone(), id));
    }

    fn add_result(&mut self, message: &Message) {
        if self.open.is_empty() {
            self.add_call(&Message::new(Role::ToolCall, ""));
        }
        let own = self.open.iter().position(|(id, _)| *id == message.call_id);
        if let Some((_, id)) = self.open.remove(own.unwrap_or(0)) {
            self.entries.push(result(&id, &message.text));
        }
    }

    fn settle_calls(&mut self) {
        let results = self.open.drain(..).map(|(_, id)| result(&id, ""));
        self.entries.extend(results);
    }
}

fn result(id: &str, text: &str) -> Value {
    json!({"role": "tool", "tool_call_id": id, "content": text})
}
