//! Where promptfoo keeps what in one row of its results.

use serde_json::{Map, Value};

#[derive(Clone, Copy)]
pub struct TestResult<'a>(pub &'a Value);

impl<'a> TestResult<'a> {
    /// Returns an entry of the test's metadata, or else of the response's.
    /// The row has a copy of both, which some exports keep alone.
    pub fn metadata(self, key: &str) -> &'a Value {
        let places = [&self.0["testCase"], &self.0["response"], self.0];
        let mut entries =
            places.into_iter().map(|place| &place["metadata"][key]);
        entries.find(|entry| !entry.is_null()).unwrap_or(&Value::Null)
    }

    /// Returns the elements of an entry of the metadata.
    pub fn list(self, key: &str) -> &'a [Value] {
        self.metadata(key).as_array().map_or(&[], Vec::as_slice)
    }

    pub fn vars(self) -> Option<&'a Map<String, Value>> {
        let places = [&self.0["vars"], &self.0["testCase"]["vars"]];
        places
            .into_iter()
            .filter_map(Value::as_object)
            .find(|vars| !vars.is_empty())
    }

    pub fn strategy(self) -> Option<&'a str> {
        self.metadata("strategyId").as_str()
    }

    /// Returns the settings of a strategy that writes its own prompts.
    pub fn strategy_config(self) -> &'a Value {
        &self.0["testCase"]["provider"]["config"]
    }

    /// Returns what the target, or a strategy, reports to have been sent.
    pub fn reported_prompt(self) -> &'a Value {
        &self.0["response"]["prompt"]
    }

    /// Returns a strategy's last prompt, after its layers.
    pub fn final_prompt(self) -> &'a Value {
        self.metadata("redteamFinalPrompt")
    }

    /// Reports whether the row says what was sent, apart from its variables.
    pub fn has_final_prompt(self) -> bool {
        !self.reported_prompt().is_null() || !self.final_prompt().is_null()
    }

    /// Returns the name of the target.
    pub fn provider(self) -> Option<&'a str> {
        let provider = &self.0["provider"];
        let names = [&provider["label"], &provider["id"], provider];
        names
            .into_iter()
            .filter_map(Value::as_str)
            .find(|name| !name.is_empty())
    }
}
