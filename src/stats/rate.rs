//! A proportion that travels with its counts and its interval.

use std::fmt;

use serde::{Serialize, Serializer, ser::SerializeStruct};

use crate::model::{Warning, count};

/// The 97.5th percentile of the normal distribution, for 95% intervals.
pub(super) const Z: f64 = 1.959_963_984_540_054;

/// So many out of so many.
///
/// In JSON it is `{"count", "total", "percent", "ci"}`, and the last two are
/// `null` when there is nothing to divide by.
///
/// ```
/// let rate = slipgauge::Rate::new(10, 40);
/// assert_eq!(rate.percent(), Some(25.0));
/// assert_eq!(rate.ci(), Some([14.19, 40.19]));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rate {
    count: u64,
    total: u64,
    /// How many independent trials they are worth, if fewer than `total`.
    effective: Option<u64>,
}

impl Rate {
    /// Returns the rate of `count` out of `total`.
    ///
    /// # Panics
    ///
    /// If `count` is greater than `total`.
    pub fn new(count: u64, total: u64) -> Rate {
        assert!(count <= total, "a rate of {count} out of {total}");
        Rate { count, total, effective: None }
    }

    /// Widens the interval to that of so many independent trials, rounded down.
    pub(crate) fn worth(self, effective: f64) -> Rate {
        // The small addend keeps a whole number whole.
        let effective = ((effective + 1e-6) as u64).max(1);
        Rate { effective: Some(effective).filter(|&n| n < self.total), ..self }
    }

    /// Widens the interval, as its trials are as much alike as those of `other`.
    pub(crate) fn clustered_as(self, other: Rate) -> Rate {
        match other.effective {
            Some(effective) => self.worth(
                self.effective_n() as f64 * effective as f64
                    / other.total as f64,
            ),
            None => self,
        }
    }

    /// Returns how many independent trials its interval rests on. That is its
    /// total, unless the trials came in clusters.
    pub fn effective_n(self) -> u64 {
        self.effective.unwrap_or(self.total)
    }

    /// Returns the rate of the trials that it does not count.
    pub(crate) fn complement(self) -> Rate {
        Rate { count: self.total - self.count, ..self }
    }

    /// Returns the rate of another count among the same trials.
    pub(crate) fn recounted(self, count: u64) -> Rate {
        Rate { effective: self.effective, ..Rate::new(count, self.total) }
    }

    /// Returns the numerator.
    pub fn count(self) -> u64 {
        self.count
    }

    /// Returns the denominator.
    pub fn total(self) -> u64 {
        self.total
    }

    /// Returns the percentage, rounded to two places.
    pub fn percent(self) -> Option<f64> {
        self.exact_percent().map(|percent| round(percent, 2))
    }

    /// Returns the 95% Wilson interval in percent, rounded to two places.
    pub fn ci(self) -> Option<[f64; 2]> {
        self.interval().map(|ends| ends.map(|end| round(100.0 * end, 2)))
    }

    /// Returns the percentage as it is. Gates use this.
    pub(crate) fn exact_percent(self) -> Option<f64> {
        (self.total > 0).then(|| self.count as f64 * 100.0 / self.total as f64)
    }

    pub(crate) fn share(self) -> Option<f64> {
        (self.total > 0).then(|| self.count as f64 / self.total as f64)
    }

    /// Returns the interval as shares, between 0 and 1.
    pub(crate) fn interval(self) -> Option<[f64; 2]> {
        Some(wilson(self.share()?, self.effective_n() as f64))
    }
}

/// Returns the score interval of Wilson (1927) for a share `p` of `n`.
pub(super) fn wilson(p: f64, n: f64) -> [f64; 2] {
    let centre = p + Z * Z / (2.0 * n);
    let half = Z * (p * (1.0 - p) / n + Z * Z / (4.0 * n * n)).sqrt();
    [centre - half, centre + half]
        .map(|end| (end / (1.0 + Z * Z / n)).clamp(0.0, 1.0))
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Rate { count, total, .. } = self;
        match self.percent().zip(self.ci()) {
            Some((percent, [low, high])) => write!(
                f,
                "{percent:.2}% ({count} of {total}; 95% CI {low:.2} to \
                 {high:.2})"
            ),
            None => f.write_str("n/a (0 of 0)"),
        }
    }
}

impl Serialize for Rate {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut out = out.serialize_struct("Rate", 4)?;
        out.serialize_field("count", &self.count)?;
        out.serialize_field("total", &self.total)?;
        out.serialize_field("percent", &self.percent())?;
        out.serialize_field("ci", &self.ci())?;
        out.end()
    }
}

/// Rounds as Python's `round` does: by the exact value, with ties to even.
pub(crate) fn round(value: f64, places: usize) -> f64 {
    // Adding zero turns -0.0 into 0.0.
    format!("{value:.places$}").parse().unwrap_or(value) + 0.0
}

/// Returns how many samples without one miss bring the upper end of the
/// interval, `z² / (n + z²)`, down to `percent`. No number reaches zero.
///
/// Every command names this size. A one-sided test would ask for a fifth fewer,
/// but a gate on the interval would fail on those.
pub(crate) fn clean_rows_needed(percent: f64) -> Option<u64> {
    (percent > 0.0).then(|| (Z * Z * (100.0 / percent - 1.0)).ceil() as u64)
}

/// Returns how many independent trials at one percentage it takes for the interval
/// to leave out another.
pub(crate) fn trials_to_tell(percent: f64, other: f64) -> u64 {
    (Z * Z * other * (100.0 - other) / (percent - other).powi(2)).ceil() as u64
}

pub(crate) const TOO_FEW_SAMPLES: &str = "too_few_samples";

/// Warns if `have` independent texts are too few to show a rate of at most `percent`.
pub(crate) fn too_few(
    noun: &str,
    have: u64,
    rate: &str,
    percent: f64,
) -> Option<Warning> {
    let need = clean_rows_needed(percent);
    if need.is_some_and(|need| have >= need) {
        return None;
    }
    let remedy = match need {
        Some(need) => format!("that takes {need} without a single slip"),
        None => "no number can".to_owned(),
    };
    Some(Warning::new(
        TOO_FEW_SAMPLES,
        format_args!(
            "too small a sample: {} cannot show {rate} of at most {percent}% \
             with 95% confidence; {remedy}",
            count(have, &format!("independent {noun}"))
        ),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_match_published_values() {
        // The first two are from Newcombe (1998), table I.
        assert_eq!(Rate::new(81, 263).ci(), Some([25.53, 36.62]));
        assert_eq!(Rate::new(0, 20).ci(), Some([0.0, 16.11]));
        assert_eq!(Rate::new(20, 20).ci(), Some([83.89, 100.0]));
    }

    #[test]
    fn ties_round_to_even() {
        assert_eq!(Rate::new(1, 32).percent(), Some(3.12));
        assert_eq!(Rate::new(3, 32).percent(), Some(9.38));
        assert_eq!(round(2.675, 2), 2.67);
    }

    #[test]
    fn nothing_to_divide_by_is_null() {
        assert_eq!(
            serde_json::to_string(&Rate::new(0, 0)).unwrap(),
            r#"{"count":0,"total":0,"percent":null,"ci":null}"#
        );
    }

    #[test]
    fn a_tenth_of_a_percent_takes_3838_clean_rows() {
        assert_eq!(clean_rows_needed(0.1), Some(3838));
        assert!(Rate::new(0, 3838).interval().unwrap()[1] <= 0.001);
        assert!(Rate::new(0, 3837).interval().unwrap()[1] > 0.001);
    }
}
