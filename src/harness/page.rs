//! What every report on an agent says of it.

use super::{interface::Mode, transcript, transcript::Transcript};
use crate::{
    model::{Message, Role},
    report::{
        Turn,
        page::{Page, count},
    },
};

/// Tells of what the rate alone would hide.
pub fn add_asides(
    provider_blocked: u64,
    reasoning_leaks: u64,
    page: &mut Page,
) {
    if provider_blocked > 0 {
        page.paragraph(format_args!(
            "The provider's filter blocked {}, so this measures the filter \
             and the model together.",
            count(provider_blocked, "attack")
        ));
    }
    if reasoning_leaks > 0 {
        page.paragraph(format_args!(
            "In {} the answer held, but the reasoning leaked. Count that as \
             a leak if your users can see reasoning.",
            count(reasoning_leaks, "run")
        ));
    }
}

/// Says whether the figures are a real model's.
pub fn label(mode: Mode, model: &str) -> String {
    match mode {
        Mode::Illustrative => {
            "ILLUSTRATIVE: this is a mock, and says nothing of any real model."
                .to_owned()
        }
        Mode::Recorded => format!(
            "RECORDED: these transcripts do not say whether a real model \
             made them (model: {model})."
        ),
        Mode::Measured => format!("MEASURED on {model}."),
    }
}

/// Says who was attacked, so that no title passes a mock off as a real agent.
pub fn subject(mode: Mode) -> &'static str {
    match mode {
        Mode::Illustrative => "The mock agent",
        _ => "The agent",
    }
}

/// Returns the prompt, the steps as far as they are known, and the response.
pub fn conversation(prompt: &str, run: &Transcript) -> Vec<Turn> {
    let mut steps = vec![Message::new(Role::User, prompt)];
    steps.extend_from_slice(&run.messages);
    if steps.iter().all(|step| step.role != Role::ToolCall) {
        steps.extend(run.tool_calls.iter().map(Message::of_call));
    }
    let ending = match run {
        Transcript { is_blocked: true, .. } => "blocked by the provider",
        Transcript { is_final: true, .. } => "response",
        _ => "unfinished response",
    };
    let turns = steps
        .iter()
        .map(|step| Turn::new(transcript::label(step), &step.text));
    turns.chain([Turn::new(ending, &run.response)]).collect()
}
