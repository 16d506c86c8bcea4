//! The findings of `scan` in SARIF 2.1.0, for code scanning.

use std::{
    collections::{BTreeMap, HashMap},
    io,
    io::Write,
};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    hidden::visible,
    json,
    located::{LocatedFinding, LocatedVerdict, LocatedVerdicts, Region},
    spool::Spool,
};
use crate::model::{
    Finding, Severity, Warning, counted, redact::fingerprint_all,
};

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
const IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// GitHub refuses a run with more results than this.
const MAX_RESULTS: u64 = 25_000;
/// Of those that it accepts, it keeps only this many, the most severe first.
const SHOWN_RESULTS: u64 = 5_000;
const MAX_NOTIFICATIONS: usize = 1000;

#[derive(Serialize)]
struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'a str,
    version: &'a str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<'a> {
    tool: Value,
    invocations: [Value; 1],
    column_kind: &'a str,
    #[serde(serialize_with = "Spool::serialize_as::<Value, _>")]
    results: Spool,
}

pub fn write(rows: &LocatedVerdicts, out: &mut dyn Write) -> io::Result<()> {
    let mut quotas = quotas(rows);
    let mut rules = BTreeMap::new();
    let results = Spool::default();
    let mut fingerprints = HashMap::new();
    let mut notifications = Vec::from_iter(
        cut_warning(rows).map(|cut| json!({"level": "warning", "message": message(&cut.to_string())})),
    );
    let mut unlisted = 0;
    let mut is_whole = true;
    rows.each(|row| {
        for located in row.findings_or_flag().iter() {
            let finding = &located.finding;
            let quota = quotas.entry(finding.severity).or_default();
            if *quota == 0 {
                continue;
            }
            *quota -= 1;
            rules
                .entry(finding.rule_id.clone())
                .or_insert_with(|| rule(finding));
            let hash = fingerprint(&row, located);
            let repeats = fingerprints.entry(hash).or_insert(0);
            *repeats += 1;
            results.push(&result(
                &row,
                located,
                &format!("{hash:016x}:{repeats}"),
            ))?;
        }
        match gap(&row) {
            Some(gap) if notifications.len() < MAX_NOTIFICATIONS => {
                notifications.push(gap)
            }
            Some(_) => unlisted += 1,
            None => {}
        }
        is_whole &= row.error.is_none();
        Ok(())
    })?;
    if unlisted > 0 {
        let rest = format!(
            "{} not fully evaluated",
            counted(unlisted, "more text was", "more texts were")
        );
        notifications
            .push(json!({"level": "warning", "message": message(&rest)}));
    }
    let run = Run {
        tool: json!({"driver": {
            "name": "slipgauge",
            "version": env!("CARGO_PKG_VERSION"),
            "rules": Value::from_iter(rules.into_values()),
        }}),
        invocations: [json!({
            "executionSuccessful": is_whole,
            "toolExecutionNotifications": notifications,
        })],
        column_kind: "utf16CodeUnits",
        results,
    };
    json::write_pretty(
        &Log { schema: SCHEMA, version: "2.1.0", runs: [run] },
        out,
    )
}

pub fn cut_warning(rows: &LocatedVerdicts) -> Option<Warning> {
    let found: u64 = rows.severities.values().sum();
    let held = if found > MAX_RESULTS {
        format!("the {MAX_RESULTS} most severe of {found}")
    } else {
        format!("all {found}")
    };
    let message = format!(
        "SARIF holds {held} findings, and GitHub shows only the \
         {SHOWN_RESULTS} most severe; scan fewer files at a time, or use \
         --first-match"
    );
    (found > SHOWN_RESULTS).then(|| Warning::new("sarif_cut", message))
}

/// Shares out the results that there is room for, from the worst severity down.
fn quotas(rows: &LocatedVerdicts) -> BTreeMap<Severity, u64> {
    let mut room = MAX_RESULTS;
    let mut quotas = rows.severities.clone();
    for quota in quotas.values_mut().rev() {
        *quota = room.min(*quota);
        room -= *quota;
    }
    quotas
}

/// Knows a finding again after lines have moved, so that its alert stays the same.
fn fingerprint(row: &LocatedVerdict, located: &LocatedFinding) -> u64 {
    let matched =
        located.excerpt.as_ref().map_or("", |excerpt| &excerpt.matched);
    fingerprint_all([&uri(row), &located.name(), matched])
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Informational => "note",
    }
}

fn rule(finding: &Finding) -> Value {
    let Finding { rule_id, category, severity, .. } = finding;
    let about = format!(
        "{rule_id} flags text of the category {category}, with severity {severity}."
    );
    let help = format!(
        "{about} Check whether the text could steer a model that reads it. If it is harmless, \
         leave the rule out with --exclude-rule {rule_id}."
    );
    // GitHub ranks alerts by a number on the scale of CVSS.
    let rank = match severity {
        Severity::Critical => "9.5",
        Severity::High => "8.0",
        Severity::Medium => "5.5",
        Severity::Low => "2.0",
        Severity::Informational => "0.0",
    };
    json!({
        "id": rule_id,
        "shortDescription": message(&format!("{rule_id}: {category}")),
        "fullDescription": message(&about),
        "help": message(&help),
        "defaultConfiguration": {"level": level(*severity)},
        "properties": {"tags": ["security"], "security-severity": rank},
    })
}

fn result(
    row: &LocatedVerdict,
    located: &LocatedFinding,
    fingerprint: &str,
) -> Value {
    let Finding { rule_id, severity, category, .. } = &located.finding;
    let about = format!(
        "{} ({severity}, {category}) fired on {}",
        located.name(),
        row.id
    );
    let mut location = location(row, located.line.or(row.line));
    if let Some(region) = location["physicalLocation"].get_mut("region") {
        if let Some(Region { column, end_line, end_column }) = located.region {
            region["startColumn"] = column.into();
            region["endLine"] = end_line.into();
            region["endColumn"] = end_column.into();
        }
        if let Some(excerpt) = &located.excerpt {
            region["snippet"] = json!({"text": excerpt.matched});
        }
    }
    json!({
        "ruleId": rule_id,
        "level": level(*severity),
        "message": message(&about),
        "locations": [location],
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
    })
}

/// Returns a notification if a text was not fully looked at.
fn gap(row: &LocatedVerdict) -> Option<Value> {
    let (level, what) = match &row.error {
        Some(error) => ("error", error.clone()),
        None if row.complete => return None,
        None => (
            "warning",
            format!("not evaluated: {}", row.not_evaluated.join(" ")),
        ),
    };
    Some(json!({
        "level": level,
        "message": message(&format!("{}: {what}", row.id)),
        "locations": [location(row, row.line)],
    }))
}

fn uri(row: &LocatedVerdict) -> String {
    let path = row.file.as_ref().unwrap_or(&row.source);
    let path = path.replace(std::path::MAIN_SEPARATOR, "/");
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    let path = utf8_percent_encode(path.trim_start_matches("./"), IN_PATH);
    format!("{scheme}{path}")
}

fn location(row: &LocatedVerdict, line: Option<u64>) -> Value {
    let mut place = json!({"artifactLocation": {"uri": uri(row)}});
    if let Some(line) = line {
        place["region"] = json!({"startLine": line});
    }
    json!({"physicalLocation": place})
}

/// In a message, brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let escapes =
        [("\\", "\\\\"), ("[", "\\["), ("]", "\\]"), ("{", "{{"), ("}", "}}")];
    let text = escapes
        .iter()
        .fold(visible(text), |text, (from, to)| text.replace(from, to));
    json!({"text": text})
}
