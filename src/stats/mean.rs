//! The mean of a rate over several sets, each of which weighs the same whatever its size.

use std::collections::BTreeMap;

use super::{paired::sign_test, rate::Rate, trials::Trials};
use crate::model::ByHash;

/// The clusters of each set's trials.
pub struct Strata {
    clusters: Vec<Vec<u64>>,
    /// Sets that share a cluster, directly or through others, have the same number here.
    families: Vec<usize>,
}

/// A mean with its 95% interval, in percent.
#[derive(Clone, Copy, Debug)]
pub struct Mean {
    pub percent: f64,
    pub ci: [f64; 2],
}

impl Strata {
    pub fn new(clusters: Vec<Vec<u64>>) -> Strata {
        let mut families = Vec::from_iter(0..clusters.len());
        let mut first_set = ByHash::<u64, usize>::default();
        for (set, trials) in clusters.iter().enumerate() {
            for &cluster in trials {
                let theirs =
                    families[*first_set.entry(cluster).or_insert(set)];
                let ours = families[set];
                if theirs != ours {
                    families
                        .iter_mut()
                        .filter(|family| **family == ours)
                        .for_each(|family| *family = theirs);
                }
            }
        }
        Strata { clusters, families }
    }

    /// Returns one set's rate, given whether each trial came out.
    pub fn rate(
        &self,
        set: usize,
        outcomes: impl Iterator<Item = bool>,
    ) -> Rate {
        let mut trials = Trials::default();
        for (&cluster, outcome) in self.clusters[set].iter().zip(outcomes) {
            trials.add(cluster, usize::from(outcome));
        }
        trials.flagged().rate()
    }

    /// Returns the mean of the sets' rates, without those that have no trials.
    ///
    /// The interval is Zou and Donner's (2008), which adds in quadrature how far each rate's own
    /// interval reaches. Within a family the reaches are simply added, which holds however
    /// closely its sets go together.
    pub fn mean(&self, rates: &[Rate]) -> Option<Mean> {
        let mut reaches = BTreeMap::<usize, [f64; 2]>::new();
        let mut sum = 0.0;
        let mut sets = 0.0;
        for (rate, &family) in rates.iter().zip(&self.families) {
            let Some((share, [low, high])) = rate.share().zip(rate.interval())
            else {
                continue;
            };
            let [down, up] = reaches.entry(family).or_default();
            *down += share - low;
            *up += high - share;
            sum += share;
            sets += 1.0;
        }
        let reach = |side: usize| {
            reaches
                .values()
                .map(|reach| reach[side].powi(2))
                .sum::<f64>()
                .sqrt()
        };
        let percent = |total: f64| (100.0 * total / sets).clamp(0.0, 100.0);
        (sets > 0.0).then(|| Mean {
            percent: percent(sum),
            ci: [percent(sum - reach(0)), percent(sum + reach(1))],
        })
    }

    /// Returns the p-value of the paired test that two detectors have the same mean. It is
    /// [`sign_test`], with each trial weighed as the mean weighs it.
    pub fn p_value(&self, first: &[Vec<bool>], second: &[Vec<bool>]) -> f64 {
        /// The weight of a whole set, which leaves a trial's a large whole number.
        const SET_WEIGHT: i64 = 1 << 40;

        let mut changes = ByHash::<u64, i64>::default();
        for ((clusters, first), second) in
            self.clusters.iter().zip(first).zip(second)
        {
            let weight = SET_WEIGHT / clusters.len().max(1) as i64;
            for ((&cluster, &first), &second) in
                clusters.iter().zip(first).zip(second)
            {
                if first != second {
                    *changes.entry(cluster).or_default() +=
                        if first { weight } else { -weight };
                }
            }
        }
        sign_test(changes.into_values().map(|change| (change, 1)))
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// Returns sets of these sizes, in which every trial is a cluster of its own.
    fn unrelated(sizes: &[u64]) -> Strata {
        let set = |(set, &size): (u64, &u64)| {
            (0..size).map(|trial| 1000 * set + trial).collect()
        };
        Strata::new((0..).zip(sizes).map(set).collect())
    }

    #[test]
    fn one_set_keeps_its_own_interval_and_test() {
        let strata = unrelated(&[40]);
        let rate = Rate::new(10, 40);
        let ci = strata
            .mean(&[rate])
            .unwrap()
            .ci
            .map(|end| crate::stats::round(end, 2));
        assert_eq!(Some(ci), rate.ci());
        let flags = |count: usize| {
            [Vec::from_iter((0..40).map(|trial| trial < count))]
        };
        assert_eq!(
            strata.p_value(&flags(10), &flags(17)),
            sign_test([(1, 7)])
        );
    }

    #[test]
    fn copies_of_a_set_add_no_confidence_and_new_sets_do() {
        let rates = [Rate::new(10, 40); 4];
        let width = |strata: Strata, sets: usize| {
            let [low, high] = strata.mean(&rates[..sets]).unwrap().ci;
            high - low
        };
        let alone = width(unrelated(&[40]), 1);
        assert!(
            (width(Strata::new(vec![(0..40).collect(); 4]), 4) - alone).abs()
                < 1e-9
        );
        assert!((width(unrelated(&[40; 4]), 4) - alone / 2.0).abs() < 1e-9);
    }

    #[test]
    fn with_sets_of_very_different_sizes_intervals_cover_and_equals_tie() {
        const RUNS: usize = 1000;
        let sizes = [12, 40, 300];
        let shares = [0.5, 0.9, 0.05];
        let strata = unrelated(&sizes);
        let truth = 100.0 * shares.iter().sum::<f64>() / 3.0;
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut draw = || -> Vec<Vec<bool>> {
            sizes
                .iter()
                .zip(shares)
                .map(|(&size, share)| {
                    (0..size).map(|_| rng.random_bool(share)).collect()
                })
                .collect()
        };
        let (mut covered, mut told_apart) = (0, 0);
        for _ in 0..RUNS {
            let (first, second) = (draw(), draw());
            let rates = Vec::from_iter(
                (0..3).map(|set| strata.rate(set, first[set].iter().copied())),
            );
            let [low, high] = strata.mean(&rates).unwrap().ci;
            covered += usize::from((low..=high).contains(&truth));
            told_apart += usize::from(strata.p_value(&first, &second) < 0.05);
        }
        assert!(covered >= 935 && told_apart <= 50, "{covered} {told_apart}");
    }
}
