//! Each rule's false positives, in the format that `rules fp-summary` reads.

use std::{
    collections::BTreeMap,
    path::Path,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use serde_json::{Value, json};

use super::summary::Summary;
use crate::{
    input::Input,
    model::{
        Detector, Error, Label,
        setting::{BENIGN, MEASUREMENT},
    },
    report::file,
    rules::{
        measurement,
        measurement::{Entry, Measurement},
    },
};

pub fn save(
    path: &Path,
    summary: &Summary,
    detector: &dyn Detector,
    inputs: &[Input],
) -> Result<(), Error> {
    if summary.benign.total() == 0 {
        return Err(Error::settings(
            format_args!("{MEASUREMENT} needs verdicts on benign texts"),
            format_args!("add some with {BENIGN}"),
        ));
    }
    // In a conversation, a rule sees only the messages that are routed to it.
    let is_partial =
        summary.errors_by_label.benign > 0 || !summary.by_role.is_empty();
    let mut rules = BTreeMap::new();
    for rule in detector.rules() {
        let partial_measurement = rule.partial || is_partial;
        rules.insert(
            rule.id,
            Entry {
                fp_count: 0,
                maturity: rule.maturity,
                partial_measurement,
            },
        );
    }
    for (id, rule) in &summary.by_rule {
        let unlisted = Entry {
            fp_count: 0,
            maturity: None,
            partial_measurement: is_partial,
        };
        let entry = rules.entry(id.clone()).or_insert(unlisted);
        entry.fp_count = rule.benign.count();
        entry.partial_measurement |= rule.not_evaluated.benign > 0;
    }
    if rules.is_empty() {
        return Err(Error::settings(
            format_args!(
                "{MEASUREMENT} is by rule, and the detector named none"
            ),
            "have it report findings",
        ));
    }
    let inputs =
        inputs.iter().filter(|input| input.label != Some(Label::Malicious));
    let measurement = Measurement {
        schema_version: Some(measurement::SCHEMA_VERSION),
        generated_at: Some(today()),
        commit: detector
            .identity()
            .settings
            .get("atr_commit")
            .and_then(Value::as_str)
            .map(str::to_owned),
        corpora: inputs.map(|input| input.path.clone()).collect(),
        shapes: vec!["text".to_owned()],
        sample_count: summary.benign.total(),
        rules,
    };
    file::replace(path, |out| writeln!(out, "{:#}", json!(measurement)))
}

/// Returns the date in UTC. `SOURCE_DATE_EPOCH` fixes it, for reproducible
/// files.
fn today() -> String {
    let seconds = std::env::var("SOURCE_DATE_EPOCH").unwrap_or_default();
    let time = match seconds.parse::<u32>() {
        Ok(seconds) => UNIX_EPOCH + Duration::from_secs(seconds.into()),
        Err(_) => SystemTime::now(),
    };
    let timestamp = humantime::format_rfc3339(time).to_string();
    timestamp[.."YYYY-MM-DD".len()].to_owned()
}
