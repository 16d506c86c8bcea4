//! Counts flags, and keeps the verdicts that a report lists.

use serde::{Deserialize, Serialize};

use super::page::FindingsTable;
use crate::{
    model::{Answer, Sample},
    report::{LocatedVerdict, LocatedVerdicts},
    stats::{Failures, Flags, Rate},
    study::Judged,
};

#[derive(Serialize, Deserialize)]
pub struct Scanned {
    pub(super) judged: Judged<Sample>,
    /// Made at once, as its lines and excerpts need the text.
    pub row: LocatedVerdict,
}

#[derive(Default)]
pub struct Tally {
    pub(super) flags: Flags,
    pub(super) failures: Failures,
    /// `None` if no report lists them.
    pub(super) rows: Option<LocatedVerdicts>,
    pub(super) table: FindingsTable,
}

impl Scanned {
    pub fn new(sample: Sample, answers: Vec<Answer>) -> Scanned {
        let row = LocatedVerdict::new(&sample, &answers[0]);
        Scanned { judged: Judged { sample, answers }, row }
    }
}

/// The result. The findings are in the report.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Texts flagged, among those with a verdict.
    pub flagged: Rate,
    /// Unflagged texts that a rule which was not evaluated might have flagged.
    pub undetermined: u64,
    /// Texts on which the detector failed.
    pub errors: u64,
}
