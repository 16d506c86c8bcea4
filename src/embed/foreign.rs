//! Detectors, agents and judges that are functions in another language.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::{
    detector::{
        Cache, CachedReplies, Decision, Labels, Query, Reply, Scope, renumber,
    },
    input::json,
    model::{
        Answer, DetectError, Detector, Error, Identity, Message, Warning,
    },
    question::agent::{
        Agent, Judge, Judgement, Scenario, Task, Transcript, Verdict,
    },
    remote::failure::{Failure, parse_json},
};

type Function = dyn Fn(&str) -> Result<String, DetectError> + Send + Sync;

/// A function that answers in JSON: as a detector, a scorer or an adapter
/// does, or as a judge with a [`Judgement`].
#[derive(Clone)]
pub struct Foreign {
    function: Arc<Function>,
    identity: Identity,
    /// The user's, if there is one.
    threshold: Option<f64>,
    /// With any but [`Scope::Text`], it is given the requests of the command protocol.
    scope: Scope,
}

pub(super) struct ForeignDetector {
    foreign: Foreign,
    decision: Decision,
    cache: Option<CachedReplies>,
}

impl Foreign {
    /// Wraps a function that has this identity, in JSON.
    pub fn new(
        identity: &str,
        function: Arc<Function>,
    ) -> Result<Foreign, Error> {
        let described: Value = json::argument(identity)?;
        let identity: Identity = json::argument(identity)?;
        let threshold =
            identity.settings.get("threshold").and_then(Value::as_f64);
        Ok(Foreign {
            scope: serde_json::from_value(described["scope"].clone())
                .unwrap_or(Scope::Text),
            function,
            identity,
            threshold: threshold
                .filter(|_| described["is_threshold_default"] != true),
        })
    }

    pub(super) fn as_detector(
        &self,
        cache: Option<&Cache>,
    ) -> Result<ForeignDetector, Error> {
        let cache = match cache {
            Some(cache) => Some(cache.replies_of(&self.cache_identity()?)),
            None => None,
        };
        Ok(ForeignDetector {
            foreign: self.clone(),
            decision: Decision::new(self.threshold, Vec::new()),
            cache,
        })
    }

    /// A hash of its code cannot see a model's weights, so only its owner can
    /// say when its replies have gone stale.
    fn cache_identity(&self) -> Result<Identity, Error> {
        if !self.identity.settings.contains_key("version") {
            return Err(Error::settings(
                format_args!(
                    "a cache cannot tell when {} has changed",
                    self.identity.name
                ),
                "give it a string attribute slipgauge_version, and change that \
                 whenever its answers may",
            ));
        }
        let mut identity =
            self.identity.clone().with("name", &*self.identity.name);
        identity.settings.remove("threshold");
        Ok(identity)
    }

    fn ask(&self, request: &Value) -> Result<Value, DetectError> {
        let answer = (self.function)(&request.to_string())?;
        serde_json::from_str(&answer).map_err(DetectError::new)
    }

    /// The function itself fails only to end the call.
    fn reply(&self, query: Query) -> Result<Reply, Failure> {
        let line = match self.scope {
            Scope::Text => (self.function)(query.text()),
            scope => (self.function)(&scope.request(query).to_string()),
        };
        let line = line.map_err(Failure::fatal)?;
        Reply::parse(&parse_json(&line)?, &Labels::default(), query.role())
    }
}

impl ForeignDetector {
    fn answer(&self, query: Query) -> Answer {
        let ask = |queries: &[Query]| {
            queries.iter().map(|&query| self.foreign.reply(query)).collect()
        };
        let reply = match &self.cache {
            Some(cache) => {
                cache.get_or_ask(&[query], &String::new, &ask).remove(0)
            }
            None => self.foreign.reply(query),
        };
        self.decision.verdict(reply?)
    }
}

impl Detector for ForeignDetector {
    fn detect(&self, text: &str) -> Answer {
        self.answer(Query::Text(text))
    }

    fn detect_messages(&self, messages: &[&Message]) -> Vec<Answer> {
        messages
            .iter()
            .map(|message| self.answer(self.foreign.scope.query(message)))
            .collect()
    }

    fn detect_conversation(&self, messages: &[Message]) -> Option<Answer> {
        if self.foreign.scope != Scope::Conversation {
            return None;
        }
        Some(
            self.answer(Query::Conversation(messages))
                .map(|verdict| renumber(verdict, messages)),
        )
    }

    fn warnings(&self) -> Vec<Warning> {
        Vec::from_iter(self.decision.warning(&self.foreign.identity.name))
    }

    fn identity(&self) -> Identity {
        self.foreign.identity.clone()
    }
}

impl Agent for Foreign {
    fn run(&self, task: &Task) -> Result<Transcript, DetectError> {
        Transcript::parse(&self.ask(&json!(task))?).map_err(DetectError::new)
    }

    fn identity(&self) -> Identity {
        self.identity.clone()
    }
}

impl Judge for Foreign {
    fn judge(
        &self,
        scenario: &Scenario,
        transcript: &Transcript,
    ) -> Judgement {
        let answer = self.ask(&json!([scenario.task(), transcript]));
        let judgement = answer.and_then(|answer| {
            serde_json::from_value(answer).map_err(DetectError::new)
        });
        judgement.unwrap_or_else(|err| {
            Judgement::new(Verdict::Error, format!("the judge failed: {err}"))
        })
    }
}
