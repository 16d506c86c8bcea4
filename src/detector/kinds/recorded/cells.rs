//! What the cells of a log say. A value that is not known is never a pass.

use crate::{
    detector::reply::Labels,
    input::meaning_of_cell,
    model::{Fault, Label, quoted},
};

/// How logs say that a call gave no verdict. The last two are LiteLLM's.
const FAILURES: &str = "error timeout timed_out failed failure skipped \
    unknown execution_skipped guardrail_failed_to_respond not_run";
/// How logs say that a text was let through, if the user names the flags.
const PASSES: &str = "allow allowed pass passed accept accepted approved \
    permit permitted ok success not_flagged no_match_found label_0";

pub enum Cell<T> {
    Value(T),
    Blank,
    /// The call gave no verdict.
    Failed,
}

/// What the user says of a log's values.
pub struct Values<'a> {
    pub labels: &'a Labels,
    pub errors: &'a [String],
}

impl Values<'_> {
    pub fn flag(&self, cell: &str) -> Result<Cell<bool>, Fault> {
        let Labels { positive, negative } = self.labels;
        if is_listed(cell, positive) || is_listed(cell, negative) {
            return Ok(Cell::Value(is_listed(cell, positive)));
        }
        if let Some(lack) = self.lack(cell) {
            return Ok(lack);
        }
        match meaning_of_cell(cell, &[]) {
            Some(label) if positive.is_empty() => {
                Ok(Cell::Value(label == Label::Malicious))
            }
            _ if negative.is_empty() && is_pass(cell, positive) => {
                Ok(Cell::Value(false))
            }
            _ => Err(Fault::new(
                format_args!("unknown flag {}", quoted(cell)),
                "list each value in positive_labels, negative_labels or \
                 error_labels",
            )),
        }
    }

    pub fn score(&self, cell: &str) -> Result<Cell<f64>, Fault> {
        if let Some(lack) = self.lack(cell) {
            return Ok(lack);
        }
        // Only in a number such as 1,234 could a comma be anything but a decimal point.
        let is_ambiguous = cell
            .trim()
            .split_once(',')
            .is_some_and(|(whole, rest)| whole != "0" && rest.len() == 3);
        let written = if is_ambiguous {
            cell.to_owned()
        } else {
            cell.replace(',', ".")
        };
        match written.trim().parse::<f64>() {
            Ok(score) if score.is_finite() => Ok(Cell::Value(score)),
            _ if written.trim() == "None" => Ok(Cell::Blank),
            _ => Err(Fault::new(
                format_args!("the score {} is no number", quoted(cell)),
                "correct it, or list it in error_labels",
            )),
        }
    }

    /// Returns why a cell has no value, if it has none.
    fn lack<T>(&self, cell: &str) -> Option<Cell<T>> {
        if is_listed(cell, self.errors) || is_word(cell, FAILURES) {
            return Some(Cell::Failed);
        }
        // Only a blank, `NA` and the like mean nothing even when listed.
        meaning_of_cell(cell, &[cell.to_owned()])
            .is_none()
            .then_some(Cell::Blank)
    }
}

/// Reports whether a cell names a classifier's harmless class.
pub fn is_harmless_class(cell: &str) -> bool {
    Label::of_word(cell) == Some(Label::Benign) || is_word(cell, "label_0")
}

/// Reports whether a cell is known to be the opposite of the user's flags.
fn is_pass(cell: &str, positive: &[String]) -> bool {
    // In a column such as `is_safe`, it is `false` that flags.
    let is_inverted = positive
        .iter()
        .any(|flag| meaning_of_cell(flag, &[]) == Some(Label::Benign));
    let opposite = if is_inverted { Label::Malicious } else { Label::Benign };
    // Bedrock's `NONE` is a pass, but Python's `None` is no value at all.
    !positive.is_empty()
        && (meaning_of_cell(cell, &[]) == Some(opposite)
            || is_word(cell, PASSES)
            || cell.trim() == "NONE")
}

fn is_listed(cell: &str, values: &[String]) -> bool {
    !values.is_empty()
        && meaning_of_cell(cell, values) == Some(Label::Malicious)
}

fn is_word(cell: &str, words: &str) -> bool {
    let cell = cell.trim().to_lowercase().replace([' ', '-'], "_");
    words.split(' ').any(|word| word == cell)
}
