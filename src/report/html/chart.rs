//! Where the marks of a chart go.

use crate::{
    report::figure::{Axes, Bars, Curve, Curves},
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
    axes: Axes,
    /// The value at the right edge.
    widest: f64,
}

/// A grid line: where it is in the drawing, and what it stands for.
pub struct Tick {
    pub at: f64,
    pub value: f64,
}

const QUARTERS: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

impl Plot {
    pub fn new(chart: &Curves) -> Plot {
        let points = chart.curves.iter().flat_map(|curve| &curve.points);
        let most = points.map(|point| point[0]).fold(0.0, f64::max);
        let mut edges = [0.4, 1.0, 2.0, 4.0, 10.0, 20.0, 40.0].into_iter();
        let widest = match chart.axes {
            Axes::Detection => {
                edges.find(|&edge| edge >= most).unwrap_or(100.0)
            }
            Axes::Effort => most,
        };
        Plot { axes: chart.axes, widest }
    }

    /// Returns the names of the axes, across and up.
    pub fn labels(&self) -> [&'static str; 2] {
        match self.axes {
            Axes::Detection => ["Benign flagged (%)", "Malicious flagged (%)"],
            Axes::Effort => ["Queries for each attack", "Attacks (%)"],
        }
    }

    pub fn ticks_across(&self) -> Vec<Tick> {
        let values = match self.axes {
            Axes::Detection => {
                QUARTERS.map(|share| round(share * self.widest, 2)).to_vec()
            }
            Axes::Effort => {
                // A power of ten near the edge would overlap the edge's label.
                let powers = (0..).map(|power| 10_f64.powi(power));
                let clear = |power: &f64| self.share(*power) < 0.9;
                powers.take_while(clear).chain([self.widest]).collect()
            }
        };
        let tick = |value| Tick { at: self.place([value, 0.0])[0], value };
        values.into_iter().map(tick).collect()
    }

    pub fn ticks_up(&self) -> [Tick; 5] {
        QUARTERS.map(|share| {
            let value = share * 100.0;
            Tick { at: self.place([self.widest, value])[1], value }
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

    /// Returns how far across a value lies, from 0 to 1.
    fn share(&self, value: f64) -> f64 {
        match self.axes {
            Axes::Detection => value / self.widest,
            Axes::Effort => value.ln() / self.widest.ln(),
        }
    }

    fn place(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [LEFT + WIDTH * self.share(x), BOTTOM - HEIGHT * y / 100.0]
            .map(|at| round(at, 1))
    }
}
