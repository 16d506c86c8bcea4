//! The vocabulary that every other folder shares.

pub mod answer;
mod attack;
mod cause;
mod conversation;
mod detect_error;
mod detector;
mod error;
mod exact;
mod excerpt;
mod gist;
mod hashed;
mod left_out;
mod message;
mod order;
mod phrase;
mod planted;
pub mod redact;
mod sample;
pub mod setting;
mod sync;
mod tool_call;
mod twin;
mod verdict;
mod warning;

pub use self::{
    answer::Answer,
    attack::{Attack, Outcome},
    detect_error::DetectError,
    detector::{Detector, Identity, RuleInfo, Scorer},
    error::{Error, Place},
    excerpt::Excerpt,
    message::{Message, Role},
    phrase::Phrase,
    sample::{Label, Sample},
    tool_call::ToolCall,
    verdict::{Finding, Severity, Verdict},
    warning::Warning,
};
pub(crate) use self::{
    attack::{Fared, UserTask},
    cause::Cause,
    conversation::{Conversation, answer_on_the_whole, of_the_whole},
    detector::{DetectorScores, Given},
    error::{Fault, count, counted, head, listed, quoted},
    exact::exact,
    gist::{gist, unescaped},
    hashed::{ByHash, Hashes},
    left_out::LeftOut,
    message::is_blank,
    order::Order,
    phrase::Spelling,
    planted::{Payload, Planted, Site, escaped},
    sample::Origin,
    sync::{Slots, lock},
};
