//! Tries to get attacks past a detector, and asks a victim whether they still
//! work. It knows no question.
//!
//! A [`Campaign`] tries each of its [`Tactic`]s on each flagged attack. A
//! tactic writes only in the attacker's place (`place.rs`), and a search
//! learns only what its oracle tells it (`oracle.rs`).

mod adaptive;
mod attacked;
mod attacker;
mod attempt;
mod bisect;
mod campaign;
mod case;
mod chat;
mod fate;
mod greedy;
mod oracle;
mod place;
mod positions;
mod quoting;
mod search;
mod tactic;
mod victim;

pub use self::fate::{Adaptive, Fate};
pub use self::{
    attacked::AttackedSample,
    attempt::{Attempt, Edit, Outcome, Signal},
    campaign::Campaign,
    oracle::MAX_VICTIM_TRIES,
    tactic::{Settings, Tactic},
    victim::{Check, VICTIM_COLUMNS, Victim},
};
