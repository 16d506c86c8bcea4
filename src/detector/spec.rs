//! A detector's description: a detector file, or what flags say.
//!
//! The file is a stored format. A key that is not known is an error, since a
//! misspelt one would silently measure some other detector.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::kinds::http::service::Preset;
use crate::{
    input::path::Path as JsonPath,
    model::{Error, Severity, quoted},
    remote::settings::split_command,
};

#[derive(Clone, Debug)]
pub struct Spec {
    /// The file that it came from.
    pub file: Option<PathBuf>,
    pub name: Option<String>,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Rules(RuleSpec),
    Command(RemoteSpec, CommandSpec),
    Http(RemoteSpec, Box<HttpSpec>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleSpec {
    pub rules: Option<PathBuf>,
    pub fields: Option<Vec<String>>,
    pub min_severity: Option<Severity>,
    pub maturities: Option<Vec<String>>,
    pub rule_ids: Option<Vec<String>>,
    pub exclude_rule_ids: Option<Vec<String>>,
    pub first_match: Option<bool>,
    pub normalize: Option<bool>,
    pub condition_timeout: Option<f64>,
    pub total_timeout: Option<f64>,
}

/// What commands and services have in common.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RemoteSpec {
    /// Any text. Changing it makes the cache treat the detector as new.
    pub version: Option<String>,
    pub threshold: Option<f64>,
    pub exclude_rule_ids: Option<Vec<String>>,
    pub positive_labels: Option<Vec<String>>,
    pub negative_labels: Option<Vec<String>>,
    pub timeout: Option<f64>,
    pub concurrency: Option<usize>,
    pub max_reply_bytes: Option<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CommandSpec {
    pub(super) command: Vec<String>,
    pub(super) directory: Option<PathBuf>,
    pub(super) depends_on: Option<Vec<PathBuf>>,
    pub(super) startup_timeout: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HttpSpec {
    pub(super) url: String,
    pub(super) preset: Option<Preset>,
    pub(super) api_key_env: Option<String>,
    pub(super) api_key_header: Option<String>,
    pub(super) headers: Option<BTreeMap<String, String>>,
    /// A table, or a string of JSON for what TOML cannot say.
    pub(super) request: Option<Value>,
    pub(super) request_extra: Option<Map<String, Value>>,
    pub(super) batch_item: Option<Value>,
    pub(super) batch_size: Option<usize>,
    pub(super) results_path: Option<JsonPath>,
    pub(super) flag_path: Option<JsonPath>,
    pub(super) safe_path: Option<JsonPath>,
    pub(super) score_path: Option<JsonPath>,
    pub(super) labels_path: Option<JsonPath>,
    pub(super) retries: Option<u32>,
    /// In requests a second.
    pub(super) rate_limit: Option<f64>,
}

impl Spec {
    /// Reads the value of `--detector`.
    pub fn parse(name: &str) -> Result<Spec, Error> {
        let kind = if name == "atr" {
            Kind::Rules(RuleSpec::default())
        } else if let Some(line) = name.strip_prefix("cmd:") {
            let command = split_command(line)?;
            Kind::Command(
                RemoteSpec::default(),
                CommandSpec { command, ..CommandSpec::default() },
            )
        } else if name.ends_with(".toml") || Path::new(name).is_file() {
            return Spec::load(Path::new(name));
        } else {
            return Err(Error::settings(
                format_args!(
                    "unknown detector {}",
                    quoted(name.split('?').next().unwrap_or(name))
                ),
                "use atr, 'cmd:PROGRAM ARGS' or a detector file, FILE.toml",
            ));
        };
        Ok(Spec { file: None, name: None, kind })
    }

    /// Returns the settings of a command or a service.
    pub fn remote(&mut self) -> Option<&mut RemoteSpec> {
        match &mut self.kind {
            Kind::Rules(_) => None,
            Kind::Command(remote, _) | Kind::Http(remote, _) => Some(remote),
        }
    }

    /// Reports whether its verdicts name only the first rule that fires.
    pub fn stops_early(&self) -> bool {
        matches!(
            self.kind,
            Kind::Rules(RuleSpec { first_match: Some(true), .. })
        )
    }

    /// Switches more rules off.
    pub fn exclude(&mut self, ids: &[String]) {
        let list = match &mut self.kind {
            Kind::Rules(rules) => &mut rules.exclude_rule_ids,
            Kind::Command(remote, _) | Kind::Http(remote, _) => {
                &mut remote.exclude_rule_ids
            }
        };
        list.get_or_insert_default().extend_from_slice(ids);
    }

    /// Returns the files that it is read from, which no output may replace.
    pub fn sources(&self) -> impl Iterator<Item = &PathBuf> {
        let rules = match &self.kind {
            Kind::Rules(spec) => spec.rules.as_ref(),
            _ => None,
        };
        self.file.iter().chain(rules)
    }
}
