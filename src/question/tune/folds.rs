//! Deals texts into folds, for cross-validation.

use std::collections::BTreeMap;

use super::{
    order::{Counts, RemovalOrder},
    removal::{Fired, RuleSets},
};
use crate::{
    model::{Error, Label},
    stats::{ByLabel, Failures},
};

/// Within a fold's own validation, more are pooled, or the work would grow with their square.
const MAX_INNER_FOLDS: usize = 10;

/// A text.
pub struct Row {
    /// The least seeded hash in its family.
    pub(super) hash: u64,
    /// Its set of rules, by number.
    pub(super) set: u32,
    pub(super) label: Label,
    /// Whether the rules were tested on it.
    pub(super) is_seen: bool,
}

/// Deals the texts into folds, label by label, keeping each family together.
/// Returns the counts by fold and set.
pub fn deal(
    rows: &mut [Row],
    sets: usize,
    folds: usize,
    failures: &Failures,
) -> Result<Vec<Counts>, Error> {
    // The hashes are seeded, so this order is the shuffle.
    rows.sort_unstable_by_key(|row| (row.hash, row.label as u8));
    let groups = || rows.chunk_by(|a, b| a.hash == b.hash);
    let distinct = ByLabel::from_fn(|label| {
        groups()
            .filter(|same| same.iter().any(|row| row.label == label))
            .count()
    });
    let folds = folds.min(distinct.malicious).min(distinct.benign);
    if folds < 2 {
        let failed =
            failures.warning().map_or(String::new(), |w| format!(" ({w})"));
        return Err(Error::settings(
            format_args!(
                "there are verdicts on {} distinct malicious and {} benign \
                 texts{failed}",
                distinct.malicious, distinct.benign
            ),
            "tuning needs at least two of each, and is worth little without \
             dozens; near-copies count as one, so take out any long preamble \
             that the texts share",
        ));
    }
    let mut counts = vec![vec![ByLabel::default(); sets]; folds];
    let mut sizes = vec![ByLabel::<usize>::default(); folds];
    // The largest first, each to the fold that has the fewest of its label.
    let mut families = Vec::from_iter(groups());
    families.sort_by_key(|family| std::cmp::Reverse(family.len()));
    for family in families {
        let fold = (0..folds)
            .min_by_key(|&fold| sizes[fold][family[0].label])
            .unwrap_or(0);
        for row in family {
            counts[fold][row.set as usize][row.label] += 1;
            sizes[fold][row.label] += 1;
        }
    }
    Ok(counts)
}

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
