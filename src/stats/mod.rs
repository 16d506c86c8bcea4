//! Rates, their intervals, and tests of significance.

mod by_label;
mod by_role;
mod cluster;
mod duplicates;
mod flags;
mod maps;
mod paired;
mod rank;
mod rate;
mod roc;
#[cfg(test)]
mod tests;

pub use self::{
    by_label::ByLabel,
    rate::Rate,
    roc::{Estimate, OperatingPoint, Scores},
};
pub(crate) use self::{
    by_role::RoleFlags,
    cluster::Clustered,
    duplicates::Duplicates,
    flags::{Failures, Flags},
    maps::{entry, merge_maps},
    paired::{Paired, holm},
    rank::{mann_whitney, median},
    rate::{round, too_few},
};

/// The p-value below which a difference is called real.
pub(crate) const ALPHA: f64 = 0.05;
