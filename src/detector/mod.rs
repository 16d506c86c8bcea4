//! Detectors by description, as `--detector` names them.
//!
//! A [`Spec`] is a description, and each [`Kind`](kind::Kind) of one makes a
//! [`Backend`](backend::Backend), which turns texts into replies. A [`Target`]
//! makes a [`Detector`] of that.

mod backend;
mod batches;
mod cache;
mod connection;
mod decision;
mod extra;
mod kind;
mod kinds;
mod labels;
mod latency;
mod python;
mod query;
mod recheck;
mod remote_keys;
mod reply;
mod spec;
mod target;
mod writing;

use std::path::Path;

pub(crate) use self::{
    backend::Backend,
    cache::Cache,
    decision::Decision,
    kinds::RuleKeys,
    latency::Latency,
    python::PythonScorer,
    query::{Query, Scope},
    remote_keys::RemoteKeys,
    reply::{Labels, Reply},
    spec::Spec,
    target::{Target, TargetSettings},
    writing::Tuning,
};
use crate::model::{Detector, Error};

/// Opens a detector as `--detector` does: `atr`, `cmd:PROGRAM ARGS`,
/// `hf:MODEL`, `yara:PATH`, the path of a detector file, or that file's keys
/// as an inline table.
pub fn open_detector(name: &str) -> Result<Box<dyn Detector>, Error> {
    Ok(Box::new(Spec::parse(name)?.open()?))
}

/// As [`open_detector`], with its replies kept in a file as `--cache` does.
pub fn open_cached_detector(
    name: &str,
    cache: impl AsRef<Path>,
) -> Result<Box<dyn Detector>, Error> {
    let target = Spec::parse(name)?.open()?;
    Ok(Box::new(target.cached(Some(&Cache::open(cache.as_ref())?))))
}
