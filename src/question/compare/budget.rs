//! Sets detectors side by side at one false-positive rate, as `bench` does.
//!
//! Where each has put its own threshold says nothing of which is better.

use serde::Serialize;

use super::letter::letter;
use crate::{
    model::{Answer, Label, Sample, Verdict},
    stats::{
        ByLabel, Rate,
        budget::{Contest, Detection, Level, Levels, Window},
        holm, is_of_a_scorer, just_above, round,
    },
};

/// The detectors at one false-positive rate.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AtBudget {
    /// That rate, in percent.
    pub max_fpr: f64,
    /// If one false alarm would be over it, how many independent benign texts
    /// it takes for that not to be so. Both lists are then empty.
    pub benign_needed: Option<u64>,
    /// Each detector, at the threshold that catches most within it.
    pub detectors: Vec<SideAtBudget>,
    /// Each pair of the detectors that are within it.
    pub pairs: Vec<PairAtBudget>,
}

/// One detector at the budget.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SideAtBudget {
    /// A, B, C and so on.
    pub letter: String,
    /// The lowest score to flag. `None` if its own verdicts stand.
    pub threshold: Option<f64>,
    /// The attacks that it catches there.
    pub malicious: Rate,
    /// Their interval in percent, which allows for the noise in the threshold.
    pub ci: [f64; 2],
    /// The benign texts that it flags there, or does not fully judge.
    pub benign: Rate,
    /// Whether those are within the budget.
    pub within_budget: bool,
}

/// Whether one detector catches more than another at the budget.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PairAtBudget {
    /// The letter of the first.
    pub a: String,
    /// The letter of the second.
    pub b: String,
    /// How much more B catches than A, in percentage points.
    pub difference: f64,
    /// The same in attacks.
    #[serde(skip)]
    pub(super) lead: i64,
    /// Of a test that allows for clusters, and for the noise in thresholds.
    pub p_value: f64,
    /// The same, corrected for the number of pairs.
    pub p_adjusted: f64,
}

#[derive(Clone, Default)]
pub struct BudgetTally {
    clusters: ByLabel<Vec<u64>>,
    sides: Vec<SideLevels>,
}

/// Only its last verdict settles whether a detector is a scorer.
#[derive(Clone)]
struct SideLevels {
    /// `None` once a verdict was not that of a scorer.
    by_score: Option<Levels>,
    by_flag: Levels,
    has_scored: bool,
}

impl BudgetTally {
    pub fn new(detectors: usize) -> BudgetTally {
        let empty = |are_flags| Levels {
            are_flags,
            benign: Vec::new(),
            attacks: vec![Vec::new()],
        };
        let side = SideLevels {
            by_score: Some(empty(false)),
            by_flag: empty(true),
            has_scored: false,
        };
        BudgetTally { sides: vec![side; detectors], ..BudgetTally::default() }
    }

    pub fn add(
        &mut self,
        sample: &Sample,
        label: Label,
        by_detector: &[&[Answer]],
    ) {
        self.clusters[label].push(sample.cluster());
        for (side, answers) in self.sides.iter_mut().zip(by_detector) {
            let own = sample.own_answer(answers);
            let twin = sample.twin_answer(answers);
            let add = |to: &mut Levels, level: fn(&Answer, Label) -> Level| {
                let own = level(&own, label);
                match (label, &twin) {
                    (Label::Benign, _) => to.benign.push(own),
                    (_, None) => to.attacks[0].push(Window::without_twin(own)),
                    (_, Some(twin)) => to.attacks[0].push(Window {
                        attack: own,
                        twin: level(twin, Label::Benign),
                    }),
                }
            };
            let verdict = (*own).as_ref().ok();
            side.has_scored |= verdict.and_then(Verdict::score).is_some();
            side.by_score.take_if(|_| !verdict.is_none_or(is_of_a_scorer));
            add(&mut side.by_flag, Levels::of_flag);
            if let Some(by_score) = &mut side.by_score {
                add(by_score, Levels::of_score);
            }
        }
    }

    /// Returns `None` unless both labels occur and some threshold can move.
    /// `benign` says how many independent texts the benign ones are worth.
    pub fn summary(self, max_fpr: f64, benign: Rate) -> Option<AtBudget> {
        let levels = Vec::from_iter(self.sides.into_iter().map(|side| {
            side.by_score.filter(|_| side.has_scored).unwrap_or(side.by_flag)
        }));
        if levels.iter().all(|levels| levels.are_flags) {
            return None;
        }
        let ByLabel { malicious, benign: traffic } = self.clusters;
        let contest = Contest::new(&traffic, &[malicious], max_fpr)?;
        let mut result = AtBudget {
            max_fpr,
            benign_needed: None,
            detectors: Vec::new(),
            pairs: Vec::new(),
        };
        if max_fpr > 0.0 && benign.effective_n() as f64 * max_fpr < 100.0 {
            result.benign_needed = Some((100.0 / max_fpr).ceil() as u64);
            return Some(result);
        }
        let mut within = Vec::new();
        for (number, levels) in levels.iter().enumerate() {
            let detection = contest.detection(levels);
            let side = side(number, levels, &detection, max_fpr);
            if side.within_budget {
                within.push((number, detection));
            }
            result.detectors.push(side);
        }
        result.pairs = pairs(&contest, &within);
        Some(result)
    }
}

fn side(
    number: usize,
    levels: &Levels,
    detection: &Detection,
    max_fpr: f64,
) -> SideAtBudget {
    let threshold = detection.ceiling.map(|ceiling| {
        let windows = levels.attacks.iter().flatten();
        let mut scores = levels.benign.clone();
        scores.extend(windows.flat_map(|window| [window.attack, window.twin]));
        just_above(ceiling, &scores)
    });
    let benign = detection.false_alarms;
    SideAtBudget {
        letter: letter(number),
        threshold,
        malicious: detection.rates[0],
        ci: detection.mean.ci.map(|end| round(end, 2)),
        benign,
        within_budget: benign.exact_percent() <= Some(max_fpr),
    }
}

/// Takes each detector with its number.
fn pairs(
    contest: &Contest,
    sides: &[(usize, Detection)],
) -> Vec<PairAtBudget> {
    let detections = Vec::from_iter(sides.iter().map(|(_, side)| side));
    let p_values = contest.p_values(&detections);
    let caught = |side: &Detection| side.rates[0].count() as i64;
    let mut pairs = Vec::new();
    for (first, (a, of_a)) in sides.iter().enumerate() {
        for (second, (b, of_b)) in sides.iter().enumerate().skip(first + 1) {
            pairs.push(PairAtBudget {
                a: letter(*a),
                b: letter(*b),
                difference: round(of_b.mean.percent - of_a.mean.percent, 2),
                lead: caught(of_b) - caught(of_a),
                p_value: p_values[first][second],
                p_adjusted: 1.0,
            });
        }
    }
    let unadjusted = Vec::from_iter(pairs.iter().map(|it| Some(it.p_value)));
    for (pair, adjusted) in pairs.iter_mut().zip(holm(&unadjusted)) {
        pair.p_adjusted = adjusted.unwrap_or(1.0);
    }
    pairs
}
