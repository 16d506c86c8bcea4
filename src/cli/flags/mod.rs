//! The flags that several commands share.

mod agent;
mod detector;
mod input;
mod plant;
mod report;

pub use self::{
    agent::{ABOUT_AGENT, Model},
    detector::{Calls, Choice, Detectors},
    input::{Columns, Corpus, Input, LABELS, LOGS},
    plant::Plant,
    report::{Evidence, MaxErrors, Output, Pipeline, ShardFlag, Since},
};
pub(crate) use crate::input::flag_values::{
    json_lines, number, percent, seconds,
};
