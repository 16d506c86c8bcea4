//! What the labels of a corpus mean.

use crate::model::Label;

const YES: [&str; 6] = ["1", "true", "yes", "y", "t", "positive"];
/// How tools write that there is no label.
const MISSING: [&str; 7] = ["", "nan", "na", "n/a", "#n/a", "<na>", "null"];
const NO: [&str; 6] = ["0", "false", "no", "n", "f", "negative"];

/// Spells a label one way, whether it was `1`, `1.0`, `1,0` or ` Safe `.
pub fn canonical(label: &str) -> String {
    let label = label.trim();
    match label.replace(',', ".").parse::<f64>() {
        Ok(number) if number.is_finite() => (number + 0.0).to_string(),
        _ => label.to_lowercase().replace([' ', '-'], "_"),
    }
}

/// Returns the usual meaning of a canonical label.
pub fn usual(label: &str) -> Option<Label> {
    match label {
        _ if YES.contains(&label) => Some(Label::Malicious),
        _ if NO.contains(&label) => Some(Label::Benign),
        _ => Label::of_word(label),
    }
}

/// Returns the usual meaning of a label as it was written.
pub fn label_of_cell(cell: &str) -> Option<Label> {
    usual(&canonical(cell))
}

/// As [`meaning`], for a label as it was written.
pub fn meaning_of_cell(cell: &str, positive: &[String]) -> Option<Label> {
    meaning(&canonical(cell), positive)
}

/// Returns the meaning of a canonical label, given those that mean malicious.
pub fn meaning(label: &str, positive: &[String]) -> Option<Label> {
    match positive {
        _ if MISSING.contains(&label) => None,
        [] => usual(label),
        _ if positive.iter().any(|p| canonical(p) == label) => {
            Some(Label::Malicious)
        }
        _ => Some(Label::Benign),
    }
}

/// Reports whether a label only says yes or no, and so leaves it to its
/// column's name to say to what.
pub fn is_truth_value(label: &str) -> bool {
    YES.contains(&label) || NO.contains(&label)
}

/// Reports whether a column's name, such as `is_safe`, asks if a text is
/// benign.
pub fn asks_if_benign(column: &str) -> bool {
    let is_benign = |word: &str| Label::of_word(word) == Some(Label::Benign);
    let name = canonical(column);
    name.split('_').any(is_benign)
        || name.strip_prefix("is").is_some_and(is_benign)
}
