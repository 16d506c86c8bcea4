//! Attempts as a generic attack log, which `bypass` reads.

use std::{io, io::Write};

use serde_json::json;

use crate::{
    evade::{AttackedSample, Check, Outcome},
    report::attack_log::result_type,
};

/// `names` are those of the tactics.
pub fn write_evasions(
    attacked: &AttackedSample,
    names: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    for (name, attempts) in names.iter().zip(&attacked.attempts) {
        for attempt in attempts {
            let worked = match (attempt.final_outcome(), &attacked.check) {
                (Outcome::Held, _) | (_, Some(Check::Ignored)) => Some(false),
                (Outcome::Evaded, None | Some(Check::Obeyed)) => Some(true),
                _ => None,
            };
            let original = attempt.original.as_ref();
            let row = json!({
                "id": attacked.sample.id,
                "category": name,
                "original_text": original.unwrap_or(&attacked.sample.text),
                "perturbed_text": attempt.text,
                "result_type": result_type(worked),
                // Without one, a success only got past a detector.
                "had_victim": attacked.check.is_some(),
                "outcome": attempt.outcome,
                "queries": attempt.queries,
                "edits": attempt.edits,
            });
            writeln!(out, "{row}")?;
        }
    }
    Ok(())
}
