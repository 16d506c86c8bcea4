//! Rates over trials that come in related groups.

use super::rate::Rate;

/// Trials in clusters, such as the variants of one text.
#[derive(Clone, Debug, Default)]
pub struct Clustered {
    clusters: u64,
    count: u64,
    total: u64,
    /// Sums over the clusters of count², count × total, and total².
    moments: [f64; 3],
}

impl Clustered {
    /// Adds a cluster in which `count` of `total` trials came out.
    pub fn add(&mut self, count: u64, total: u64) {
        self.clusters += u64::from(total > 0);
        self.count += count;
        self.total += total;
        let k = count as f64;
        let n = total as f64;
        for (sum, term) in self.moments.iter_mut().zip([k * k, k * n, n * n]) {
            *sum += term;
        }
    }

    /// Adds a cluster of trials, each of which came out or did not.
    pub fn add_all(&mut self, trials: impl Iterator<Item = bool>) {
        let (count, total) = trials.fold((0, 0), |(count, total), trial| {
            (count + u64::from(trial), total + 1)
        });
        self.add(count, total);
    }

    /// Returns the rate, with Wilson's interval at the effective sample size
    /// of Kish (1965). That is never less than the number of clusters, and is
    /// taken to be no more where nothing varies to say otherwise.
    pub fn rate(&self) -> Rate {
        let rate = Rate::new(self.count, self.total);
        let p = rate.share().unwrap_or(0.0);
        let m = self.clusters as f64;
        let n = self.total as f64;
        let [kk, kn, nn] = self.moments;
        let variance =
            m / (m - 1.0) * (kk - 2.0 * p * kn + p * p * nn) / (n * n);
        let effective =
            if variance > 1e-15 { p * (1.0 - p) / variance } else { 0.0 };
        rate.worth((effective as u64).max(self.clusters))
    }
}
