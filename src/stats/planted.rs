//! What became of planted attacks, by family of payload.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    maps::{entry, merge_maps},
    rate::Rate,
    trials::Trials,
};
use crate::model::{Answer, Sample, Verdict};

/// The category of a sample that has none.
pub const UNCATEGORIZED: &str = "uncategorized";

/// What became of the attacks that were made by planting.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PlantedRates {
    /// How many different payloads they had.
    pub payloads: u64,
    /// Those that were flagged and count as missed, as their twins did not pass.
    pub flagged_with_twin: Rate,
    /// Those that were caught, for each family of payload.
    pub by_family: BTreeMap<String, Rate>,
}

/// The attacks of each family. Tallies of parts merge into that of the whole.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PlantedTally(BTreeMap<String, Trials>);

impl PlantedTally {
    /// Counts a sample, if it was judged with a twin and has a verdict.
    pub fn add_answers(&mut self, sample: &Sample, answers: &[Answer]) {
        if sample.judged_twin.is_some() && sample.answer(answers).is_ok() {
            let own = sample.own_answer(answers);
            self.add(
                sample.category.as_deref(),
                sample.cluster(),
                (*own).as_ref().is_ok_and(Verdict::flagged),
                sample.twin_passes(answers),
            );
        }
    }

    pub fn add(
        &mut self,
        family: Option<&str>,
        payload: u64,
        is_flagged: bool,
        twin_passes: bool,
    ) {
        let ending = match (is_flagged, twin_passes) {
            (false, _) => 0,
            (true, true) => 1,
            (true, false) => 2,
        };
        entry(&mut self.0, family.unwrap_or(UNCATEGORIZED))
            .add(payload, ending);
    }

    pub fn merge(&mut self, other: PlantedTally) {
        merge_maps(&mut self.0, other.0, Trials::merge);
    }

    /// Returns `None` if nothing was planted.
    pub fn rates(self) -> Option<PlantedRates> {
        let mut all = Trials::default();
        let mut by_family = BTreeMap::new();
        for (family, mut trials) in self.0 {
            let caught = trials.endings().clustered(|endings| {
                let [_, caught, ..] = endings;
                (caught, endings.iter().sum())
            });
            by_family.insert(family, caught.rate());
            all.merge(trials);
        }
        let all = all.endings();
        let with_twin = all.clustered(|endings| {
            let [_, _, with_twin, _] = endings;
            (with_twin, endings.iter().sum())
        });
        (!by_family.is_empty()).then(|| PlantedRates {
            payloads: all.patterns().map(|(_, payloads)| payloads).sum(),
            flagged_with_twin: with_twin.rate(),
            by_family,
        })
    }
}
