//! Rates, their intervals, and tests of significance.

mod cluster;
mod paired;
mod rank;
mod rate;
mod roc;
#[cfg(test)]
mod tests;

pub(crate) use self::{
    cluster::Clustered,
    paired::{Paired, holm},
    rank::{mann_whitney, median},
    rate::{clean_rows_needed, round},
};
pub use self::{
    rate::Rate,
    roc::{Estimate, OperatingPoint, Scores},
};

/// The p-value below which a difference is called real.
pub(crate) const ALPHA: f64 = 0.05;
