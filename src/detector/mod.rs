//! Detectors and agents that live outside this process, and how one is chosen.
//!
//! [`command`] and [`http`] carry JSON to a program or a service and know
//! nothing of detectors. A [`Backend`] turns texts into [`Reply`]s over one of
//! them. A [`Target`] makes a [`Detector`](crate::Detector) of a backend: it
//! adds the cache, the threshold, and giving up on a target that is dead. An
//! [`Endpoint`] does the like for an agent.

mod backend;
mod build;
mod cache;
mod file;
mod kinds;
mod python;
mod reply;
pub(crate) mod spec;
mod target;

pub(crate) use self::{
    cache::Cache,
    python::Module,
    reply::read_verdict,
    target::{Latency, Scores, Target},
};
use crate::model::{Detector, Error};

/// Opens a detector as `--detector` does: `atr`, `cmd:PROGRAM ARGS`, or the
/// path of a detector file.
pub fn open_detector(name: &str) -> Result<Box<dyn Detector>, Error> {
    Ok(Box::new(spec::Spec::parse(name)?.build()?))
}
