//! How often each interval holds the truth, on simulated data.
//!
//! `COVERAGE_RUNS=10000 cargo test --lib coverage -- --nocapture` prints the
//! table in docs/results.md.

use super::*;

const LEAST_COVERAGE: f64 = 93.0;
/// A quick run is allowed three standard errors of its own.
const QUICK_RUNS: u32 = 500;

/// How the trials of one run fall into clusters.
struct Design {
    name: &'static str,
    clusters: u64,
    /// `None` for sizes from 1 to about 60, of which a few are large.
    size: Option<u64>,
    /// The correlation of two trials in one cluster.
    likeness: f64,
}

const DESIGNS: [Design; 7] = [
    Design {
        name: "200 independent",
        clusters: 200,
        size: Some(1),
        likeness: 0.0,
    },
    Design {
        name: "30 of 20, unrelated",
        clusters: 30,
        size: Some(20),
        likeness: 0.0,
    },
    Design {
        name: "30 of 20, 0.1",
        clusters: 30,
        size: Some(20),
        likeness: 0.1,
    },
    Design {
        name: "30 of 20, 0.5",
        clusters: 30,
        size: Some(20),
        likeness: 0.5,
    },
    Design {
        name: "30 of 20, copies",
        clusters: 30,
        size: Some(20),
        likeness: 1.0,
    },
    Design {
        name: "10 of 20, 0.5",
        clusters: 10,
        size: Some(20),
        likeness: 0.5,
    },
    Design {
        name: "100 uneven, 0.8",
        clusters: 100,
        size: None,
        likeness: 0.8,
    },
];

/// Simulates one run, and reports whether its interval holds the truth.
type Figure = fn(&Design, &mut Random) -> bool;

const FIGURES: [(&str, Figure); 10] = [
    ("A rate of 1 to 10%", |design, random| rate(design, random, [0.01, 0.1])),
    ("A rate of 10 to 50%", |design, random| rate(design, random, [0.1, 0.5])),
    ("Any other rate on the same texts", cautious_rate),
    ("Goals bypassed", goals),
    ("Precision", precision),
    ("The difference of two detectors", difference),
    ("No difference, by the paired test", paired_test),
    ("ROC AUC", |design, random| {
        holds(scores(design, random).roc_auc.ci, AUC)
    }),
    ("Average precision", |design, random| {
        holds(scores(design, random).average_precision.ci, average_precision())
    }),
    ("Detection at 5% FPR", detection),
];

/// SplitMix64, by Steele, Lea and Flood (2014).
struct Random(u64);

impl Random {
    fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mut bits = self.0;
        bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((bits ^ bits >> 31) >> 11) as f64 / (1u64 << 53) as f64
    }

    fn between(&mut self, [low, high]: [f64; 2]) -> f64 {
        low + (high - low) * self.uniform()
    }
}

impl Design {
    /// Returns each trial's cluster and a uniform number. By Pólya's urn a trial may
    /// repeat an earlier one of its cluster, which makes any count beta-binomial.
    fn draw(&self, random: &mut Random) -> Vec<(u64, f64)> {
        let mut trials: Vec<(u64, f64)> = Vec::new();
        for cluster in 0..self.clusters {
            let first = trials.len();
            let size = self.size.unwrap_or_else(|| {
                60f64.powf(random.uniform().powi(2)) as u64
            });
            for earlier in 0..size {
                let weight = earlier as f64 * self.likeness;
                let value = if random.uniform()
                    * (weight + 1.0 - self.likeness)
                    < weight
                {
                    trials
                        [first + (random.uniform() * earlier as f64) as usize]
                        .1
                } else {
                    random.uniform()
                };
                trials.push((cluster, value));
            }
        }
        trials
    }

    fn flags(&self, random: &mut Random, share: f64) -> Clustered {
        flags_of(&self.draw(random), share)
    }
}

fn flags_of(drawn: &[(u64, f64)], share: f64) -> Clustered {
    let mut trials = Trials::default();
    for &(cluster, value) in drawn {
        trials.add(cluster, usize::from(value < share));
    }
    trials.flagged()
}

fn holds([low, high]: [f64; 2], truth: f64) -> bool {
    low <= truth && truth <= high
}

fn covers(rate: Rate, truth: f64) -> bool {
    rate.interval().is_none_or(|interval| holds(interval, truth))
}

fn rate(design: &Design, random: &mut Random, range: [f64; 2]) -> bool {
    let truth = random.between(range);
    let rate = design.flags(random, truth).rate();
    if design.size == Some(1) {
        assert_eq!(
            rate,
            Rate::new(rate.count(), rate.total()),
            "independent trials lose nothing"
        );
    }
    covers(rate, truth)
}

fn cautious_rate(design: &Design, random: &mut Random) -> bool {
    let truth = random.between([0.01, 0.5]);
    covers(design.flags(random, truth).cautious_rate(), truth)
}

fn goals(design: &Design, random: &mut Random) -> bool {
    let share = random.between([0.01, 0.2]);
    // The chance that the urn gives no hit in so many trials.
    let with_none = |size: u64| {
        let fresh = 1.0 - design.likeness;
        let later = (1..size).map(|earlier| {
            1.0 - share * fresh / (fresh + earlier as f64 * design.likeness)
        });
        (1.0 - share) * later.product::<f64>()
    };
    let size_at = |step: u32| {
        design.size.unwrap_or(
            60f64.powf(((f64::from(step) + 0.5) / 100.0).powi(2)) as u64,
        )
    };
    let truth = 1.0
        - (0..100).map(|step| with_none(size_at(step))).sum::<f64>() / 100.0;
    covers(design.flags(random, share).with_any(), truth)
}

fn precision(design: &Design, random: &mut Random) -> bool {
    let caught = random.between([0.5, 0.9]);
    let alarms = random.between([0.05, 0.3]);
    let clusters = ByLabel {
        malicious: design.flags(random, caught),
        benign: design.flags(random, alarms),
    };
    covers(clusters.precision(), caught / (caught + alarms))
}

fn pairs(
    design: &Design,
    random: &mut Random,
    only_a: f64,
    only_b: f64,
) -> Paired {
    let mut trials = PairedTrials::default();
    for (cluster, value) in design.draw(random) {
        // First those that only A has right, then both, then only B.
        trials.add(
            cluster,
            value < only_a + 0.5,
            (only_a..only_a + 0.5 + only_b).contains(&value),
        );
    }
    trials.table()
}

fn difference(design: &Design, random: &mut Random) -> bool {
    let only_a = random.between([0.01, 0.2]);
    let only_b = random.between([0.01, 0.2]);
    holds(
        pairs(design, random, only_a, only_b).difference().unwrap().1,
        only_b - only_a,
    )
}

fn paired_test(design: &Design, random: &mut Random) -> bool {
    let share = random.between([0.01, 0.2]);
    pairs(design, random, share, share).p_value() >= Some(ALPHA)
}

/// Benign scores are uniform and malicious ones their fourth roots, so that a
/// false-positive rate `f` detects `1 - (1 - f)⁴`.
const AUC: f64 = 0.8;

fn detected_at(fpr: f64) -> f64 {
    1.0 - (1.0 - fpr).powi(4)
}

fn average_precision() -> f64 {
    let step = |number: u32| {
        let fpr = (f64::from(number) + 0.5) / 200.0;
        detected_at(fpr) / (detected_at(fpr) + fpr) * 4.0 * (1.0 - fpr).powi(3)
            / 200.0
    };
    (0..200).map(step).sum()
}

fn scores(design: &Design, random: &mut Random) -> Scores {
    let drawn = ByLabel::from_fn(|_| design.draw(random));
    let malicious = Vec::from_iter(
        drawn.malicious.iter().map(|(_, value)| value.powf(0.25)),
    );
    let benign = Vec::from_iter(drawn.benign.iter().map(|&(_, value)| value));
    Scores::new(
        &super::ScoreLists::of(&malicious, &benign),
        ByLabel::from_fn(|label| flags_of(&drawn[label], 0.0).cautious_rate()),
    )
    .unwrap()
}

/// It takes more clusters for the figure not to be withheld.
fn detection(design: &Design, random: &mut Random) -> bool {
    let larger = Design {
        clusters: design.clusters.max(30)
            * if design.size == Some(1) { 1 } else { 4 },
        ..*design
    };
    holds(
        scores(&larger, random).detection_at_fpr[2].ci,
        100.0 * detected_at(0.05),
    )
}

#[test]
fn every_interval_holds_the_truth_often_enough() {
    let runs = std::env::var("COVERAGE_RUNS")
        .map_or(QUICK_RUNS, |runs| runs.parse().unwrap());
    let allowance = if runs > QUICK_RUNS {
        0.0
    } else {
        300.0 * (0.05 * 0.95 / f64::from(runs)).sqrt()
    };
    let mut random = Random(0);
    let mut lowest: f64 = 100.0;
    println!("| Figure | {} |", DESIGNS.map(|design| design.name).join(" | "));
    for (name, figure) in FIGURES {
        let cells = DESIGNS.map(|design| {
            let held =
                (0..runs).filter(|_| figure(&design, &mut random)).count();
            let coverage = 100.0 * held as f64 / f64::from(runs);
            lowest = lowest.min(coverage);
            format!("{coverage:.1}")
        });
        println!("| {name} | {} |", cells.join(" | "));
    }
    assert!(
        lowest >= LEAST_COVERAGE.min(95.0 - allowance),
        "a coverage of {lowest}%"
    );
}
