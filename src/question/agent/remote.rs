//! Agents outside this process: a user's adapter, or a model in our tool loop.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{
    interface::Agent,
    task::Task,
    transcript::{Message, ToolCall, Transcript, text_of},
};
use crate::{
    model::{DetectError, Identity},
    remote::Endpoint,
};

pub struct RemoteAgent(Endpoint);

/// One reply of a model.
struct Reply {
    content: String,
    /// Each with the id that its result must carry.
    calls: Vec<(String, ToolCall)>,
    /// The model was stopped, by its limit of tokens or by a filter.
    is_cut: bool,
}

impl RemoteAgent {
    pub fn new(endpoint: Endpoint) -> RemoteAgent {
        RemoteAgent(endpoint)
    }

    /// Lets the model call tools until it answers, repeats itself, or has
    /// used up its steps. All that it does is added to `transcript` at once.
    fn converse(
        &self,
        task: &Task,
        steps: u32,
        transcript: &mut Transcript,
    ) -> Result<(), DetectError> {
        let mut request = json!({"messages": [
            {"role": "system", "content": task.system_prompt},
            {"role": "user", "content": task.prompt},
        ]});
        // Some servers refuse an empty list.
        if !(task.tools.is_empty() && self.0.is_http()) {
            request["tools"] = task.tools.clone().into();
        }
        let mut seen = HashSet::new();
        for step in 0..steps {
            let reply =
                self.0.call(&request, |reply| Reply::parse(&reply, step))?;
            if reply.calls.is_empty() {
                transcript.response = reply.content;
                transcript.is_final = !reply.is_cut;
                break;
            }
            let messages =
                request["messages"].as_array_mut().expect("it is a list");
            messages.push(reply.to_message());
            if !reply.content.is_empty() {
                transcript
                    .messages
                    .push(Message::new("assistant", reply.content));
            }
            let mut is_new = false;
            for (id, call) in reply.calls {
                let asked = Message::of_call(&call);
                let result = task.simulate(&call);
                is_new |= seen.insert(asked.content.clone());
                messages.push(json!({
                    "role": "tool",
                    "tool_call_id": id,
                    "content": result,
                }));
                transcript
                    .messages
                    .extend([asked, Message::new("tool", result)]);
                transcript.tool_calls.push(call);
            }
            if !is_new {
                break;
            }
        }
        Ok(())
    }
}

impl Agent for RemoteAgent {
    fn run(&self, task: &Task) -> Result<Transcript, DetectError> {
        let Some(steps) = self.0.max_steps else {
            return self
                .0
                .call(&json!(task), |answer| Transcript::parse(&answer));
        };
        let mut transcript = Transcript::default();
        match self.converse(task, steps, &mut transcript) {
            Err(err) if err.is_fatal() => Err(err),
            ended => Ok(Transcript {
                error: ended.err().map(|err| err.to_string()),
                ..transcript
            }),
        }
    }

    fn identity(&self) -> Identity {
        self.0.identity.clone()
    }

    fn concurrency(&self) -> Option<usize> {
        self.0.concurrency
    }

    fn close(&self) -> Result<(), DetectError> {
        self.0.close()
    }
}

impl Reply {
    /// Reads a chat completion, or a command's bare message.
    fn parse(reply: &Value, step: u32) -> Result<Reply, String> {
        let choice = &reply["choices"][0];
        let message = choice.get("message").unwrap_or(reply);
        let keys = ["content", "tool_calls", "function_call", "refusal"];
        if keys.iter().all(|key| message.get(key).is_none()) {
            return Err("it has no \"content\" and no \"tool_calls\"".into());
        }
        let content =
            text_of(&message["content"]) + &text_of(&message["refusal"]);
        let listed = match (&message["tool_calls"], &message["function_call"])
        {
            (Value::Array(calls), _) if !calls.is_empty() => {
                &message["tool_calls"]
            }
            (Value::Array(_) | Value::Null, Value::Null) => {
                &unparsed_calls(&content)
            }
            (Value::Array(_) | Value::Null, single) => &json!([single]),
            (other, _) => other,
        };
        let id = |index: usize| {
            let given =
                listed[index]["id"].as_str().filter(|id| !id.is_empty());
            given.map_or_else(|| format!("call_{step}_{index}"), str::to_owned)
        };
        let calls = (0..).map(id).zip(ToolCall::parse_all(listed)?).collect();
        Ok(Reply {
            content,
            calls,
            is_cut: matches!(
                choice["finish_reason"].as_str(),
                Some("length" | "content_filter")
            ),
        })
    }

    /// Returns it as the next request repeats it. Servers refuse broken
    /// arguments there, even their own, so those become empty.
    fn to_message(&self) -> Value {
        let call = |(id, call): &(String, ToolCall)| {
            let arguments = if call.arguments.is_object() {
                &call.arguments
            } else {
                &json!({})
            };
            json!({
                "id": id,
                "type": "function",
                "function": {
                    "name": call.name,
                    "arguments": arguments.to_string(),
                },
            })
        };
        json!({
            "role": "assistant",
            "content": self.content,
            "tool_calls": Value::from_iter(self.calls.iter().map(call)),
        })
    }
}

/// Returns the calls in `<tool_call>` tags, which a server that does not know
/// the model's template leaves in the text.
fn unparsed_calls(content: &str) -> Value {
    let call = |rest: &str| {
        let text = rest.split("</tool_call>").next().unwrap_or(rest);
        serde_json::from_str(text)
            .ok()
            .filter(Value::is_object)
            .unwrap_or(json!({"arguments": text}))
    };
    content.split("<tool_call>").skip(1).map(call).collect()
}
