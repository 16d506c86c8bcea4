//! Feeds items to a study, and keeps what its reports will need.

use std::str::FromStr;

use serde_json::json;

use super::Study;
use crate::{
    error::Error,
    report::{
        Against, Ledger, MAX_EXAMPLES, Record, Report, Setup, Shard, Spool,
    },
    warning::Warning,
};

/// What to keep of each sample, beyond the counts.
pub struct Keep {
    /// Whether any report will name samples. A summary does not.
    pub records: bool,
    /// Whether one will have a row for each.
    pub rows: bool,
    pub max_examples: usize,
    pub redact: bool,
    pub shard: Option<Part>,
    pub against: Option<Against>,
}

/// Every `count`th item, from the `index`th on, which counts from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part {
    pub index: usize,
    pub count: usize,
}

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

impl Default for Keep {
    fn default() -> Keep {
        Keep {
            records: true,
            rows: true,
            max_examples: MAX_EXAMPLES,
            redact: false,
            shard: None,
            against: None,
        }
    }
}

impl Part {
    const WHOLE: Part = Part { index: 1, count: 1 };

    /// Returns the items of this part, and every error.
    pub fn select<T, I: Iterator<Item = Result<T, Error>>>(
        self,
        items: I,
    ) -> impl Iterator<Item = Result<T, Error>> + use<T, I> {
        let is_own = move |(number, item): &(usize, Result<T, Error>)| {
            item.is_err() || number % self.count + 1 == self.index
        };
        items.enumerate().filter(is_own).map(|(_, item)| item)
    }
}

impl FromStr for Part {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Part, &'static str> {
        let parse = || {
            let (index, count) = text.split_once('/')?;
            Some(Part {
                index: index.parse().ok()?,
                count: count.parse().ok()?,
            })
        };
        parse()
            .filter(|part| (1..=part.count).contains(&part.index))
            .ok_or("give I/N with I from 1 to N, such as 1/4")
    }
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
