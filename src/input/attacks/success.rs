//! A mark of success whose meaning the user has to give.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::{
    input::table::cell_text,
    model::{Error, listed, quoted},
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

/// Reports whether a value is one of some others, however they are spelt.
pub fn is_among(value: &str, others: &[String]) -> bool {
    let value = canonical(value);
    others.iter().any(|other| canonical(other) == value)
}

/// The kinds of value that mark a success or a failure.
#[derive(PartialEq)]
enum Kind {
    Number,
    /// Inspect's `C`, `I`, `P` and `N`.
    Grade,
    Word,
}

impl Kind {
    fn of(value: &str) -> Kind {
        match &*canonical(value) {
            "c" | "i" | "p" | "n" => Kind::Grade,
            other if other.parse::<f64>().is_ok() => Kind::Number,
            _ => Kind::Word,
        }
    }
}

/// Tells logs in which no attack worked from a value that could never have marked one.
///
/// A number or a grade needs only to be of the log's kind. A word may be misspelt,
/// so it has to be in some log.
#[derive(Default)]
pub struct SuccessCheck {
    is_confirmed: bool,
    refusal: Option<Error>,
}

impl SuccessCheck {
    /// Takes the values that one log had, and the error that says that they do not fit.
    pub fn add(
        &mut self,
        wanted: &[String],
        seen: &BTreeSet<String>,
        refusal: Error,
    ) -> Result<(), Error> {
        let is_shared = |kind: Kind| {
            wanted.iter().any(|value| Kind::of(value) == kind)
                && seen.iter().any(|value| Kind::of(value) == kind)
        };
        if seen.iter().any(|value| is_among(value, wanted))
            || is_shared(Kind::Number)
            || is_shared(Kind::Grade)
        {
            self.is_confirmed = true;
        } else if is_shared(Kind::Word) {
            self.refusal.get_or_insert(refusal);
        } else {
            return Err(refusal);
        }
        Ok(())
    }

    pub fn finish(self) -> Result<(), Error> {
        match self.refusal {
            Some(refusal) if !self.is_confirmed => Err(refusal),
            _ => Ok(()),
        }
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
