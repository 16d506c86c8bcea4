//! Which rules are running, why do they fire, and do they pass their tests?

mod page;
mod profile;

use std::path::Path;

use serde_json::{Value, json};

pub use self::profile::profile;
use crate::{
    detector::RuleKeys,
    model::{Detector, Error, Label, quoted, redact::redact},
    report::{Gate, Report},
    rules::{Rule, RuleSet, explain, measurement::Measurement, selftest},
};

/// Lists all the rules, or if the keys select among them, those that would run.
pub fn list(keys: &RuleKeys) -> Result<Report, Error> {
    let report = |rules: &[(&Rule, usize)]| {
        let entry = |(rule, selected): &(&Rule, usize)| {
            let Rule {
                id, title, category, severity, maturity, logic, ..
            } = rule;
            json!({
                "id": id, "title": title, "category": category,
                "severity": severity, "maturity": maturity, "logic": logic,
                "condition_count": selected,
            })
        };
        let entries: Value = rules.iter().map(entry).collect();
        Report::new("rules list", json!({"rules": entries}), page::list(rules))
    };
    if *keys == (RuleKeys { rules: keys.rules.clone(), ..RuleKeys::default() })
    {
        let set = keys.rule_set()?;
        return Ok(report(&Vec::from_iter(
            set.rules().iter().map(|rule| (rule, rule.conditions.len())),
        )));
    }
    let detector = keys.detector()?;
    let mut report = report(&Vec::from_iter(detector.selected()));
    report.setup.detectors.push(detector.identity());
    Ok(report)
}

/// Lists what the set has excluded of a rule: the whole, or its conditions.
fn excluded_of(set: &RuleSet, id: &str) -> Vec<(String, String)> {
    let is_of_rule = |key: &String| {
        key.strip_prefix(id)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('#'))
    };
    set.pin().excluded.into_iter().filter(|(key, _)| is_of_rule(key)).collect()
}

/// Returns a rule's place in its set.
fn place_of(set: &RuleSet, id: &str) -> Result<usize, Error> {
    set.rules().iter().position(|rule| rule.id == id).ok_or_else(|| {
        let excluded = excluded_of(set, id).into_iter().next();
        let skipped = set.pin().skipped.remove(id);
        let problem = match skipped.or(excluded.map(|(_, reason)| reason)) {
            Some(reason) => format!("the rule {id} does not run ({reason})"),
            None => format!("there is no rule {}", quoted(id)),
        };
        Error::settings(problem, "`slipgauge rules list` shows the ids")
    })
}

pub fn show(set: &RuleSet, id: &str) -> Result<Report, Error> {
    let rule = &set.rules()[place_of(set, id)?];
    let excluded = excluded_of(set, id);
    let mut report =
        Report::new("rules show", rule, page::show(rule, &excluded));
    report.result["excluded"] = excluded.into_iter().collect();
    Ok(report)
}

pub fn explain(
    keys: &RuleKeys,
    id: &str,
    text: &str,
    is_redacted: bool,
) -> Result<Report, Error> {
    let settings = keys.settings()?;
    let set = keys.rule_set()?;
    let place = place_of(&set, id)?;
    let (mut explanation, detector) =
        explain::explain(&set, &settings, place, text)?;
    if is_redacted {
        drop_excerpts(&mut explanation.conditions);
    }
    let page = page::explain(&set.rules()[place], &explanation);
    let mut report = Report::new("rules explain", &explanation, page);
    report.setup.detectors.push(detector);
    Ok(report)
}

fn drop_excerpts(accounts: &mut [explain::Account]) {
    for account in accounts {
        account.excerpt = None;
    }
}

pub fn pin(set: &RuleSet) -> Report {
    let pin = set.pin();
    Report::new("rules pin", &pin, page::pin(&pin))
}

pub fn test(
    mut summary: selftest::Summary,
    fail_under: f64,
    is_redacted: bool,
) -> Report {
    if is_redacted {
        for case in &mut summary.failures {
            case.texts.values_mut().for_each(redact);
            drop_excerpts(&mut case.conditions);
        }
    }
    let mut report = Report::new("rules test", &summary, page::test(&summary));
    report.warnings.extend(summary.warning());
    report.gates.push(Gate::at_least(
        "fail-under",
        "the share of cases passed",
        (summary.passed, Label::Malicious),
        fail_under,
    ));
    report
}

pub fn fp_summary(path: &Path, top: usize) -> Result<Report, Error> {
    let summary = Measurement::load(path)?.summary(top);
    Ok(Report::new("rules fp-summary", &summary, page::fp_summary(&summary)))
}
