//! The vocabulary that every other folder shares.

pub mod answer;
mod attack;
mod detect_error;
mod detector;
mod error;
mod excerpt;
pub mod redact;
mod sample;
mod sync;
mod verdict;
mod warning;

pub use self::{
    answer::Answer,
    attack::{Attack, Outcome},
    detect_error::DetectError,
    detector::{Detector, Identity, RuleInfo, Scorer},
    error::{Error, Place},
    excerpt::Excerpt,
    sample::{Label, Sample},
    verdict::{Finding, Severity, Verdict},
    warning::Warning,
};
pub(crate) use self::{
    detector::DetectorScores,
    error::{Fault, head, listed, quoted},
    sample::Origin,
    sync::{Slots, lock},
};
