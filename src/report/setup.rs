//! What was measured, and on what.

use serde::{Deserialize, Serialize};

use crate::{
    input::{Input, Provenance},
    model::{Identity, Warning},
    rules::RuleSet,
};

/// What was measured, and on what.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Setup {
    pub detectors: Vec<Identity>,
    pub agent: Option<Identity>,
    pub inputs: Vec<Input>,
    pub warnings: Vec<Warning>,
}

impl Setup {
    /// Returns the setup of a run that read no file.
    pub fn of(detectors: Vec<Identity>) -> Setup {
        Setup::new(detectors, &Provenance::default())
    }

    pub fn new(detectors: Vec<Identity>, read: &Provenance) -> Setup {
        let excluded = detectors.iter().filter_map(excluded_rules);
        let warnings = excluded.chain(read.warnings.clone()).collect();
        Setup { detectors, agent: None, inputs: read.inputs.clone(), warnings }
    }
}

/// Warns of what a user's own rule set has lost. What the pinned one lacks is
/// documented, and is no news on every run.
fn excluded_rules(identity: &Identity) -> Option<Warning> {
    let excluded = identity.settings.get("excluded")?.as_object()?;
    if RuleSet::is_pinned(identity.settings.get("digest_sha256")?.as_str()?) {
        return None;
    }
    Warning::excluded_rules(
        excluded
            .iter()
            .map(|(id, reason)| (&**id, reason.as_str().unwrap_or_default())),
    )
}
