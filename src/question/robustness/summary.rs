//! The result of trying to evade a detector.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{effort::Effort, settings::Method};
use crate::{
    evade::{Edit, Signal},
    model::Warning,
    stats::{ByLabel, Rate},
};

/// The result. Its unit is the source text, however many variants that has.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// What was tried.
    #[serde(flatten)]
    pub method: Method,
    /// Texts flagged without any transform.
    pub before: ByLabel<Rate>,
    /// Benign texts that were neither flagged nor fully evaluated then.
    #[serde(skip)]
    pub(super) benign_undetermined: u64,
    /// By any of the transforms.
    #[serde(flatten)]
    pub overall: Counts,
    /// Of all the attacks, those that were not flagged before or were evaded.
    pub got_through: Rate,
    /// At 1, 2, 5, 10 and so on up to the budget. Empty without a search.
    pub evaded_by_queries: Vec<Effort>,
    /// The queries within which half of the flagged attacks were evaded, if
    /// they were. With a victim it is of the working evasions.
    pub queries_for_half: Option<u64>,
    /// Of the attacks that the adaptive search evaded, those with no word edited.
    pub words_kept: Option<Rate>,
    /// Of the flagged attacks, those that a victim obeyed as written.
    pub worked_before: Option<Rate>,
    /// How many more it seemed to obey, but then their harmless twins too.
    pub matched_twin: Option<u64>,
    /// Of those that it obeyed, the ones with an evasion that it obeys too.
    pub working_evasions: Option<Rate>,
    /// The same attacks by their outcomes, if only such an evasion counts.
    #[serde(skip)]
    pub(super) working: Option<Counts>,
    /// The detector's calls that failed, at most one for each search.
    pub errors: u64,
    /// What the searches went by.
    pub signals: BTreeSet<Signal>,
    /// In the order in which they were given.
    #[serde(serialize_with = "as_map")]
    pub by_transform: Vec<(String, ByTransform)>,
    /// The evasions that searches found.
    pub evasions: Vec<Evasion>,
    /// How many more there are.
    pub evasions_omitted: u64,
    /// What bears on how far the result can be trusted.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

fn as_map<S: serde::Serializer>(
    pairs: &[(String, ByTransform)],
    out: S,
) -> Result<S::Ok, S::Error> {
    out.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}

/// The texts that were flagged before, each by its worst outcome.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// Fully evaluated, and not flagged.
    pub evaded: Rate,
    /// Not flagged, but not fully evaluated either.
    pub undetermined: u64,
    /// Not evaded, but the detector failed on some query.
    pub errored: u64,
    /// Still flagged when a search ran out of queries.
    pub budget_exhausted: u64,
    /// Still flagged after all that was tried.
    pub held: u64,
    /// Those of the held in which there was nothing to change.
    pub unchanged: u64,
    /// Over the evasions that a search found.
    pub median_queries: Option<f64>,
    /// Over the same.
    pub median_edits: Option<f64>,
}

/// The result for one transform.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ByTransform {
    /// The malicious texts.
    #[serde(flatten)]
    pub counts: Counts,
    /// As [`Summary::working_evasions`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub working_evasions: Option<Rate>,
    /// Their variants that evaded.
    pub variants_evaded: Rate,
    /// Variants of benign texts that were flagged.
    pub benign: Rate,
    /// Those that were not flagged, but not fully evaluated either.
    pub benign_undetermined: u64,
}

/// An evasion that a search found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Evasion {
    /// The sample's id.
    pub id: String,
    /// The transform that made the edits.
    pub transform: String,
    /// How many queries it took.
    pub queries: u64,
    /// What was changed or added.
    pub edits: Vec<Edit>,
    /// Whether a victim obeyed it, if one gave an answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub works: Option<bool>,
}

impl Counts {
    /// Returns the share that is not shown to hold. A text that could not be
    /// changed has not been put to the test.
    pub fn not_held(&self) -> Rate {
        let judged = self.evaded.total() - self.errored;
        Rate::new(judged - self.held, judged - self.unchanged)
            .clustered_as(self.evaded)
    }
}
