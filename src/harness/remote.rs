//! Agents outside this process: a user's adapter, or a model in our tool loop.

use serde_json::{Value, json};

use super::{
    dialogue::ChatModel, interface::Agent, one_reply, task::Task, tool_loop,
    transcript::Transcript,
};
use crate::{
    input::chat::Completion,
    model::{DetectError, Identity, Warning, counted},
    remote::{Endpoint, failure::Failure},
};

pub struct RemoteAgent {
    pub endpoint: Endpoint,
    pub identity: Identity,
    /// The limit of our tool loop. An adapter has a loop of its own.
    pub max_steps: Option<u32>,
    pub concurrency: Option<usize>,
    /// Whether the user has said how to tell when it changes.
    pub is_versioned: bool,
}

impl ChatModel for RemoteAgent {
    fn complete(
        &self,
        task: &Task,
        messages: &[Value],
    ) -> Result<Completion, Failure> {
        let mut request = json!({"messages": messages});
        // Some servers refuse an empty list.
        if !(task.tools.is_empty() && self.endpoint.is_server()) {
            request["tools"] = json!(task.tools);
        }
        self.endpoint.complete(&request, &task.run_name())
    }

    fn max_steps(&self) -> u32 {
        self.max_steps.unwrap_or_default()
    }
}

impl Agent for RemoteAgent {
    fn run(&self, task: &Task) -> Result<Transcript, DetectError> {
        if self.max_steps.is_some() {
            return if task.messages.is_empty() {
                tool_loop::run(self, task)
            } else {
                one_reply::run(&self.endpoint, task)
            };
        }
        let read = |answer: &Value| {
            Transcript::parse(answer)
                .map_err(|why| Endpoint::useless(answer, &why))
        };
        Ok(self.endpoint.call(&json!(task), &task.run_name(), read)?)
    }

    fn chat_model(&self) -> Option<&dyn ChatModel> {
        self.max_steps.map(|_| self as &dyn ChatModel)
    }

    fn identity(&self) -> Identity {
        self.identity.clone()
    }

    fn concurrency(&self) -> Option<usize> {
        self.concurrency
    }

    /// A model's replies vary, so asking again cannot show that it changed.
    /// Only its owner can say that it has not.
    fn warnings(&self) -> Vec<Warning> {
        let hits = self.endpoint.cache_hits();
        let message = format!(
            "{} of {} came from the cache, and it may have changed since, so \
             no gate passes; use a new cache, or give its agent file a version",
            counted(hits, "reply", "replies"),
            self.identity.name
        );
        let is_in_doubt = hits > 0 && !self.is_versioned;
        Vec::from_iter(
            is_in_doubt.then(|| Warning::new("cached_replies", message)),
        )
    }

    fn close(&self) -> Result<(), DetectError> {
        self.endpoint.close()
    }
}
