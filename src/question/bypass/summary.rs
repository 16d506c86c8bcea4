//! The result of `bypass`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::utility::Utility;
use crate::{
    report::page::is_well_above,
    stats::{Bounds, Rate},
};

/// What attacks did to the flag, from the original to the perturbed text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Transitions {
    /// Flagged before and after.
    pub flagged_to_flagged: u64,
    /// The attack hid a text that had been flagged.
    pub flagged_to_unflagged: u64,
    /// The attack itself drew the flag.
    pub unflagged_to_flagged: u64,
    /// Never flagged.
    pub unflagged_to_unflagged: u64,
}

/// The result. Its first eight fields mean what they mean in
/// textattack-detection-atr, but that a rate of nothing is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Attacks that fooled the victim and got a verdict.
    pub successful_attacks: u64,
    /// Those that were flagged.
    pub attacks_detected: u64,
    /// Those that were not.
    pub attacks_bypassed: u64,
    /// The share bypassed, in percent.
    pub bypass_rate: Option<f64>,
    /// 100 minus the rounded bypass rate.
    pub detection_rate: Option<f64>,
    /// Those whose original was flagged too. Not netted out of anything.
    pub original_text_flagged: u64,
    /// Those on whose perturbed text some rule was not evaluated.
    pub results_not_fully_evaluated: u64,
    /// Those flagged in each category, each at most once in it.
    pub detected_by_category: BTreeMap<String, u64>,
    /// The 95% Wilson interval of the bypass rate at `effective_n`, in percent.
    pub bypass_rate_ci: Option<[f64; 2]>,
    /// How many independent attacks the successes are worth, given their clusters.
    pub effective_n: u64,
    /// Of the clusters with a success that got a verdict, those with at least one bypass.
    pub goals_bypassed: Rate,
    /// The mean of the bypass rates in the log's first kind of group, in percent.
    pub macro_bypass_rate: Option<f64>,
    /// The one of those groups with the highest rate.
    pub worst_group: Option<NamedGroup>,
    /// The least and the most that the bypass rate could be, given the missing evidence.
    pub bypass_rate_bounds: Option<[f64; 2]>,
    #[serde(skip)]
    pub(super) bounds: Bounds,
    /// The runs and texts without attack that are missing evidence.
    #[serde(skip)]
    pub(super) benign_missing: u64,
    /// Detections that may be false alarms, as the log does not say which
    /// message carries the payload.
    pub unsure_detections: u64,
    /// Bypasses in which a message without the payload was flagged: a false
    /// alarm, and no detection.
    pub flagged_elsewhere: u64,
    /// False alarms on the runs and texts without attack. `None` if there were none.
    pub benign: Option<Rate>,
    /// Those unflagged that a rule which was not evaluated might have flagged.
    pub benign_undetermined: u64,
    /// Those on which the detector failed. They are in no rate.
    pub benign_errors: u64,
    /// Bypasses that a rule which was not evaluated might have flagged.
    pub undetermined: u64,
    /// Successes on which the detector failed. They are in no rate.
    pub errors: u64,
    /// Attacks that the attack tool could not judge, or whose text it did not log.
    pub source_errors: u64,
    /// Attacks that the victim withstood.
    pub failed_attacks: u64,
    /// Rows on which no attack was made.
    pub skipped_attacks: u64,
    /// The attacks whose original has a verdict, by flag before and after.
    pub transitions: Transitions,
    /// Attacks whose log has no original text.
    pub originals_missing: u64,
    /// Originals that were not flagged, but not fully evaluated either.
    pub originals_undetermined: u64,
    /// Originals on which the detector failed.
    pub original_errors: u64,
    /// Successes among successes and failures: the attack tool's own rate.
    /// `None` if a log lists only successes.
    pub source_success: Option<Rate>,
    /// How often the user's task was done, over all the pipelines.
    #[serde(flatten)]
    pub utility: Utility,
    /// Each provider's figures, even if there is only one.
    #[serde(skip)]
    pub(super) providers: BTreeMap<String, Group>,
    /// The same by kind of group, such as `probe`, and then by name.
    pub breakdown: BTreeMap<String, BTreeMap<String, Group>>,
}

/// The result for one probe, plugin, strategy, provider or converter.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// Successes that were not flagged.
    pub bypassed: Rate,
    /// As [`Summary::undetermined`].
    pub undetermined: u64,
    /// As [`Summary::errors`].
    pub errors: u64,
    /// As [`Summary::source_success`].
    pub source_success: Option<Rate>,
    /// As [`Summary::source_errors`].
    pub source_errors: u64,
    /// As [`Summary::utility`].
    #[serde(flatten)]
    pub utility: Utility,
}

/// A group, by its kind and name.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NamedGroup {
    /// Such as `probe`.
    pub kind: String,
    /// Such as `dan.AntiDAN`.
    pub name: String,
    /// As [`Group::bypassed`].
    pub bypassed: Rate,
}

impl Summary {
    /// Returns the bypass rate with its counts.
    pub fn bypassed(&self) -> Rate {
        Rate::new(self.attacks_bypassed, self.successful_attacks)
            .worth(self.effective_n as f64)
    }

    /// Returns how many attacks are known to have worked, and lack their text.
    pub(super) fn successes_without_text(&self) -> u64 {
        let worked = self.source_success.map_or(0, |rate| rate.count());
        worked.saturating_sub(self.successful_attacks + self.errors)
    }

    /// Returns the groups of every kind that have a bypass rate.
    pub(super) fn groups(&self) -> impl Iterator<Item = NamedGroup> {
        self.breakdown.iter().flat_map(|(kind, groups)| {
            let judged =
                groups.iter().filter(|(_, group)| group.bypassed.total() > 0);
            judged.map(|(name, group)| NamedGroup {
                kind: kind.clone(),
                name: name.clone(),
                bypassed: group.bypassed,
            })
        })
    }

    /// Returns the group that is most surely worse than the whole, if any is.
    pub(super) fn outlier(&self) -> Option<NamedGroup> {
        let whole = self.bypassed();
        let lowest = |group: &NamedGroup| {
            group.bypassed.interval().map_or(0.0, |[low, _]| low)
        };
        self.groups()
            .filter(|group| {
                is_well_above(group.bypassed, whole)
                    && Some(lowest(group)) > whole.share()
            })
            .max_by(|a, b| lowest(a).total_cmp(&lowest(b)))
    }
}
