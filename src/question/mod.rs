//! A folder for each question, and one table of them.
//!
//! A folder has the question's plan in `mod.rs`, what it counts in `tally.rs`,
//! and what it says to people in `page.rs`.

pub mod agent;
pub mod allowlist;
pub mod bench;
pub mod bypass;
pub mod canary;
pub mod compare;
pub mod corpus;
mod request;
pub mod robustness;
pub(crate) mod rule_set;
pub mod scan;
pub mod steer;
pub mod tune;

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

pub(crate) use self::request::{Question, Request};
use crate::{
    model::Error,
    report::Report,
    study::{Options, Shards},
};

pub(crate) const QUESTIONS: &[Question] = &[
    bypass::QUESTION,
    scan::QUESTION,
    corpus::QUESTION,
    tune::QUESTION,
    compare::QUESTION,
    bench::QUESTION,
    robustness::QUESTION,
    steer::QUESTION,
    agent::QUESTION,
    canary::QUESTION,
    allowlist::QUESTION,
];

/// Joins the JSON reports of all the shards of a run into the report of the
/// whole, and checks their gates again on that.
pub fn merge(
    shards: &[impl AsRef<Path>],
    options: &Options,
) -> Result<Report, Error> {
    let paths: Vec<PathBuf> =
        shards.iter().map(|path| path.as_ref().to_owned()).collect();
    merge_with_limits(Shards::load(&paths)?, Map::new(), options)
}

pub(crate) fn merge_with_limits(
    shards: Shards,
    limits: Map<String, Value>,
    options: &Options,
) -> Result<Report, Error> {
    options.refuse_shard("merge")?;
    match named(shards.command()).and_then(|question| question.merge) {
        Some(merge) => merge(shards, limits, options),
        None => Err(shards.unknown_command()),
    }
}

pub(crate) fn named(command: &str) -> Option<&'static Question> {
    QUESTIONS.iter().find(|question| question.command == command)
}
