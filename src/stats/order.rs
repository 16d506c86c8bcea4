//! How many false alarms a threshold may raise, for its true rate to be within a budget.
//!
//! This is the order statistic of Tong, Feng and Li (2018), "Neyman-Pearson classification
//! algorithms and NP receiver operating characteristics". A threshold just above the
//! `k + 1`th highest of `n` benign scores exceeds a budget only if at most `k` of the scores
//! fell in the budget's own tail, which has a binomial's chance.

use super::rate::clean_rows_needed;

/// The chance that the budget may be exceeded.
const ALPHA: f64 = 0.05;

/// Returns the most of `texts` independent benign texts that may be flagged
/// within a budget in percent. Returns `None` if even flagging none would leave
/// the interval, by which a gate goes, over the budget.
pub fn alarms_allowed(texts: u64, max_fpr: f64) -> Option<u64> {
    if texts < clean_rows_needed(max_fpr)? {
        return None;
    }
    let budget = max_fpr / 100.0;
    if budget >= 1.0 {
        return texts.checked_sub(1);
    }
    // By its logarithm, as the first terms may be too small for a number.
    let mut log_term = texts as f64 * (-budget).ln_1p();
    let mut chance = 0.0;
    for alarms in 0..texts {
        chance += log_term.exp();
        if chance > ALPHA {
            return Some(alarms.saturating_sub(1));
        }
        log_term += ((texts - alarms) as f64 / (alarms + 1) as f64 * budget
            / (1.0 - budget))
            .ln();
    }
    texts.checked_sub(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sizes_are_those_of_the_binomial() {
        assert_eq!(
            [380, 381, 472, 473].map(|texts| alarms_allowed(texts, 1.0)),
            [None, Some(0), Some(0), Some(1)]
        );
        assert_eq!(alarms_allowed(1_000_000, 0.0), None);
        // scipy.stats.binom.ppf(0.05, n, p) - 1
        assert_eq!(alarms_allowed(1000, 5.0), Some(38));
    }
}
