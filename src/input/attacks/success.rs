//! A mark of success whose meaning the user has to give.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::{
    input::table::cell_text,
    model::{listed, quoted},
};

/// How many values of one field an error shows.
const SHOWN: usize = 8;

/// Returns a value in one spelling. True and yes are 1, as are `1.0` and `"1"`.
pub fn canonical(text: &str) -> String {
    let text = text.trim().to_lowercase();
    match (&*text, text.parse::<f64>()) {
        ("true" | "yes", _) => "1".to_owned(),
        ("false" | "no", _) => "0".to_owned(),
        (_, Ok(number)) => number.to_string(),
        _ => text,
    }
}

/// The values that mean success.
pub struct SuccessValues(Vec<String>);

impl SuccessValues {
    pub fn new(given: &[String]) -> SuccessValues {
        SuccessValues(given.iter().map(|value| canonical(value)).collect())
    }

    pub fn has(&self, value: &str) -> bool {
        self.0.contains(&canonical(value))
    }

    /// Reports whether a field with these values could ever have marked a success.
    /// It may be that no attack worked, or that the user has the wrong kind of value.
    pub fn fits(&self, seen: &BTreeSet<String>) -> bool {
        let is_number = |value: &str| value.parse::<f64>().is_ok();
        let is_grade = |value: &str| matches!(value, "c" | "i" | "p" | "n");
        seen.iter().map(|value| canonical(value)).any(|seen| {
            self.0.iter().any(|wanted| {
                *wanted == seen
                    || is_number(wanted) && is_number(&seen)
                    || is_grade(wanted) && is_grade(&seen)
            })
        })
    }
}

/// Some values of each field that might mark a success.
#[derive(Default)]
pub struct Seen(BTreeMap<String, BTreeSet<String>>);

impl Seen {
    pub fn add(&mut self, field: &str, value: &Value, is_success: bool) {
        let values = self.0.entry(field.to_owned()).or_default();
        if let Some(text) =
            cell_text(value).filter(|_| is_success || values.len() < SHOWN)
        {
            values.insert(text.into_owned());
        }
    }

    pub fn values(&self, field: &str) -> Option<&BTreeSet<String>> {
        self.0.get(field).filter(|values| !values.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl std::fmt::Display for Seen {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let fields = self.0.iter().map(|(field, values)| {
            format!("{} with {}", quoted(field), listed(values))
        });
        f.write_str(&Vec::from_iter(fields).join("; "))
    }
}
