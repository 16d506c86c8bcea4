//! Rates over trials that come in related groups.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    by_label::ByLabel,
    rate::{Rate, Z},
};

/// The weight of an imagined cluster that has only the rarer outcome. Without it, a run
/// that happens to meet no such cluster takes its trials for independent. The
/// simulation in `coverage.rs` falls short at much less.
const PRIOR_WEIGHT: f64 = 0.1;

/// Trials in clusters, such as the variants of one text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<[u64; 3]>", into = "Vec<[u64; 3]>")]
pub struct Clustered {
    /// How many clusters had each count and total.
    clusters: BTreeMap<(u64, u64), u64>,
}

impl Clustered {
    /// Adds a cluster in which `count` of `total` trials came out.
    pub fn add(&mut self, count: u64, total: u64) {
        self.add_many(count, total, 1);
    }

    /// Adds several such clusters.
    pub fn add_many(&mut self, count: u64, total: u64, clusters: u64) {
        if total > 0 && clusters > 0 {
            *self.clusters.entry((count.min(total), total)).or_default() +=
                clusters;
        }
    }

    /// Adds a cluster of trials, each of which came out or did not.
    pub fn add_all(&mut self, trials: impl Iterator<Item = bool>) {
        let (count, total) = trials.fold((0, 0), |(count, total), trial| {
            (count + u64::from(trial), total + 1)
        });
        self.add(count, total);
    }

    pub fn merge(&mut self, other: Clustered) {
        for ((count, total), clusters) in other.clusters {
            self.add_many(count, total, clusters);
        }
    }

    /// Returns other trials of the same clusters, from each one's count and total.
    fn recounted(
        &self,
        recount: impl Fn(u64, u64) -> (u64, u64),
    ) -> Clustered {
        let mut recounted = Clustered::default();
        for (&(count, total), &clusters) in &self.clusters {
            let (count, total) = recount(count, total);
            recounted.add_many(count, total, clusters);
        }
        recounted
    }

    /// Adds the trials of a rate that it lacks, each as a cluster of its own.
    pub fn completed(mut self, rate: Rate) -> Clustered {
        let known = self.plain_rate();
        let hits = rate.count().saturating_sub(known.count());
        self.add_many(1, 1, hits);
        self.add_many(0, 1, rate.total().saturating_sub(known.total() + hits));
        self
    }

    /// Returns the share of the clusters in which any trial came out.
    pub fn with_any(&self) -> Rate {
        self.recounted(|count, _| (count.min(1), 1)).plain_rate()
    }

    /// Returns the rate, with Wilson's interval at its effective sample size.
    pub fn rate(&self) -> Rate {
        let rate = self.plain_rate();
        let least = self.least_size();
        if least >= rate.total() as f64 {
            return rate;
        }
        // Korn and Graubard (1998): a variance that few clusters estimate needs Student's t.
        let caution = (Z / student(least - 1.0)).powi(2);
        let size = caution * rate.total() as f64 / self.design_effect();
        rate.worth(size.max(least))
    }

    /// Returns the rate as if all the trials of a cluster always ended alike. Any other
    /// rate over the same trials is worth at least as many independent ones.
    pub fn cautious_rate(&self) -> Rate {
        self.plain_rate().worth(self.least_size())
    }

    fn plain_rate(&self) -> Rate {
        Rate::new(
            self.sum(|count, _| count) as u64,
            self.sum(|_, total| total) as u64,
        )
    }

    /// That is the number of clusters if they are of one size, and less otherwise.
    fn least_size(&self) -> f64 {
        self.sum(|_, total| total).powi(2)
            / self.sum(|_, total| total * total).max(1.0)
    }

    /// Returns how many times the variance is that of independent trials (Kish, 1965).
    /// Of two estimates it takes the greater, as the first runs low if sizes differ much.
    fn design_effect(&self) -> f64 {
        let clusters = self.sum(|_, _| 1.0);
        let trials = self.sum(|_, total| total);
        let share = self.sum(|count, _| count) / trials;
        let independent = share * (1.0 - share);
        let usual_size = trials / self.least_size();
        if independent == 0.0 || clusters < 2.0 {
            return usual_size;
        }

        // From the spread between clusters.
        let spread = self.sum(|count, total| (count - share * total).powi(2))
            * clusters
            / (clusters - 1.0);
        let prior = PRIOR_WEIGHT * usual_size * share.max(1.0 - share).powi(2);
        let between =
            (spread + prior * usual_size) / (trials * independent + prior);

        // From the agreement within them, by the correlation of Fleiss and Cuzick (1979).
        let disagreement =
            self.sum(|count, total| count * (total - count) / total);
        let correlation =
            1.0 - disagreement / ((trials - clusters) * independent);
        between.max(1.0 + (usual_size - 1.0) * correlation)
    }

    /// Sums a function of each cluster's count and total.
    fn sum(&self, term: impl Fn(f64, f64) -> f64) -> f64 {
        let terms = self.clusters.iter();
        terms
            .map(|(&(count, total), &clusters)| {
                clusters as f64 * term(count as f64, total as f64)
            })
            .sum()
    }
}

impl ByLabel<Clustered> {
    /// Takes the counts for flags, and returns the share of those that are on malicious texts.
    pub(crate) fn precision(&self) -> Rate {
        let mut flagged =
            self.malicious.recounted(|flagged, _| (flagged, flagged));
        flagged.merge(self.benign.recounted(|flagged, _| (0, flagged)));
        flagged.rate()
    }
}

/// Returns the 97.5th percentile of Student's t, by Abramowitz and Stegun's 26.7.5.
fn student(freedom: f64) -> f64 {
    let freedom = freedom.max(1.0);
    Z + (Z.powi(3) + Z) / (4.0 * freedom)
        + (5.0 * Z.powi(5) + 16.0 * Z.powi(3) + 3.0 * Z)
            / (96.0 * freedom.powi(2))
        + (3.0 * Z.powi(7) + 19.0 * Z.powi(5) + 17.0 * Z.powi(3) - 15.0 * Z)
            / (384.0 * freedom.powi(3))
}

impl From<Vec<[u64; 3]>> for Clustered {
    fn from(stored: Vec<[u64; 3]>) -> Clustered {
        let mut clustered = Clustered::default();
        for [count, total, clusters] in stored {
            clustered.add_many(count, total, clusters);
        }
        clustered
    }
}

impl From<Clustered> for Vec<[u64; 3]> {
    fn from(clustered: Clustered) -> Vec<[u64; 3]> {
        let clusters = clustered.clusters.into_iter();
        clusters
            .map(|((count, total), clusters)| [count, total, clusters])
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rate(counts: &[u64], size: u64) -> Rate {
        let mut clustered = Clustered::default();
        counts.iter().for_each(|&count| clustered.add(count, size));
        clustered.rate()
    }

    #[test]
    fn copies_within_a_cluster_add_no_confidence() {
        assert_eq!(rate(&[10, 0, 0, 0], 10).ci(), Rate::new(1, 4).ci());
        assert_eq!(rate(&[0; 4], 10).ci(), Rate::new(0, 4).ci());
    }

    #[test]
    fn trials_that_vary_within_clusters_count_nearly_in_full() {
        assert_eq!(rate(&[1, 0, 0, 1, 0], 1), Rate::new(2, 5));
        assert_eq!(rate(&[2, 3].repeat(30), 10), Rate::new(150, 600));
    }

    #[test]
    fn one_stray_hit_does_not_vouch_for_all_the_trials() {
        let mut counts = [0; 30];
        counts[0] = 1;
        assert!(rate(&counts, 20).effective_n() < 60);
    }

    #[test]
    fn students_t_matches_the_tables() {
        assert!(
            (student(9.0) - 2.262).abs() < 0.001
                && (student(29.0) - 2.045).abs() < 0.001
        );
    }
}
