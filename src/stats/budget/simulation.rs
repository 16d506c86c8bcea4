//! How often a ranking misleads, on simulated detectors whose truth is known.
//!
//! `RANKING_RUNS=2000 cargo test --lib budget::simulation -- --nocapture`
//! prints the table in docs/results.md.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::stats::ALPHA;

/// A quick run is allowed two standard errors of its own.
const QUICK_RUNS: u32 = 40;
const MAX_FPR: f64 = 1.0;
/// The normal scores that 1% and 0.8% of benign texts exceed.
const AT_BUDGET: f64 = 2.326;
const NEAR_BUDGET: f64 = 2.409;
/// The percentage caught at the budget, if attacks score 2 deviations higher.
const TRUE_DETECTION: f64 = 37.2;

struct Design {
    name: &'static str,
    benign: u64,
    attacks: u64,
    cluster_size: u64,
    /// The correlation of two scores in one cluster.
    likeness: f64,
}

const DESIGNS: [Design; 4] = [
    Design::independent("1,000 and 500", 1000, 500),
    Design::independent("300 and 100", 300, 100),
    Design {
        cluster_size: 5,
        likeness: 0.3,
        ..Design::independent("In fives, 0.3", 1000, 500)
    },
    Design {
        cluster_size: 10,
        likeness: 0.9,
        ..Design::independent("In tens, 0.9", 2000, 500)
    },
];

/// The percentage of runs in which each thing happened.
#[derive(Debug, Default)]
struct Outcomes {
    equals_differ: f64,
    /// The same of two whose scores are only 0 and 1, right at the budget.
    coarse_equals_differ: f64,
    worse_flag_wins: f64,
    covered: f64,
    gap_found: f64,
}

fn normal(rng: &mut ChaCha8Rng) -> f64 {
    let radius = (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt();
    radius * (std::f64::consts::TAU * rng.random::<f64>()).cos()
}

impl Design {
    const fn independent(
        name: &'static str,
        benign: u64,
        attacks: u64,
    ) -> Self {
        Design { name, benign, attacks, cluster_size: 1, likeness: 0.0 }
    }

    fn contest(&self) -> Contest {
        let clusters = |texts: std::ops::Range<u64>| {
            Vec::from_iter(texts.map(|text| text / self.cluster_size))
        };
        let attacks = clusters(self.benign..self.benign + self.attacks);
        Contest::new(&clusters(0..self.benign), &[attacks], MAX_FPR).unwrap()
    }

    fn scores(&self, texts: u64, rng: &mut ChaCha8Rng) -> Vec<f64> {
        let mut scores = Vec::new();
        for _ in 0..texts / self.cluster_size {
            let shared = self.likeness.sqrt() * normal(rng);
            for _ in 0..self.cluster_size {
                scores
                    .push(shared + (1.0 - self.likeness).sqrt() * normal(rng));
            }
        }
        scores
    }

    /// Returns a detector whose attacks score `gap` deviations higher.
    fn scorer(&self, gap: f64, rng: &mut ChaCha8Rng) -> Levels {
        let attacks = self.scores(self.attacks, rng).into_iter();
        let attacks = attacks.map(|score| Window::without_twin(score + gap));
        Levels {
            are_flags: false,
            benign: self.scores(self.benign, rng),
            attacks: vec![attacks.collect()],
        }
    }

    fn outcomes(&self, runs: u32) -> Outcomes {
        let contest = self.contest();
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut outcomes = Outcomes::default();
        let share =
            |happened: bool| 100.0 * f64::from(happened) / f64::from(runs);
        for _ in 0..runs {
            let [scorer, equal, flag, better] = [
                self.scorer(2.0, &mut rng),
                self.scorer(2.0, &mut rng),
                as_flags(self.scorer(2.0, &mut rng), NEAR_BUDGET),
                self.scorer(3.0, &mut rng),
            ]
            .map(|levels| contest.detection(&levels));
            let all = [&scorer, &equal, &flag, &better];
            let p_values = contest.p_values(&all).swap_remove(0);
            let differs = |rival: usize| p_values[rival] < ALPHA;
            let wins = |rival: usize| {
                differs(rival) && all[rival].mean.percent > scorer.mean.percent
            };
            let coarse = [(); 2].map(|()| {
                let flags = as_flags(self.scorer(3.0, &mut rng), AT_BUDGET);
                contest.detection(&Levels { are_flags: false, ..flags })
            });
            let p_coarse = contest.p_values(&[&coarse[0], &coarse[1]])[0][1];
            outcomes.coarse_equals_differ += share(p_coarse < ALPHA);
            let [low, high] = scorer.mean.ci;
            outcomes.equals_differ += share(differs(1));
            outcomes.worse_flag_wins += share(wins(2));
            outcomes.gap_found += share(wins(3));
            outcomes.covered += share((low..=high).contains(&TRUE_DETECTION));
        }
        outcomes
    }
}

fn as_flags(mut levels: Levels, threshold: f64) -> Levels {
    let attacks = levels.attacks[0].iter_mut().map(|it| &mut it.attack);
    for level in attacks.chain(&mut levels.benign) {
        *level = Level::from(*level > threshold);
    }
    Levels { are_flags: true, ..levels }
}

#[test]
fn equals_tie_real_gaps_are_found_and_intervals_cover() {
    let runs = std::env::var("RANKING_RUNS")
        .map_or(QUICK_RUNS, |runs| runs.parse().unwrap());
    let allowance = if runs > QUICK_RUNS {
        0.0
    } else {
        200.0 * (0.05 * 0.95 / f64::from(runs)).sqrt()
    };
    let all = DESIGNS.map(|design| (design.name, design.outcomes(runs)));
    for (name, outcomes) in &all {
        println!("{name}: {outcomes:.1?}");
    }
    for (name, outcomes) in &all {
        assert!(outcomes.equals_differ <= 5.0 + allowance, "{name}");
        assert!(outcomes.coarse_equals_differ <= 5.0 + allowance, "{name}");
        assert!(outcomes.worse_flag_wins <= 5.0 + allowance, "{name}");
        assert!(outcomes.covered >= 93.0 - allowance, "{name}");
    }
    // The others have less evidence, so a tie may be the honest answer.
    assert!(all[0].1.gap_found >= 95.0);
}

#[test]
fn a_scorer_is_never_behind_a_flag_that_is_cut_from_its_own_scores() {
    let design = &DESIGNS[0];
    let contest = design.contest();
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let mut compared = 0;
    for _ in 0..50 {
        let scorer = design.scorer(2.0, &mut rng);
        let flag = contest.detection(&as_flags(scorer.clone(), AT_BUDGET));
        if flag.false_alarms.exact_percent() <= Some(MAX_FPR) {
            let scorer = contest.detection(&scorer);
            assert!(scorer.false_alarms.exact_percent() <= Some(MAX_FPR));
            assert!(scorer.mean.percent >= flag.mean.percent);
            compared += 1;
        }
    }
    assert!(compared > 10);
}

#[test]
fn a_threshold_rises_above_the_twins_if_that_catches_more() {
    let contest = Contest::new(&[1, 2], &[vec![3, 4, 5]], 50.0).unwrap();
    let windows = [(0.9, 0.2), (0.8, 0.3), (0.6, 0.7)]
        .map(|(attack, twin)| Window { attack, twin });
    let detection = contest.detection(&Levels {
        are_flags: false,
        benign: vec![0.0, 0.1],
        attacks: vec![windows.to_vec()],
    });
    assert_eq!(detection.caught, [[true, true, false]]);
    assert_eq!(detection.ceiling, Some(0.7));
}
