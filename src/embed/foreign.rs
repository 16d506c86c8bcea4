//! The targets of a call: our own, and functions in another language.

use serde_json::{Value, json};

use crate::{
    detector::{
        Target, read_verdict,
        spec::{Kind, Spec},
    },
    model::{Answer, DetectError, Detector, Error, Identity},
    question::agent::{
        Agent, Judge, Judgement, Scenario, Task, Transcript, Verdict,
    },
    rules::RuleSet,
};

/// A detector of ours.
pub struct Opened(Target);

impl Opened {
    /// Opens what `--detector` would.
    pub fn named(name: &str) -> Result<Opened, Error> {
        Spec::parse(name)?.build().map(Opened)
    }

    /// Opens the rule detector, with the keys of a detector file in JSON.
    pub fn rules(settings: &str) -> Result<Opened, Error> {
        let kind = Kind::Rules(super::parse(settings)?);
        Spec { file: None, name: None, kind }.build().map(Opened)
    }

    /// Returns what `rules pin` prints.
    pub fn pin() -> String {
        json!(RuleSet::pinned().pin()).to_string()
    }

    /// Returns the detector.
    pub fn detector(&self) -> &dyn Detector {
        &self.0
    }

    /// Ends its children, and reports whether their answers can be trusted.
    pub fn close(&self) -> Result<(), Error> {
        Ok(self.0.close()?)
    }
}

type Function = dyn Fn(&str) -> Result<String, DetectError> + Send + Sync;

/// A function that answers in JSON: as a detector, a scorer or an adapter
/// does, or as a judge with a [`Judgement`].
pub struct Foreign {
    function: Box<Function>,
    identity: Identity,
}

impl Foreign {
    /// Wraps a function that has this identity, in JSON.
    pub fn new(
        identity: &str,
        function: Box<Function>,
    ) -> Result<Foreign, Error> {
        Ok(Foreign { function, identity: super::parse(identity)? })
    }

    fn ask(&self, request: &Value) -> Result<Value, DetectError> {
        let answer = (self.function)(&request.to_string())?;
        serde_json::from_str(&answer).map_err(DetectError::new)
    }
}

impl Detector for Foreign {
    fn detect(&self, text: &str) -> Answer {
        let threshold =
            self.identity.settings.get("threshold").and_then(Value::as_f64);
        read_verdict(&(self.function)(text)?, threshold)
    }

    fn identity(&self) -> Identity {
        self.identity.clone()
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
        let judgement = answer.and_then(|own| {
            serde_json::from_value(own).map_err(DetectError::new)
        });
        judgement.unwrap_or_else(|err| {
            Judgement::new(Verdict::Error, format!("the judge failed: {err}"))
        })
    }
}
