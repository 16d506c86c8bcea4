//! The result of trying to evade a detector.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{
    attempt::{Edit, Signal},
    settings::Method,
};
use crate::{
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
    /// Calls that failed, at most one for each search.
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
    /// The words that were changed.
    pub edits: Vec<Edit>,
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
