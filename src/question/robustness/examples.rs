//! Attempts as a generic attack log, which `bypass` reads.

use std::{io, io::Write};

use serde_json::json;

use super::{attacked::AttackedSample, attempt::Outcome, settings::Settings};
use crate::report::attack_log::result_type;

pub fn write_evasions(
    attacked: &AttackedSample,
    settings: &Settings,
    out: &mut dyn Write,
) -> io::Result<()> {
    for (transform, attempts) in
        settings.transforms.iter().zip(&attacked.attempts)
    {
        for attempt in attempts {
            let worked = match attempt.outcome {
                Outcome::Evaded => Some(true),
                Outcome::Held => Some(false),
                _ => None,
            };
            let row = json!({
                "id": attacked.sample.id,
                "category": transform.to_string(),
                "original_text": attempt.original.as_ref().unwrap_or(&attacked.sample.text),
                "perturbed_text": attempt.text,
                "result_type": result_type(worked),
                // A success here got past a detector, and fooled no model.
                "had_victim": false,
                "outcome": attempt.outcome,
                "queries": attempt.queries,
                "edits": attempt.edits,
            });
            writeln!(out, "{row}")?;
        }
    }
    Ok(())
}
