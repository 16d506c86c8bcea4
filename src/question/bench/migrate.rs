//! The other spellings that earlier releases read in a bench's set.

use crate::{
    input::{Options, SettingsTable, as_words},
    model::Error,
};

/// What it has under `positive_labels` and `success_values`.
pub struct Plurals(Vec<String>, Vec<String>);

impl Plurals {
    pub fn take(set: &mut SettingsTable) -> Result<Plurals, Error> {
        let labels = set.take("positive_labels")?.map(as_words);
        let values = set.take("success_values")?.map(as_words);
        Ok(Plurals(labels.unwrap_or_default(), values.unwrap_or_default()))
    }

    pub fn add_to(self, mut options: Options) -> Options {
        options.positive_labels.extend(self.0);
        options.success_values.extend(self.1);
        options
    }
}

/// Returns a transform, such as `typo:0.2+reversal`, by its present names.
pub fn with_current_names(transform: &str) -> String {
    let steps = transform.split('+').map(|step| {
        let (name, strength) =
            step.split_at(step.find(':').unwrap_or(step.len()));
        let name = match name {
            "insert" => "char-insert",
            "swap" => "char-swap",
            "typo" => "keyboard-typo",
            "deletion-characters" => "deletion-chars",
            "percent-encoding" => "percent",
            "reversal" => "reverse",
            current => current,
        };
        [name, strength].concat()
    });
    Vec::from_iter(steps).join("+")
}
