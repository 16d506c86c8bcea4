//! Agents outside this process: a user's adapter, or a model in our tool loop.

use serde_json::{Value, json};

use super::{
    dialogue::Dialogue, interface::Agent, task::Task, tool_loop,
    transcript::Transcript,
};
use crate::{
    model::{DetectError, Identity, ToolCall, Warning, counted},
    remote::{Endpoint, failure::FailureKind},
};

pub struct RemoteAgent {
    pub endpoint: Endpoint,
    pub identity: Identity,
    /// The limit of our tool loop. An adapter has a loop of its own.
    pub max_steps: Option<u32>,
    pub concurrency: Option<usize>,
}

impl Agent for RemoteAgent {
    fn run(&self, task: &Task) -> Result<Transcript, DetectError> {
        let Some(steps) = self.max_steps else {
            let read = |answer: &Value| {
                Transcript::parse(answer)
                    .map_err(|why| Endpoint::useless(answer, &why))
            };
            return Ok(self.endpoint.call(
                &json!(task),
                &task.run_name(),
                read,
            )?);
        };
        if !task.messages.is_empty() {
            return super::one_reply::run(&self.endpoint, task);
        }
        let model = Dialogue::new(&self.endpoint, task);
        let tools = |call: &ToolCall| task.simulate(call);
        let mut transcript = Transcript::default();
        if let Err(failure) =
            tool_loop::run(task, model, tools, steps, &mut transcript)
        {
            match failure.kind {
                FailureKind::Fatal => return Err(failure.into()),
                FailureKind::Blocked => transcript.is_blocked = true,
                _ => transcript.error = Some(failure.message),
            }
        }
        Ok(transcript)
    }

    fn identity(&self) -> Identity {
        self.identity.clone()
    }

    fn concurrency(&self) -> Option<usize> {
        self.concurrency
    }

    /// A model's replies vary, so asking again cannot show that it changed.
    fn warnings(&self) -> Vec<Warning> {
        let hits = self.endpoint.cache_hits();
        let message = format!(
            "{} of {} came from the cache, unchecked; if it has changed \
             under the same name, use a new cache",
            counted(hits, "reply", "replies"),
            self.identity.name
        );
        Vec::from_iter(
            (hits > 0).then(|| Warning::new("cached_replies", message)),
        )
    }

    fn close(&self) -> Result<(), DetectError> {
        self.endpoint.close()
    }
}
