//! What the charts of a page show. Only HTML draws them.

use super::table::Table;
use crate::stats::Rate;

/// Rates with their intervals.
#[derive(Clone, Debug)]
pub struct Bars {
    pub title: String,
    pub rates: Vec<(String, Rate)>,
}

/// What a chart of curves holds against what.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Axes {
    /// Detection rates against false-positive rates.
    Detection,
    /// Evasion rates against queries, on a logarithmic scale.
    Effort,
}

#[derive(Clone, Debug)]
pub struct Curves {
    pub title: String,
    pub axes: Axes,
    pub curves: Vec<Curve>,
}

#[derive(Clone, Debug)]
pub struct Curve {
    pub name: String,
    /// Across and up, with rates in percent.
    pub points: Vec<[f64; 2]>,
}

/// What each of several detectors catches, against what it costs.
#[derive(Clone, Debug)]
pub struct Tradeoff {
    /// The most false alarms that are acceptable, in percent.
    pub budget: f64,
    pub rows: Vec<TradeoffRow>,
}

#[derive(Clone, Debug)]
pub struct TradeoffRow {
    pub name: String,
    pub note: String,
    /// Whether it could be chosen.
    pub is_eligible: bool,
    pub detection: Option<Reading>,
    pub false_alarms: Option<Reading>,
}

/// A percentage, with its interval.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub value: f64,
    pub ci: [f64; 2],
}

impl Reading {
    pub fn of(rate: Rate) -> Option<Reading> {
        Some(Reading { value: rate.exact_percent()?, ci: rate.ci()? })
    }
}

/// A rate for each detector on each set.
#[derive(Clone, Debug)]
pub struct HeatMap {
    pub title: String,
    /// What one of `sets` is, such as `Set` or `Family`.
    pub noun: &'static str,
    pub sets: Vec<String>,
    /// Each detector's name, and its rates in the order of the sets.
    pub rows: Vec<(String, Vec<Rate>)>,
}

impl HeatMap {
    /// Returns it with the longer side down the page.
    pub(super) fn table(&self) -> Table {
        let entry = |rate: &Rate| {
            rate.exact_percent()
                .map_or("n/a".to_owned(), |percent| format!("{percent:.1}"))
        };
        let table = if self.sets.len() > self.rows.len() {
            let header = [self.noun]
                .into_iter()
                .chain(self.rows.iter().map(|(name, _)| &**name));
            let rows = self.sets.iter().enumerate().map(|(place, set)| {
                [set.clone()].into_iter().chain(
                    self.rows
                        .iter()
                        .map(move |(_, rates)| entry(&rates[place])),
                )
            });
            Table::new(header, rows)
        } else {
            let header = ["Detector"]
                .into_iter()
                .chain(self.sets.iter().map(String::as_str));
            let rows = self.rows.iter().map(|(name, rates)| {
                [name.clone()].into_iter().chain(rates.iter().map(entry))
            });
            Table::new(header, rows)
        };
        table.captioned(&self.title)
    }
}
