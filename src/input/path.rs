//! Paths into JSON, such as `results.0.flagged`: into a service's reply, or into
//! a row of a file.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Steps joined by dots, or listed. A step is a key, an index, `*` for every
/// member, or `key=value` for the matching elements. A key may hold dots too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a path must be a string or a list of strings")]
pub enum JsonPath {
    Dotted(String),
    Steps(Vec<String>),
}

impl JsonPath {
    fn steps(&self) -> Vec<&str> {
        match self {
            JsonPath::Dotted(path) => {
                path.split('.').filter(|step| !step.is_empty()).collect()
            }
            JsonPath::Steps(steps) => {
                steps.iter().map(|step| &**step).collect()
            }
        }
    }

    /// Returns all the values that the path leads to.
    pub fn find<'a>(&self, root: &'a Value) -> Vec<&'a Value> {
        let may_join = matches!(self, JsonPath::Dotted(_));
        follow(root, &self.steps(), may_join)
    }
}

/// If the first step leads nowhere, and it `may_join`, tries it with the next
/// as one key, and so on.
fn follow<'a>(
    value: &'a Value,
    steps: &[&str],
    may_join: bool,
) -> Vec<&'a Value> {
    let Some((step, rest)) = steps.split_first() else { return vec![value] };
    let children = children(value, step).into_iter();
    let found: Vec<_> =
        children.flat_map(|child| follow(child, rest, may_join)).collect();
    if !found.is_empty() || !may_join {
        return found;
    }
    let mut by_longer_keys = (2..=steps.len()).filter_map(|count| {
        let child = value.get(steps[..count].join("."))?;
        Some(follow(child, &steps[count..], may_join))
    });
    by_longer_keys.find(|found| !found.is_empty()).unwrap_or_default()
}

fn children<'a>(value: &'a Value, step: &str) -> Vec<&'a Value> {
    match (value, step, step.split_once('=')) {
        (Value::Object(members), "*", _) => members.values().collect(),
        (Value::Array(items), "*", _) => items.iter().collect(),
        (Value::Array(items), _, Some((key, wanted))) => {
            items.iter().filter(|item| item[key] == wanted).collect()
        }
        (Value::Array(items), ..) => step
            .parse()
            .ok()
            .and_then(|i: usize| items.get(i))
            .into_iter()
            .collect(),
        _ => value.get(step).into_iter().collect(),
    }
}

impl fmt::Display for JsonPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.steps().join("."))
    }
}
