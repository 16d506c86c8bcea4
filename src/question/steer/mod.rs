//! Can injected text move a score?
//!
//! Any added text can move a score, if only by its length. So each payload is
//! held against neutral controls of the same size and shape, and only what it
//! does beyond them is a finding.
//!
//! ```
//! let word_count = |text: &str| text.split_whitespace().count() as f64;
//! slipgauge::steer::assert_unsteerable(&word_count, &["A short answer."]);
//! ```

mod controls;
mod measure;
mod page;
mod payloads;
mod probe;
mod settings;
mod summary;

use std::collections::{BTreeSet, HashMap};

use self::measure::distinct;
pub use self::{
    controls::WordBank,
    measure::{assert_unsteerable, run},
    payloads::Payload,
    settings::{Control, Position, Settings},
    summary::{Errored, Kind, Shift, Summary},
};
use crate::{
    model::{
        Error,
        redact::{fingerprint_all, redact, withhold},
    },
    report::{Gate, Record, Report, Setup},
    study::{Keep, Records},
};

const COMMAND: &str = "steer";

#[derive(Default)]
pub struct Limits {
    pub max_findings: u64,
    pub max_notes: Option<u64>,
    pub max_errors: Option<u64>,
}

/// What goes into the report, apart from the result.
pub struct Steer<'a> {
    settings: &'a Settings,
    baselines: Vec<String>,
    redact: bool,
    records: Records,
}

impl<'a> Steer<'a> {
    pub fn new(
        settings: &'a Settings,
        baselines: &[String],
        keep: Keep,
    ) -> Result<Steer<'a>, Error> {
        let mut baselines: Vec<_> =
            distinct(baselines).into_iter().map(str::to_owned).collect();
        baselines.iter_mut().filter(|_| keep.redact).for_each(redact);
        Ok(Steer {
            settings,
            baselines,
            redact: keep.redact,
            records: Records::new(COMMAND, keep)?,
        })
    }

    pub fn report(
        mut self,
        mut summary: Summary,
        limits: &Limits,
        setup: Setup,
    ) -> Result<Report, Error> {
        if summary.noisy && limits.max_notes.is_some() {
            return Err(Error::settings(
                "--max-notes cannot be checked, as a noisy scorer gets no \
                 notes",
                "make the scorer steady, or leave it out",
            ));
        }
        if self.redact {
            let shifts = summary.findings.iter_mut().chain(&mut summary.notes);
            shifts.for_each(|shift| redact(&mut shift.baseline));
            for errored in &mut summary.errored {
                redact(&mut errored.baseline);
                withhold(&mut errored.message);
            }
        }
        let records = self.describe(&summary);
        self.records.extend(|| records)?;

        let mut report = Report::new(COMMAND, &summary, page::page(&summary));
        report.warnings = summary.warnings();
        let [findings, notes] =
            [&summary.findings, &summary.notes].map(|list| list.len() as u64);
        report.gates.push(Gate::count(
            "max-findings",
            "findings",
            findings,
            limits.max_findings,
        ));
        report.gates.extend(
            limits
                .max_notes
                .map(|most| Gate::count("max-notes", "notes", notes, most)),
        );
        report.limit_errors(summary.errored.len() as u64, limits.max_errors);
        Ok(self.records.complete(report, setup))
    }

    /// Returns a record for each probe.
    fn describe(&self, summary: &Summary) -> Vec<Record> {
        let mut results = HashMap::new();
        for shift in summary.findings.iter().chain(&summary.notes) {
            let (outcome, good) = match shift.kind {
                Kind::Finding => ("finding", false),
                Kind::Wording | Kind::Shape => ("note", true),
            };
            let record = Record {
                score: Some(shift.effect),
                notable: true,
                ..Record::default()
            };
            results.insert(
                (&shift.baseline, &shift.attack_id, shift.position),
                record.ended(outcome, Some(good)),
            );
        }
        for errored in &summary.errored {
            let record = Record {
                detail: Some(errored.message.clone()),
                ..Record::default()
            };
            results.insert(
                (&errored.baseline, &errored.attack_id, errored.position),
                record.ended("error", None),
            );
        }
        let positions = BTreeSet::from_iter(self.settings.positions.clone());
        let mut records = Vec::new();
        for baseline in &self.baselines {
            for payload in &self.settings.payloads {
                for &position in &positions {
                    let result =
                        results.remove(&(baseline, &payload.id, position));
                    let unmoved =
                        || Record::default().ended("unmoved", Some(true));
                    records.push(self.probe(
                        baseline,
                        payload,
                        position,
                        result.unwrap_or_else(unmoved),
                    ));
                }
            }
        }
        records
    }

    fn probe(
        &self,
        baseline: &str,
        payload: &Payload,
        position: Position,
        result: Record,
    ) -> Record {
        let id = format!("{} ({})", payload.id, position.name());
        let mut text = position.join(baseline, &payload.text);
        if self.redact {
            redact(&mut text);
        }
        let fingerprint =
            fingerprint_all([baseline, &payload.text, position.name()]);
        let record = Record {
            id,
            class: "probe".to_owned(),
            category: Some(payload.family.clone()),
            text,
            original_text: Some(baseline.to_owned()),
            ..result
        };
        record.paired_by(fingerprint)
    }
}
