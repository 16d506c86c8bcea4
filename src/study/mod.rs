//! What every measurement shares: its [`Options`], and what it returns.
//!
//! Each question has a `Plan`, whose `run` is the one route to its report, for
//! the command and the Python package as for your own code.

mod against;
mod judged;
mod measured;
mod merge;
mod migrate;
mod options;
mod recorder;
mod records;
mod saved;
mod session;
mod shard;
mod steps;

pub use self::{
    against::Regression, measured::Measured, options::Options, shard::Shard,
};
pub(crate) use self::{
    judged::{Judged, judge},
    merge::Shards,
    recorder::{Recorder, record},
    records::Records,
    session::with_detectors,
    steps::{Study, damaged},
};
