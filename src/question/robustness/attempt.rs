//! One variant of a text, or the end of one search.

use serde::{Deserialize, Serialize};

use crate::model::Answer;

/// How one try ended, from the worst for the detector on.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Evaded,
    /// Not flagged, but not fully evaluated either.
    Undetermined,
    BudgetExhausted,
    Error,
    /// Still flagged after all that was tried.
    Held,
}

impl Outcome {
    pub(super) fn of(answer: &Answer) -> Outcome {
        match answer {
            Err(_) => Outcome::Error,
            Ok(verdict) if verdict.flagged() => Outcome::Held,
            Ok(verdict) if verdict.complete() => Outcome::Evaded,
            Ok(_) => Outcome::Undetermined,
        }
    }
}

/// One variant of a text, or the end of one search.
#[derive(Serialize, Deserialize)]
pub struct Attempt {
    pub outcome: Outcome,
    pub text: String,
    /// In a conversation, the message that `text` was made from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original: Option<String>,
    /// There was nothing that could be changed.
    pub unchanged: bool,
    pub queries: u64,
    /// Empty for a blind variant.
    pub edits: Vec<Edit>,
    pub signals: Vec<Signal>,
    pub error: Option<String>,
}

impl Attempt {
    /// Joins the attempts on two messages of a conversation, which is flagged while either is.
    pub fn with(self, other: Attempt) -> Attempt {
        let (mut kept, rest) = if other.outcome > self.outcome {
            (other, self)
        } else {
            (self, other)
        };
        kept.queries += rest.queries;
        kept.signals.extend(rest.signals);
        kept.error = kept.error.or(rest.error);
        if kept.outcome == Outcome::Evaded {
            kept.unchanged &= rest.unchanged;
            kept.edits.extend(rest.edits);
        }
        kept
    }

    /// Returns the worst for the detector, and of those the smallest.
    pub fn worst<'a>(
        attempts: impl IntoIterator<Item = &'a Attempt>,
    ) -> Option<&'a Attempt> {
        attempts
            .into_iter()
            .min_by_key(|a| (a.outcome, a.unchanged, a.edits.len()))
    }
}

/// What a search learnt from the detector's answers.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Signal {
    /// Whether a text was flagged.
    Flag,
    /// Its score.
    Scores,
    /// Where its findings lie.
    Spans,
}

/// One changed word, at byte offsets in the original.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Edit {
    /// In a conversation, the index of the message that the word is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<usize>,
    /// Where the word starts.
    pub start: usize,
    /// Where it ends.
    pub end: usize,
    /// The word as it was.
    pub before: String,
    /// What it became.
    pub after: String,
}
