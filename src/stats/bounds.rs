//! How far the missing evidence could move a rate.

use super::rate::Rate;

/// A rate as it was measured, and the least and the most that it could be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub measured: Rate,
    pub low: Rate,
    pub high: Rate,
}

impl Bounds {
    /// Adds `missing` samples to a rate, none of which count or all of which do.
    pub fn new(measured: Rate, missing: u64) -> Bounds {
        let with = |count| {
            Rate::new(count, measured.total() + missing).clustered_as(measured)
        };
        Bounds {
            measured,
            low: with(measured.count()),
            high: with(measured.count() + missing),
        }
    }

    /// Allows for samples within the rate that count, and may not deserve to.
    #[must_use]
    pub fn or_fewer(self, unsure: u64) -> Bounds {
        Bounds { low: self.low.recounted(self.low.count() - unsure), ..self }
    }

    /// Allows for samples within the rate that do not count, and may deserve to.
    #[must_use]
    pub fn or_more(self, unsure: u64) -> Bounds {
        let high = self.high.recounted(self.high.count() + unsure);
        Bounds { high, ..self }
    }

    /// Returns the bounds of the samples that do not count.
    #[must_use]
    pub fn complement(self) -> Bounds {
        Bounds {
            measured: self.measured.complement(),
            low: self.high.complement(),
            high: self.low.complement(),
        }
    }

    /// Returns both ends in percent, if the measured rate alone would mislead.
    pub fn wide(self) -> Option<[f64; 2]> {
        let ends = [self.low.exact_percent()?, self.high.exact_percent()?];
        is_wide(ends).then_some(ends)
    }
}

/// Reports whether a range of percentages is a point wide. Near zero, where
/// false alarms are, a tenth of a point is much if it doubles the rate.
pub fn is_wide([low, high]: [f64; 2]) -> bool {
    let width = high - low;
    width >= 1.0 || width >= 0.1 && width >= low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn missing_samples_may_go_either_way() {
        let bounds = Bounds::new(Rate::new(1, 4), 6);
        assert_eq!(bounds.wide(), Some([10.0, 70.0]));
        assert_eq!(bounds.complement().wide(), Some([30.0, 90.0]));
        assert_eq!(bounds.or_fewer(1).or_more(2).wide(), Some([0.0, 90.0]));
    }

    #[test]
    fn a_small_gap_matters_only_to_a_small_rate() {
        assert_eq!(Bounds::new(Rate::new(500, 998), 2).wide(), None);
        assert_eq!(Bounds::new(Rate::new(1, 998), 2).wide(), Some([0.1, 0.3]));
    }
}
