//! The findings of `scan` in SARIF 2.1.0, for code scanning.

use std::{collections::BTreeMap, io, io::Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{
    contents::Report,
    hidden::visible,
    json,
    located::{LocatedFinding, LocatedVerdict},
};
use crate::model::{Finding, Severity};

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
const IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    // Stands for a flag that names no rule.
    let bare = LocatedFinding {
        finding: Finding::new("flagged", "unspecified", Severity::Medium),
        line: None,
        excerpt: None,
    };
    let mut rules = BTreeMap::new();
    let mut results = Vec::new();
    let mut gaps = Vec::new();
    let rows = report.located.as_deref().unwrap_or_default();
    for row in rows {
        let is_bare = row.flagged == Some(true) && row.findings.is_empty();
        for located in row.findings.iter().chain(is_bare.then_some(&bare)) {
            let finding = &located.finding;
            rules.entry(&finding.rule_id).or_insert_with(|| rule(finding));
            results.push(result(row, located));
        }
        gaps.extend(gap(row));
    }
    let is_whole = rows.iter().all(|row| row.error.is_none());
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "slipgauge",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Value::from_iter(rules.into_values()),
            }},
            "invocations": [{
                "executionSuccessful": is_whole,
                "toolExecutionNotifications": gaps,
            }],
            "results": results,
        }],
    });
    json::write_pretty(&log, out)
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Informational => "note",
    }
}

fn rule(finding: &Finding) -> Value {
    let about = format!("{}: {}", finding.rule_id, finding.category);
    json!({
        "id": finding.rule_id,
        "shortDescription": message(&about),
        "defaultConfiguration": {"level": level(finding.severity)},
    })
}

fn result(row: &LocatedVerdict, located: &LocatedFinding) -> Value {
    let Finding { rule_id, severity, category, .. } = &located.finding;
    let about = format!(
        "{} ({severity}, {category}) fired on {}",
        located.name(),
        row.id
    );
    let mut location = location(row, located.line.or(row.line));
    if let Some(excerpt) = &located.excerpt
        && let Some(region) = location["physicalLocation"].get_mut("region")
    {
        region["snippet"] = json!({"text": excerpt.matched});
    }
    json!({
        "ruleId": rule_id,
        "level": level(*severity),
        "message": message(&about),
        "locations": [location],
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

fn location(row: &LocatedVerdict, line: Option<u64>) -> Value {
    let path = row.file.as_ref().unwrap_or(&row.source);
    let path = path.replace(std::path::MAIN_SEPARATOR, "/");
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    let path = utf8_percent_encode(path.trim_start_matches("./"), IN_PATH);
    let mut place =
        json!({"artifactLocation": {"uri": format!("{scheme}{path}")}});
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
