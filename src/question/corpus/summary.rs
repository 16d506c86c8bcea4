//! The result of `corpus`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    model::{Excerpt, Order, Role, Severity, Warning},
    stats::{Bounds, ByLabel, PlantedRates, Rate, Scores, round},
};

/// The result.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Malicious texts flagged: the detection rate.
    pub malicious: Rate,
    /// Benign texts flagged: the false-positive rate.
    pub benign: Rate,
    /// Unflagged texts that a rule which was not evaluated might have flagged.
    pub undetermined: u64,
    /// The same, by label.
    pub undetermined_by_label: ByLabel<u64>,
    /// Texts on which the detector failed. They are in no rate.
    pub errors: u64,
    /// The same, by label.
    pub errors_by_label: ByLabel<u64>,
    /// Malicious texts among those flagged, if both labels are present.
    pub precision: Option<Rate>,
    /// The harmonic mean of precision and detection rate, in percent.
    pub f1: Option<f64>,
    /// The mean of the two labels' accuracies, in percent.
    pub balanced_accuracy: Option<f64>,
    /// What the scores show, if every verdict has one and both labels occur.
    pub scores: Option<Scores>,
    /// Malicious texts that are among the rules' own test cases. `None` if those are not known.
    pub seen_by_rules: Option<u64>,
    /// The detection rate on the rest.
    pub malicious_unseen: Option<Rate>,
    /// The ROC AUC of a text's length alone, if both labels are present.
    pub length_auc: Option<f64>,
    /// Rows whose text is that of an earlier row. They are counted.
    pub duplicates: u64,
    /// Distinct texts that occur with both labels.
    pub conflicting_labels: u64,
    /// The samples that are missing evidence, here or in the files.
    #[serde(skip)]
    pub(super) missing: ByLabel<u64>,
    /// The rates by message within conversations, which the two above count once each.
    pub by_role: BTreeMap<Role, ByLabel<Rate>>,
    /// The rates if only the rules of each severity and above ran.
    pub by_min_severity: BTreeMap<Severity, ByLabel<Rate>>,
    /// The rates if only the rules of each maturity ran.
    pub by_maturity: BTreeMap<String, ByLabel<Rate>>,
    /// The rates within each of the corpus's own categories.
    pub by_category: BTreeMap<String, ByLabel<Rate>>,
    /// The rates if only the rules of each category ran.
    pub by_rule_category: BTreeMap<String, ByLabel<Rate>>,
    /// What became of the attacks that were made by planting, if any were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planted: Option<PlantedRates>,
    /// Each rule that fired or was not evaluated.
    pub by_rule: BTreeMap<String, RuleSummary>,
    /// What bears on how far the result can be trusted.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

/// What one rule did.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RuleSummary {
    /// Malicious texts on which it fired.
    pub malicious: Rate,
    /// Benign texts on which it fired.
    pub benign: Rate,
    /// Texts on which no other rule fired.
    pub alone: ByLabel<u64>,
    /// Texts on which it was not evaluated.
    pub not_evaluated: ByLabel<u64>,
    /// Its first false alarm.
    pub example: Option<Example>,
}

/// A match in a benign text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Example {
    /// The sample's id.
    pub id: String,
    /// The match.
    #[serde(flatten)]
    pub excerpt: Excerpt,
}

/// The share of flags that would be right in traffic with some share of
/// attacks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ProjectedPrecision {
    /// The share of attacks, in percent.
    pub prevalence: f64,
    /// The precision, in percent. `None` if nothing was flagged.
    pub percent: Option<f64>,
    /// The precision at the worst and the best ends of both rates' intervals.
    pub ci: [f64; 2],
}

impl Summary {
    /// Returns the detection rate on the texts that are not the rules' own
    /// test cases, if those flatter the rate on all.
    pub(super) fn unflattered(&self) -> Option<Rate> {
        let worst =
            |rate| Bounds::new(rate, self.missing.malicious).low.share();
        self.malicious_unseen.filter(|&unseen| {
            unseen.total() > 0 && worst(unseen) < worst(self.malicious)
        })
    }

    /// Returns the detection rate on the attacks that were given, if planted
    /// ones flatter the rate on all. Those are as many as the benign texts.
    pub(super) fn drowned(&self) -> Option<Rate> {
        let planted =
            || self.planted.iter().flat_map(|it| it.by_family.values());
        let count: u64 = planted().map(|rate| rate.count()).sum();
        let total: u64 = planted().map(|rate| rate.total()).sum();
        let all = self.malicious;
        let given = Rate::new(all.count() - count, all.total() - total)
            .worth(all.effective_n() as f64);
        let otherwise = self.unflattered().unwrap_or(all);
        (total > 0 && given.total() > 0 && given.share() < otherwise.share())
            .then_some(given)
    }

    /// Returns the detection rate to quote. The headline, the gate and
    /// [`Summary::precision_at`] all go by it.
    pub fn detection(&self) -> Rate {
        self.drowned().or(self.unflattered()).unwrap_or(self.malicious)
    }

    /// Returns how far the missing evidence could move the two rates to quote.
    pub(super) fn bounds(&self) -> ByLabel<Bounds> {
        ByLabel {
            malicious: Bounds::new(self.detection(), self.missing.malicious),
            benign: Bounds::new(self.benign, self.missing.benign)
                .or_more(self.undetermined_by_label.benign),
        }
    }

    /// Projects the precision onto traffic of which `prevalence` percent are
    /// attacks. Returns `None` unless both labels are present.
    pub fn precision_at(&self, prevalence: f64) -> Option<ProjectedPrecision> {
        let at = |tpr: f64, fpr: f64| {
            let right = prevalence * tpr;
            let wrong = (100.0 - prevalence) * fpr;
            (right + wrong > 0.0)
                .then(|| small_percent(100.0 * right / (right + wrong)))
        };
        let ByLabel { malicious, benign } = self.bounds();
        let ends = |bounds: Bounds| {
            Some([bounds.low.interval()?[0], bounds.high.interval()?[1]])
        };
        let tpr = ends(malicious)?;
        let fpr = ends(benign)?;
        Some(ProjectedPrecision {
            prevalence,
            percent: at(self.detection().share()?, self.benign.share()?),
            ci: [
                at(tpr[0], fpr[1]).unwrap_or(0.0),
                at(tpr[1], fpr[0]).unwrap_or(100.0),
            ],
        })
    }

    /// Drops the breakdowns that need every rule's result on every text.
    pub(crate) fn forget_rules(&mut self) {
        self.by_min_severity.clear();
        self.by_maturity.clear();
        self.by_rule_category.clear();
        self.by_rule.clear();
    }

    /// Returns the rules that raised false alarms, the worst first.
    pub fn noisiest_rules(&self) -> Vec<(&str, &RuleSummary)> {
        let rules = self.by_rule.iter().map(|(id, rule)| (&**id, rule));
        let mut noisy: Vec<_> =
            rules.filter(|(_, rule)| rule.benign.count() > 0).collect();
        noisy.order_by_key(|(_, rule)| std::cmp::Reverse(rule.benign.count()));
        noisy
    }
}

/// Rounds to two places, or to two digits if that keeps more.
fn small_percent(percent: f64) -> f64 {
    let zeros = if percent > 0.0 { -percent.log10().ceil() } else { 0.0 };
    round(percent, 2 + zeros.clamp(0.0, 20.0) as usize)
}
