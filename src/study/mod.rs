//! From measured items to a report, the same way for every command.
//!
//! A [`Study`] is a command's plan: what it counts, what it records of each
//! sample, and the limits that it gates on. A [`Recorder`] feeds one. Because
//! a shard stores the plan with its items, [`merge`] has only to feed them to
//! another recorder in their first order, and so equals the whole run.

mod against;
mod judged;
mod merge;
mod options;
mod plan;
mod recorder;
mod saved;

pub(crate) use self::{
    against::{Against, Regression},
    judged::Judged,
    merge::Shards,
    options::{Keep, Part},
    plan::{Study, damaged},
    recorder::{Recorder, Records},
};
