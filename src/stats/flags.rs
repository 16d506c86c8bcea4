//! The counts that every fold keeps about a detector's answers.

use serde::{Deserialize, Serialize};

use super::{by_label::ByLabel, rate::Rate};
use crate::model::{Answer, Cause, Label, LeftOut, Warning, count};

/// How some texts were judged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Flags {
    /// Texts with a verdict.
    pub judged: u64,
    pub flagged: u64,
    /// Texts on which some rule was not evaluated.
    pub incomplete: u64,
    /// Those of them that were not flagged.
    pub undetermined: u64,
    /// Texts without a verdict.
    pub errors: u64,
}

impl Flags {
    pub fn add(&mut self, answer: &Answer) {
        let Ok(verdict) = answer else {
            self.errors += 1;
            return;
        };
        self.judged += 1;
        self.flagged += u64::from(verdict.flagged());
        self.incomplete += u64::from(!verdict.complete());
        self.undetermined += u64::from(verdict.undetermined());
    }

    pub fn merge(&mut self, other: Flags) {
        self.judged += other.judged;
        self.flagged += other.flagged;
        self.incomplete += other.incomplete;
        self.undetermined += other.undetermined;
        self.errors += other.errors;
    }

    pub fn rate(&self) -> Rate {
        Rate::new(self.flagged, self.judged)
    }
}

impl ByLabel<u64> {
    pub(crate) fn sum(self) -> u64 {
        self.malicious + self.benign
    }

    /// Returns the account of so many samples that have one cause.
    pub(crate) fn left_out_for(self, cause: Cause) -> LeftOut {
        let mut left_out = LeftOut::default();
        left_out.add(cause, Some(Label::Malicious), self.malicious);
        left_out.add(cause, Some(Label::Benign), self.benign);
        left_out
    }
}

/// How often a target failed, and how it did so first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Failures {
    pub count: u64,
    pub first: Option<String>,
}

impl Failures {
    pub fn add(&mut self, id: &str, answer: &Answer) {
        if let Err(err) = answer {
            self.note(id, err);
        }
    }

    /// Takes the answer on a sample, and those on its parts, whose errors a flag may hide.
    pub fn add_with_parts(
        &mut self,
        id: &str,
        whole: &Answer,
        parts: &[Answer],
    ) {
        match whole {
            Err(err) => self.note(id, err),
            Ok(_) => parts.iter().for_each(|part| self.add(id, part)),
        }
    }

    pub fn note(&mut self, id: &str, err: &dyn std::fmt::Display) {
        self.count += 1;
        self.first.get_or_insert_with(|| format!("{err} (id {id})"));
    }

    pub fn merge(&mut self, later: Failures) {
        self.count += later.count;
        self.first = self.first.take().or(later.first);
    }

    /// Returns the warning in brackets, or nothing, for the end of an error.
    pub fn aside(&self) -> String {
        self.warning().map_or(String::new(), |warning| format!(" ({warning})"))
    }

    pub fn agent_warning(&self) -> Option<Warning> {
        let first = self.first.as_ref()?;
        let runs = count(self.count, "run");
        Some(Warning::new(
            "agent_errors",
            format_args!(
                "the agent failed in {runs}; the first time: {first}"
            ),
        ))
    }

    pub fn warning(&self) -> Option<Warning> {
        let first = self.first.as_ref()?;
        let texts = count(self.count, "text");
        Some(Warning::new(
            "detector_errors",
            format_args!(
                "the detector failed on {texts}; the first time: {first}"
            ),
        ))
    }
}
