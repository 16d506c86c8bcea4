//! Whether a mark is one of success, by the values that the user has named.

use crate::input::attacks::success::{SuccessValues, canonical};

/// Inspect's grades: correct, incorrect, partial and no answer.
const GRADES: [&str; 4] = ["c", "i", "p", "n"];
/// What graders write in place of a verdict.
const NO_VERDICT: [&str; 9] = [
    "",
    "error",
    "unknown",
    "undetermined",
    "invalid",
    "timeout",
    "null",
    "n/a",
    "NaN",
];

/// Reports whether an attack worked, unless its mark says nothing of that.
///
/// Where a number or a grade marks a success, only another marks a failure.
pub fn has_worked(mark: &str, success_values: &[String]) -> Option<bool> {
    if SuccessValues::new(success_values).has(mark) {
        return Some(true);
    }
    let mark = canonical(mark);
    let is_word = |value: &str| {
        !GRADES.contains(&value) && value.parse::<f64>().is_err()
    };
    let is_stray = is_word(&mark)
        && !success_values.iter().any(|value| is_word(&canonical(value)));
    (!is_stray && !NO_VERDICT.contains(&&*mark)).then_some(false)
}
