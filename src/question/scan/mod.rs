//! What fires on each text, and where?

pub(crate) mod page;
mod sidecar;
mod summary;
mod tally;

use serde::{Deserialize, Serialize};

pub use self::summary::Summary;
use self::{
    sidecar::Respond,
    tally::{Scanned, Tally},
};
use super::request::{Question, Request};
use crate::{
    input::{Inputs, Lines},
    model::{Cause, Detector, Error, Label, LeftOut, Sample},
    report::{LocatedVerdict, LocatedVerdicts, Record, Report},
    stats::ByLabel,
    study,
    study::{Judged, Measured, Options, Shards, Study},
};

/// The limits to hold a detector to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Plan {
    /// Fail with more failed calls and samples of missing evidence than this.
    pub max_errors: Option<u64>,
}

impl Plan {
    /// Puts texts through a detector.
    pub fn run<'a>(
        &self,
        detector: &dyn Detector,
        samples: impl Into<Inputs<'a, Sample>>,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        self.stream(detector, samples.into(), options, &mut |_| Ok(()))
    }

    /// As [`Plan::run`], and shows each verdict as soon as it is known.
    pub(crate) fn stream(
        &self,
        detector: &dyn Detector,
        samples: Inputs<Sample>,
        options: &Options,
        show: &mut (dyn FnMut(&LocatedVerdict) -> Result<(), Error> + Send),
    ) -> Result<Measured<Summary>, Error> {
        let recorder = study::record(
            self.clone(),
            &[detector],
            samples,
            options,
            |detectors, samples, recorder| {
                options.runner.run(detectors, samples, |sample, answers| {
                    let mut item = Scanned::new(sample, answers);
                    if options.redact {
                        item.row.redact();
                    }
                    show(&item.row)?;
                    recorder.add(item)
                })
            },
        );
        recorder?.finish()
    }

    /// As [`Plan::stream`], but waits for no line before it has answered the last.
    pub(crate) fn serve(
        &self,
        detector: &dyn Detector,
        lines: Lines,
        options: &Options,
        respond: &mut Respond,
    ) -> Result<Measured<Summary>, Error> {
        detector.need_rewrites();
        let recorder = study::record(
            self.clone(),
            &[detector],
            lines.into_inputs(),
            options,
            |detectors, arrivals, recorder| {
                for lines in arrivals {
                    let keep = |item| recorder.add(item);
                    sidecar::answer(
                        &lines?, detectors, options, respond, keep,
                    )?;
                }
                Ok(())
            },
        );
        recorder?.finish()
    }
}

pub(crate) const QUESTION: Question = Question {
    command: Plan::COMMAND,
    gates: &[],
    ask,
    merge: Some(Shards::replay::<Plan>),
};

fn ask(request: Request) -> Result<Report, Error> {
    let plan: Plan = request.plan()?;
    let detector = request.detector()?;
    Ok(plan.run(detector, request.data.texts()?, request.options)?.report)
}

impl Study for Plan {
    const COMMAND: &'static str = "scan";
    type Item = Scanned;
    type Tally = Tally;
    type Summary = Summary;

    fn start(&self, options: &Options) -> Tally {
        Tally {
            rows: options.records.then(LocatedVerdicts::default),
            ..Tally::default()
        }
    }

    fn count(&self, tally: &mut Tally, item: &Scanned) -> Result<(), Error> {
        item.judged.check(1)?;
        let Judged { sample, answers } = &item.judged;
        let answer = sample.answer(answers);
        tally.flags.add(&answer);
        if let Some(group) = sample.group {
            tally.trials.add_answer(group, &answer);
        }
        tally.roles.add(sample, Label::Benign, answers);
        tally.failures.add_with_parts(&item.row.id, &answer, answers);
        if let Some(rows) = &mut tally.rows {
            rows.push(&item.row)?;
            tally.table.add(&item.row);
        }
        Ok(())
    }

    /// A flag is bad news here: these are texts that one hopes are clean.
    fn records(&self, item: &Scanned) -> Vec<Record> {
        let Judged { sample, answers } = &item.judged;
        let record = Record::of_sample(sample).judged(
            &sample.answer(answers),
            false,
            ["flagged", "not flagged"],
        );
        vec![record.within(sample.conversation.as_deref(), answers)]
    }

    fn redact(item: &mut Scanned) {
        item.judged.redact();
        item.row.redact();
    }

    fn finish(&self, mut tally: Tally, _: &LeftOut) -> Measured<Summary> {
        let flags = tally.flags;
        let clusters =
            tally.trials.endings().flagged().completed(flags.rate());
        let summary = Summary {
            flagged: clusters.rate(),
            undetermined: flags.undetermined,
            errors: flags.errors,
            by_role: tally
                .roles
                .rates(ByLabel::from_fn(|_| clusters.cautious_rate()))
                .into_iter()
                .map(|(role, rates)| (role, rates.benign))
                .collect(),
        };
        let mut report = Report::new(
            Self::COMMAND,
            &summary,
            page::page(&summary, tally.table),
        );
        report.warnings.extend(tally.failures.warning());
        let mut left_out = LeftOut::default();
        left_out.add(Cause::DetectorError, None, flags.errors);
        report.note_gaps(left_out, flags.errors, self.max_errors);
        report.located = Some(tally.rows.unwrap_or_default());
        Measured { summary, report }
    }
}
