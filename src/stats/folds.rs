//! Deals texts into folds, for cross-validation.

use super::{by_label::ByLabel, flags::Failures};
use crate::model::{Error, Label, Order};

/// Takes each text's label, and the least seeded hash in its family. Deals the
/// texts into at most so many folds, label by label, keeping each family
/// together. Returns how many folds there are, and the fold of each text.
pub fn deal(
    texts: &[(u64, Label)],
    folds: usize,
    failures: &Failures,
) -> Result<(usize, Vec<usize>), Error> {
    let hash = |text: usize| texts[text].0;
    let label = |text: usize| texts[text].1;
    // The hashes are seeded, so this order is the shuffle.
    let mut order = Vec::from_iter(0..texts.len());
    order.sort_unstable_by_key(|&text| (hash(text), label(text) as u8));
    let mut families =
        Vec::from_iter(order.chunk_by(|&a, &b| hash(a) == hash(b)));
    let distinct = ByLabel::from_fn(|wanted| {
        families
            .iter()
            .filter(|family| family.iter().any(|&text| label(text) == wanted))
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
    let mut dealt = vec![0; texts.len()];
    let mut sizes = vec![ByLabel::<usize>::default(); folds];
    // The largest first, each to the fold that has the fewest of its label.
    families.order_by_key(|family| std::cmp::Reverse(family.len()));
    for family in families {
        let fold = (0..folds)
            .min_by_key(|&fold| sizes[fold][label(family[0])])
            .unwrap_or(0);
        for &text in family {
            dealt[text] = fold;
            sizes[fold][label(text)] += 1;
        }
    }
    Ok((folds, dealt))
}
