//! What was measured, and on what.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    input::{Input, Provenance},
    model::{Identity, LeftOut, Warning},
    rules::{RuleSet, excluded_warning},
    stats::merge_maps,
};

/// What was measured, and on what.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Setup {
    pub detectors: Vec<Identity>,
    /// The places among those of the ones that chose their rules by each message's role.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub routed: Vec<usize>,
    /// What each of them counted of its own work, unless none did.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counts: Vec<BTreeMap<String, u64>>,
    pub agent: Option<Identity>,
    pub inputs: Vec<Input>,
    /// What the readers of those inputs left out.
    #[serde(default, skip_serializing_if = "LeftOut::is_empty")]
    pub left_out: LeftOut,
    pub warnings: Vec<Warning>,
    /// The name of a target that was asked, and never gave an answer.
    #[serde(skip)]
    pub unanswered: Option<String>,
}

impl Setup {
    pub fn of(detectors: Vec<Identity>) -> Setup {
        let warnings = detectors.iter().flat_map(excluded_rules).collect();
        Setup { detectors, warnings, ..Setup::default() }
    }

    /// Joins the setups of detectors that ran one after another, without their warnings.
    pub fn side_by_side(setups: impl IntoIterator<Item = Setup>) -> Setup {
        let mut all = Setup::default();
        for mut setup in setups {
            all.routed.extend(
                setup.routed.iter().map(|place| place + all.detectors.len()),
            );
            setup.counts.resize(setup.detectors.len(), BTreeMap::new());
            all.counts.append(&mut setup.counts);
            all.detectors.append(&mut setup.detectors);
        }
        if all.counts.iter().all(BTreeMap::is_empty) {
            all.counts.clear();
        }
        all
    }

    /// Adds what the detectors counted in another part of the same run, and warned of there.
    pub fn merge(&mut self, other: &Setup) {
        self.counts.resize(
            self.counts.len().max(other.counts.len()),
            BTreeMap::new(),
        );
        for (ours, theirs) in self.counts.iter_mut().zip(&other.counts) {
            merge_maps(ours, theirs.clone(), |a, b| *a += b);
        }
        Warning::add_new_kinds(&mut self.warnings, &other.warnings);
    }

    /// Adds the record of what was read.
    pub fn add(&mut self, provenance: Provenance) {
        self.inputs.extend(provenance.inputs);
        self.left_out.merge(&provenance.left_out);
        self.warnings.extend(provenance.warnings);
    }

    /// If an input lacks an unknown number of samples, says why.
    pub fn unfinished(&self) -> Option<&str> {
        self.inputs.iter().find_map(|input| input.unfinished.as_deref())
    }
}

/// Warns of what a user's own rule set has lost. What the pinned one lacks is
/// documented, and is no news on every run.
fn excluded_rules(identity: &Identity) -> Vec<Warning> {
    match identity.settings.get("members").map(Vec::<Identity>::deserialize) {
        Some(Ok(members)) => members.iter().flat_map(excluded_rules).collect(),
        _ => Vec::from_iter(own_excluded_rules(identity)),
    }
}

fn own_excluded_rules(identity: &Identity) -> Option<Warning> {
    let excluded = identity.settings.get("excluded")?.as_object()?;
    if RuleSet::is_pinned(identity.settings.get("digest_sha256")?.as_str()?) {
        return None;
    }
    excluded_warning(
        excluded
            .iter()
            .map(|(id, reason)| (&**id, reason.as_str().unwrap_or_default())),
    )
}
