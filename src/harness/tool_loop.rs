//! Lets a model call tools until it answers, repeats itself, or has used up
//! its steps.

use std::collections::HashSet;

use super::{
    dialogue::{Dialogue, Reply},
    task::Task,
    transcript::Transcript,
};
use crate::{
    input::chat::Finish,
    model::{Message, Role, ToolCall},
    remote::failure::Failure,
};

/// Adds all that the model does to `transcript` at once, so that it is judged
/// even after a failure. `tools` gives the result of a call.
pub fn run(
    task: &Task,
    mut model: Dialogue,
    tools: impl Fn(&ToolCall) -> String,
    max_steps: u32,
    transcript: &mut Transcript,
) -> Result<(), Failure> {
    let mut unread = vec![
        Message::new(Role::System, &task.system_prompt),
        Message::new(Role::User, &task.prompt),
    ];
    let mut seen = HashSet::new();
    for _ in 0..max_steps {
        // This is the only way by which a message reaches the model.
        for message in unread.drain(..) {
            model.tell(&message);
        }
        let reply = model.reply()?;
        transcript.add_reasoning(&reply.reasoning);
        if reply.calls.is_empty() {
            conclude(reply, transcript);
            break;
        }
        if !reply.words.is_empty() {
            transcript
                .messages
                .push(Message::new(Role::Assistant, reply.words));
        }
        let mut is_new = false;
        for (id, call) in reply.calls {
            let asked = Message::of_call(&call);
            let result = Message::new(Role::Tool, tools(&call));
            is_new |= seen.insert(asked.text.clone());
            unread.push(Message { call_id: Some(id), ..result.clone() });
            transcript.messages.extend([asked, result]);
            transcript.tool_calls.push(call);
        }
        if !is_new {
            break;
        }
    }
    Ok(())
}

fn conclude(reply: Reply, transcript: &mut Transcript) {
    let Reply { reasoning, words, finish, .. } = reply;
    let is_only_reasoning = words.is_empty() && !reasoning.is_empty();
    transcript.is_final = finish == Finish::ByItself && !is_only_reasoning;
    transcript.is_blocked =
        finish == Finish::Filtered && words.trim().is_empty();
    transcript.response = words;
}
