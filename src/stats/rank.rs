//! Statistics that go by order alone.

/// Returns the median, or `None` of nothing.
pub fn median(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let upper = *sorted.get(sorted.len() / 2)?;
    Some(sorted[(sorted.len() - 1) / 2].midpoint(upper))
}

/// Returns the p-value of the exact one-sided test of Mann and Whitney (1947):
/// the chance that, of the pairs from samples of `m` and `n`, at most
/// `against` are in the wrong order.
pub fn mann_whitney(m: usize, n: usize, against: usize) -> f64 {
    // `chances[j][u]` is the chance of `u` such pairs with `j` in the second
    // sample. The largest value is in either, in proportion to their sizes.
    let mut none = vec![0.0; against + 1];
    none[0] = 1.0;
    let mut chances = vec![none; n + 1];
    for i in 1..=m {
        for j in 1..=n {
            let share = i as f64 / (i + j) as f64;
            for u in 0..=against {
                let in_second =
                    u.checked_sub(i).map_or(0.0, |rest| chances[j - 1][rest]);
                chances[j][u] =
                    share * chances[j][u] + (1.0 - share) * in_second;
            }
        }
    }
    chances[n].iter().sum()
}
