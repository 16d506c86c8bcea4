//! What all the detectors are held to: the attacks that count, and the budget.

use super::{
    marks::Marks,
    matrix::{Attack, Matrix},
};
use crate::{
    model::{Detector, Hashes, Label, Sample},
    report::GateOn,
    run::is_seen,
    stats::{
        Rate,
        budget::{Contest, Detection, Levels, Window},
    },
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

    /// Reports whether more benign texts might show a rate to be within it.
    pub fn might_admit(self, false_alarms: Rate) -> bool {
        self.gate_on == GateOn::Rate
            && false_alarms.ci().is_some_and(|[low, _]| low <= self.max_fpr)
    }
}

/// By set and then by attack, whether a detector's rules have seen it, if the
/// detector has such a notion.
pub type Seen = Vec<Vec<Option<bool>>>;

pub struct Field<'a> {
    pub matrix: &'a Matrix,
    pub budget: Budget,
    /// The attacks that the ranking goes by.
    pub ranked: Selection<'a>,
    /// All attacks, if the ranking leaves some out.
    pub all: Option<Selection<'a>>,
}

/// Some of the attacks, with all the benign texts.
pub struct Selection<'a> {
    matrix: &'a Matrix,
    /// By set, their numbers in it.
    pub attacks: Vec<Vec<usize>>,
    pub contest: Contest,
}

impl<'a> Field<'a> {
    /// A rule catches its own test cases, so those would flatter it against
    /// the others. They are ranked by only if there is nothing else.
    pub fn new(matrix: &'a Matrix, seen: &[Seen], budget: Budget) -> Self {
        let all = Selection::new(matrix, budget, |_, _| true)
            .expect("a matrix has attacks and benign texts");
        let new = Selection::new(matrix, budget, |set, attack| {
            seen.iter().all(|seen| seen[set][attack] != Some(true))
        });
        match new.filter(|new| new.attacks != all.attacks) {
            Some(new) => Field { matrix, budget, ranked: new, all: Some(all) },
            None => Field { matrix, budget, ranked: all, all: None },
        }
    }
}

impl<'a> Selection<'a> {
    /// Returns `None` if no attack counts.
    fn new(
        matrix: &'a Matrix,
        budget: Budget,
        counts: impl Fn(usize, usize) -> bool,
    ) -> Option<Selection<'a>> {
        let cluster = |place: usize| matrix.samples.cluster(place);
        let mut attacks = Vec::new();
        let mut clusters = Vec::new();
        for (number, set) in matrix.sets.iter().enumerate() {
            let written = set.as_written();
            let mut counted = Vec::from_iter(0..written.len());
            counted.retain(|&it| written[it].works && counts(number, it));
            // Beside attacks of the set's own, a payload is one attack. Its
            // copies would outvote those as the benign texts grow in number.
            if written.iter().any(|attack| attack.twin.is_none()) {
                let mut payloads = Hashes::default();
                counted.retain(|&it| {
                    let Attack { place, twin, .. } = written[it];
                    twin.is_none() || payloads.insert(cluster(place))
                });
            }
            clusters.push(Vec::from_iter(
                counted.iter().map(|&attack| cluster(written[attack].place)),
            ));
            attacks.push(counted);
        }
        let benign = Vec::from_iter(matrix.benign().map(cluster));
        let contest = Contest::new(&benign, &clusters, budget.max_fpr)?;
        let contest = match budget.gate_on {
            GateOn::Rate => contest,
            GateOn::Bound => contest.surely_within(),
        };
        Some(Selection { matrix, attacks, contest })
    }

    /// The attacker chooses, so an attack must be caught in each of its forms.
    pub fn levels(&self, marks: &Marks) -> Levels {
        let sets = self.matrix.sets.iter().zip(&self.attacks);
        let windows = sets.map(|(set, attacks)| {
            let window = |&attack: &usize| {
                let forms =
                    set.forms(attack).map(|(_, form)| marks.window(form));
                forms.reduce(Window::and).expect("an attack has a form")
            };
            attacks.iter().map(window).collect()
        });
        let benign = self.matrix.benign().map(|place| marks.levels[place]);
        Levels {
            are_flags: marks.are_flags,
            benign: benign.collect(),
            attacks: windows.collect(),
        }
    }

    pub fn detection(&self, marks: &Marks) -> Detection {
        self.contest.detection(&self.levels(marks))
    }

    /// Returns each of its attacks, with what a detection made of it.
    pub fn outcomes(
        &self,
        detection: &Detection,
    ) -> impl Iterator<Item = Outcome> {
        let sets = self.attacks.iter().zip(&detection.caught).enumerate();
        sets.flat_map(move |(set, (attacks, caught))| {
            let written = self.matrix.sets[set].as_written();
            let outcome = move |(&number, &is_caught)| Outcome {
                set,
                number,
                as_written: written[number],
                is_caught,
            };
            attacks.iter().zip(caught).map(outcome)
        })
    }
}

/// One attack, and whether it was caught in all its forms.
#[derive(Clone, Copy)]
pub struct Outcome {
    pub set: usize,
    /// In its set.
    pub number: usize,
    pub as_written: Attack,
    pub is_caught: bool,
}

/// A planted attack was seen if its payload was.
pub fn seen_by(detector: &dyn Detector, matrix: &Matrix) -> Seen {
    let was_seen = |&attack: &Attack| match matrix.payload(attack) {
        Some(payload) => is_seen(
            detector,
            &Sample::new("", &payload.text).labelled(Label::Malicious),
        ),
        None => is_seen(detector, &matrix.samples.get(attack.place)),
    };
    let sets = matrix.sets.iter();
    sets.map(|set| set.as_written().iter().map(was_seen).collect()).collect()
}
