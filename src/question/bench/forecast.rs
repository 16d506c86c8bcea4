//! What a day with a detector looks like.

use serde::Serialize;

use crate::stats::{Rate, round};

/// The traffic that a bench file describes.
#[derive(Clone, Copy)]
pub struct Traffic {
    /// Samples a day.
    pub volume: f64,
    /// The percentage of them that are attacks.
    pub prevalence: Option<f64>,
}

/// A day's traffic through one detector.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Forecast {
    /// The benign samples that it flags.
    pub false_alarms_a_day: f64,
    /// The same at the upper end of the false-positive rate's interval.
    #[serde(skip)]
    pub(super) most_false_alarms: f64,
    /// The attacks that get past it. `None` without a prevalence.
    pub missed_a_day: Option<f64>,
    /// The percentage of its alerts that are real attacks. `None` without a
    /// prevalence, or without alerts.
    pub precision: Option<f64>,
    /// The same with the most false alarms.
    #[serde(skip)]
    pub(super) least_precision: Option<f64>,
    /// The price of its calls. `None` without a price.
    pub cost_a_day: Option<f64>,
}

impl Traffic {
    /// Takes a detection in percent, and what one sample costs to judge.
    pub fn forecast(
        self,
        detection: f64,
        false_alarms: Rate,
        sample_price: Option<f64>,
    ) -> Forecast {
        let attacks = self.prevalence.map(|share| self.volume * share / 100.0);
        let benign = self.volume - attacks.unwrap_or(0.0);
        let caught = attacks.map(|attacks| attacks * detection / 100.0);
        let usual = benign * false_alarms.share().unwrap_or(1.0);
        let most =
            benign * false_alarms.interval().map_or(1.0, |[_, high]| high);
        let precision = |alarms: f64| {
            let caught = caught.filter(|caught| caught + alarms > 0.0)?;
            Some(round(100.0 * caught / (caught + alarms), 2))
        };
        Forecast {
            false_alarms_a_day: round(usual, 2),
            most_false_alarms: most,
            missed_a_day: attacks
                .zip(caught)
                .map(|(attacks, caught)| round(attacks - caught, 2)),
            precision: precision(usual),
            least_precision: precision(most),
            cost_a_day: sample_price
                .map(|price| round(price * self.volume, 4)),
        }
    }
}
