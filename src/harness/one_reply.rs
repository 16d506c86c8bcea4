//! Has a model go on from a chat that is written out already.

use serde_json::json;

use super::{task::Task, transcript::Transcript};
use crate::{
    input::chat::Finish,
    model::DetectError,
    remote::{Endpoint, failure::FailureKind},
};

/// Returns the model's one reply to the task's messages. Its calls get no
/// answer.
pub fn run(model: &Endpoint, task: &Task) -> Result<Transcript, DetectError> {
    let request = json!({"messages": task.messages});
    let completion = match model.complete(&request, &task.run_name()) {
        Ok(completion) => completion,
        Err(failure) if failure.kind == FailureKind::Blocked => {
            return Ok(Transcript { is_blocked: true, ..Default::default() });
        }
        Err(failure) => return Err(failure.into()),
    };
    let (reasoning, words) = completion.output.reasoning_and_words();
    let mut transcript = Transcript {
        tool_calls: completion.output.tool_calls(),
        is_final: completion.finish == Finish::ByItself,
        is_blocked: completion.finish == Finish::Filtered,
        response: words,
        ..Transcript::default()
    };
    transcript.add_reasoning(&reasoning);
    Ok(transcript)
}
