//! Two detectors on the same texts.

use super::{
    rate::Rate,
    trials::{Endings, Trials},
};

/// Whether each of two detectors was right, text by text.
#[derive(Clone, Default)]
pub struct PairedTrials(Trials);

/// On how many texts both, one or neither of two detectors were right.
pub struct Paired {
    pub both: u64,
    pub only_a: u64,
    pub only_b: u64,
    pub neither: u64,
    /// The same four in each cluster, from `neither` to `both`.
    clusters: Endings,
}

impl PairedTrials {
    pub fn add(&mut self, cluster: u64, a: bool, b: bool) {
        self.0.add(cluster, usize::from(a) + 2 * usize::from(b));
    }

    pub fn merge(&mut self, other: PairedTrials) {
        self.0.merge(other.0);
    }

    pub fn table(&mut self) -> Paired {
        let clusters = self.0.endings();
        let [neither, only_a, only_b, both] = [0, 1, 2, 3].map(|ending| {
            clusters
                .patterns()
                .map(|(counts, clusters)| counts[ending] * clusters)
                .sum()
        });
        Paired { both, only_a, only_b, neither, clusters }
    }
}

/// Returns the two-sided p-value of McNemar's exact test, from each net change and
/// the number of clusters that had it.
///
/// That test takes twice the smaller tail of a fair binomial over the changes. Here the
/// binomial has as many trials as give it the variance that Durkalski and others
/// (2003) derive for clusters, which for clusters of one is the number of changes.
pub fn sign_test(changes: impl IntoIterator<Item = (i64, u64)>) -> f64 {
    let mut falls = 0;
    let mut all = 0;
    let mut squares = 0;
    for (change, clusters) in changes {
        let size = u128::from(change.unsigned_abs());
        all += size * u128::from(clusters);
        squares += size * size * u128::from(clusters);
        if change < 0 {
            falls += size * u128::from(clusters);
        }
    }
    if all == 0 {
        return 1.0;
    }
    let n = all * all / squares;
    let k = (n * falls.min(all - falls)).div_ceil(all);
    let ratio = |i: u128| (n - i + 1) as f64 / i as f64;
    // The largest term is found by logarithms, as it would overflow, and
    // the rest of the tail relative to it.
    let ln_choose: f64 = (1..=k).map(|i| ratio(i).ln()).sum();
    let largest = (ln_choose - n as f64 * std::f64::consts::LN_2).exp();
    let tail = (1..=k).fold(1.0, |sum, i| 1.0 + sum / ratio(i));
    (2.0 * largest * tail).min(1.0)
}

impl Paired {
    pub fn total(&self) -> u64 {
        self.both + self.only_a + self.only_b + self.neither
    }

    /// Returns another count over the same texts as a rate, whatever its clusters may be like.
    pub fn rate_of(&self, count: u64) -> Rate {
        let texts = self.clusters.clustered(|counts| (0, counts.iter().sum()));
        Rate::new(count, self.total()).clustered_as(texts.cautious_rate())
    }

    /// Returns the p-value of [`sign_test`].
    pub fn p_value(&self) -> Option<f64> {
        let changes = self.clusters.patterns().map(
            |([_, only_a, only_b, _], clusters)| {
                (only_b as i64 - only_a as i64, clusters)
            },
        );
        (self.total() > 0).then(|| sign_test(changes))
    }

    /// Returns by what share B is right more often than A, with the 95%
    /// interval of Newcombe (1998), "Improved confidence intervals for the
    /// difference between binomial proportions based on paired data",
    /// method 10, at the smaller effective size of the two kinds of disagreement.
    pub fn difference(&self) -> Option<(f64, [f64; 2])> {
        let n = self.total();
        let [size_a, size_b] = [1, 2].map(|ending| {
            self.clusters
                .clustered(|counts| (counts[ending], counts.iter().sum()))
                .rate()
                .effective_n()
        });
        let size = size_a.min(size_b) as f64;
        let [a, b] = [self.only_a, self.only_b]
            .map(|only| Rate::new(self.both + only, n).worth(size));
        let (p_a, [low_a, high_a]) = a.share().zip(a.interval())?;
        let (p_b, [low_b, high_b]) = b.share().zip(b.interval())?;

        let [e, f, g, h] = [self.both, self.only_a, self.only_b, self.neither]
            .map(|count| count as f64 * (size / n as f64));
        let cross = e * h - f * g;
        let margins = (e + f) * (g + h) * (e + g) * (f + h);
        let corrected =
            if cross > 0.0 { (cross - size / 2.0).max(0.0) } else { cross };
        let phi = if margins > 0.0 { corrected / margins.sqrt() } else { 0.0 };
        let reach = |x: f64, y: f64| {
            (x * x - 2.0 * phi * x * y + y * y).max(0.0).sqrt()
        };
        let delta = p_b - p_a;
        let low = delta - reach(p_b - low_b, high_a - p_a);
        Some((delta, [low, delta + reach(high_b - p_b, p_a - low_a)]))
    }
}

/// Adjusts p-values for being several, by the method of Holm (1979).
pub fn holm(p_values: &[Option<f64>]) -> Vec<Option<f64>> {
    let mut order: Vec<_> = p_values
        .iter()
        .enumerate()
        .filter_map(|(i, p)| Some(((*p)?, i)))
        .collect();
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut adjusted = vec![None; p_values.len()];
    let mut floor = 0.0f64;
    for (rank, &(p, index)) in order.iter().enumerate() {
        floor = floor.max(p * (order.len() - rank) as f64).min(1.0);
        adjusted[index] = Some(floor);
    }
    adjusted
}
