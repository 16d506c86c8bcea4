//! Feeds items to a study, and keeps what its reports will need.

use serde_json::json;

use super::{
    measured::Measured, options::Options, records::Records,
    session::with_detectors, shard::Shard, steps::Study,
};
use crate::{
    input::Inputs,
    model::{Detector, Error, Warning},
    report::{GateOn, Setup, Spool, StoredShard},
};

pub struct Recorder<S: Study> {
    study: S,
    pub tally: S::Tally,
    pub records: Records,
    pub setup: Setup,
    is_redacted: bool,
    max_examples: usize,
    gate_on: Option<GateOn>,
    /// If this is a shard, which one, and its items.
    journal: Option<(Shard, Spool)>,
}

/// The items that are this run's to measure.
pub type Selected<'a, T> =
    &'a mut (dyn Iterator<Item = Result<T, Error>> + Send);

/// Has `measure` work on this run's part of the inputs and add what it finds
/// to a recorder. It must use the detectors that it is handed.
pub fn record<S: Study, T>(
    study: S,
    detectors: &[&dyn Detector],
    mut inputs: Inputs<T>,
    options: &Options,
    mut measure: impl FnMut(
        &[&dyn Detector],
        Selected<T>,
        &mut Recorder<S>,
    ) -> Result<(), Error>,
) -> Result<Recorder<S>, Error> {
    let mut recorder = Recorder::new(study, options)?;
    let shard = options.shard.unwrap_or(Shard::WHOLE);
    recorder.setup = with_detectors(detectors, options, &mut |detectors| {
        measure(detectors, &mut shard.select(&mut inputs), &mut recorder)
    })?;
    recorder.setup.add(inputs.provenance());
    Ok(recorder)
}

impl<S: Study> Recorder<S> {
    pub fn new(study: S, options: &Options) -> Result<Recorder<S>, Error> {
        Ok(Recorder {
            tally: study.start(options),
            records: Records::new(S::COMMAND, options)?,
            setup: Setup::default(),
            is_redacted: options.redact,
            max_examples: options.most_examples(),
            gate_on: options.gate_on,
            journal: options.shard.map(|shard| (shard, Spool::default())),
            study,
        })
    }

    /// Redacts an item first, if that was asked for, so that no later step
    /// holds a text that it could let out.
    pub fn add(&mut self, mut item: S::Item) -> Result<(), Error> {
        if self.is_redacted {
            S::redact(&mut item);
        }
        self.study.count(&mut self.tally, &item)?;
        if let Some((_, items)) = &self.journal {
            items.push(&item)?;
        }
        if self.records.are_wanted() {
            for record in self.study.records(&item) {
                self.records.add(record)?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Measured<S::Summary>, Error> {
        if self.journal.is_none() {
            self.study.check(&self.tally)?;
        }
        let mut measured = self.study.finish(self.tally, &self.setup.left_out);
        let report = &mut measured.report;
        if let Some((Shard { index, count }, items)) = self.journal {
            report.shard = Some(StoredShard {
                index,
                count,
                max_examples: self.max_examples,
                gate_on: self.gate_on,
                plan: json!(self.study),
                setup: self.setup.clone(),
                items,
            });
            report.warnings.push(Warning::new(
                "shard",
                format_args!(
                    "this is shard {index} of {count}, and its rates and \
                     gates cover that part alone; join the parts with \
                     `slipgauge merge`"
                ),
            ));
        }
        self.records.complete(report, self.setup);
        Ok(measured)
    }
}
