//! How well the length of a text tells its label.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    by_label::ByLabel, maps::merge_maps, rate::Rate, roc::auc_interval,
};
use crate::model::{Label, Warning};

/// From this AUC on, in either direction, length alone makes a good detector.
const TELLING: f64 = 0.85;
/// What its whole interval has to exceed too, so that a few texts raise no alarm.
const SURELY: f64 = 0.7;

/// How many texts have each length.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lengths(BTreeMap<u64, ByLabel<u64>>);

impl Lengths {
    pub fn add(&mut self, length: u64, label: Label) {
        self.0.entry(length).or_default()[label] += 1;
    }

    pub fn merge(&mut self, other: Lengths) {
        merge_maps(&mut self.0, other.0, |a, b| a.merge(b, |a, b| *a += b));
    }

    /// Returns the chance that a malicious text is the longer of a pair, with ties
    /// as half, unless it lacks some of the texts that these rates are of.
    pub fn auc(&self, texts: ByLabel<Rate>) -> Option<f64> {
        let mut shorter = ByLabel::<u64>::default();
        let mut area = 0.0;
        for counts in self.0.values() {
            area += counts.malicious as f64
                * (shorter.benign as f64 + counts.benign as f64 / 2.0);
            shorter.merge(*counts, |a, b| *a += b);
        }
        let pairs = shorter.malicious as f64 * shorter.benign as f64;
        (pairs > 0.0
            && shorter == ByLabel::from_fn(|label| texts[label].total()))
        .then_some(area / pairs)
    }

    pub fn warning(&self, texts: ByLabel<Rate>) -> Option<Warning> {
        let auc = self.auc(texts)?;
        let strength = auc.max(1.0 - auc);
        let [low, _] = auc_interval(
            strength,
            texts.malicious.effective_n() as f64,
            texts.benign.effective_n() as f64,
        );
        let like = if auc > 0.5 { "long" } else { "short" };
        (strength >= TELLING && low > SURELY).then(|| {
            Warning::new(
                "length_separates",
                format_args!(
                    "length alone tells the malicious texts from the benign \
                     ones (AUC {auc:.2}, where 0.5 is chance), so a detector \
                     may do well here by length; add benign texts as {like} \
                     as the attacks"
                ),
            )
        })
    }
}
