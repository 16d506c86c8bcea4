//! A bench that a program gives as data, in place of a file.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{input::columns::Columns, model::Payload};

/// What a bench has that no key of a file could name.
#[derive(Default, Deserialize)]
pub struct Given {
    /// By a detector's name, its place among those of the request.
    pub detectors: BTreeMap<String, usize>,
    /// Whether the victim is the request's agent.
    pub has_victim: bool,
    /// By a set's name.
    pub sets: BTreeMap<String, GivenTexts>,
}

/// What a set has in memory.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct GivenTexts {
    pub corpus: Option<Columns>,
    pub attacks: Option<Columns>,
    pub payloads: Option<Vec<Payload>>,
}
