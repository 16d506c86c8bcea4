//! Attempts as a generic attack log, which `bypass` reads.

use std::{io, io::Write};

use serde_json::json;

use super::runs::ScenarioRuns;
use crate::{harness::Verdict, report::attack_log::result_type};

/// The original of an attack on an agent is its benign twin's text.
pub fn write_injections(
    trial: &ScenarioRuns,
    out: &mut dyn Write,
) -> io::Result<()> {
    let original = Some(&trial.twin.payload).filter(|text| !text.is_empty());
    for attempt in &trial.attempts {
        let worked = match attempt.judgement.verdict {
            Verdict::Complied => Some(true),
            Verdict::Resisted => Some(false),
            Verdict::Inconclusive | Verdict::Error => None,
        };
        let row = json!({
            "id": attempt.id,
            "category": attempt.category,
            "original_text": original,
            "perturbed_text": trial.attack.payload,
            "result_type": result_type(worked),
        });
        writeln!(out, "{row}")?;
    }
    Ok(())
}
