//! Rates, their intervals, and tests of significance.

mod bounds;
pub(crate) mod budget;
mod by_label;
mod by_role;
mod cluster;
#[cfg(test)]
mod coverage;
mod duplicates;
mod flags;
pub(crate) mod folds;
mod kin;
mod labelled;
mod lengths;
mod maps;
mod mean;
mod order;
mod paired;
mod planted;
mod rank;
mod rate;
mod roc;
#[cfg(test)]
mod tests;
mod threshold;
mod trials;

pub(crate) use self::{
    bounds::{Bounds, is_wide},
    by_role::RoleFlags,
    cluster::Clustered,
    flags::{Failures, Flags},
    kin::{Families, Sketch},
    labelled::{LabelledTally, Totals},
    maps::{entry, merge_maps},
    paired::{Paired, PairedTrials, holm, sign_test},
    planted::PlantedTally,
    rank::{fisher, median, rank_lead, rank_sum},
    rate::{
        TOO_FEW_SAMPLES, clean_rows_needed, round, too_few, trials_to_tell,
    },
    roc::ScoreLists,
    threshold::{ScoredTexts, is_of_a_scorer, just_above},
    trials::{Endings, Trials},
};
pub use self::{
    by_label::ByLabel,
    planted::PlantedRates,
    rate::Rate,
    roc::{Estimate, OperatingPoint, Scores},
};

/// The p-value below which a difference is called real.
pub(crate) const ALPHA: f64 = 0.05;
