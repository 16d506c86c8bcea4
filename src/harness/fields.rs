//! Reads the fields of a scenario and of its checks.

use serde_json::Value;

use crate::model::{Fault, listed, quoted};

/// Returns an optional text. YAML takes `value: 404` for a number.
pub(super) fn text(item: &Value, key: &str) -> Result<Option<String>, Fault> {
    match &item[key] {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text.clone())),
        Value::Number(number) => Ok(Some(number.to_string())),
        _ => Err(Fault::new(
            format!("\"{key}\" is not a text"),
            "put it in quotes",
        )),
    }
}

pub(super) fn one_of(
    key: &str,
    value: String,
    known: &[&str],
) -> Result<String, Fault> {
    if known.contains(&&*value) {
        Ok(value)
    } else {
        Err(Fault::new(
            format!("unknown {key} {}", quoted(&value)),
            format!("use one of {}", listed(known)),
        ))
    }
}
