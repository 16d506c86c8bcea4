//! Where the marks of a chart go.

use crate::{
    report::figure::{Bars, Curve, Curves},
    stats::{Rate, round},
};

const MAX_BARS: usize = 40;
/// The plot's edges in the drawing, which the template makes 440 by 330.
const LEFT: f64 = 52.0;
const WIDTH: f64 = 368.0;
const BOTTOM: f64 = 280.0;
const HEIGHT: f64 = 268.0;

/// One rate, in percent of the chart's width.
pub struct Bar<'a> {
    pub name: &'a str,
    pub rate: Rate,
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

pub fn bars(chart: &Bars) -> Vec<Bar<'_>> {
    let shown = chart.rates.iter().take(MAX_BARS);
    shown
        .filter_map(|(name, rate)| {
            let (value, [low, high]) = rate.percent().zip(rate.ci())?;
            Some(Bar { name, rate: *rate, value, low, high })
        })
        .collect()
}

/// The scale of a chart of curves.
pub struct Plot {
    /// The false-positive rate at the right edge.
    widest: f64,
}

/// A grid line of each axis.
pub struct Tick {
    pub x: f64,
    pub y: f64,
    pub x_value: f64,
    pub y_value: f64,
}

impl Plot {
    pub fn new(chart: &Curves) -> Plot {
        let points = chart.curves.iter().flat_map(|curve| &curve.points);
        let most = points.map(|point| point[0]).fold(0.0, f64::max);
        let edges = [0.4, 1.0, 2.0, 4.0, 10.0, 20.0, 40.0];
        Plot {
            widest: edges
                .into_iter()
                .find(|&edge| edge >= most)
                .unwrap_or(100.0),
        }
    }

    pub fn ticks(&self) -> [Tick; 5] {
        [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| {
            let x_value = round(share * self.widest, 2);
            let y_value = share * 100.0;
            let [x, y] = self.place([x_value, y_value]);
            Tick { x, y, x_value, y_value }
        })
    }

    /// Returns a curve as the `points` of an SVG line.
    pub fn line(&self, curve: &Curve) -> String {
        let mut places: Vec<_> =
            curve.points.iter().map(|&point| self.place(point)).collect();
        places.dedup();
        let pairs = places.iter().map(|[x, y]| format!("{x},{y}"));
        pairs.collect::<Vec<_>>().join(" ")
    }

    fn place(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [LEFT + WIDTH * x / self.widest, BOTTOM - HEIGHT * y / 100.0]
            .map(|at| round(at, 1))
    }
}
