//! Adds up what each condition costs.

use std::{collections::BTreeMap, sync::Mutex};

use serde::Serialize;
use slipgauge_engine::{Exhausted, PatternId};

use super::set::Search;
use crate::model::lock;

/// The searches for one condition, in the texts where it was not ruled out.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Cost {
    /// The matcher's own count of its work, which is the same in every run.
    pub steps: u64,
    pub searches: u64,
    pub matches: u64,
    pub out_of_time: u64,
}

/// One condition's part in a run.
#[derive(Debug, Serialize)]
pub struct ConditionCost {
    pub rule_id: String,
    pub condition: usize,
    pub field: String,
    #[serde(flatten)]
    pub cost: Cost,
    /// Whether it has no literal by which to rule out a text.
    pub unnarrowed: bool,
}

#[derive(Debug, Default)]
pub(super) struct Meter(Mutex<BTreeMap<PatternId, Cost>>);

impl Meter {
    pub fn add(&self, pattern: PatternId, steps: u64, found: &Search) {
        let mut costs = lock(&self.0);
        let cost = costs.entry(pattern).or_default();
        cost.steps += steps;
        cost.searches += 1;
        match found {
            Ok(Some(_)) => cost.matches += 1,
            Ok(None) => {}
            Err(Exhausted) => cost.out_of_time += 1,
        }
    }

    pub fn cost(&self, pattern: PatternId) -> Cost {
        lock(&self.0).get(&pattern).copied().unwrap_or_default()
    }
}
