//! Deals texts into folds, for cross-validation.

use super::order::{Fired, FiredCounts, RemovalOrder};
use crate::{
    model::{Error, Label},
    stats::{ByLabel, Failures},
};

/// A text, in 16 bytes.
pub struct Row {
    pub(super) hash: u64,
    /// Its set of rules, by number.
    pub(super) set: u32,
    pub(super) label: Label,
}

/// Deals the texts into folds, label by label, keeping equal texts together.
/// Returns the counts by fold and set.
pub fn deal(
    mut rows: Vec<Row>,
    sets: usize,
    folds: usize,
    failures: &Failures,
) -> Result<Vec<Vec<ByLabel<u64>>>, Error> {
    // The hashes are seeded, so this order is the shuffle.
    rows.sort_unstable_by_key(|row| (row.hash, row.label as u8));
    let groups = || rows.chunk_by(|a, b| a.hash == b.hash);
    let distinct = ByLabel::from_fn(|label| {
        groups().filter(|same| same[0].label == label).count()
    });
    let folds = folds.min(distinct.malicious).min(distinct.benign);
    if folds < 2 {
        let failed =
            failures.warning().map_or(String::new(), |w| format!(" ({w})"));
        return Err(Error::settings(
            format_args!(
                "there are verdicts on {} distinct malicious and {} benign \
                 text(s){failed}",
                distinct.malicious, distinct.benign
            ),
            "tuning needs at least two of each, and is worth little without \
             dozens",
        ));
    }
    let mut counts = vec![vec![ByLabel::default(); sets]; folds];
    let mut dealt = ByLabel::<usize>::default();
    for same in groups() {
        let turn = &mut dealt[same[0].label];
        for row in same {
            counts[*turn % folds][row.set as usize][row.label] += 1;
        }
        *turn += 1;
    }
    Ok(counts)
}

/// The texts, dealt into folds.
pub struct Folds<'a> {
    pub(super) sets: Vec<(&'a Fired, &'a u32)>,
    /// By fold and set.
    pub(super) counts: Vec<Vec<ByLabel<u64>>>,
}

impl<'a> Folds<'a> {
    pub(super) fn texts(&self, folds: &[usize]) -> FiredCounts<'a> {
        let count = |set: u32, label| {
            folds
                .iter()
                .map(|&fold| self.counts[fold][set as usize][label])
                .sum()
        };
        self.sets
            .iter()
            .map(|&(fired, &set)| (fired, ByLabel::from_fn(|l| count(set, l))))
            .collect()
    }

    /// Returns, for each of some folds, the order that the others choose.
    pub(super) fn cross_validate(
        &self,
        folds: &[usize],
    ) -> Vec<RemovalOrder<'a>> {
        let order = |&held: &usize| {
            RemovalOrder::new(
                &self.texts(&without(folds, held)),
                &self.texts(&[held]),
            )
        };
        folds.iter().filter(|_| folds.len() > 1).map(order).collect()
    }
}

pub fn without(folds: &[usize], held: usize) -> Vec<usize> {
    folds.iter().copied().filter(|&fold| fold != held).collect()
}
