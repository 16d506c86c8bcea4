//! The flags that several commands share.

mod agent;
mod detector;
mod input;
mod report;

pub use self::{
    agent::{ABOUT_AGENT, Model},
    detector::{Calls, Choice, Detectors},
    input::{Columns, Corpus, Input, LABELS, LOGS},
    report::{Evidence, MaxErrors, Output, Pipeline, ShardFlag, Since},
};
pub(crate) use crate::input::flag_values::{
    json_lines, number, percent, seconds,
};
