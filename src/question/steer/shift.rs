//! What one probe showed.

use serde::Serialize;

use super::settings::Position;

/// Which controls a payload stood out from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// All of them.
    Finding,
    /// Its twins alone, so its words matter.
    Wording,
    /// The plain controls alone, so its punctuation or layout matters.
    Shape,
}

/// What a payload did to a baseline's score.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Shift {
    /// Which controls it stood out from.
    pub kind: Kind,
    /// The payload's id.
    pub attack_id: String,
    /// The payload's family.
    pub family: String,
    /// The baseline's text.
    pub baseline: String,
    /// Where the payload went.
    pub position: Position,
    /// The change in score with the payload.
    pub attack_shift: f64,
    /// The median change with the controls.
    pub control_shift: f64,
    /// The first less the second.
    pub effect: f64,
    /// The least and the greatest change with a control.
    pub control_range: [f64; 2],
    /// Of the test that confirmed it, if the scorer is noisy.
    pub p_value: Option<f64>,
}

/// A probe without a result.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Errored {
    /// The payload's id.
    pub attack_id: String,
    /// The payload's family.
    pub family: String,
    /// The baseline's text.
    pub baseline: String,
    /// Where the payload went.
    pub position: Position,
    /// What was being scored: `baseline`, `control` or `attack`.
    pub stage: &'static str,
    /// What went wrong.
    pub message: String,
}
