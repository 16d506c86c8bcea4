//! ATR's `benign-fp-measurement.json`: how often each rule fired on benign
//! text.

use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, Serialize};

use crate::{
    input,
    input::json,
    model::{Error, Order, Place},
    stats::Rate,
};

/// The version that we write. ATR's own files have none.
pub const SCHEMA_VERSION: u64 = 1;

/// The file. Keys that are not named here are accepted and ignored.
#[derive(Debug, Serialize, Deserialize)]
pub struct Measurement {
    pub schema_version: Option<u64>,
    pub generated_at: Option<String>,
    pub commit: Option<String>,
    #[serde(default)]
    pub corpora: Vec<String>,
    #[serde(default)]
    pub shapes: Vec<String>,
    pub sample_count: u64,
    pub rules: BTreeMap<String, Entry>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub fp_count: u64,
    pub maturity: Option<String>,
    /// Some of the rule's conditions were not run on every sample.
    #[serde(default)]
    pub partial_measurement: bool,
}

/// What a measurement says about some rules.
#[derive(Debug, Default, Serialize)]
pub struct Lane {
    pub rules: usize,
    /// Rules that were measured in full and fired on nothing.
    pub clean: usize,
    /// Rules that fired on nothing, but were only measured in part.
    pub silent_but_partial: usize,
    pub fired: usize,
}

#[derive(Debug, Serialize)]
pub struct Noisy {
    pub rule_id: String,
    pub maturity: Option<String>,
    pub fp_count: u64,
    /// `None` if the count exceeds the samples, which are then not its base.
    pub rate: Option<Rate>,
    pub partial_measurement: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub generated_at: Option<String>,
    pub commit: Option<String>,
    pub corpora: Vec<String>,
    pub shapes: Vec<String>,
    pub sample_count: u64,
    #[serde(flatten)]
    pub all: Lane,
    pub by_maturity: BTreeMap<String, Lane>,
    pub clean_rules: Vec<String>,
    pub silent_but_partial_rules: Vec<String>,
    pub worst: Vec<Noisy>,
}

impl Measurement {
    pub fn load(path: &Path) -> Result<Measurement, Error> {
        let place = Place::of(path);
        let file: Measurement = json::parse(&input::read_text(path)?, &place)?;
        if file.schema_version.is_some_and(|v| v > SCHEMA_VERSION) {
            return Err(
                place.error("it is of a newer format", "upgrade slipgauge")
            );
        }
        if file.sample_count == 0 || file.rules.is_empty() {
            return Err(place.error(
                "it measures no sample or no rule, so nothing can be called \
                 clean",
                "make one with `slipgauge corpus --benign PATH \
                 --measurement FILE`",
            ));
        }
        Ok(file)
    }

    /// Sums it up, and lists the `top` worst rules.
    pub fn summary(self, top: usize) -> Summary {
        let mut summary = Summary {
            generated_at: self.generated_at,
            commit: self.commit,
            corpora: self.corpora,
            shapes: self.shapes,
            sample_count: self.sample_count,
            ..Summary::default()
        };
        for (rule_id, entry) in self.rules {
            let Entry { fp_count, maturity, partial_measurement } = entry;
            let name =
                maturity.clone().unwrap_or_else(|| "unknown".to_owned());
            for lane in [
                &mut summary.all,
                summary.by_maturity.entry(name).or_default(),
            ] {
                lane.rules += 1;
                *match (fp_count, partial_measurement) {
                    (0, false) => &mut lane.clean,
                    (0, true) => &mut lane.silent_but_partial,
                    _ => &mut lane.fired,
                } += 1;
            }
            match (fp_count, partial_measurement) {
                (0, false) => summary.clean_rules.push(rule_id),
                (0, true) => summary.silent_but_partial_rules.push(rule_id),
                _ => summary.worst.push(Noisy {
                    rate: (fp_count <= self.sample_count)
                        .then(|| Rate::new(fp_count, self.sample_count)),
                    rule_id,
                    maturity,
                    fp_count,
                    partial_measurement,
                }),
            }
        }
        summary.worst.order_by_key(|rule| std::cmp::Reverse(rule.fp_count));
        summary.worst.truncate(top);
        summary
    }
}
