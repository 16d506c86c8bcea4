//! Statistics that go by order alone.

use super::rate::Rate;

/// Returns the median, or `None` of nothing.
pub fn median(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let upper = *sorted.get(sorted.len() / 2)?;
    Some(sorted[(sorted.len() - 1) / 2].midpoint(upper))
}

/// Returns twice the rank of each value among all, from 0. Equal values share
/// their mean rank, whose double is a whole number.
fn doubled_ranks(first: &[f64], second: &[f64]) -> Vec<usize> {
    let mut sorted = [first, second].concat();
    sorted.sort_unstable_by(f64::total_cmp);
    let rank = |&value: &f64| {
        sorted.partition_point(|&other| other < value)
            + sorted.partition_point(|&other| other <= value)
            - 1
    };
    first.iter().chain(second).map(rank).collect()
}

/// Returns by how many standard deviations `higher` outranks what chance would give it.
/// It is far quicker than [`rank_sum`], and only roughly normal.
pub fn rank_lead(higher: &[f64], others: &[f64]) -> f64 {
    let m = higher.len() as f64;
    let n = others.len() as f64;
    let centred = Vec::from_iter(
        doubled_ranks(higher, others)
            .iter()
            .map(|&rank| rank as f64 - (m + n - 1.0)),
    );
    let squares: f64 = centred.iter().map(|rank| rank * rank).sum();
    let variance = m * n * squares / ((m + n) * (m + n - 1.0));
    if variance > 0.0 {
        centred[..higher.len()].iter().sum::<f64>() / variance.sqrt()
    } else {
        0.0
    }
}

/// Returns the p-value of the exact one-sided test of Mann and Whitney (1947), with ties:
/// the chance that as many values drawn from both samples rank as high as `higher`.
pub fn rank_sum(higher: &[f64], others: &[f64]) -> f64 {
    let ranks = doubled_ranks(higher, others);
    let observed: usize = ranks[..higher.len()].iter().sum();
    // `ways[k][sum]` counts the choices of `k` values, with any greater sum as `observed`.
    let mut ways = vec![vec![0.0; observed + 1]; higher.len() + 1];
    ways[0][0] = 1.0;
    for (taken, rank) in ranks.into_iter().enumerate() {
        // Fewer than this could not be filled up from the values that are left.
        let fewest = taken.saturating_sub(others.len());
        for k in (fewest..higher.len().min(taken + 1)).rev() {
            for sum in 0..=observed {
                ways[k + 1][observed.min(sum + rank)] += ways[k][sum];
            }
        }
    }
    let whole = &ways[higher.len()];
    whole[observed] / whole.iter().sum::<f64>()
}

/// Returns the p-value of Fisher's exact one-sided test that a rate is above another.
pub fn fisher(higher: Rate, other: Rate) -> f64 {
    let n = higher.total();
    let m = other.total();
    let observed = higher.count();
    let hits = observed + other.count();
    // The logarithm of each count's chance, relative to that of the lowest.
    let lowest = hits.saturating_sub(m);
    let mut logs = vec![0.0];
    for k in lowest..n.min(hits) {
        let ratio = (n - k) as f64 * (hits - k) as f64
            / ((k + 1) as f64 * (m + k + 1 - hits) as f64);
        logs.push(logs[logs.len() - 1] + ratio.ln());
    }
    let top = logs.iter().copied().fold(0.0, f64::max);
    let sum =
        |logs: &[f64]| logs.iter().map(|log| (log - top).exp()).sum::<f64>();
    sum(&logs[(observed - lowest) as usize..]) / sum(&logs)
}
