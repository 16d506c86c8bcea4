//! Deals texts into folds, for cross-validation.

use super::{by_label::ByLabel, flags::Failures};
use crate::model::{Error, Label};

/// How many texts each set of rules flags.
pub type Counts = Vec<ByLabel<u64>>;

/// A text.
pub struct Row {
    /// The least seeded hash in its family.
    pub hash: u64,
    /// Its set of rules, by number.
    pub set: u32,
    pub label: Label,
    /// Whether the rules were tested on it.
    pub is_seen: bool,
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
        let failed = failures.aside();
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
