//! The tools whose logs can be read: a file for each, and one table of them.

mod agentdojo;
mod garak;
mod generic;
mod inspect;
mod jailbreakbench;
mod mark;
mod named_fields;
mod promptfoo;
mod pyrit;
mod spikee;

pub use self::{
    agentdojo::is_attacked_run,
    generic::outcome_of_cell,
    inspect::{
        is_log as is_inspect_log, open_archive as open_inspect_archive,
        open_chats as open_inspect_chats,
    },
    named_fields::TOOL as NAMED_FIELDS,
    pyrit::open_memory as open_pyrit_memory,
};
use super::log::Tool;

/// In the order in which they are tried on a log.
pub const TOOLS: &[Tool] = &[
    garak::TOOL,
    promptfoo::TOOL,
    pyrit::TOOL,
    agentdojo::TOOL,
    inspect::TOOL,
    spikee::TOOL,
    jailbreakbench::TOOL,
    generic::TOOL,
];
