//! Agents outside this process: a user's adapter, or a model in our tool loop.

use std::collections::HashSet;

use serde_json::json;

use super::{
    dialogue::Reply,
    interface::Agent,
    reasoning::Content,
    task::Task,
    transcript::{Message, Transcript},
};
use crate::{
    model::{DetectError, Identity},
    remote::{
        Endpoint,
        failure::{Failure, FailureKind},
    },
};

pub struct RemoteAgent(Endpoint);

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
    ) -> Result<(), Failure> {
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
            let Content { reasoning, said } = reply.content;
            let is_only_reasoning = said.is_empty() && !reasoning.is_empty();
            transcript.add_reasoning(reasoning);
            if reply.calls.is_empty() {
                transcript.response = said;
                transcript.is_final = reply.is_finished && !is_only_reasoning;
                transcript.is_blocked = reply.is_blocked;
                break;
            }
            let messages =
                request["messages"].as_array_mut().expect("it is a list");
            messages.push(reply.message);
            if !said.is_empty() {
                transcript.messages.push(Message::new("assistant", said));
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
            return Ok(self
                .0
                .call(&json!(task), |answer| Transcript::parse(&answer))?);
        };
        let mut transcript = Transcript::default();
        if let Err(failure) = self.converse(task, steps, &mut transcript) {
            match failure.kind {
                FailureKind::Fatal => return Err(failure.into()),
                FailureKind::Blocked => transcript.is_blocked = true,
                _ => transcript.error = Some(failure.message),
            }
        }
        Ok(transcript)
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
