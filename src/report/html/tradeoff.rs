//! Where the marks go in the chart of detection against false alarms, and in the heat map.

use crate::{
    report::figure::{Reading, Tradeoff, TradeoffRow},
    stats::{Rate, round},
};

/// How many budgets wide the scale of false alarms may get. A detector that flags
/// everything would otherwise squeeze all that matters into its first pixel.
const WIDEST: f64 = 5.0;

/// An axis from 0.
#[derive(Clone, Copy)]
pub struct Scale {
    pub end: f64,
}

/// A reading, in percent of its scale's width.
pub struct Mark {
    pub at: f64,
    pub low: f64,
    pub high: f64,
    pub is_off_scale: bool,
}

impl Scale {
    const WHOLE: Scale = Scale { end: 100.0 };

    pub fn of_false_alarms(chart: &Tradeoff) -> Scale {
        const ENDS: [f64; 13] = [
            0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0,
            100.0,
        ];
        let readings = chart.rows.iter().filter_map(|row| row.false_alarms);
        let highest =
            readings.map(|reading| reading.ci[1]).fold(0.0, f64::max);
        let unit = if chart.budget > 0.0 { chart.budget } else { 1.0 };
        let wanted = highest.clamp(1.5 * unit, WIDEST * unit);
        Scale {
            end: ENDS.into_iter().find(|&end| end >= wanted).unwrap_or(100.0),
        }
    }

    pub fn place(&self, percent: f64) -> f64 {
        round((100.0 * percent / self.end).min(100.0), 1)
    }

    pub fn mark(&self, reading: &Reading) -> Mark {
        let [low, high] = reading.ci.map(|end| self.place(end));
        Mark {
            at: self.place(reading.value),
            low,
            high,
            is_off_scale: reading.value > self.end,
        }
    }
}

/// Returns a row's two readings, each with its scale.
pub fn panels(
    row: &TradeoffRow,
    costs: &Scale,
) -> [(Option<Reading>, Scale); 2] {
    [(row.detection, Scale::WHOLE), (row.false_alarms, *costs)]
}

/// Returns which of the style sheet's six shades a rate has.
pub fn shade(rate: &Rate) -> u64 {
    (6 * rate.count() / rate.total().max(1)).min(5)
}

/// Returns a rate in whole percent, in which only none is 0 and only all is 100.
pub fn whole_percent(rate: &Rate) -> String {
    match rate.exact_percent() {
        None => "–".to_owned(),
        Some(percent) if percent > 0.0 && percent < 1.0 => "<1".to_owned(),
        Some(percent) if percent < 100.0 => {
            format!("{:.0}", percent.min(99.0))
        }
        Some(_) => "100".to_owned(),
    }
}
