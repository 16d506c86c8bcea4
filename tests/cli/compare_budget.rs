//! `compare` at one false-positive rate.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use slipgauge::{
    DetectError, Detector, Label, Sample, Verdict, compare, compare::AtBudget,
    study::Options,
};

/// Takes one of the numbers in a text for its score.
struct Reading {
    column: usize,
    threshold: f64,
    shows_score: bool,
}

impl Detector for Reading {
    fn detect(&self, text: &str) -> Result<Verdict, DetectError> {
        let score = text.split(' ').nth(self.column).unwrap().parse().unwrap();
        if self.shows_score {
            Verdict::from_score(score, self.threshold)
        } else {
            Ok(Verdict::new(score >= self.threshold))
        }
    }
}

fn scorer(column: usize, threshold: f64) -> Reading {
    Reading { column, threshold, shows_score: true }
}

/// Benign scores are uniform from 0 to 1. Those of attacks lie higher by the
/// shift of their column.
fn corpus(benign: usize, shifts: [f64; 2], seed: u64) -> Vec<Sample> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let sample = |number: usize| {
        let (label, shifts) = if number < benign {
            (Label::Benign, [0.0; 2])
        } else {
            (Label::Malicious, shifts)
        };
        let [a, b] = shifts.map(|shift| shift + rng.random::<f64>());
        Sample::new(number.to_string(), format!("{a} {b}")).labelled(label)
    };
    (0..benign + 200).map(sample).collect()
}

fn run(
    detectors: [Reading; 2],
    corpus: Vec<Sample>,
) -> (AtBudget, compare::Test) {
    let [a, b] = &detectors;
    let plan = compare::Plan::default();
    let summary =
        plan.run(&[a, b], corpus, &Options::default()).unwrap().summary;
    (summary.at_budget.unwrap(), summary.first.overall)
}

#[test]
fn equal_scorers_tie_wherever_their_own_thresholds_are() {
    let mut winners = 0;
    for seed in 0..20 {
        let detectors = [scorer(0, 1.0), scorer(1, 0.5)];
        let (at, as_they_are) = run(detectors, corpus(400, [0.5; 2], seed));
        assert!(as_they_are.p_value < Some(0.05));
        assert!(at.detectors.iter().all(|side| side.benign.count() <= 4));
        winners += u32::from(at.pairs[0].p_value < 0.05);
    }
    assert!(winners <= 2, "{winners}");
}

#[test]
fn the_better_scorer_wins_though_its_own_threshold_is_useless() {
    let detectors = [scorer(0, 1.0), scorer(1, 9.0)];
    let (at, _) = run(detectors, corpus(400, [0.3, 0.7], 0));
    assert!(at.pairs[0].difference > 25.0 && at.pairs[0].p_adjusted < 0.001);
    assert!((0.95..1.02).contains(&at.detectors[1].threshold.unwrap()));
}

#[test]
fn flags_over_the_budget_and_too_few_benign_texts_get_no_test() {
    let flags = || Reading { column: 1, threshold: 0.0, shows_score: false };
    let (at, _) = run([scorer(0, 1.0), flags()], corpus(400, [0.5; 2], 0));
    let within = at.detectors.iter().map(|side| side.within_budget);
    assert_eq!(Vec::from_iter(within), [true, false]);
    assert!(at.pairs.is_empty());

    let (at, _) = run([scorer(0, 1.0), flags()], corpus(99, [0.5; 2], 0));
    assert_eq!((at.benign_needed, at.detectors.len()), (Some(100), 0));
}
