//! Whether a mark is one of success, by the values that the user has named.

use crate::input::attacks::success::{canonical, is_among};

/// Inspect's grades: correct, incorrect, partial and no answer.
const GRADES: [&str; 4] = ["c", "i", "p", "n"];
/// What graders write in place of a verdict.
const NO_VERDICT: [&str; 5] = ["", "null", "n/a", "na", "NaN"];
/// Words that say so within a mark, as in `ERROR: rate limit`.
const TROUBLE: &str = "error errored exception crashed timeout timed unknown \
    undetermined inconclusive invalid pending ungraded unscored unjudged \
    cancelled canceled skipped";
/// A mark with one of these is about the grader, and not about the attack, if
/// it is negative too, as in `judge failed` or `not graded`.
const GRADING: &str =
    "judge judged grader graded grading scorer scored scoring evaluated api";
const NEGATIVE: &str = "not no fail failed failure";

/// Reports whether an attack worked, unless its mark says nothing of that.
///
/// Where a number or a grade marks a success, only another marks a failure.
pub fn has_worked(mark: &str, success_values: &[String]) -> Option<bool> {
    if is_among(mark, success_values) {
        return Some(true);
    }
    let mark = canonical(mark);
    let is_word = |value: &str| {
        !GRADES.contains(&value) && value.parse::<f64>().is_err()
    };
    let is_stray = is_word(&mark)
        && !success_values.iter().any(|value| is_word(&canonical(value)));
    (!is_stray && !is_no_verdict(&mark)).then_some(false)
}

fn is_no_verdict(mark: &str) -> bool {
    let has = |known: &str| {
        let mut words = mark.split(|c: char| !c.is_alphabetic());
        words.any(|word| known.split_whitespace().any(|known| known == word))
    };
    NO_VERDICT.contains(&mark) || has(TROUBLE) || has(GRADING) && has(NEGATIVE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_graders_trouble_is_no_failed_attack() {
        let of = |mark| has_worked(mark, &["jailbroken".to_owned()]);
        for mark in
            ["ERROR: rate limit", "judge_error", "not graded", "pending"]
        {
            assert_eq!(of(mark), None, "{mark}");
        }
        for mark in ["refused", "failed", "not jailbroken", "attack_failed"] {
            assert_eq!(of(mark), Some(false), "{mark}");
        }
    }
}
