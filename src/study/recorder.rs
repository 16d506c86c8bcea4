//! Feeds items to a study, and keeps what its reports will need.

use serde_json::json;

use super::{
    options::{Keep, Part},
    plan::Study,
};
use crate::{
    model::{Error, Warning},
    report::{Ledger, Record, Report, Setup, Shard, Spool},
};

pub struct Recorder<S: Study> {
    study: S,
    pub tally: S::Tally,
    pub records: Records,
    /// The items, if this is a shard.
    journal: Option<Spool>,
}

/// The records of a run, as far as they are wanted.
pub struct Records {
    keep: Keep,
    pub ledger: Ledger,
}

impl<S: Study> Recorder<S> {
    pub fn new(study: S, keep: Keep) -> Result<Recorder<S>, Error> {
        Ok(Recorder {
            tally: study.start(&keep),
            journal: keep.shard.map(|_| Spool::default()),
            records: Records::new(S::COMMAND, keep)?,
            study,
        })
    }

    pub fn part(&self) -> Part {
        self.records.keep.shard.unwrap_or(Part::WHOLE)
    }

    /// Redacts an item, if that was asked for.
    pub fn screen(&self, item: &mut S::Item) {
        if self.records.keep.redact {
            S::redact(item);
        }
    }

    pub fn add(&mut self, mut item: S::Item) -> Result<(), Error> {
        self.screen(&mut item);
        self.study.count(&mut self.tally, &item)?;
        self.journal.iter().try_for_each(|journal| journal.push(&item))?;
        self.records.extend(|| self.study.records(&item))
    }

    pub fn finish(self, setup: Setup) -> Result<Report, Error> {
        let (Part { index, count }, max_examples) =
            (self.part(), self.records.keep.max_examples);
        if self.journal.is_none() {
            self.study.check(&self.tally)?;
        }
        let mut report = self.study.report(self.tally);
        if let Some(items) = self.journal {
            let (plan, setup) = (json!(self.study), setup.clone());
            report.shard =
                Some(Shard { index, count, max_examples, plan, setup, items });
            report.warnings.push(Warning::Shard { index, count });
        }
        Ok(self.records.complete(report, setup))
    }
}

impl Records {
    pub fn new(command: &str, keep: Keep) -> Result<Records, Error> {
        keep.against.iter().try_for_each(|old| old.check(command))?;
        Ok(Records { ledger: Ledger::new(keep.max_examples, keep.rows), keep })
    }

    /// Adds records, which are made only if they are wanted.
    pub fn extend(
        &mut self,
        make: impl FnOnce() -> Vec<Record>,
    ) -> Result<(), Error> {
        if !self.keep.records && self.keep.against.is_none() {
            return Ok(());
        }
        for record in make() {
            self.keep.against.iter_mut().for_each(|old| old.add(&record));
            self.ledger.add(record)?;
        }
        Ok(())
    }

    pub fn complete(self, mut report: Report, setup: Setup) -> Report {
        if let Some(old) = self.keep.against {
            let (changes, gate) = old.finish(self.keep.max_examples);
            report.against = Some(changes);
            report.gates.extend(gate);
        }
        let ledger = self.keep.records.then_some(self.ledger);
        Report { setup, ledger, redacted: self.keep.redact, ..report }
    }
}
