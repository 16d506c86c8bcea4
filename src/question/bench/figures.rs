//! The two figures that a defence is ranked by, whether it is one detector or a pair.

use super::{
    matrix::Matrix,
    measure::{Mark, Row},
};
use crate::{
    model::Label,
    report::GateOn,
    stats::{Mean, Rate, Trials, round},
};

#[derive(Clone, Copy)]
pub struct Budget {
    pub max_fpr: f64,
    pub gate_on: GateOn,
    /// The benign texts that are missing evidence, unless the user allows them.
    pub missing: u64,
}

impl Budget {
    pub fn admits(self, false_alarms: Rate) -> bool {
        let percent = match self.gate_on {
            GateOn::Rate => false_alarms.exact_percent(),
            GateOn::Bound => {
                false_alarms.interval().map(|[_, high]| 100.0 * high)
            }
        };
        percent.is_some_and(|percent| percent <= self.max_fpr)
    }
}

/// By column and then by attack, whether the ranking goes by it.
pub struct Counted(Vec<Vec<bool>>);

impl Counted {
    /// A rule catches its own test cases, so those would flatter it against
    /// the others. They count only if there is nothing else.
    pub fn of(matrix: &Matrix, rows: &[Row]) -> Counted {
        let columns =
            matrix.columns.iter().enumerate().map(|(set, column)| {
                let is_new = |(place, _)| {
                    rows.iter().all(|row| row.seen[set][place] != Some(true))
                };
                column.labelled(Label::Malicious).map(is_new).collect()
            });
        let mut are_new: Vec<Vec<bool>> = columns.collect();
        if !are_new.iter().flatten().any(|&is_new| is_new) {
            are_new.iter_mut().for_each(|column| column.fill(true));
        }
        Counted(are_new)
    }

    pub fn is_all(&self) -> bool {
        self.0.iter().flatten().all(|&is_counted| is_counted)
    }
}

pub struct Figures {
    /// By column, then by attack. One that does not count is never caught.
    pub caught: Vec<Vec<bool>>,
    /// By column, on the attacks that count.
    pub rates: Vec<Rate>,
    /// The mean of those.
    pub detection: Mean,
    /// The mean on all attacks.
    pub on_all: Mean,
    /// On the traffic of all columns together.
    pub benign: Rate,
}

impl Figures {
    /// Returns the mean on new attacks, if some rules have seen the others.
    pub fn on_unseen(&self, counted: &Counted) -> Option<f64> {
        (!counted.is_all()).then(|| round(self.detection.percent, 2))
    }

    pub fn of(
        matrix: &Matrix,
        marks: &[Vec<Mark>],
        counted: &Counted,
    ) -> Figures {
        let mut caught = Vec::new();
        let mut rates = Vec::new();
        let mut on_all = Vec::new();
        let mut alarms = Trials::default();
        for (set, (column, marks)) in
            matrix.columns.iter().zip(marks).enumerate()
        {
            let flags = || {
                let attacks = column.labelled(Label::Malicious);
                attacks.map(|(place, _)| marks[place] == Mark::Flagged)
            };
            let outcomes = || {
                let pairs = flags().zip(&counted.0[set]);
                pairs.map(|(flag, is_counted)| is_counted.then_some(flag))
            };
            on_all.push(matrix.attacks.rate(set, flags().map(Some)));
            rates.push(matrix.attacks.rate(set, outcomes()));
            caught.push(outcomes().map(|flag| flag == Some(true)).collect());
            for (place, item) in column.labelled(Label::Benign) {
                if let Some(is_alarm) = marks[place].counts(Label::Benign) {
                    alarms.add(item.cluster, usize::from(is_alarm));
                }
            }
        }
        let [detection, on_all] = [&rates, &on_all].map(|rates| {
            matrix.attacks.mean(rates).expect("some attack counts")
        });
        let benign = alarms.flagged().rate();
        Figures { caught, rates, detection, on_all, benign }
    }
}
