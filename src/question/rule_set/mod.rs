//! Which rules are running, and do they pass their tests?

mod page;

use std::path::Path;

use serde_json::{Value, json};

use crate::{
    detector::RuleKeys,
    model::{Detector, Error, quoted, redact::redact},
    report::{Gate, Report},
    rules::{Rule, RuleSet, measurement::Measurement, selftest},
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

pub fn show(set: &RuleSet, id: &str) -> Result<Report, Error> {
    let pin = set.pin();
    let is_of_rule = |key: &String| {
        key.strip_prefix(id)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('#'))
    };
    let excluded: Vec<_> =
        pin.excluded.into_iter().filter(|(key, _)| is_of_rule(key)).collect();
    let Some(rule) = set.rules().iter().find(|rule| rule.id == id) else {
        let problem = match pin
            .skipped
            .get(id)
            .or(excluded.first().map(|(_, reason)| reason))
        {
            Some(reason) => format!("the rule {id} does not run ({reason})"),
            None => format!("there is no rule {}", quoted(id)),
        };
        return Err(Error::settings(
            problem,
            "`slipgauge rules list` shows the ids",
        ));
    };
    let mut report =
        Report::new("rules show", rule, page::show(rule, &excluded));
    report.result["excluded"] = excluded.into_iter().collect();
    Ok(report)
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
        }
    }
    let mut report = Report::new("rules test", &summary, page::test(&summary));
    report.gates.push(Gate::at_least(
        "fail-under",
        "the share of cases passed",
        summary.passed,
        fail_under,
    ));
    report
}

pub fn fp_summary(path: &Path, top: usize) -> Result<Report, Error> {
    let summary = Measurement::load(path)?.summary(top);
    Ok(Report::new("rules fp-summary", &summary, page::fp_summary(&summary)))
}
