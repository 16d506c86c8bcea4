//! The digest of textattack-detection-atr: a flat map of conditions.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{
    input::json,
    model::{Error, Place, Severity, quoted},
    rules::digest::{Condition, Digest, Logic, Rule},
};

pub const SCHEMA: u64 = 1;

#[derive(Deserialize)]
struct File {
    atr_version: Option<String>,
    atr_commit: Option<String>,
    rules_seen: Option<usize>,
    #[serde(default)]
    excluded: BTreeMap<String, String>,
    /// Keyed by `ID#N`.
    conditions: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
struct Entry {
    rule_id: String,
    pattern: String,
    field: String,
    category: String,
    severity: Severity,
}

pub fn digest(text: &str, place: &Place) -> Result<Digest, Error> {
    let file: File = json::parse(text, place)?;
    let mut rules = BTreeMap::new();
    for (key, entry) in file.conditions {
        let Entry { rule_id, pattern, field, category, severity } = entry;
        let rule = rules.entry(rule_id.clone()).or_insert_with(|| Rule {
            id: rule_id,
            title: None,
            category: category.clone(),
            severity,
            maturity: None,
            logic: Logic::Any,
            expression: None,
            conditions: Vec::new(),
        });
        if (&rule.category, rule.severity) != (&category, severity) {
            return Err(place.error(
                format_args!(
                    "{} differs from the rest of its rule",
                    quoted(&key)
                ),
                "give a rule's conditions one category and one severity",
            ));
        }
        let index = key.rsplit_once('#').and_then(|(_, n)| n.parse().ok());
        let index = index.unwrap_or(rule.conditions.len());
        rule.conditions.push(Condition { index, field, pattern });
    }
    let mut rules: Vec<Rule> = rules.into_values().collect();
    for rule in &mut rules {
        rule.conditions.sort_by_key(|condition| condition.index);
    }
    Ok(Digest {
        atr_version: file.atr_version,
        atr_commit: file.atr_commit,
        rules_seen: file.rules_seen.unwrap_or(rules.len()),
        excluded: file.excluded,
        rules,
        ..Digest::new()
    })
}
