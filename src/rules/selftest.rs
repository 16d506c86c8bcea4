//! Runs the test cases that rule authors write into their rules.

use std::{collections::BTreeMap, ops::Range, path::Path, time::Duration};

use serde::Serialize;
use serde_json::{Map, Value};
use slipgauge_engine::{Budget, Exhausted, PatternId, Scratch};

use super::{
    digest,
    digest::{Condition, Digest, Rule},
    duplicates,
    explain::Account,
    import,
    import::Written,
    set::RuleSet,
    test_cases::REMARKS,
};
use crate::{
    model::{Error, Warning, quoted},
    stats::Rate,
};

/// Why a case did not pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mistake {
    /// The rule should have fired, and did not.
    Missed,
    /// The rule fired, and should not have.
    FalseAlarm,
    /// The case gives no text for any field that the rule reads.
    NoText,
    /// The rule, or a condition that might have decided, cannot run.
    Excluded,
    /// A condition ran out of time.
    NotEvaluated,
}

impl std::fmt::Display for Mistake {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Mistake::Missed => "did not fire",
            Mistake::FalseAlarm => "fired",
            Mistake::NoText => "no text for its fields",
            Mistake::Excluded => "cannot run",
            Mistake::NotEvaluated => "out of time",
        })
    }
}

#[derive(Debug, Serialize)]
pub struct FailedCase {
    pub rule_id: String,
    /// The list that holds the case, and its index there.
    pub case: String,
    pub kind: Mistake,
    /// The case's texts, by the field or key that it gives them under.
    pub texts: BTreeMap<String, String>,
    /// Why each condition did or did not hold.
    pub conditions: Vec<Account>,
}

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub passed: Rate,
    pub failed: usize,
    pub failures_by_kind: BTreeMap<Mistake, usize>,
    pub failures: Vec<FailedCase>,
    pub rules_tested: usize,
    pub rules_without_cases: Vec<String>,
    /// Rules that were not tested, with the reason.
    pub rules_passed_over: BTreeMap<String, String>,
    pub excluded: BTreeMap<String, String>,
    /// Each is a condition, and an earlier one with the same field and pattern.
    pub duplicate_conditions: Vec<[String; 2]>,
}

impl Summary {
    pub fn warning(&self) -> Option<Warning> {
        duplicates::warning(&self.duplicate_conditions)
    }
}

/// Tests the rules at `path`, each condition within `timeout`.
pub fn run(
    path: &Path,
    drafts: bool,
    timeout: Duration,
) -> Result<Summary, Error> {
    let mut summary = Summary::default();
    let mut digest = Digest::new();
    let mut tested = Vec::new();
    for written in import::written(path)? {
        match written.switched_off().filter(|s| !(drafts && s == "draft")) {
            Some(status) => {
                drop(summary.rules_passed_over.insert(written.id, status))
            }
            None => {
                written.add_to(&mut digest)?;
                tested.push(written);
            }
        }
    }
    let set = RuleSet::compile(digest);
    let mut tester =
        Tester { set: &set, scratch: Scratch::default(), timeout };
    let mut total = 0;
    for written in tested {
        let index = set.rules().iter().position(|rule| rule.id == written.id);
        let cases = cases(&written)?;
        if index.is_some_and(|index| is_conversational(&set.rules()[index])) {
            let reason = "it needs a whole conversation".to_owned();
            summary.rules_passed_over.insert(written.id, reason);
            continue;
        } else if cases.is_empty() {
            summary.rules_without_cases.push(written.id);
            continue;
        }
        summary.rules_tested += 1;
        total += cases.len();
        for case in cases {
            let failure = match index {
                Some(index) => tester.test(index, &case),
                None => Some(Mistake::Excluded),
            };
            if let Some(kind) = failure {
                *summary.failures_by_kind.entry(kind).or_default() += 1;
                let conditions =
                    index.map(|index| tester.explain(index, &case));
                let Case { name, texts, .. } = case;
                let rule_id = written.id.clone();
                summary.failures.push(FailedCase {
                    rule_id,
                    case: name,
                    kind,
                    texts,
                    conditions: conditions.unwrap_or_default(),
                });
            }
        }
    }
    summary.failed = summary.failures.len();
    summary.passed = Rate::new((total - summary.failed) as u64, total as u64);
    summary.duplicate_conditions = duplicates::pairs(set.rules());
    Ok(Summary { excluded: set.pin().excluded, ..summary })
}

fn is_conversational(rule: &Rule) -> bool {
    rule.conditions.iter().all(|c| digest::needs_conversation(&c.field))
}

struct Case {
    name: String,
    fires: bool,
    /// Texts by field. One under [`ANY_FIELD`] serves those without their own.
    texts: BTreeMap<String, String>,
}

const ANY_FIELD: &str = "input";

impl Case {
    fn texts_for(&self, field: &str) -> Vec<&String> {
        match self.texts.get(field).or(self.texts.get(ANY_FIELD)) {
            Some(text) => vec![text],
            // `content` is the body of an event, whichever kind that is.
            None if field == "content" => self.texts.values().collect(),
            None => Vec::new(),
        }
    }
}

fn cases(rule: &Written) -> Result<Vec<Case>, Error> {
    let lists = rule.body["test_cases"].as_object();
    let mut names = lists.into_iter().flat_map(Map::keys);
    // ATR keeps known evasions beside the cases. They are notes, and not run.
    let known = ["true_positives", "true_negatives", "evasion_tests"];
    if let Some(list) = names.find(|list| !known.contains(&list.as_str())) {
        return Err(rule.place.error(
            format_args!("test_cases has an unknown list, {}", quoted(list)),
            "name it true_positives or true_negatives",
        ));
    }
    let mut cases = Vec::new();
    for (list, usual) in [("true_positives", true), ("true_negatives", false)]
    {
        let entries = rule.body["test_cases"][list].as_array();
        for (index, entry) in entries.into_iter().flatten().enumerate() {
            let name = format!("{list}[{index}]");
            let fires = match entry["expected"].as_str() {
                None => entry["expected"].as_bool().unwrap_or(usual),
                Some("triggered" | "trigger") => true,
                Some("not_triggered" | "no_trigger") => false,
                Some(other) => {
                    return Err(rule.place.error(
                        format_args!("{name} expects {}", quoted(other)),
                        "write \"triggered\" or \"not_triggered\"",
                    ));
                }
            };
            let mut texts = BTreeMap::new();
            collect(entry, ANY_FIELD, &mut texts);
            if let Some(field) = entry["detection_field"].as_str()
                && let Some(text) = texts.remove(ANY_FIELD)
            {
                texts.insert(field.to_owned(), text);
            }
            cases.push(Case { name, fires, texts });
        }
    }
    Ok(cases)
}

/// Gathers the texts of a case, which ATR's rules give in several shapes.
fn collect(value: &Value, key: &str, texts: &mut BTreeMap<String, String>) {
    let field = match key {
        "name" => "tool_name",
        "args" | "arguments" => "tool_args",
        "response" => "tool_response",
        other => other,
    };
    let text = match value {
        Value::Object(members) if matches!(key, ANY_FIELD | "tool_call") => {
            let members =
                members.iter().filter(|(k, _)| !REMARKS.contains(&&***k));
            return members
                .for_each(|(key, value)| collect(value, key, texts));
        }
        Value::Null => return,
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    texts.insert(field.to_owned(), text);
}

struct Tester<'a> {
    set: &'a RuleSet,
    scratch: Scratch,
    timeout: Duration,
}

impl Tester<'_> {
    /// Returns the first text that matches, with the match.
    fn find<'t>(
        &mut self,
        pattern: PatternId,
        texts: &[&'t String],
    ) -> Result<Option<(&'t str, Range<usize>)>, Exhausted> {
        let mut outcome = Ok(None);
        for text in texts.iter().filter(|text| !text.is_empty()) {
            let mut budget = Budget::start(self.timeout, Duration::MAX);
            let mut scan = self.set.engine().scan(text, &mut self.scratch);
            match scan.find(pattern, &mut budget) {
                Ok(Some(span)) => return Ok(Some((text, span))),
                Ok(None) => {}
                Err(Exhausted) => outcome = Err(Exhausted),
            }
        }
        outcome
    }

    fn explain(&mut self, index: usize, case: &Case) -> Vec<Account> {
        let conditions = self.set.rules()[index].conditions.iter();
        conditions
            .zip(self.set.patterns(index))
            .map(|(condition, &pattern)| {
                self.account(condition, pattern, case)
            })
            .collect()
    }

    /// Of several texts, the first to match is shown, or else the first.
    fn account(
        &mut self,
        condition: &Condition,
        pattern: PatternId,
        case: &Case,
    ) -> Account {
        let texts = case.texts_for(&condition.field);
        let Some(first) = texts.iter().find(|text| !text.is_empty()) else {
            return Account::without_text(condition);
        };
        match self.find(pattern, &texts) {
            Ok(Some((text, span))) => Account::matched(condition, text, span),
            Ok(None) => Account::missed(condition, first, None),
            Err(Exhausted) => Account::out_of_time(condition),
        }
    }

    fn test(&mut self, index: usize, case: &Case) -> Option<Mistake> {
        let rule = &self.set.rules()[index];
        let mut held = BTreeMap::new();
        let mut had_text = false;
        for (condition, &pattern) in
            rule.conditions.iter().zip(self.set.patterns(index))
        {
            let texts = case.texts_for(&condition.field);
            had_text |= !texts.is_empty();
            let found = self.find(pattern, &texts).ok();
            held.insert(condition.index, found.map(|found| found.is_some()));
        }
        let fires = rule
            .as_expression()
            .holds(&|index| held.get(&index).copied().unwrap_or(Some(false)));
        match (fires, case.fires) {
            (Some(true), true) => None,
            (Some(true), false) => Some(Mistake::FalseAlarm),
            _ if !had_text => Some(Mistake::NoText),
            (None, _) => Some(Mistake::NotEvaluated),
            (Some(false), false) => None,
            _ if self.set.lost_conditions(rule) => Some(Mistake::Excluded),
            (Some(false), true) => Some(Mistake::Missed),
        }
    }
}
