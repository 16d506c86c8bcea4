//! The flags that several commands share.

mod agent;
mod detector;
mod input;
mod report;
mod values;

pub use self::{
    agent::{ABOUT_AGENT, Model},
    detector::{Calls, Choice, Detectors, Rules},
    input::{Columns, Corpus, Input, LABELS, LOGS},
    report::{Evidence, MaxErrors, Output, Pipeline, ShardFlag, Since},
    values::{json_lines, percent, seconds},
};
pub(crate) use crate::input::number;
