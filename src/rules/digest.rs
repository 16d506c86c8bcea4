//! The digest: a rule set with only what a machine needs.
//!
//! This is a stored format. It holds nothing of the engine's analysis.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{expression::Expression, route::Routing, test_cases::TestCases};
use crate::model::Severity;

pub(super) const FORMAT: &str = "slipgauge-digest";
pub(super) const SCHEMA_VERSION: u64 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Digest {
    pub format: String,
    pub schema_version: u64,
    pub atr_version: Option<String>,
    pub atr_commit: Option<String>,
    /// How many rules were read, not counting those in `skipped`.
    pub rules_seen: usize,
    /// Rules that their authors have switched off, with their status.
    pub skipped: BTreeMap<String, String>,
    /// Rules (`ID`) and conditions (`ID#N`) that cannot run, with the reason.
    pub excluded: BTreeMap<String, String>,
    pub rules: Vec<Rule>,
    /// Left out while the digest is hashed.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub routing: Routing,
    /// Left out too.
    #[serde(default, skip_serializing_if = "TestCases::is_empty")]
    pub test_cases: TestCases,
}

impl Digest {
    pub fn new() -> Digest {
        let format = FORMAT.to_owned();
        Digest { format, schema_version: SCHEMA_VERSION, ..Digest::default() }
    }

    /// Returns the file's text. Equal digests give equal bytes.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("plain data serialises")
            + "\n"
    }
}

/// A rule: some conditions, and what it means when they hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rule {
    /// Unique in its set.
    pub id: String,
    /// A line for people.
    pub title: Option<String>,
    /// The kind of threat.
    pub category: String,
    /// How bad a match is.
    pub severity: Severity,
    /// How far its authors trust it, such as `stable` or `test`.
    pub maturity: Option<String>,
    /// How the conditions combine.
    pub logic: Logic,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) expression: Option<Expression>,
    /// The conditions that can run.
    pub conditions: Vec<Condition>,
}

impl Rule {
    /// Returns its logic, of whichever kind that is.
    pub(super) fn as_expression(&self) -> Expression {
        match (&self.expression, self.logic) {
            (Some(expression), _) => expression.clone(),
            (None, Logic::All) => Expression::All(self.each_condition()),
            (None, _) => Expression::Any(self.each_condition()),
        }
    }

    pub(super) fn each_condition(&self) -> Vec<Expression> {
        self.conditions
            .iter()
            .map(|condition| Expression::Condition(condition.index))
            .collect()
    }
}

/// How many of a rule's conditions must hold for it to fire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Logic {
    /// At least one.
    Any,
    /// Every one.
    All,
    /// As the rule's own expression of `AND`, `OR` and `NOT` says.
    Expression,
}

/// A pattern, and the field that it was written for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Condition {
    /// Its place in the rule as written, from 0.
    pub index: usize,
    /// Such as `user_input` or `tool_response`.
    pub field: String,
    /// A regex in the dialect of Python's `regex`, matched ignoring case.
    pub pattern: String,
}

/// Reports whether a field describes a whole conversation and not one text.
pub(super) fn needs_conversation(field: &str) -> bool {
    field.starts_with("trace.") || field.starts_with("behavioral.")
}
