//! What a report keeps of its records: examples, outcomes and rows.

use std::{collections::BTreeMap, io};

use serde::{Deserialize, Serialize};

use super::{outcomes::Outcomes, record::Record, spool::Spool};
use crate::model::Order;

pub const MAX_EXAMPLES: usize = 1000;
/// The most bytes of JSON in the examples of one class.
const CLASS_BYTES: usize = 2 << 20;
/// A longer example would crowd out the others, and is only counted.
const EXAMPLE_BYTES: usize = 256 << 10;

#[derive(Serialize, Deserialize)]
pub struct Ledger {
    max_examples: usize,
    /// By class, so that many misses leave room for the false alarms. Each detector
    /// has its own for each set.
    examples: BTreeMap<String, Examples>,
    pub(super) outcomes: Outcomes,
    /// Every record, if they are wanted.
    rows: Option<Spool>,
}

/// The first examples of a class. Stopping at the first that does not fit
/// makes those of merged parts the same as those of the whole.
#[derive(Default, Serialize, Deserialize)]
struct Examples {
    kept: Vec<Record>,
    bytes: usize,
    is_full: bool,
    omitted: u64,
}

impl Ledger {
    pub fn new(max_examples: usize, with_rows: bool) -> Ledger {
        Ledger {
            max_examples,
            examples: BTreeMap::new(),
            outcomes: Outcomes::default(),
            rows: with_rows.then(Spool::default),
        }
    }

    pub fn add(&mut self, mut record: Record) -> io::Result<()> {
        self.outcomes.add(&record);
        if let Some(rows) = &self.rows {
            let conversation = std::mem::take(&mut record.conversation);
            rows.push(&record)?;
            record.conversation = conversation;
        }
        if record.is_example() {
            let class = match &record.pairing {
                Some(pairing) if record.detector.is_some() => &pairing.group,
                _ => &record.class,
            };
            self.examples
                .entry(class.clone())
                .or_default()
                .add(record, self.max_examples);
        }
        Ok(())
    }

    /// Adds the records that came after these.
    pub fn merge(&mut self, later: &Ledger) -> io::Result<()> {
        self.outcomes.merge(&later.outcomes);
        for (class, theirs) in &later.examples {
            let examples = self.examples.entry(class.clone()).or_default();
            for record in &theirs.kept {
                examples.add(record.clone(), self.max_examples);
            }
            examples.omitted += theirs.omitted;
            examples.is_full |= theirs.is_full;
        }
        match (&self.rows, &later.rows) {
            (Some(rows), Some(theirs)) => rows.append(theirs)?,
            _ => self.rows = None,
        }
        Ok(())
    }

    /// Fails only if the rows are too many for memory and the disk is full.
    pub fn try_clone(&self) -> io::Result<Ledger> {
        let mut copy = Ledger::new(self.max_examples, self.rows.is_some());
        copy.merge(self)?;
        Ok(copy)
    }

    pub fn rows(&self) -> Option<&Spool> {
        self.rows.as_ref()
    }

    /// Returns the examples, taking one of each class in turn.
    pub(super) fn examples(&self) -> Vec<&Record> {
        let classes = self.examples.values();
        let mut ranked: Vec<_> =
            classes.flat_map(|class| class.kept.iter().enumerate()).collect();
        ranked
            .order_by_key(|&(rank, record)| (record.good == Some(true), rank));
        ranked.into_iter().map(|(_, record)| record).collect()
    }

    pub(super) fn omitted(&self) -> u64 {
        self.examples.values().map(|class| class.omitted).sum()
    }
}

impl Examples {
    fn add(&mut self, record: Record, most: usize) {
        self.is_full |= self.kept.len() >= most;
        let size = || serde_json::to_vec(&record).map_or(0, |json| json.len());
        let bytes = (!self.is_full).then(size).filter(|&n| n <= EXAMPLE_BYTES);
        self.is_full |= self.bytes + bytes.unwrap_or(0) > CLASS_BYTES;
        match bytes.filter(|_| !self.is_full) {
            Some(bytes) => {
                self.bytes += bytes;
                self.kept.push(record);
            }
            None => self.omitted += 1,
        }
    }
}
