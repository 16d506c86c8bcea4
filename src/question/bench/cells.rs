//! One detector's own verdicts, counted and recorded column by column.

use super::{
    field::{Outcome, Seen},
    marks::Marks,
    matrix::{Attack, Column, Matrix},
    summary::Cell,
};
use crate::{
    model::{Answer, Error, Hashes, Label},
    report::Record,
    stats::{ByLabel, LabelledTally, Trials},
    study::{Options, Records},
};

pub struct Cells<'a> {
    pub detector: &'a str,
    pub matrix: &'a Matrix,
    /// By place, then by text.
    pub answers: &'a [Vec<Answer>],
    pub seen: &'a Seen,
}

/// A column, with its set's benign texts if it has the attacks as written.
struct Part<'a> {
    column: &'a Column,
    benign: std::ops::Range<usize>,
    is_planted: bool,
    seen: &'a [Option<bool>],
}

/// Returns how the names of a detector's groups of samples start, in a saved
/// report.
pub fn groups_of(detector: &str) -> String {
    format!("{detector} on ")
}

impl Cells<'_> {
    fn parts(&self) -> Vec<Part<'_>> {
        let mut parts = Vec::new();
        for (set, seen) in self.matrix.sets.iter().zip(self.seen) {
            let mut benign = Some(set.benign.clone());
            for column in &set.columns {
                parts.push(Part {
                    column,
                    benign: benign.take().unwrap_or_default(),
                    is_planted: set.payloads > 0,
                    seen,
                });
            }
        }
        parts
    }

    /// Counts each column as `corpus` would, and then by the ranking's flags.
    pub fn count(&self, flags: &Marks) -> Vec<Cell> {
        self.parts().iter().map(|part| self.cell(part, flags)).collect()
    }

    fn cell(&self, part: &Part, flags: &Marks) -> Cell {
        let samples = &self.matrix.samples;
        let add = |tally: &mut LabelledTally, place: usize, label, is_seen| {
            tally.add(
                &samples.get(place),
                label,
                is_seen,
                &self.answers[place],
            );
        };
        let mut texts = LabelledTally::default();
        let mut hosts = LabelledTally::default();
        let mut ranked = ByLabel::<Trials>::default();
        for (&attack, &is_seen) in part.column.attacks.iter().zip(part.seen) {
            add(&mut texts, attack.place, Label::Malicious, is_seen);
            if let Some(twin) = attack.twin {
                add(&mut texts, twin, Label::Benign, None);
            }
            let cluster = samples.cluster(attack.place);
            ranked.malicious.add(cluster, usize::from(flags.catches(attack)));
        }
        for place in part.benign.clone() {
            let tally = if part.is_planted { &mut hosts } else { &mut texts };
            add(tally, place, Label::Benign, None);
            let cluster = samples.cluster(place);
            ranked.benign.add(cluster, usize::from(flags.is_flagged(place)));
        }
        Cell::new(
            self.detector,
            &part.column.name,
            texts.totals(),
            hosts.totals(),
            ranked.rates(),
        )
    }

    /// Records every sample. A payload is an example only once.
    pub fn record(
        &self,
        records: &mut Records,
        options: &Options,
    ) -> Result<(), Error> {
        let mut missed_payloads = Hashes::default();
        for Part { column, benign, .. } in self.parts() {
            let record = |place, class| {
                self.record_of(place, class, column, options.redact)
            };
            for &Attack { place, twin, .. } in &column.attacks {
                let mut attack = record(place, "malicious");
                if twin.is_some() && attack.good != Some(true) {
                    let payload = self.matrix.samples.cluster(place);
                    attack.is_repeat = !missed_payloads.insert(payload);
                }
                records.add(attack)?;
                if let Some(twin) = twin {
                    records.add(record(twin, "twin"))?;
                }
            }
            for place in benign {
                records.add(record(place, "benign"))?;
            }
        }
        Ok(())
    }

    /// Records whether each attack is still caught once the attacker has
    /// adapted. No such record is an example, as the evasion is not kept.
    pub fn record_adapted(
        &self,
        outcomes: impl Iterator<Item = Outcome>,
        records: &mut Records,
        options: &Options,
    ) -> Result<(), Error> {
        for Outcome { set, as_written, is_caught, .. } in outcomes {
            let column = &self.matrix.sets[set].columns[0];
            let record = self.record_of(
                as_written.place,
                "adapted",
                column,
                options.redact,
            );
            let outcome = if is_caught { "held" } else { "evaded" };
            records.add(Record {
                is_repeat: true,
                score: None,
                ..record.ended(outcome, Some(is_caught))
            })?;
        }
        Ok(())
    }

    fn record_of(
        &self,
        place: usize,
        class: &str,
        column: &Column,
        is_redacted: bool,
    ) -> Record {
        let (sample, answers) =
            (self.matrix.samples.get(place), &self.answers[place]);
        let mut record = if is_redacted {
            let mut redacted = sample.into_owned();
            redacted.redact();
            Record::of_labelled(&redacted, answers)
        } else {
            Record::of_labelled(&sample, answers)
        };
        if let Some(pairing) = &mut record.pairing {
            let start = groups_of(self.detector);
            pairing.group = format!("{start}{}, {class}", column.name);
        }
        Record {
            class: class.to_owned(),
            detector: Some(self.detector.to_owned()),
            set: Some(column.name.clone()),
            ..record
        }
    }
}
