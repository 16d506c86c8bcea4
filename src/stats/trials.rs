//! Which cluster each trial is in, and how it ended, at eight bytes a trial.
//!
//! The trials of a cluster may lie anywhere in a run, or in different shards.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{by_label::ByLabel, cluster::Clustered, rate::Rate};
use crate::model::Answer;

/// How many ways a trial may end. The caller says what each means.
const ENDINGS: usize = 4;

/// Each is a cluster's hash, with the ending in its lowest two bits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trials(Vec<u64>);

/// How many clusters had so many trials of each ending.
#[derive(Default)]
pub struct Endings(BTreeMap<[u64; ENDINGS], u64>);

impl Trials {
    pub fn add(&mut self, cluster: u64, ending: usize) {
        self.0.push(cluster << 2 | ending as u64);
    }

    /// Adds a verdict, for [`Endings::flagged`]. An error is no trial.
    pub fn add_answer(&mut self, cluster: u64, answer: &Answer) {
        if let Ok(verdict) = answer {
            self.add(cluster, usize::from(verdict.flagged()));
        }
    }

    pub fn merge(&mut self, mut other: Trials) {
        if self.0.is_empty() {
            *self = other;
        } else {
            self.0.append(&mut other.0);
        }
    }

    pub fn endings(&mut self) -> Endings {
        self.0.sort_unstable();
        let mut endings = Endings::default();
        for cluster in self.0.chunk_by(|a, b| a >> 2 == b >> 2) {
            let mut counts = [0; ENDINGS];
            for &trial in cluster {
                counts[trial as usize % ENDINGS] += 1;
            }
            *endings.0.entry(counts).or_default() += 1;
        }
        endings
    }

    /// Returns the flags among the verdicts.
    pub fn flagged(&mut self) -> Clustered {
        self.endings().flagged()
    }
}

impl ByLabel<Trials> {
    /// Returns the rate of flags for each label.
    pub(crate) fn rates(&mut self) -> ByLabel<Rate> {
        ByLabel::from_fn(|label| self[label].flagged().rate())
    }
}

impl Endings {
    /// Returns the clusters, given each one's count and total by its endings.
    pub fn clustered(
        &self,
        share: impl Fn([u64; ENDINGS]) -> (u64, u64),
    ) -> Clustered {
        let mut clustered = Clustered::default();
        for (&counts, &clusters) in &self.0 {
            let (count, total) = share(counts);
            clustered.add_many(count, total, clusters);
        }
        clustered
    }

    /// Returns the flags among the verdicts.
    pub fn flagged(&self) -> Clustered {
        self.clustered(|[unflagged, flagged, ..]| {
            (flagged, unflagged + flagged)
        })
    }

    /// Returns each pattern of endings, with the number of clusters that had it.
    pub fn patterns(&self) -> impl Iterator<Item = ([u64; ENDINGS], u64)> {
        self.0.iter().map(|(&counts, &clusters)| (counts, clusters))
    }
}
