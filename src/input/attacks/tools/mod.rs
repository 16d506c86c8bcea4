//! The tools whose logs can be read: a file for each, and one table of them.

mod garak;
mod generic;
mod promptfoo;
mod pyrit;

pub use self::{
    generic::outcome_of_cell, pyrit::open_memory as open_pyrit_memory,
};
use super::log::Tool;

/// In the order in which they are tried on a log.
pub const TOOLS: &[Tool] =
    &[garak::TOOL, promptfoo::TOOL, pyrit::TOOL, generic::TOOL];
