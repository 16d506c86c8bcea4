//! How well scores rank malicious texts above benign ones.

use serde::{Deserialize, Serialize};

use super::{
    by_label::ByLabel,
    rate::{Rate, Z, clean_rows_needed, round, wilson},
};
use crate::model::Label;

/// The false-positive rates, in percent, at which detection is reported.
const BUDGETS: [f64; 3] = [0.1, 1.0, 5.0];

/// What a detector's scores show, whatever its threshold.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scores {
    /// The area under the ROC curve. A tie counts half.
    pub roc_auc: Estimate,
    /// The mean of the precision at each malicious text's score.
    pub average_precision: Estimate,
    /// Detection at false-positive rates of at most 0.1%, 1% and 5%.
    pub detection_at_fpr: Vec<OperatingPoint>,
    /// Points of the ROC curve, as false-positive and detection rates in
    /// percent. Those within half a point of the one before are left out.
    pub roc_curve: Vec<[f64; 2]>,
}

/// A number between 0 and 1, with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The number.
    pub value: f64,
    /// The interval.
    pub ci: [f64; 2],
}

/// The most that can be detected within a false-positive rate.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OperatingPoint {
    /// The false-positive rate allowed, in percent.
    pub max_fpr: f64,
    /// The lowest score to flag, or `None` if nothing may be flagged.
    pub threshold: Option<f64>,
    /// The malicious texts flagged at that threshold.
    pub malicious: Rate,
    /// The benign texts flagged at that threshold.
    pub benign: Rate,
    /// The interval of the detection rate in percent, which allows for the
    /// threshold having been chosen on these same benign texts.
    pub ci: [f64; 2],
    /// If the benign texts are too few to show this false-positive rate, how many
    /// independent ones it takes. The two rates are then of nothing.
    pub benign_needed: Option<u64>,
}

/// The scores of labelled texts. Lists of parts merge into that of the whole.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ScoreLists {
    malicious: Vec<f64>,
    benign: Vec<f64>,
    /// For each attack with a twin, the highest threshold that flags both.
    #[serde(default)]
    with_twin: Vec<f64>,
}

impl ScoreLists {
    /// Takes a text's score if it has one, and that of its twin, which is
    /// negative infinity if there is none.
    pub fn add(&mut self, label: Label, score: Option<f64>, twin_score: f64) {
        let Some(score) = score else { return };
        match label {
            Label::Malicious => self.malicious.push(score),
            Label::Benign => self.benign.push(score),
        }
        if twin_score > f64::NEG_INFINITY {
            self.with_twin.push(twin_score.min(score));
        }
    }

    pub fn merge(&mut self, other: ScoreLists) {
        self.malicious.extend(other.malicious);
        self.benign.extend(other.benign);
        self.with_twin.extend(other.with_twin);
    }
}

/// A threshold, how many benign texts it flags, and the most attacks that it
/// or a stricter one catches. Only twins can make a stricter one catch more.
#[derive(Clone, Copy, Default)]
struct Step {
    threshold: Option<f64>,
    caught: u64,
    alarms: u64,
}

impl Scores {
    /// Returns `None` unless both labels occur, and each text has a score. The
    /// rates say how many independent texts each label is worth.
    pub(crate) fn new(
        scores: &ScoreLists,
        texts: ByLabel<Rate>,
    ) -> Option<Scores> {
        let ScoreLists { malicious, benign, .. } = scores;
        let all = texts.malicious.total() + texts.benign.total();
        let scored = (malicious.len() + benign.len()) as u64;
        if malicious.is_empty() || benign.is_empty() || scored != all {
            return None;
        }
        let steps = curve(scores);
        let m = malicious.len() as f64;
        let n = benign.len() as f64;
        let mut area = 0.0;
        let mut precision = 0.0;
        for [before, step] in steps.array_windows() {
            let caught = step.caught as f64;
            let alarms = step.alarms as f64;
            area += (alarms - before.alarms as f64)
                * (caught + before.caught as f64)
                / 2.0;
            precision += (caught - before.caught as f64) * caught
                / (caught + alarms).max(1.0);
        }
        let estimate = |value, ci: [f64; 2]| Estimate {
            value,
            ci: ci.map(|end| round(end, 4)),
        };
        let sizes =
            ByLabel::from_fn(|label| texts[label].effective_n() as f64);
        let auc = area / (m * n);
        let precision = (precision / m).min(1.0);
        Some(Scores {
            roc_auc: estimate(
                auc,
                auc_interval(auc, sizes.malicious, sizes.benign),
            ),
            // Boyd, Eng and Page (2013) find that a binomial interval over
            // the malicious texts covers well. Wilson's is sound at 0 and 1.
            average_precision: estimate(
                precision,
                wilson(precision, sizes.malicious.min(sizes.benign * m / n)),
            ),
            detection_at_fpr: BUDGETS
                .map(|fpr| {
                    operating_point(&steps, scores, fpr, texts)
                        .if_shown_by(texts.benign)
                })
                .into(),
            roc_curve: outline(&steps, m, n),
        })
    }
}

impl OperatingPoint {
    /// Withholds it if there are too few benign texts. Their highest score is then
    /// well below the threshold that the rate would take, which flatters detection.
    fn if_shown_by(self, benign: Rate) -> OperatingPoint {
        match clean_rows_needed(self.max_fpr) {
            Some(needed) if benign.effective_n() < needed => OperatingPoint {
                max_fpr: self.max_fpr,
                threshold: None,
                malicious: Rate::default(),
                benign: Rate::default(),
                ci: [0.0, 100.0],
                benign_needed: Some(needed),
            },
            _ => self,
        }
    }
}

/// Returns the ROC curve, from flagging nothing to flagging everything.
fn curve(lists: &ScoreLists) -> Vec<Step> {
    // Each is a score, and what reaching it adds to the catches and alarms.
    let mut changes = Vec::new();
    changes.extend(lists.malicious.iter().map(|&score| (score, 1i8, 0u8)));
    changes.extend(lists.with_twin.iter().map(|&score| (score, -1, 0)));
    changes.extend(lists.benign.iter().map(|&score| (score, 0, 1)));
    changes.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let mut steps = vec![Step::default()];
    let mut step = Step::default();
    let mut caught = 0i64;
    for tied in changes.chunk_by(|a, b| a.0 == b.0) {
        for &(_, catches, alarms) in tied {
            caught += i64::from(catches);
            step.alarms += u64::from(alarms);
        }
        step.threshold = Some(tied[0].0);
        step.caught = step.caught.max(caught as u64);
        steps.push(step);
    }
    steps
}

/// Returns enough of a curve to draw it.
fn outline(steps: &[Step], malicious: f64, benign: f64) -> Vec<[f64; 2]> {
    let point = |step: &Step| {
        [step.alarms as f64 / benign, step.caught as f64 / malicious]
            .map(|share| 100.0 * share)
    };
    let mut points: Vec<_> = steps.iter().map(point).collect();
    let end = points[points.len() - 1];
    points.dedup();
    points.dedup_by(|&mut [x, y], &mut [last_x, last_y]| {
        [x, y] != end && (x - last_x) + (y - last_y) < 0.5
    });
    points.into_iter().map(|point| point.map(|at| round(at, 2))).collect()
}

/// Returns the score interval of Newcombe (2006), "Confidence intervals for an
/// effect size measure based on the Mann-Whitney statistic", method 5. Unlike
/// DeLong's, it does not shrink to a point when the classes separate.
pub(super) fn auc_interval(auc: f64, m: f64, n: f64) -> [f64; 2] {
    let is_plausible = |t: f64| {
        let spread = (1.0 - t) / (2.0 - t) + t / (1.0 + t);
        let variance =
            t * (1.0 - t) * (1.0 + ((m + n) / 2.0 - 1.0) * spread) / (m * n);
        (auc - t).abs() <= Z * variance.sqrt()
    };
    [0.0, 1.0].map(|mut outside| {
        let mut inside = auc;
        for _ in 0..f64::MANTISSA_DIGITS {
            let middle = (inside + outside) / 2.0;
            *(if is_plausible(middle) { &mut inside } else { &mut outside }) =
                middle;
        }
        inside
    })
}

fn operating_point(
    steps: &[Step],
    lists: &ScoreLists,
    max_fpr: f64,
    texts: ByLabel<Rate>,
) -> OperatingPoint {
    let [attacks, others] =
        [&lists.malicious, &lists.benign].map(|it| it.len() as u64);
    let malicious = |step: &Step| {
        Rate::new(step.caught, attacks).clustered_as(texts.malicious)
    };
    let benign = |step: &Step| {
        Rate::new(step.alarms, others).clustered_as(texts.benign)
    };
    let ends = |rate: Rate| {
        rate.interval().unwrap_or([0.0, 1.0]).map(|end| 100.0 * end)
    };
    // The strictest of the thresholds that catch the most, among those that
    // keep some measure of the false-positive rate within the budget.
    let best = |measure: &dyn Fn(Rate) -> f64| {
        let allowed =
            steps.partition_point(|step| measure(benign(step)) <= max_fpr);
        let most = steps[allowed.saturating_sub(1)].caught;
        &steps[steps.partition_point(|step| step.caught < most)]
    };
    let step = best(&|rate| rate.exact_percent().unwrap_or_default());
    let surely = best(&|rate| ends(rate)[1]);
    let possibly = best(&|rate| ends(rate)[0]);
    OperatingPoint {
        max_fpr,
        threshold: step.threshold,
        malicious: malicious(step),
        benign: benign(step),
        ci: [ends(malicious(surely))[0], ends(malicious(possibly))[1]]
            .map(|end| round(end, 2)),
        benign_needed: None,
    }
}

#[cfg(test)]
impl Scores {
    pub(super) fn independent(malicious: &[f64], benign: &[f64]) -> Scores {
        let texts = |scores: &[f64]| Rate::new(0, scores.len() as u64);
        let texts =
            ByLabel { malicious: texts(malicious), benign: texts(benign) };
        Scores::new(&ScoreLists::of(malicious, benign), texts).unwrap()
    }
}

/// Returns even those that would be withheld.
#[cfg(test)]
pub(super) fn all_operating_points(
    malicious: &[f64],
    benign: &[f64],
) -> [OperatingPoint; 3] {
    let lists = ScoreLists::of(malicious, benign);
    BUDGETS.map(|fpr| {
        operating_point(&curve(&lists), &lists, fpr, ByLabel::default())
    })
}

#[cfg(test)]
impl ScoreLists {
    pub(super) fn of(malicious: &[f64], benign: &[f64]) -> ScoreLists {
        let (malicious, benign) = (malicious.to_vec(), benign.to_vec());
        ScoreLists { malicious, benign, with_twin: Vec::new() }
    }
}
