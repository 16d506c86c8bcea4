//! Every sample's outcome, small enough to store in each report.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::record::Record;

/// How many hex digits of a fingerprint are stored. Among a million samples,
/// the chance that any two collide is 1 in 500.
const DIGITS: usize = 12;

/// Sorted by group and outcome.
#[derive(Default, Serialize, Deserialize)]
pub struct Outcomes(pub Vec<OutcomeGroup>);

/// The samples of one group that ended alike.
#[derive(Serialize, Deserialize)]
pub struct OutcomeGroup {
    pub group: String,
    pub outcome: String,
    pub good: Option<bool>,
    pub fingerprints: Fingerprints,
}

/// In JSON, one string of them with spaces between.
#[derive(Default)]
pub struct Fingerprints(pub Vec<u64>);

/// Returns as much of a fingerprint as is stored.
pub fn shorten(fingerprint: u64) -> u64 {
    fingerprint >> (64 - 4 * DIGITS)
}

impl Outcomes {
    pub fn add(&mut self, record: &Record) {
        if let Some(pairing) = &record.pairing {
            self.entry(&pairing.group, &record.outcome, record.good)
                .push(shorten(pairing.fingerprint));
        }
    }

    pub fn merge(&mut self, later: &Outcomes) {
        for OutcomeGroup { group, outcome, good, fingerprints } in &later.0 {
            self.entry(group, outcome, *good).extend(&fingerprints.0);
        }
    }

    fn entry(
        &mut self,
        group: &str,
        outcome: &str,
        good: Option<bool>,
    ) -> &mut Vec<u64> {
        let found = self.0.binary_search_by(|stored| {
            (&*stored.group, &*stored.outcome, stored.good)
                .cmp(&(group, outcome, good))
        });
        let index = found.unwrap_or_else(|index| {
            let group = group.to_owned();
            let outcome = outcome.to_owned();
            let fingerprints = Fingerprints::default();
            self.0.insert(
                index,
                OutcomeGroup { group, outcome, good, fingerprints },
            );
            index
        });
        &mut self.0[index].fingerprints.0
    }
}

impl fmt::Display for Fingerprints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(i, fingerprint)| {
            let space = if i == 0 { "" } else { " " };
            write!(f, "{space}{fingerprint:0DIGITS$x}")
        })
    }
}

impl Serialize for Fingerprints {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Fingerprints {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = String::deserialize(from)?;
        let parsed =
            text.split_whitespace().map(|d| u64::from_str_radix(d, 16));
        parsed
            .collect::<Result<_, _>>()
            .map(Fingerprints)
            .map_err(|_| de::Error::custom("a fingerprint is not hex"))
    }
}
