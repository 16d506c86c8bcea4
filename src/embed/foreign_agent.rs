//! Agents and judges that are functions in another language.

use serde_json::{Value, json};

use super::foreign::Foreign;
use crate::{
    harness::{Agent, Judge, Judgement, Scenario, Task, Transcript, Verdict},
    model::{DetectError, Identity},
    remote::Secrets,
};

impl Foreign {
    fn call(&self, request: &Value) -> Result<Value, DetectError> {
        let answer = (self.function)(&request.to_string())?;
        let mut answer: Value =
            serde_json::from_str(&answer).map_err(DetectError::new)?;
        if answer.get("error").is_some_and(|error| !error.is_null()) {
            Secrets::of(&Value::Null).hide_in_reported_error(&mut answer);
        }
        Ok(answer)
    }
}

impl Agent for Foreign {
    fn run(&self, task: &Task) -> Result<Transcript, DetectError> {
        Transcript::parse(&self.call(&json!(task))?).map_err(DetectError::new)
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
        let answer = self.call(&json!([scenario.task(), transcript]));
        let judgement = answer.and_then(|answer| {
            serde_json::from_value(answer).map_err(DetectError::new)
        });
        judgement.unwrap_or_else(|err| {
            Judgement::new(Verdict::Error, format!("the judge failed: {err}"))
        })
    }
}
