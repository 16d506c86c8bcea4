//! What a log's scores measure, going by the flags beside them.
//!
//! A classifier's saved output often has the winning label with that label's
//! probability, so `SAFE, 0.999` is a risk of 0.001.

use crate::model::Error;

/// The winner of up to three classes has at least this probability.
const LEAST_FOR_A_WINNER: f64 = 1.0 / 3.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Scores {
    Risks,
    /// The probability of the label beside it.
    OfTheLabel,
}

/// What the words in a log's column of flags are.
#[derive(Clone, Copy, PartialEq)]
pub enum Flags {
    /// A classifier's labels, such as `SAFE`.
    Classes,
    /// Only the column's name says that they are.
    MayBeClasses,
    Decisions,
}

impl Scores {
    /// Tells which they are, from the scores of the texts that were flagged and
    /// of the others.
    pub fn of(
        mut flagged: Vec<f64>,
        mut passed: Vec<f64>,
        flags: Flags,
    ) -> Result<Scores, Error> {
        flagged.sort_by(f64::total_cmp);
        passed.sort_by(f64::total_cmp);
        let median = |scores: &[f64]| scores.get(scores.len() / 2).copied();
        let may_be_winners = |whole: f64| {
            let range = LEAST_FOR_A_WINNER * whole..=whole;
            median(&passed).is_some_and(|score| score > whole / 2.0)
                && flagged.iter().chain(&passed).all(|it| range.contains(it))
        };
        // No threshold could have made such flags from such scores.
        let overlap = passed.last() > flagged.first();
        let are_classes = flags != Flags::Decisions;
        if may_be_winners(1.0) && are_classes {
            if flags == Flags::Classes || overlap {
                return Ok(Scores::OfTheLabel);
            }
            return Err(Error::settings(
                "the scores may be risks, or the confidence in each label",
                "leave out score_field; or if they are risks, leave out \
                 flag_field and give the threshold",
            ));
        }
        let is_reversed = median(&passed) > median(&flagged);
        let has_both = !flagged.is_empty();
        if has_both && (is_reversed || may_be_winners(1.0) && overlap)
            || may_be_winners(100.0) && (are_classes || has_both && overlap)
        {
            return Err(Error::settings(
                "the scores contradict the flags, as texts that passed score \
                 high; they may be a confidence and not a risk",
                "leave out score_field or flag_field, or name a column of \
                 risks",
            ));
        }
        Ok(Scores::Risks)
    }

    pub fn risk(self, flagged: Option<bool>, score: f64) -> f64 {
        match (self, flagged) {
            (Scores::OfTheLabel, Some(false)) => 1.0 - score,
            _ => score,
        }
    }
}
