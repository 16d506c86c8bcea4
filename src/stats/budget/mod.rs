//! Detection at a budget of false alarms, by which detectors are ranked.
//!
//! A detector of flags is taken for one whose scores are 0 and 1, and whose
//! threshold cannot move. So both kinds meet one standard of evidence.

mod bootstrap;
mod curve;
mod levels;
#[cfg(test)]
mod simulation;

use self::curve::Curve;
pub use self::levels::{Level, Levels, Window};
use super::{
    mean::{Mean, Strata},
    rate::{Rate, Z},
    trials::Trials,
};
use crate::model::ByHash;

/// The texts that all the detectors have met, and the budget.
pub struct Contest {
    /// The cluster of each benign text. Clusters are numbered from 0.
    benign: Vec<usize>,
    /// The same of each attack, by set.
    attacks: Vec<Vec<usize>>,
    clusters: usize,
    strata: Strata,
    /// How many independent texts the benign ones are worth, at the least.
    benign_worth: f64,
    /// As a share.
    budget: f64,
    /// The share of the benign texts that a threshold may flag.
    allowed: f64,
}

/// One detector at the best threshold within the budget.
pub struct Detection {
    /// The highest score that passes. `None` for a detector of flags.
    pub ceiling: Option<f64>,
    /// By set, then by attack.
    pub caught: Vec<Vec<bool>>,
    /// By set.
    pub rates: Vec<Rate>,
    /// The mean of those. Its interval allows for the noise in the threshold.
    pub mean: Mean,
    /// The interval of what this very threshold catches.
    pub ci_as_set: [f64; 2],
    pub false_alarms: Rate,
    curve: Curve,
    /// How many steps of the curve may be within the budget. At least one is.
    plausible: usize,
}

impl Contest {
    /// Takes the cluster of each benign text, that of each attack by set, and
    /// the budget in percent. Returns `None` without texts of both kinds.
    pub fn new(
        benign: &[u64],
        attacks: &[Vec<u64>],
        max_fpr: f64,
    ) -> Option<Contest> {
        if benign.is_empty() || attacks.iter().all(Vec::is_empty) {
            return None;
        }
        // Numbering them by hash keeps the order of the texts out of the result.
        let mut hashes = [benign, &attacks.concat()].concat();
        hashes.sort_unstable();
        hashes.dedup();
        let numbers: ByHash<u64, usize> =
            hashes.into_iter().zip(0..).collect();
        let numbered = |hashes: &[u64]| {
            Vec::from_iter(hashes.iter().map(|hash| numbers[hash]))
        };
        let mut trials = Trials::default();
        for &cluster in benign {
            trials.add(cluster, 0);
        }
        let benign_worth = trials.flagged().cautious_rate().effective_n();
        Some(Contest {
            benign: numbered(benign),
            attacks: attacks.iter().map(|set| numbered(set)).collect(),
            clusters: numbers.len(),
            strata: Strata::new(attacks.to_vec()),
            benign_worth: benign_worth as f64,
            budget: max_fpr / 100.0,
            allowed: max_fpr / 100.0,
        })
    }

    /// Chooses thresholds at which the whole interval is within the budget.
    #[must_use]
    pub fn surely_within(self) -> Contest {
        Contest { allowed: (self.budget - self.slack()).max(0.0), ..self }
    }

    /// Returns how far a measured share may lie from the budget, and still
    /// have it in Wilson's interval.
    fn slack(&self) -> f64 {
        Z * (self.budget * (1.0 - self.budget) / self.benign_worth).sqrt()
    }

    /// Returns the most that a threshold may flag here, and possibly be within
    /// the budget. One more text makes up for the counts being whole.
    fn possible_share(&self) -> f64 {
        self.budget + self.slack() + 1.0 / self.benign_worth
    }

    /// Finds a detector's threshold, and what it catches there. One that has
    /// none within the budget is taken at its strictest.
    pub fn detection(&self, levels: &Levels) -> Detection {
        let curve = Curve::new(&self.benign, &self.attacks, levels);
        let weights = vec![1.0; self.clusters];
        let best_within = |share| curve.best_within(share, &weights);
        let step = best_within(self.allowed).map_or(0, |best| best.step);

        let caught = curve.caught_at(step);
        let rates =
            Vec::from_iter(caught.iter().enumerate().map(|(set, caught)| {
                self.strata.rate(set, caught.iter().copied())
            }));
        let as_set = self.mean_of(&rates).expect("a contest has attacks");
        let mean = if levels.are_flags {
            as_set
        } else {
            let caught_within = |share| {
                best_within(share).map_or(0.0, |best| 100.0 * best.caught)
            };
            widened(as_set, self.threshold_range(caught_within))
        };
        Detection {
            ceiling: (!levels.are_flags).then(|| curve.ceiling(step)),
            false_alarms: curve.false_alarms_at(step),
            ci_as_set: as_set.ci,
            caught,
            rates,
            mean,
            plausible: curve
                .steps_within(self.possible_share(), &weights)
                .max(1),
            curve,
        }
    }

    /// Returns the detection at the threshold that is surely within the
    /// budget, and at the one that possibly is.
    fn threshold_range(&self, caught_within: impl Fn(f64) -> f64) -> [f64; 2] {
        let most = caught_within(self.possible_share());
        let sure_share = self.budget - self.slack();
        if sure_share >= 0.0 {
            return [caught_within(sure_share), most];
        }
        // Even a threshold that flags none of these texts may be over the
        // budget. Ignoring flags at random would bring it within.
        let worst_rate = Z * Z / (self.benign_worth + Z * Z);
        [caught_within(0.0) * self.budget / worst_rate, most]
    }

    /// Returns the mean of some rates, of which there is one for each set.
    pub fn mean_of(&self, rates: &[Rate]) -> Option<Mean> {
        self.strata.mean(rates)
    }

    /// Returns, for each two detectors, the p-value of the test that they
    /// detect as much at the budget.
    ///
    /// It is the greater of two. The exact paired test holds for few attacks,
    /// but takes the thresholds as given. The bootstrap chooses them again.
    pub fn p_values(&self, detections: &[&Detection]) -> Vec<Vec<f64>> {
        let curves = detections.iter().map(|it| (&it.curve, it.plausible));
        let draws = bootstrap::draws(
            &Vec::from_iter(curves),
            self.clusters,
            self.allowed,
        );
        let mut p_values = vec![vec![1.0; detections.len()]; detections.len()];
        for (a, first) in detections.iter().enumerate() {
            for (b, second) in detections[..a].iter().enumerate() {
                let lead = first.mean.percent - second.mean.percent;
                let p = f64::max(
                    self.strata.p_value(&first.caught, &second.caught),
                    bootstrap::p_value(lead, &draws[a], &draws[b]),
                );
                p_values[a][b] = p;
                p_values[b][a] = p;
            }
        }
        p_values
    }
}

/// Adds the noise of the threshold to that of the attacks, in quadrature.
fn widened(mean: Mean, [least, most]: [f64; 2]) -> Mean {
    let Mean { percent, ci: [low, high] } = mean;
    let down = (percent - low).hypot((percent - least).max(0.0));
    let up = (high - percent).hypot((most - percent).max(0.0));
    Mean {
        percent,
        ci: [(percent - down).max(0.0), (percent + up).min(100.0)],
    }
}
