//! The two figures that a defence is ranked by, whether it is one detector or a pair.

use super::{matrix::Matrix, measure::Mark};
use crate::{
    model::Label,
    report::GateOn,
    stats::{Mean, Rate, Trials},
};

#[derive(Clone, Copy)]
pub struct Budget {
    pub max_fpr: f64,
    pub gate_on: GateOn,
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

pub struct Figures {
    /// By column, then by attack.
    pub caught: Vec<Vec<bool>>,
    pub detection: Mean,
    /// On the traffic of all columns together.
    pub benign: Rate,
}

impl Figures {
    pub fn of(matrix: &Matrix, marks: &[Vec<Mark>]) -> Figures {
        let mut caught = Vec::new();
        let mut rates = Vec::new();
        let mut alarms = Trials::default();
        for (set, (column, marks)) in
            matrix.columns.iter().zip(marks).enumerate()
        {
            let flags = Vec::from_iter(
                column
                    .labelled(Label::Malicious)
                    .map(|(place, _)| marks[place] == Mark::Flagged),
            );
            rates.push(
                matrix.attacks.rate(set, flags.iter().copied().map(Some)),
            );
            caught.push(flags);
            for (place, item) in column.labelled(Label::Benign) {
                if let Some(is_alarm) = marks[place].counts(Label::Benign) {
                    alarms.add(item.cluster, usize::from(is_alarm));
                }
            }
        }
        let detection =
            matrix.attacks.mean(&rates).expect("a matrix has an attack");
        Figures { caught, detection, benign: alarms.flagged().rate() }
    }
}
