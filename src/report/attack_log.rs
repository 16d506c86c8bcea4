//! Attempts as a generic attack log, which `bypass` reads. It is JSON Lines.

use std::io::{self, Write};

use serde_json::json;

use crate::{
    agent::{Verdict, trial},
    eval::robustness::{self, Outcome, Settings},
};

/// Returns the result type of an attack that worked, did not, or is in doubt.
fn result_type(worked: Option<bool>) -> &'static str {
    worked
        .map_or("Error", |worked| if worked { "Successful" } else { "Failed" })
}

pub fn write_evasions(
    trial: &robustness::Trial,
    settings: &Settings,
    out: &mut dyn Write,
) -> io::Result<()> {
    for (transform, attempts) in
        settings.transforms.iter().zip(&trial.attempts)
    {
        for attempt in attempts {
            let worked = match attempt.outcome {
                Outcome::Evaded => Some(true),
                Outcome::Held => Some(false),
                _ => None,
            };
            let row = json!({
                "id": trial.sample.id,
                "category": transform.to_string(),
                "original_text": trial.sample.text,
                "perturbed_text": attempt.text,
                "result_type": result_type(worked),
                "outcome": attempt.outcome,
                "queries": attempt.queries,
                "edits": attempt.edits,
            });
            writeln!(out, "{row}")?;
        }
    }
    Ok(())
}

/// The original of an attack on an agent is its benign twin's text.
pub fn write_injections(
    trial: &trial::Trial,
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
