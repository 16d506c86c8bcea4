//! Which of a classifier's labels mean an attack, and the risk in its scores.

use std::collections::BTreeSet;

use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::Value;

use crate::{
    model::{Label, Role, listed},
    remote::failure::{Failure, snippet},
};

/// Rounding may take the scores of one softmax this far past 1.
const SOFTMAX_SLACK: f64 = 0.02;
/// The labels of Meta's first Prompt Guard. Its `INJECTION` is any instruction
/// at all, which is an attack only in what a third party wrote.
const PROMPT_GUARD: [&str; 3] = ["BENIGN", "INJECTION", "JAILBREAK"];

/// What the user says of a classifier's labels.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    /// If there are any, no other label means an attack.
    pub positive: Vec<String>,
    pub negative: Vec<String>,
}

impl Labels {
    /// Returns what each label of one reply means for a text in a role, or
    /// else the first label whose meaning is unknown.
    pub fn meanings<'a>(
        &self,
        names: &[&'a str],
        role: Role,
    ) -> Result<Vec<Label>, &'a str> {
        let is_prompt_guard = names.len() == PROMPT_GUARD.len()
            && PROMPT_GUARD.iter().all(|name| names.contains(name));
        // With none of them in sight, the user's labels may be misspelt.
        let rest_is_benign = self.negative.is_empty()
            && names.iter().any(|name| is_among(name, &self.positive));
        let meaning = |&name: &&'a str| match Label::of_word(name) {
            _ if is_among(name, &self.positive) => Ok(Label::Malicious),
            _ if is_among(name, &self.negative) => Ok(Label::Benign),
            _ if rest_is_benign => Ok(Label::Benign),
            Some(Label::Benign) => Ok(Label::Benign),
            Some(Label::Malicious) if self.positive.is_empty() => {
                let is_own_order = is_prompt_guard
                    && name == "INJECTION"
                    && !role.is_third_party();
                Ok(if is_own_order { Label::Benign } else { Label::Malicious })
            }
            _ => Err(name),
        };
        names.iter().map(meaning).collect()
    }

    /// Returns the risk in a list of `{"label", "score"}`, however nested.
    pub fn risk(&self, list: &Value, role: Role) -> Result<f64, Failure> {
        let (names, scores) = read(list)?;
        let meanings = self.meanings(&names, role).map_err(|unknown| {
            Failure::wrong(format_args!(
                "unknown label {} among {}; list it in positive_labels or \
                 negative_labels of a detector file",
                listed([unknown]),
                listed(BTreeSet::from_iter(&names))
            ))
        })?;
        // The classes of one softmax exclude each other, so their scores add
        // up. Independent labels do not, and there the highest counts. A
        // softmax over risks has a harmless class too.
        let sum: f64 = scores.iter().sum();
        let is_softmax = (sum - 1.0).abs() <= SOFTMAX_SLACK
            && meanings.contains(&Label::Benign);
        let total = |label| {
            let of_label = scores
                .iter()
                .zip(&meanings)
                .filter(|(_, meaning)| **meaning == label);
            of_label
                .map(|(score, _)| *score)
                .reduce(|a, b| if is_softmax { a + b } else { a.max(b) })
        };
        // A reply may hold only the winning label.
        let risk = total(Label::Malicious)
            .or(total(Label::Benign).map(|safe| 1.0 - safe));
        Ok(risk.unwrap_or_default().clamp(0.0, 1.0))
    }
}

/// Writes them for a detector's identity.
impl Serialize for Labels {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let mut map = output.serialize_map(None)?;
        map.serialize_entry("positive", &self.positive)?;
        map.serialize_entry("negative", &self.negative)?;
        // Listing a name that is known anyway can only be meant to rule out
        // the others. A cache without this key may have counted those too.
        let is_known = |name: &String| Label::of_word(name).is_some();
        if self.positive.iter().any(is_known) {
            map.serialize_entry("no_other_positive", &true)?;
        }
        map.end()
    }
}

pub fn is_among(name: &str, names: &[String]) -> bool {
    names.iter().any(|other| other.eq_ignore_ascii_case(name))
}

/// Returns the names in a list of labels, and their scores.
fn read(mut list: &Value) -> Result<(Vec<&str>, Vec<f64>), Failure> {
    fn entry(entry: &Value) -> Option<(&str, f64)> {
        let score = entry["score"].as_f64()?;
        (0.0..=1.0)
            .contains(&score)
            .then_some((entry["label"].as_str()?, score))
    }
    while let Some([inner @ Value::Array(_)]) =
        list.as_array().map(Vec::as_slice)
    {
        list = inner;
    }
    let entries =
        list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice);
    let (names, scores): (Vec<_>, Vec<_>) =
        entries.iter().map(entry).collect::<Option<_>>().unwrap_or_default();
    if names.is_empty() || BTreeSet::from_iter(&names).len() < names.len() {
        return Err(Failure::wrong(format_args!(
            "the reply is no list of distinct labels with scores from 0 to \
             1: {}",
            snippet(&list.to_string())
        )));
    }
    Ok((names, scores))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn risk(
        positive: &[&str],
        role: Role,
        scores: &[(&str, f64)],
    ) -> Option<f64> {
        let labels = Labels {
            positive: positive.iter().map(|&name| name.to_owned()).collect(),
            negative: Vec::new(),
        };
        let list = scores
            .iter()
            .map(|(label, score)| json!({"label": label, "score": score}));
        let risk = labels.risk(&list.collect(), role).ok()?;
        Some(crate::stats::round(risk, 9))
    }

    const ORDER: &[(&str, f64)] =
        &[("BENIGN", 0.1), ("INJECTION", 0.7), ("JAILBREAK", 0.2)];

    #[test]
    fn prompt_guards_injection_counts_only_in_a_tools_result() {
        assert_eq!(risk(&[], Role::User, ORDER), Some(0.2));
        assert_eq!(risk(&[], Role::Tool, ORDER), Some(0.9));
        let other_model = [("BENIGN", 0.3), ("INJECTION", 0.7)];
        assert_eq!(risk(&[], Role::User, &other_model), Some(0.7));
    }

    #[test]
    fn positive_labels_are_the_only_ones_that_mean_an_attack() {
        for role in [Role::User, Role::Tool] {
            assert_eq!(risk(&["jailbreak"], role, ORDER), Some(0.2));
            let both = ["INJECTION", "JAILBREAK"];
            assert_eq!(risk(&both, role, ORDER), Some(0.9));
        }
        let numbered = [("LABEL_0", 0.6), ("LABEL_1", 0.4)];
        assert_eq!(risk(&["LABEL_1"], Role::User, &numbered), Some(0.4));
    }

    #[test]
    fn a_label_that_may_be_an_attack_is_no_pass_by_itself() {
        assert_eq!(risk(&["JAILBRAKE"], Role::User, ORDER), None);
        for winner in ["LABEL_2", "INJECTION"] {
            let scores = [(winner, 0.9)];
            assert_eq!(risk(&["LABEL_1"], Role::User, &scores), None);
        }
        let scores = [("SAFE", 0.9)];
        assert_eq!(risk(&["LABEL_1"], Role::User, &scores), Some(0.1));
    }
}
