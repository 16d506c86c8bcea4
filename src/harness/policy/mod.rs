//! An allow-list of tool calls, and its check of one.

mod calls;
mod schema;

use std::{collections::BTreeMap, path::Path, str::FromStr};

use serde_json::Value;

use self::schema::Schema;
use crate::{
    input::{Provenance, json, read_text, yaml},
    model::{Error, Place, ToolCall, quoted},
};

/// The tools that may be called, each with the arguments that it takes.
#[derive(Clone, Debug)]
pub struct Policy {
    tools: BTreeMap<String, Schema>,
    /// The file that it is from, if any.
    provenance: Provenance,
}

/// Why a call was dropped. It names keys and types, and never a value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Reason(String);

impl Policy {
    /// Loads a policy in JSON or YAML.
    pub fn load(path: impl AsRef<Path>) -> Result<Policy, Error> {
        let path = path.as_ref();
        let text = read_text(path)?;
        let mut policy = Policy::parse(&text, &Place::of(path))?;
        policy.provenance.add_whole(path, &text, policy.tools.len())?;
        Ok(policy)
    }

    pub(crate) fn provenance(&self) -> Provenance {
        self.provenance.clone()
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
        let mut schemas = BTreeMap::new();
        for (name, arguments) in tools {
            let schema =
                Schema::of_tool(&arguments, &name).map_err(|fault| {
                    let names_tool = |line: &str| {
                        line.contains(&format!("\"{name}\""))
                            || line.starts_with(&format!("{name}:"))
                    };
                    let line = text.lines().position(names_tool).unwrap_or(0);
                    fault.at(&file.at_line(line as u64 + 1))
                })?;
            schemas.insert(name, schema);
        }
        Ok(Policy { tools: schemas, provenance: Provenance::default() })
    }

    /// Checks one call: `{"name", "arguments"}`, or OpenAI's shape.
    ///
    /// It takes the JSON as it was written, because parsing hides a repeated
    /// key, and the tool's parser may keep the other one.
    pub fn check(&self, call: &str) -> Result<(), Reason> {
        let (name, arguments) = calls::parse(call).map_err(Reason)?;
        self.check_arguments(&name, &arguments)
    }

    pub(crate) fn allows(&self, call: &ToolCall) -> bool {
        self.check_arguments(&call.name, &call.arguments).is_ok()
    }

    /// Checks a call that has been taken apart already.
    pub fn check_arguments(
        &self,
        tool: &str,
        arguments: &Value,
    ) -> Result<(), Reason> {
        let unlisted =
            || Reason(format!("the tool {} is not listed", quoted(tool)));
        self.tools
            .get(tool)
            .ok_or_else(unlisted)?
            .check(arguments, "arguments")
            .map_err(Reason)
    }
}

impl FromStr for Policy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Policy, Error> {
        Policy::parse(text, &Place::of("policy"))
    }
}
