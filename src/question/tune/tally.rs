//! Counts which rules fire together, and chooses those to switch off.

use std::collections::BTreeMap;

use super::{
    folds::{Folds, Row, deal},
    order::{expected, fpr, pool},
    removal::Fired,
    summary::{Point, Summary},
};
use crate::{
    model::{Answer, Error, Label, Sample, Verdict},
    stats::{ByLabel, Duplicates, Failures, Flags, Rate},
};

/// The rules that flag each text.
pub struct Tally {
    seed: u64,
    /// Each distinct set of rules, with its number.
    sets: BTreeMap<Fired, u32>,
    rows: Vec<Row>,
    flags: Flags,
    failures: Failures,
    duplicates: Duplicates,
    has_messages: bool,
}

impl Tally {
    pub fn new(seed: u64) -> Tally {
        Tally {
            seed,
            sets: BTreeMap::new(),
            rows: Vec::new(),
            flags: Flags::default(),
            failures: Failures::default(),
            duplicates: Duplicates::default(),
            has_messages: false,
        }
    }

    pub fn add(
        &mut self,
        sample: &Sample,
        answer: &Answer,
    ) -> Result<(), Error> {
        let label = sample.required_label()?;
        self.flags.add(answer);
        self.failures.add(&sample.id, answer);
        self.duplicates.add(sample, label);
        self.has_messages |= sample.conversation.is_some();
        if let Ok(verdict) = answer {
            let next = self.sets.len() as u32;
            let set = *self.sets.entry(fired(verdict, label)).or_insert(next);
            let hash = sample.hash(self.seed);
            self.rows.push(Row { hash, set, label });
        }
        Ok(())
    }

    /// Chooses the rules to switch off for a budget, in percent.
    pub fn summary(
        self,
        max_fpr: f64,
        folds: usize,
    ) -> Result<Summary, Error> {
        let counts = deal(self.rows, self.sets.len(), folds, &self.failures)?;
        let folds = Folds::new(&self.sets, &counts);
        let outer = folds.cross_validate();
        let whole = folds.whole();
        let stop = whole.stop(whole.aim(max_fpr, &outer));
        let held_out = pool(outer.iter().enumerate().map(|(held, order)| {
            let inner = folds.cross_validate_without(held);
            order.judged[order.stop(order.aim(max_fpr, &inner))]
        }));
        if fpr(&whole.chosen_on[stop]) > max_fpr {
            return Err(Error::settings(
                "the budget cannot be met, as the detector flags benign texts \
                 without naming a rule",
                "have it report findings; for a score, `slipgauge corpus` \
                 gives thresholds",
            ));
        }
        let point = |(count, &in_sample): (usize, &ByLabel<Rate>)| Point {
            excluded_count: count,
            rule_id: count
                .checked_sub(1)
                .map(|last| whole.rules[last].to_owned()),
            in_sample,
            held_out: expected(
                &outer,
                if count == 0 { 100.0 } else { fpr(&in_sample) },
            ),
        };
        let repeats = self.duplicates.repeats();
        Ok(Summary {
            max_fpr,
            folds: counts.len(),
            seed: self.seed,
            held_out,
            in_sample: whole.chosen_on[stop],
            excluded_rules: whole.rules[..stop]
                .iter()
                .map(|&id| id.to_owned())
                .collect(),
            frontier: whole.chosen_on.iter().enumerate().map(point).collect(),
            undetermined: self.flags.undetermined,
            errors: self.flags.errors,
            duplicates: repeats.rows,
            conflicting_labels: repeats.conflicts,
            has_messages: self.has_messages,
            warnings: self
                .failures
                .warning()
                .into_iter()
                .chain(repeats.warnings())
                .collect(),
        })
    }
}

/// A rule that was not evaluated counts against the detector: as a false
/// alarm on a benign text, and as a miss on a malicious one.
fn fired(verdict: &Verdict, label: Label) -> Fired {
    let mut fired: Fired =
        verdict.findings().iter().map(|f| Some(f.rule_id.clone())).collect();
    if verdict.flagged() && fired.is_empty() {
        fired.insert(None);
    }
    if label == Label::Benign {
        fired.extend(verdict.not_evaluated().iter().cloned().map(Some));
    }
    fired
}
