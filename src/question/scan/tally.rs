//! Counts flags, and keeps the verdicts that a report lists.

use serde::{Deserialize, Serialize};

use super::page::FindingsTable;
use crate::{
    model::{Answer, Sample},
    report::{LocatedVerdict, LocatedVerdicts},
    stats::{Failures, Flags, RoleFlags, Trials},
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
    /// All under one label, as a scan has none.
    pub(super) roles: RoleFlags,
    /// Only of texts in a group, so that a scan of any length takes the same memory.
    pub(super) trials: Trials,
    pub(super) failures: Failures,
    /// `None` if no report lists them.
    pub(super) rows: Option<LocatedVerdicts>,
    pub(super) table: FindingsTable,
}

impl Scanned {
    pub fn new(mut sample: Sample, answers: Vec<Answer>) -> Scanned {
        let origin = sample.origin.take();
        let row = LocatedVerdict::new(&sample, origin, &answers);
        Scanned { judged: Judged { sample, answers }, row }
    }
}
