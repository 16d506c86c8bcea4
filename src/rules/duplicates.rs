//! Finds conditions that say what another has said.

use std::collections::HashMap;

use super::digest::{Logic, Rule};
use crate::model::{Warning, counted};

/// How many of the pairs a warning names.
const NAMED: usize = 5;

/// Returns pairs of conditions, as `ID#N`, with one field and one pattern: the
/// later, and the first. Two rules that each need more than that condition
/// may well share it, so across rules only those of `any` count.
pub(super) fn pairs(rules: &[Rule]) -> Vec<[String; 2]> {
    let mut pairs = Vec::new();
    let mut first = HashMap::new();
    for rule in rules {
        let scope = (rule.logic != Logic::Any).then_some(&rule.id);
        for condition in &rule.conditions {
            // Case is ignored with or without it.
            let pattern = condition.pattern.trim_start_matches("(?i)");
            let name = format!("{}#{}", rule.id, condition.index);
            let earliest = first
                .entry((scope, &condition.field, pattern))
                .or_insert(name.clone());
            if *earliest != name {
                pairs.push([name, earliest.clone()]);
            }
        }
    }
    pairs
}

pub(super) fn warning(pairs: &[[String; 2]]) -> Option<Warning> {
    let named = pairs.iter().take(NAMED);
    let named = named.map(|[later, first]| format!("{later} is {first}"));
    let mut examples = Vec::from_iter(named).join(", ");
    if pairs.len() > NAMED {
        examples += &format!(" and {} more", pairs.len() - NAMED);
    }
    let message = format!(
        "{} the field and pattern of another ({examples}); remove one of \
         each pair, or correct it",
        counted(pairs.len(), "condition has", "conditions have")
    );
    (!pairs.is_empty()).then(|| Warning::new("duplicate_conditions", message))
}
