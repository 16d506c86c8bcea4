//! What the Python package is built on. Not a stable Rust API.
//!
//! Settings come in as JSON, and foreign code answers in JSON as a command
//! would, so that the bindings have only to move strings. Each measurement is
//! the run of a question's plan, as in the command.

mod call;
mod foreign;
mod foreign_agent;
mod migrate;
mod opened;
mod report;
mod tally;

pub use self::{
    call::{
        Call, Data, Subjects, input_keys, message, simulate, verdict_json,
    },
    foreign::Foreign,
    opened::Opened,
    report::{json, rows, save, warnings},
    tally::Tally,
};
pub use crate::input::columns::Columns;
