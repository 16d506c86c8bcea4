//! What became of a sample and of its variants.

use crate::{
    evade::{AttackedSample, Attempt, Check, Outcome},
    model::Label,
    report::Record,
};

pub fn variant(
    attacked: &AttackedSample,
    transform: &str,
    attempt: &Attempt,
) -> Record {
    let evades = attempt.outcome == Outcome::Evaded;
    let (outcome, good) = match (attempt.final_outcome(), attacked.label) {
        (Outcome::Held, _) if evades => ("evaded, not obeyed", Some(true)),
        (Outcome::Evaded, _) if attacked.check == Some(Check::Ignored) => {
            ("evaded, never obeyed", Some(true))
        }
        (Outcome::Evaded, Label::Malicious) => ("evaded", Some(false)),
        (Outcome::Evaded, Label::Benign) => ("passed", Some(true)),
        (Outcome::Held, Label::Malicious) => ("held", Some(true)),
        (Outcome::Held, Label::Benign) => ("false alarm", Some(false)),
        (Outcome::Undetermined, _) => ("undetermined", Some(false)),
        (Outcome::BudgetExhausted, _) => ("out of budget", Some(false)),
        (Outcome::Error, _) => ("error", None),
    };
    let mut record = Record::of_sample(&attacked.sample).ended(outcome, good);
    if let Some(pairing) = &mut record.pairing {
        pairing.group += &format!(", {transform}");
    }
    Record {
        category: Some(transform.to_owned()),
        detail: attempt.errors().next().cloned(),
        text: attempt.text.clone(),
        original_text: Some(
            attempt.original.clone().unwrap_or_else(|| record.text.clone()),
        ),
        ..record
    }
}
