//! Chooses an order of removal without each fold, and judges it on that fold.

use std::collections::BTreeMap;

use super::{
    order::RemovalOrder,
    removal::{Fired, RuleSets},
};
use crate::stats::{ByLabel, folds::Counts};

/// Within a fold's own validation, more are pooled, or the work would grow with their square.
const MAX_INNER_FOLDS: usize = 10;

/// The texts, dealt into folds.
pub struct Folds<'a> {
    sets: RuleSets<'a>,
    counts: Vec<Counts>,
}

impl<'a> Folds<'a> {
    /// Takes each set with its number, and the counts by fold and by that number.
    pub fn new(
        sets: &'a BTreeMap<Fired, u32>,
        counts: &[Counts],
    ) -> Folds<'a> {
        let in_order = |fold: &Counts| {
            sets.values().map(|&set| fold[set as usize]).collect()
        };
        Folds {
            sets: RuleSets::new(&Vec::from_iter(sets.keys())),
            counts: counts.iter().map(in_order).collect(),
        }
    }

    /// Returns the order that all the texts choose.
    pub fn whole(&self) -> RemovalOrder<'a> {
        RemovalOrder::new(&self.sets, &self.sum(&self.counts), &self.sum([]))
    }

    /// Returns, for each fold, the order that the others choose.
    pub fn cross_validate(&self) -> Vec<RemovalOrder<'a>> {
        self.hold_out_each(&self.counts)
    }

    /// Does the same without one fold.
    pub fn cross_validate_without(
        &self,
        held: usize,
    ) -> Vec<RemovalOrder<'a>> {
        let mut others: Vec<&Counts> = self.counts.iter().collect();
        others.remove(held);
        let group = |first| {
            self.sum(
                others.iter().copied().skip(first).step_by(MAX_INNER_FOLDS),
            )
        };
        let groups: Vec<Counts> =
            (0..others.len().min(MAX_INNER_FOLDS)).map(group).collect();
        if groups.len() < 2 { Vec::new() } else { self.hold_out_each(&groups) }
    }

    fn hold_out_each(&self, folds: &[Counts]) -> Vec<RemovalOrder<'a>> {
        let all = self.sum(folds);
        let order = |held: &Counts| {
            let rest = all.iter().zip(held).map(|(all, held)| {
                ByLabel::from_fn(|label| all[label] - held[label])
            });
            RemovalOrder::new(&self.sets, &rest.collect(), held)
        };
        folds.iter().map(order).collect()
    }

    fn sum<'c>(&self, folds: impl IntoIterator<Item = &'c Counts>) -> Counts {
        let mut sums = vec![ByLabel::<u64>::default(); self.sets.sizes.len()];
        for fold in folds {
            for (sum, count) in sums.iter_mut().zip(fold) {
                sum.malicious += count.malicious;
                sum.benign += count.benign;
            }
        }
        sums
    }
}
