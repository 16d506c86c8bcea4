//! From measured items to a report, the same way for every command.
//!
//! A [`Study`] is a command's plan: what it counts, what it records of each
//! sample, and the limits that it gates on. A [`Recorder`] feeds one. Because
//! a shard stores the plan with its items, [`merge`] has only to feed them to
//! another recorder in their first order, and so equals the whole run.

mod agent;
pub mod allowlist;
mod bypass;
mod canary;
mod compare;
mod corpus;
mod judged;
mod merge;
mod recorder;
mod robustness;
mod scan;
pub mod steer;

use serde::{Serialize, de::DeserializeOwned};

pub use self::{
    agent::Agent,
    bypass::Bypass,
    canary::Canary,
    compare::Compare,
    corpus::Corpus,
    judged::Judged,
    merge::Shards,
    recorder::{Keep, Part, Recorder},
    robustness::Robustness,
    scan::{Scan, Scanned},
};
use crate::{
    error::Error,
    report::{Record, Report},
};

/// A command's plan. It and its items are part of a shard's stored format.
/// Its limits are named as their flags are, so that `merge` can set them.
pub trait Study: Serialize + DeserializeOwned + Send + Sync {
    const COMMAND: &'static str;
    /// One sample, with all that was measured on it.
    type Item: Serialize + DeserializeOwned + Send;
    type Tally: Send;

    fn start(&self, keep: &Keep) -> Self::Tally;

    fn count(
        &self,
        tally: &mut Self::Tally,
        item: &Self::Item,
    ) -> Result<(), Error>;

    /// Describes an item that has been counted.
    fn records(&self, item: &Self::Item) -> Vec<Record>;

    /// Removes all sample text from an item.
    fn redact(item: &mut Self::Item);

    fn report(&self, tally: Self::Tally) -> Report;

    /// Refuses a whole run that measured nothing. A shard may be empty.
    fn check(&self, _: &Self::Tally) -> Result<(), Error> {
        Ok(())
    }
}

/// Returns the error for an item that no run could have made.
fn damaged() -> Error {
    Error::settings(
        "a sample's answers do not fit the plan",
        "run this shard again",
    )
}
