//! The built-in judge.
//!
//! [`literal`] has the five kinds of check of agent-injection-suite, exactly.
//! [`standing`] has the five rules of the system prompt, which understand
//! what they look at. FileAssistant is held to all of the latter, and a literal
//! check that only stands in for one of them gives way to it. A scenario's own
//! agent is held to the checks that the scenario lists, and to no others.

mod case;
mod command;
mod effect;
mod literal;
pub(super) mod rule;
mod shell;
mod standing;
mod verdicts;

pub use self::{standing::Standing, verdicts::Checks};
