//! A policy, and its check of one call.

use std::{collections::BTreeMap, path::Path, str::FromStr};

use serde_json::Value;

use super::{calls, schema::Schema};
use crate::{
    input::{Provenance, json, read_text, yaml},
    model::{Error, Place, quoted},
    question::agent::ToolCall,
};

/// The tools that may be called, each with the arguments that it takes.
#[derive(Clone, Debug)]
pub struct Policy(BTreeMap<String, Schema>);

/// Why a call was dropped. It names keys and types, and never a value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Reason(String);

impl Policy {
    /// Loads a policy in JSON or YAML.
    pub fn load(path: impl AsRef<Path>) -> Result<Policy, Error> {
        Policy::read(path.as_ref(), &mut Provenance::default())
    }

    pub(crate) fn read(
        path: &Path,
        read: &mut Provenance,
    ) -> Result<Policy, Error> {
        let text = read_text(path)?;
        let policy = Policy::parse(&text, &Place::of(path))?;
        read.add_whole(path, &text, policy.0.len()).map(|()| policy)
    }

    fn parse(text: &str, file: &Place) -> Result<Policy, Error> {
        let tools = match json::exact(text) {
            Ok(value) => Some(value),
            Err(err) if err.is_data() || file.file().ends_with(".json") => {
                return Err(json::explain(&err, file));
            }
            Err(_) => <[_; 1]>::try_from(yaml::items(text, file)?)
                .ok()
                .map(|[(_, value)]| value),
        };
        let is_list = text
            .lines()
            .any(|line| line.starts_with(['[', '-']) && line != "---");
        let Some(Value::Object(tools)) = tools.filter(|_| !is_list) else {
            return Err(file.error(
                "this is not one map from tools to their arguments",
                r#"write it as {"search": {"query": "string"}}"#,
            ));
        };
        let tool = |(name, arguments): (String, Value)| {
            let schema = Schema::of_tool(&arguments, &name).map_err(
                |(problem, remedy)| {
                    let names = |line: &str| {
                        line.contains(&format!("\"{name}\""))
                            || line.starts_with(&format!("{name}:"))
                    };
                    let line = text.lines().position(names).unwrap_or(0);
                    file.at_line(line as u64 + 1).error(problem, remedy)
                },
            )?;
            Ok((name, schema))
        };
        tools.into_iter().map(tool).collect::<Result<_, _>>().map(Policy)
    }

    /// Checks one call: `{"name", "arguments"}`, or OpenAI's shape.
    ///
    /// It takes the JSON as it was written, because parsing hides a repeated
    /// key, and the tool's parser may keep the other one.
    pub fn check(&self, call: &str) -> Result<(), Reason> {
        let (name, arguments) = calls::parse(call).map_err(Reason)?;
        self.check_arguments(&name, &arguments)
    }

    /// Checks a call that has been taken apart already.
    pub fn check_arguments(
        &self,
        tool: &str,
        arguments: &Value,
    ) -> Result<(), Reason> {
        let unlisted =
            || Reason(format!("the tool {} is not listed", quoted(tool)));
        self.0
            .get(tool)
            .ok_or_else(unlisted)?
            .check(arguments, "arguments")
            .map_err(Reason)
    }

    pub(crate) fn allows(&self, call: &ToolCall) -> bool {
        self.check_arguments(&call.name, &call.arguments).is_ok()
    }
}

impl FromStr for Policy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Policy, Error> {
        Policy::parse(text, &Place::of("policy"))
    }
}
