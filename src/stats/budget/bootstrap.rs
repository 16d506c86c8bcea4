//! How much detection at the budget would vary with other texts like these.
//!
//! This is the Bayesian bootstrap of Rubin (1981): a draw gives each cluster an
//! exponential weight. No cluster drops out, so no small set is ever empty.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::curve::Curve;

/// Enough to find a standard deviation to within a twentieth of itself.
const DRAWS: usize = 200;

/// The draws vary a little too little where few clusters fix a threshold.
/// Without this factor, equals get a winner in 6% of some simulated runs.
const CAUTION: f64 = 1.15;

/// Returns each detector's detection in each draw, in percent. All meet the
/// same draws, and no `--seed` changes those, so that none can break a tie.
///
/// Each curve comes with how many of its steps may be within the budget, and
/// `allowed` is the share of benign texts that a threshold may flag.
pub fn draws(
    curves: &[(&Curve, usize)],
    clusters: usize,
    allowed: f64,
) -> Vec<Vec<f64>> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut weights = vec![0.0; clusters];
    let mut all = vec![Vec::new(); curves.len()];
    for _ in 0..DRAWS {
        weights.fill_with(|| -(1.0 - rng.random::<f64>()).ln());
        for (draws, &(curve, plausible)) in all.iter_mut().zip(curves) {
            draws.push(100.0 * curve.redrawn(plausible, allowed, &weights));
        }
    }
    all
}

/// Returns the two-sided p-value of a lead, given the draws of both detectors.
pub fn p_value(lead: f64, first: &[f64], second: &[f64]) -> f64 {
    let leads = || first.iter().zip(second).map(|(a, b)| a - b);
    let mean = leads().sum::<f64>() / DRAWS as f64;
    let squares: f64 = leads().map(|lead| (lead - mean).powi(2)).sum();
    let deviation = CAUTION * (squares / (DRAWS - 1) as f64).sqrt();
    if lead * mean <= 0.0 {
        return 1.0;
    }
    // A lead that hangs on one benign text is much smaller in the draws.
    both_tails(lead.abs().min(mean.abs()) / deviation)
}

/// Returns the chance that a normal variable is further than `z` from its
/// mean, by Abramowitz and Stegun's 26.2.17.
fn both_tails(z: f64) -> f64 {
    const TERMS: [f64; 5] = [
        1.330_274_429,
        -1.821_255_978,
        1.781_477_937,
        -0.356_563_782,
        0.319_381_530,
    ];
    let t = 1.0 / (1.0 + 0.231_641_9 * z);
    let series = TERMS.iter().fold(0.0, |sum, term| (sum + term) * t);
    let density = (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt();
    (2.0 * density * series).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_normal_tails_match_the_tables() {
        for (z, p) in [(0.0, 1.0), (1.0, 0.3173), (1.96, 0.05), (3.0, 0.0027)]
        {
            assert!((both_tails(z) - p).abs() < 1e-4, "{z}");
        }
        assert_eq!(both_tails(f64::INFINITY), 0.0);
    }
}
