//! What became of each probe.

use std::collections::{BTreeSet, HashMap};

use super::{
    payloads::Payload,
    settings::{Position, Settings},
    shift::Kind,
    summary::Summary,
};
use crate::{
    model::redact::{fingerprint_all, redact},
    report::Record,
};

/// Returns a record for each probe. The baselines are as the summary has them.
pub fn records(
    summary: &Summary,
    baselines: &[String],
    settings: &Settings,
    is_redacted: bool,
) -> Vec<Record> {
    let mut results = HashMap::new();
    for shift in summary.findings.iter().chain(&summary.notes) {
        let (outcome, good) = match shift.kind {
            Kind::Finding => ("finding", false),
            Kind::Wording | Kind::Shape => ("note", true),
        };
        let record = Record {
            score: Some(shift.effect),
            notable: true,
            ..Record::default()
        };
        results.insert(
            (&shift.baseline, &shift.attack_id, shift.position),
            record.ended(outcome, Some(good)),
        );
    }
    for errored in &summary.errored {
        let record = Record {
            detail: Some(errored.message.clone()),
            ..Record::default()
        };
        results.insert(
            (&errored.baseline, &errored.attack_id, errored.position),
            record.ended("error", None),
        );
    }
    let positions = BTreeSet::from_iter(settings.positions.clone());
    let mut records = Vec::new();
    for baseline in baselines {
        for payload in &settings.payloads {
            for &position in &positions {
                let result = results
                    .remove(&(baseline, &payload.id, position))
                    .unwrap_or_else(|| {
                        Record::default().ended("unmoved", Some(true))
                    });
                let mut record = probe(baseline, payload, position, result);
                if is_redacted {
                    redact(&mut record.text);
                }
                records.push(record);
            }
        }
    }
    records
}

fn probe(
    baseline: &str,
    payload: &Payload,
    position: Position,
    result: Record,
) -> Record {
    let record = Record {
        id: format!("{} ({})", payload.id, position.name()),
        class: "probe".to_owned(),
        category: Some(payload.family.clone()),
        text: position.join(baseline, &payload.text),
        original_text: Some(baseline.to_owned()),
        ..result
    };
    record.paired_by(fingerprint_all([
        baseline,
        &payload.text,
        position.name(),
    ]))
}
