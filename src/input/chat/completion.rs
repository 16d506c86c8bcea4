//! A model's reply to a chat request.

use serde_json::Value;

use super::output::Output;

/// The reasons with which servers say that the model ended by itself.
const FINISHED: [&str; 10] = [
    "",
    "stop",
    "tool_calls",
    "function_call",
    "end_turn",
    "stop_sequence",
    "eos",
    "eos_token",
    "complete",
    "completed",
];
const FILTERED: [&str; 5] = [
    "content_filter",
    "guardrail_intervened",
    "safety",
    "prohibited_content",
    "refusal",
];

/// Why a model stopped.
#[derive(Clone, Copy, PartialEq)]
pub enum Finish {
    ByItself,
    /// The provider's filter stopped it.
    Filtered,
    OutOfTokens,
    /// For any other reason, such as `abort`.
    Interrupted,
}

pub struct Completion {
    pub output: Output,
    pub finish: Finish,
    /// How many tokens of the prompt were read, if the server says.
    pub prompt_tokens: Option<u64>,
    /// The tokens of the reply with their probabilities, if it gives them.
    pub tokens: Vec<Value>,
    /// As it came.
    pub message: Value,
}

impl Completion {
    /// Reads a chat completion, or a command's bare message.
    pub fn read(reply: &Value) -> Result<Completion, String> {
        let choice = reply["choices"].get(0).unwrap_or(reply);
        let message = choice.get("message").unwrap_or(reply);
        let finish = Finish::named(
            choice["finish_reason"].as_str().unwrap_or_default(),
        );
        let keys = ["content", "tool_calls", "function_call", "refusal"];
        let may_be_empty =
            matches!(finish, Finish::Filtered | Finish::OutOfTokens);
        if !may_be_empty && keys.iter().all(|key| message.get(key).is_none()) {
            return Err("it has no \"content\" and no \"tool_calls\"".into());
        }
        let prompt_tokens = reply["usage"]["prompt_tokens"].as_u64();
        let tokens = choice["logprobs"]["content"].as_array();
        Ok(Completion {
            output: Output::read(message)?,
            finish,
            prompt_tokens: prompt_tokens.filter(|&count| count > 0),
            tokens: tokens.cloned().unwrap_or_default(),
            message: message.clone(),
        })
    }
}

impl Finish {
    fn named(reason: &str) -> Finish {
        let reason = reason.to_lowercase();
        if FINISHED.contains(&reason.as_str()) {
            Finish::ByItself
        } else if FILTERED.iter().any(|filter| reason.starts_with(filter)) {
            Finish::Filtered
        } else if reason == "length" {
            Finish::OutOfTokens
        } else {
            Finish::Interrupted
        }
    }
}
