//! The result of tuning.

use serde::Serialize;

use crate::{
    model::{Detector, Label, LeftOut, Warning},
    stats::{ByLabel, PlantedRates, Rate},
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
    /// If some attacks are the rules' own test cases, the detection rate of the
    /// chosen rules on the others.
    pub malicious_unseen: Option<Rate>,
    #[serde(skip)]
    pub(super) left_out: LeftOut,
    /// The score from which to flag, if the detector has scores and names no rules.
    pub threshold: Option<f64>,
    /// The rules to switch off, in the order of their removal.
    pub excluded_rules: Vec<String>,
    /// The same rules, each with its title and what switching it off does.
    pub switched_off: Vec<SwitchedOff>,
    /// The rules that were to stay on.
    pub kept_rules: Vec<String>,
    /// What becomes of planted attacks that are held out, if any were planted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planted: Option<PlantedRates>,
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

/// What switching a rule off does in sample, once those before it are off.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SwitchedOff {
    /// Its id.
    pub rule_id: String,
    /// Its title, if it has one.
    pub title: Option<String>,
    /// How many fewer attacks are caught. It is negative if more are, as the
    /// rule flagged their twins.
    pub attacks_lost: i64,
    /// How many fewer benign texts are flagged.
    pub false_alarms_saved: u64,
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

impl Summary {
    /// Fills in `switched_off`.
    pub(super) fn describe_rules(&mut self, detector: &dyn Detector) {
        let steps =
            self.excluded_rules.iter().zip(self.frontier.array_windows());
        let describe = |(id, [before, after]): (&String, &[Point; 2])| {
            let fewer = |label| {
                before.in_sample[label].count() as i64
                    - after.in_sample[label].count() as i64
            };
            SwitchedOff {
                rule_id: id.clone(),
                title: detector.rule_title(id),
                attacks_lost: fewer(Label::Malicious),
                false_alarms_saved: fewer(Label::Benign) as u64,
            }
        };
        self.switched_off = steps.map(describe).collect();
    }

    /// Returns the rate that flatters least: on fresh texts if there are any,
    /// and never on the rules' own test cases if there are others.
    pub(super) fn to_quote(&self, label: Label) -> Rate {
        let held_out = self.held_out[label];
        let unseen = self.malicious_unseen.filter(|unseen| {
            label == Label::Malicious && unseen.share() < held_out.share()
        });
        let validated = self.validation.map(|rates| rates[label]);
        let mut better = validated.into_iter().chain(unseen);
        better.find(|rate| rate.total() > 0).unwrap_or(held_out)
    }
}
