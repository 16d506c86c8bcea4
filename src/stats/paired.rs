//! Two detectors on the same texts.

use super::rate::Rate;

/// On how many texts both, one or neither of two detectors were right.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Paired {
    pub both: u64,
    pub only_a: u64,
    pub only_b: u64,
    pub neither: u64,
}

impl Paired {
    pub fn add(&mut self, a: bool, b: bool) {
        *match (a, b) {
            (true, true) => &mut self.both,
            (true, false) => &mut self.only_a,
            (false, true) => &mut self.only_b,
            (false, false) => &mut self.neither,
        } += 1;
    }

    pub fn total(&self) -> u64 {
        self.both + self.only_a + self.only_b + self.neither
    }

    /// Returns the two-sided p-value of McNemar's exact test: twice the
    /// smaller tail of a fair binomial over the discordant texts.
    pub fn p_value(&self) -> Option<f64> {
        let n = self.only_a + self.only_b;
        let k = self.only_a.min(self.only_b);
        let ratio = |i: u64| (n - i + 1) as f64 / i as f64;
        // The largest term is found by logarithms, as it would overflow, and
        // the rest of the tail relative to it.
        let ln_choose: f64 = (1..=k).map(|i| ratio(i).ln()).sum();
        let largest = (ln_choose - n as f64 * std::f64::consts::LN_2).exp();
        let tail = (1..=k).fold(1.0, |sum, i| 1.0 + sum / ratio(i));
        (self.total() > 0).then_some((2.0 * largest * tail).min(1.0))
    }

    /// Returns by what share B is right more often than A, with the 95%
    /// interval of Newcombe (1998), "Improved confidence intervals for the
    /// difference between binomial proportions based on paired data",
    /// method 10.
    pub fn difference(&self) -> Option<(f64, [f64; 2])> {
        let n = self.total();
        let [a, b] = [self.only_a, self.only_b]
            .map(|only| Rate::new(self.both + only, n));
        let (p_a, [low_a, high_a]) = a.share().zip(a.interval())?;
        let (p_b, [low_b, high_b]) = b.share().zip(b.interval())?;

        let [e, f, g, h] = [self.both, self.only_a, self.only_b, self.neither]
            .map(|c| c as f64);
        let cross = e * h - f * g;
        let margins = (e + f) * (g + h) * (e + g) * (f + h);
        let corrected = if cross > 0.0 {
            (cross - n as f64 / 2.0).max(0.0)
        } else {
            cross
        };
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
