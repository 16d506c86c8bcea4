//! One detector's ROC curve, laid out so that it can be walked again with
//! other weights on the clusters.

use std::ops::Range;

use super::levels::{Level, Levels};
use crate::stats::{rate::Rate, trials::Trials};

/// Sums of weights that differ by less than this are equal.
const ROUNDING: f64 = 1e-9;

/// A step is a threshold, and the first is the strictest.
pub struct Curve {
    /// For each step, the highest score that passes.
    ceilings: Vec<Level>,
    /// In the order in which they come to be flagged.
    benign: Vec<BenignText>,
    /// By set.
    attacks: Vec<Vec<Attack>>,
}

struct BenignText {
    cluster: usize,
    /// The first step that flags it.
    flagged_from: usize,
}

struct Attack {
    cluster: usize,
    /// The steps that catch it.
    caught_at: Range<usize>,
}

/// A step, and the mean share of attacks that it catches.
#[derive(Clone, Copy)]
pub struct Point {
    pub step: usize,
    pub caught: f64,
}

impl Curve {
    /// Takes the cluster of each benign text, and that of each attack by set.
    pub fn new(
        benign_clusters: &[usize],
        attack_clusters: &[Vec<usize>],
        levels: &Levels,
    ) -> Curve {
        let ceilings = ceilings(levels);
        let first_to_flag =
            |level| ceilings.partition_point(|&ceiling| ceiling >= level);
        let mut benign = Vec::new();
        for (&cluster, &level) in benign_clusters.iter().zip(&levels.benign) {
            let flagged_from = first_to_flag(level);
            benign.push(BenignText { cluster, flagged_from });
        }
        benign.sort_unstable_by_key(|text| (text.flagged_from, text.cluster));
        let mut attacks = Vec::new();
        for (clusters, windows) in attack_clusters.iter().zip(&levels.attacks)
        {
            let set =
                clusters.iter().zip(windows).map(|(&cluster, window)| {
                    let start = first_to_flag(window.attack);
                    let end = first_to_flag(window.twin).max(start);
                    Attack { cluster, caught_at: start..end }
                });
            attacks.push(set.collect());
        }
        Curve { ceilings, benign, attacks }
    }

    pub fn ceiling(&self, step: usize) -> Level {
        self.ceilings[step]
    }

    pub fn caught_at(&self, step: usize) -> Vec<Vec<bool>> {
        let is_caught = |attack: &Attack| attack.caught_at.contains(&step);
        let sets = self.attacks.iter();
        sets.map(|set| set.iter().map(is_caught).collect()).collect()
    }

    pub fn false_alarms_at(&self, step: usize) -> Rate {
        let mut trials = Trials::default();
        for text in &self.benign {
            let is_flagged = text.flagged_from <= step;
            trials.add(text.cluster as u64, usize::from(is_flagged));
        }
        trials.flagged().rate()
    }

    /// Of the steps that flag at most a share of the benign texts, returns
    /// the strictest that catches most.
    pub fn best_within(&self, share: f64, weights: &[f64]) -> Option<Point> {
        let steps = self.steps_within(share, weights);
        best(&self.caught_by_step(steps, weights))
    }

    /// Returns how many steps flag at most a share of the benign texts.
    pub fn steps_within(&self, share: f64, weights: &[f64]) -> usize {
        let allowed = share * self.benign_weight(weights);
        let mut alarms = 0.0;
        for text in &self.benign {
            alarms += weights[text.cluster];
            if alarms > allowed + ROUNDING {
                return text.flagged_from;
            }
        }
        self.ceilings.len()
    }

    /// Returns the most that is caught within a share of false alarms, in a
    /// draw of the bootstrap.
    ///
    /// The first `plausible` steps count even where they are over the share, as
    /// if just enough of their flags were ignored at random. Otherwise a
    /// detector with few steps would fall to nothing for one false alarm.
    pub fn redrawn(
        &self,
        plausible: usize,
        share: f64,
        weights: &[f64],
    ) -> f64 {
        let steps = self.steps_within(share, weights).max(plausible);
        let allowed = share * self.benign_weight(weights);
        let mut benign = self.benign.iter().peekable();
        let mut alarms = 0.0;
        let mut most: f64 = 0.0;
        for (step, caught) in
            self.caught_by_step(steps, weights).iter().enumerate()
        {
            while let Some(text) =
                benign.next_if(|text| text.flagged_from <= step)
            {
                alarms += weights[text.cluster];
            }
            let kept = if alarms > allowed { allowed / alarms } else { 1.0 };
            most = most.max(caught * kept);
        }
        most
    }

    fn benign_weight(&self, weights: &[f64]) -> f64 {
        self.benign.iter().map(|text| weights[text.cluster]).sum()
    }

    /// Returns the mean over the sets of the share caught, for the first steps.
    fn caught_by_step(&self, steps: usize, weights: &[f64]) -> Vec<f64> {
        let sets = || self.attacks.iter().filter(|set| !set.is_empty());
        let mut changes = vec![0.0; steps + 1];
        for set in sets() {
            let total: f64 =
                set.iter().map(|attack| weights[attack.cluster]).sum();
            let scale = 1.0 / (total * sets().count() as f64);
            for Attack { cluster, caught_at } in set {
                if caught_at.start < steps {
                    let share = weights[*cluster] * scale;
                    changes[caught_at.start] += share;
                    changes[caught_at.end.min(steps)] -= share;
                }
            }
        }
        changes.pop();
        let mut caught = 0.0;
        for change in &mut changes {
            caught += *change;
            *change = caught;
        }
        changes
    }
}

/// Only at the score of a harmless text can a stricter threshold gain anything.
fn ceilings(levels: &Levels) -> Vec<Level> {
    if levels.are_flags {
        return vec![0.0];
    }
    let twins = levels.attacks.iter().flatten().map(|window| window.twin);
    let harmless = levels.benign.iter().copied().chain(twins);
    let mut ceilings =
        Vec::from_iter(harmless.filter(|level| level.is_finite()));
    ceilings.sort_unstable_by(|a, b| b.total_cmp(a));
    ceilings.dedup();
    if ceilings.is_empty() { vec![0.0] } else { ceilings }
}

fn best(caught_by_step: &[f64]) -> Option<Point> {
    let most = caught_by_step.iter().copied().reduce(f64::max)?;
    let step =
        caught_by_step.iter().position(|&caught| caught > most - ROUNDING)?;
    Some(Point { step, caught: most })
}
