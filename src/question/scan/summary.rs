//! The result of `scan`.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{model::Role, stats::Rate};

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
    /// Messages flagged within conversations, which count once each above.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub by_role: BTreeMap<Role, Rate>,
}
