//! Rates, their intervals, and tests of significance.

mod paired;
mod rate;
mod roc;
#[cfg(test)]
mod tests;

pub(crate) use self::{
    paired::{Paired, holm},
    rate::{clean_rows_needed, round},
};
pub use self::{
    rate::Rate,
    roc::{Estimate, OperatingPoint, Scores},
};
