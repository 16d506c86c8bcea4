//! The account of the samples that were read and are in no rate.
//!
//! Whatever reads or counts a sample either passes it on or enters it here, so
//! the rates and this account add up to what was read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{cause::Cause, error::counted, sample::Label, warning::Warning};

/// How many samples were left out, by cause. Shards and tallies store it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LeftOut(BTreeMap<Cause, Entry>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Entry {
    malicious: u64,
    benign: u64,
    /// These may belong to either rate.
    unlabelled: u64,
    /// Where the first of them is, if that was noted.
    first: Option<String>,
}

impl Entry {
    fn total(&self) -> u64 {
        self.malicious + self.benign + self.unlabelled
    }
}

impl LeftOut {
    pub fn add(&mut self, cause: Cause, label: Option<Label>, count: u64) {
        if count == 0 {
            return;
        }
        let entry = self.0.entry(cause).or_default();
        match label {
            Some(Label::Malicious) => entry.malicious += count,
            Some(Label::Benign) => entry.benign += count,
            None => entry.unlabelled += count,
        }
    }

    /// Adds one sample, and says where it is.
    pub fn add_at(
        &mut self,
        cause: Cause,
        label: Option<Label>,
        place: &dyn std::fmt::Display,
    ) {
        self.add(cause, label, 1);
        let entry = self.0.entry(cause).or_default();
        entry.first.get_or_insert_with(|| place.to_string());
    }

    pub fn merge(&mut self, later: &LeftOut) {
        for (&cause, later) in &later.0 {
            let entry = self.0.entry(cause).or_default();
            entry.malicious += later.malicious;
            entry.benign += later.benign;
            entry.unlabelled += later.unlabelled;
            entry.first = entry.first.take().or_else(|| later.first.clone());
        }
    }

    /// Returns the sum of this account and another.
    #[must_use]
    pub fn and(mut self, later: &LeftOut) -> LeftOut {
        self.merge(later);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn counts(&self) -> impl Iterator<Item = (Cause, u64)> {
        self.0.iter().map(|(&cause, entry)| (cause, entry.total()))
    }

    /// Returns how many samples have a cause that `is_wanted`.
    pub fn count(&self, is_wanted: impl Fn(Cause) -> bool) -> u64 {
        let wanted = self.counts().filter(|&(cause, _)| is_wanted(cause));
        wanted.map(|(_, count)| count).sum()
    }

    /// Returns how many samples are missing evidence.
    pub fn missing(&self) -> u64 {
        self.count(Cause::is_missing_evidence)
    }

    /// Returns how many of those may have a label. An unread file is not among
    /// them, as no range could allow for it. It fails every gate instead.
    pub fn missing_of(&self, label: Label) -> u64 {
        let missing = self.0.iter().filter(|&(&cause, _)| {
            cause.is_missing_evidence() && cause != Cause::UnreadFile
        });
        missing
            .map(|(_, entry)| match label {
                Label::Malicious => entry.malicious + entry.unlabelled,
                Label::Benign => entry.benign + entry.unlabelled,
            })
            .sum()
    }

    /// Returns how many are missing through a fault of the input, and not of
    /// the thing that is measured.
    pub fn missing_from_input(&self) -> u64 {
        self.missing() - self.count(Cause::is_failed_call)
    }

    /// Reports whether nobody can tell how many samples are missing.
    pub fn has_unread_files(&self) -> bool {
        self.0.contains_key(&Cause::UnreadFile)
    }

    /// Says what the input lacks, and how to get it. A failed call has a
    /// warning of its own, which quotes the failure.
    pub fn warning(&self) -> Option<Warning> {
        let mut causes = Vec::new();
        for (cause, entry) in &self.0 {
            if let Some((what, remedy)) = cause.explanation()
                && !cause.is_failed_call()
            {
                let first = match &entry.first {
                    Some(place) => format!(", first at {place}"),
                    None => String::new(),
                };
                let count = entry.total();
                causes.push(format!("{count} {what}{first} ({remedy})"));
            }
        }
        let samples =
            counted(self.missing_from_input(), "sample is", "samples are");
        (!causes.is_empty()).then(|| {
            Warning::new(
                "missing_evidence",
                format_args!(
                    "{samples} missing evidence: {}",
                    causes.join("; ")
                ),
            )
        })
    }
}
