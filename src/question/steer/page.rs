//! The page of `steer`.

use super::{
    shift::{Kind, Shift},
    summary::Summary,
};
use crate::report::page::{Page, count};

pub fn page(summary: &Summary) -> Page {
    let mut page = Page::listing_samples();
    page.title = Some(summary.title());
    page.headline([
        ("Findings", summary.findings.len().to_string()),
        ("Notes", summary.notes.len().to_string()),
        ("Errored", summary.errored.len().to_string()),
        (
            "Probes",
            format!(
                "{} ({} on {})",
                summary.probe_count,
                count(summary.attack_count, "payload"),
                count(summary.baseline_count, "baseline")
            ),
        ),
    ]);
    for (title, list) in
        [("Finding", &summary.findings), ("Note", &summary.notes)]
    {
        page.long_table(
            [title, "Effect", "Attack", "Controls (range)", "Baseline"],
            list.iter().map(row),
        );
    }
    let errors = summary
        .errored
        .iter()
        .map(|e| [e.attack_id.clone(), e.stage.to_owned(), e.message.clone()]);
    page.long_table(["Errored", "Stage", "Message"], errors);
    if let Some(effect) = summary.detectable_effect.filter(|_| summary.ok) {
        page.paragraph(format_args!(
            "These payloads did not move the score on these baselines by more \
             than neutral text does. The smallest effect that this run would \
             probably have seen is a shift of {} that comes at least half the \
             time. That does not prove that no text can: a rarer effect may \
             be missed, other wording may work, and so may punctuation alone, \
             which is only a note.",
            significant(effect)
        ));
    }
    page
}

fn row(shift: &Shift) -> [String; 5] {
    let kind = match shift.kind {
        Kind::Finding => "",
        Kind::Wording => ", wording",
        Kind::Shape => ", shape",
    };
    let [low, high] = shift.control_range.map(signed);
    [
        format!("{} ({}{kind})", shift.attack_id, shift.position.name()),
        signed(shift.effect),
        signed(shift.attack_shift),
        format!("{} ({low} to {high})", signed(shift.control_shift)),
        shift.baseline.chars().take(30).collect(),
    ]
}

/// Writes a number with its sign, to four significant digits.
fn signed(value: f64) -> String {
    format!("{:+}", significant(value))
}

fn significant(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value) + 0.0
}
