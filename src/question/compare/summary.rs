//! The result of comparing detectors.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::budget::AtBudget;
use crate::{
    model::{Identity, Label, Role, Warning},
    stats::{ByLabel, PlantedRates, Rate, Scores},
};

/// The result.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The first two detectors.
    #[serde(flatten)]
    pub first: Comparison,
    /// Each detector by itself, in the order in which they were given.
    pub detectors: Vec<Side>,
    /// Every pair of them.
    pub pairs: Vec<Pair>,
    /// The detectors at one false-positive rate, if both labels occur and some
    /// detector has scores. All else here goes by their own thresholds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_budget: Option<AtBudget>,
    /// Flagged by any of the detectors, among the texts that all judged.
    pub union: ByLabel<Rate>,
    /// Texts on which the flags differ.
    pub disagreements: Vec<Difference>,
    /// How many more there are.
    pub disagreements_omitted: u64,
    /// Texts that all flag, but by different sets of rules.
    pub rule_differences: Vec<Difference>,
    /// How many more there are.
    pub rule_differences_omitted: u64,
    /// Calls that failed.
    pub errors: u64,
    /// The texts on which any did.
    #[serde(skip)]
    pub(super) unjudged: ByLabel<u64>,
    #[serde(skip)]
    pub(super) unsure_union: Unsure,
    /// The same comparison without the attacks that some detector's rules were
    /// tested on, if there are some of those and some others. It is the one to
    /// quote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unseen: Option<Box<Summary>>,
    /// Rows whose text is that of an earlier row. They are counted.
    pub duplicates: u64,
    /// What bears on how far the result can be trusted.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

/// The attacks whose verdict rests on a guess of where the payload is.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Unsure {
    pub flagged: u64,
    pub passed: u64,
}

impl Unsure {
    pub fn add(&mut self, is_flagged: bool) {
        self.flagged += u64::from(is_flagged);
        self.passed += u64::from(!is_flagged);
    }

    pub fn total(self) -> u64 {
        self.flagged + self.passed
    }
}

/// One detector by itself.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Side {
    #[serde(skip)]
    pub(super) unsure: Unsure,
    /// A, B, C and so on.
    pub letter: String,
    /// What it is.
    #[serde(flatten)]
    pub identity: Identity,
    /// The texts that it flagged.
    #[serde(flatten)]
    pub flagged: ByLabel<Rate>,
    /// Unflagged texts that a rule which was not evaluated might have flagged.
    pub undetermined: u64,
    /// Texts on which it failed.
    pub errors: u64,
    /// What its scores show on the texts that all judged, if every verdict has
    /// one and both labels occur.
    pub scores: Option<Scores>,
    /// The messages that it flagged within conversations, which count once each above.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub by_role: BTreeMap<Role, ByLabel<Rate>>,
    /// What became of the attacks that were made by planting, if any were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planted: Option<PlantedRates>,
}

/// Two of the detectors.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Pair {
    /// The letter of the first.
    pub a: String,
    /// The letter of the second.
    pub b: String,
    /// How they differ.
    #[serde(flatten)]
    pub comparison: Comparison,
    /// Flagged by either.
    pub union: ByLabel<Rate>,
}

/// Two detectors, on the texts that both judged.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Texts with the same flag.
    pub agreement: Rate,
    /// Texts with the same set of rules, among those with findings from both.
    pub same_rules: Rate,
    /// Without a rule in common, their sets of rules differ by definition.
    #[serde(skip)]
    pub(crate) shares_rules: bool,
    /// Texts left out because either detector failed.
    pub not_compared: u64,
    /// On all those texts.
    #[serde(flatten)]
    pub overall: Test,
    /// On the texts of each label.
    pub by_label: ByLabel<Test>,
}

/// Whether one detector is right more often than another.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Test {
    /// Texts on which only A is right.
    pub only_a: u64,
    /// Texts on which only B is right.
    pub only_b: u64,
    /// Of McNemar's exact test.
    pub p_value: Option<f64>,
    /// The same, corrected for the number of pairs.
    pub p_adjusted: Option<f64>,
    /// How much more often B is right than A, in percentage points.
    pub difference: Option<f64>,
    /// Its 95% interval.
    pub difference_ci: Option<[f64; 2]>,
}

/// A text on which the detectors differ.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The sample's id.
    pub id: String,
    /// The file or folder that it came from.
    pub source: String,
    /// What it really is.
    pub label: Label,
    /// The start of the text.
    pub excerpt: String,
    /// For each detector, or `None` where it failed.
    pub flagged: Vec<Option<bool>>,
    /// The rules that fired, for each detector.
    pub rule_ids: Vec<BTreeSet<String>>,
}
