//! The result of tuning.

use serde::Serialize;

use crate::{
    model::Warning,
    stats::{ByLabel, Rate},
};

/// The result.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The budget, in percent.
    pub max_fpr: f64,
    /// How many folds there were, which few texts make fewer than planned.
    pub folds: usize,
    /// What decided which texts fell in which fold.
    pub seed: u64,
    /// The rates to expect of new texts like these.
    pub held_out: ByLabel<Rate>,
    /// The rates on the texts that the rules were chosen on, which flatter them.
    pub in_sample: ByLabel<Rate>,
    /// The rates on the texts that took no part in the choice, if any were given.
    pub validation: Option<ByLabel<Rate>>,
    /// Texts given for validation that are left out of its rates, since the
    /// choice was made on a copy of them or on their group.
    pub validation_overlaps: u64,
    /// The score from which to flag, if the detector has scores and names no rules.
    pub threshold: Option<f64>,
    /// The rules to switch off, in the order of their removal.
    pub excluded_rules: Vec<String>,
    /// From removing nothing to removing every rule that raised a false alarm.
    pub frontier: Vec<Point>,
    /// Unflagged texts that a rule which was not evaluated might have flagged.
    pub undetermined: u64,
    /// Texts on which the detector failed.
    pub errors: u64,
    /// Rows whose text is that of an earlier row.
    pub duplicates: u64,
    /// Distinct texts that occur with both labels.
    pub conflicting_labels: u64,
    #[serde(skip)]
    pub(super) has_messages: bool,
    /// What bears on how far the result can be trusted.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

/// One more rule switched off.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Point {
    /// How many are off.
    pub excluded_count: usize,
    /// The rule that this point removes, on top of those before it.
    pub rule_id: Option<String>,
    /// The rates on the texts that the rules were chosen on.
    pub in_sample: ByLabel<Rate>,
    /// What to expect of stopping at this point's in-sample false-positive
    /// rate.
    pub held_out: ByLabel<Rate>,
}
