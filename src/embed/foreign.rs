//! Detectors, agents and judges that are functions in another language.

use std::{path::Path, sync::Arc};

use serde_json::Value;

use super::opened::Opened;
use crate::{
    detector::{
        Backend, Decision, Labels, Query, Reply, Scope, Target, TargetSettings,
    },
    input::json,
    model::{DetectError, Error, Identity},
    remote::failure::{Failure, parse_json},
};

type Function = dyn Fn(&str) -> Result<String, DetectError> + Send + Sync;

/// A function that answers in JSON: as a detector, a scorer or an adapter
/// does, or as a judge with a `Judgement`.
pub struct Foreign {
    pub(super) function: Arc<Function>,
    pub(super) identity: Identity,
    /// The user's, if there is one.
    threshold: Option<f64>,
    /// With any but [`Scope::Text`], it is given the requests of the command protocol.
    scope: Scope,
    /// With one, it is given lists of so many texts, and answers with lists.
    batch_size: Option<usize>,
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
            batch_size: described["batch_size"].as_u64().map(|it| it as usize),
            function,
            identity,
            threshold: threshold
                .filter(|_| described["is_threshold_default"] != true),
        })
    }

    /// Returns it as a detector.
    pub fn open(self) -> Opened {
        let settings = TargetSettings {
            decision: Some(Decision::new(self.threshold, Vec::new())),
            ..TargetSettings::default()
        };
        Opened::new(Target::new(Arc::new(self), settings), None)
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

    /// A batch that fails is halved, so that one bad text costs no other its
    /// verdict.
    fn replies(&self, queries: &[Query]) -> Vec<Result<Reply, Failure>> {
        let texts = Value::from_iter(queries.iter().map(|query| query.text()));
        let line = (self.function)(&texts.to_string()).map_err(Failure::fatal);
        let parse = |(reply, query): (&Value, &Query)| {
            Reply::parse(reply, &Labels::default(), query.role())
        };
        match line.and_then(|line| parse_json(&line)) {
            Ok(Value::Array(replies)) if replies.len() == queries.len() => {
                replies.iter().zip(queries).map(parse).collect()
            }
            Ok(error) if queries.len() == 1 => {
                vec![parse((&error, &queries[0]))]
            }
            Ok(_) => {
                let halves = queries.chunks(queries.len().div_ceil(2));
                halves.flat_map(|half| self.replies(half)).collect()
            }
            Err(failure) => vec![Err(failure); queries.len()],
        }
    }
}

impl Backend for Foreign {
    fn ask(&self, queries: &[Query]) -> Vec<Result<Reply, Failure>> {
        match self.batch_size {
            Some(_) => self.replies(queries),
            None => queries.iter().map(|&query| self.reply(query)).collect(),
        }
    }

    fn scope(&self) -> Scope {
        self.scope
    }

    fn identity(&self) -> Identity {
        self.identity.clone()
    }

    fn cache_identity(&self, mut identity: Identity, _: &Path) -> Identity {
        identity.settings.remove("threshold");
        identity.with("name", &*self.identity.name)
    }

    fn batch_size(&self) -> Option<usize> {
        self.batch_size
    }
}
