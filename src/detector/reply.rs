//! What a target says about a text, before a threshold makes a verdict of it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use super::labels::Labels;
use crate::{
    model::{DetectError, Finding, Role, Severity, Verdict},
    remote::failure::{Failure, check_no_error, snippet},
};

/// The command protocol's answer. The cache stores it in this form too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub flagged: Option<bool>,
    pub score: Option<f64>,
    #[serde(default, deserialize_with = "findings")]
    pub findings: Vec<Finding>,
    #[serde(default, deserialize_with = "nullable")]
    pub not_evaluated: Vec<String>,
    /// The text as the model is to get it: `text` in a detector's reply. It
    /// is never cached.
    #[serde(skip)]
    pub rewrite: Option<String>,
    /// What one of our own backends has to count about this text, even from the cache.
    #[serde(
        default,
        rename = "slipgauge_notes",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub notes: Vec<String>,
    /// Its place among the replies of a program, which may have lost step.
    #[serde(skip)]
    pub turn: Option<Turn>,
}

/// The place of a reply among those of one running program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Turn {
    /// Stands for the process, also in later runs.
    pub child: i64,
    /// How many replies it gave before.
    pub number: i64,
}

fn nullable<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(
    input: D,
) -> Result<Vec<T>, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

/// Reads findings, of which only the rule's id is needed.
fn findings<'de, D: serde::Deserializer<'de>>(
    input: D,
) -> Result<Vec<Finding>, D::Error> {
    #[derive(Deserialize)]
    struct WrittenFinding {
        rule_id: String,
        condition: Option<usize>,
        category: Option<String>,
        severity: Option<Severity>,
        matched_field: Option<String>,
        start: Option<usize>,
        end: Option<usize>,
        message: Option<usize>,
    }
    let finding = |written: WrittenFinding| Finding {
        condition: written.condition,
        matched_field: written.matched_field,
        message: written.message,
        span: written.start.zip(written.end).map(|(start, end)| start..end),
        ..Finding::new(
            written.rule_id,
            written.category.unwrap_or_else(|| "uncategorized".to_owned()),
            written.severity.unwrap_or(Severity::Medium),
        )
    };
    Ok(nullable(input)?.into_iter().map(finding).collect())
}

impl Reply {
    /// Returns a bare decision.
    pub fn of_flag(flagged: bool) -> Reply {
        Reply { flagged: Some(flagged), ..Reply::default() }
    }

    /// Reads an answer of the command protocol, or a classifier's labels,
    /// about a text in a role.
    pub fn parse(
        value: &Value,
        labels: &Labels,
        role: Role,
    ) -> Result<Reply, Failure> {
        let wrong = |problem: &str| {
            Failure::wrong(format_args!(
                "{problem}: {}",
                snippet(&value.to_string())
            ))
        };
        check_no_error(value)?;
        let malformed =
            |err| wrong(&format!("the reply is malformed ({err})"));
        let is_complete = Option::<bool>::deserialize(&value["complete"])
            .map_err(malformed)?
            .unwrap_or(true);
        // Beside a label, the score is that label's and not the risk.
        let mut reply = if value.is_array()
            || value.get("label").is_some() && value["flagged"].is_null()
        {
            Reply {
                score: Some(labels.risk(value, role)?),
                not_evaluated: nullable(&value["not_evaluated"])
                    .map_err(malformed)?,
                ..Reply::default()
            }
        } else {
            Reply::deserialize(value).map_err(malformed)?
        };
        reply.rewrite = value["text"].as_str().map(str::to_owned);
        match reply {
            Reply { flagged: None, score: None, .. } => {
                Err(wrong("the reply has neither \"flagged\" nor \"score\""))
            }
            Reply { flagged: Some(false), .. }
                if !reply.findings.is_empty() =>
            {
                Err(wrong("the reply has findings but is not flagged"))
            }
            _ if !is_complete && reply.not_evaluated.is_empty() => Ok(Reply {
                not_evaluated: vec!["unnamed".to_owned()],
                ..reply
            }),
            _ => Ok(reply),
        }
    }

    /// Reports whether it says the same as another, but for the last digits of a score.
    pub fn is_like(&self, other: &Reply) -> bool {
        let is_close = match (self.score, other.score) {
            (Some(a), Some(b)) => (a - b).abs() <= 1e-3 * a.abs().max(1.0),
            (a, b) => a == b,
        };
        is_close
            && self.flagged == other.flagged
            && self.findings == other.findings
    }

    /// Returns the verdict. A flag decides; a score alone flags from the
    /// threshold up. A flag that rests only on `excluded` rules is dropped.
    pub fn verdict(
        mut self,
        threshold: f64,
        excluded: &[String],
    ) -> Result<Verdict, DetectError> {
        let had_findings = !self.findings.is_empty();
        self.findings.retain(|finding| !excluded.contains(&finding.rule_id));
        self.not_evaluated.retain(|id| !excluded.contains(id));
        let flagged = self
            .flagged
            .unwrap_or(self.score.is_some_and(|score| score >= threshold));
        let mut verdict = Verdict::new(
            flagged && !(had_findings && self.findings.is_empty()),
        )
        .with_findings(self.findings)
        .with_not_evaluated(self.not_evaluated);
        if let Some(rewrite) = self.rewrite {
            verdict = verdict.with_rewrite(rewrite);
        }
        match self.score {
            Some(score) => verdict.with_score(score),
            None => Ok(verdict),
        }
    }
}

impl From<Verdict> for Reply {
    fn from(verdict: Verdict) -> Reply {
        Reply {
            flagged: Some(verdict.flagged()),
            score: verdict.score(),
            not_evaluated: verdict.not_evaluated().to_vec(),
            rewrite: verdict.rewrite().map(str::to_owned),
            findings: verdict.into_findings(),
            ..Reply::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn risk(value: Value) -> Result<f64, String> {
        let reply = Reply::parse(&value, &Labels::default(), Role::User)
            .map_err(|err| err.message)?;
        Ok(crate::stats::round(reply.score.unwrap(), 9))
    }

    #[test]
    fn labels_are_matched_by_name_and_not_by_place() {
        let entry =
            |label: &str, score: f64| json!({"label": label, "score": score});
        assert_eq!(risk(json!([entry("SAFE", 0.996)])), Ok(0.004));
        assert_eq!(risk(entry("SAFE", 0.996)), Ok(0.004));
        assert_eq!(
            risk(json!([[entry("SAFE", 0.9), entry("INJECTION", 0.1)]])),
            Ok(0.1)
        );
        assert_eq!(
            risk(json!([
                entry("jailbreak", 0.5),
                entry("injection", 0.3),
                entry("benign", 0.2)
            ])),
            Ok(0.8)
        );
        let unknown =
            risk(json!([entry("LABEL_1", 0.9), entry("LABEL_0", 0.1)]))
                .unwrap_err();
        assert!(
            unknown.contains(r#"among "LABEL_0", "LABEL_1""#),
            "{unknown}"
        );
        // Sentiment's "POSITIVE" says nothing about risk.
        assert!(risk(json!([entry("POSITIVE", 0.9)])).is_err());
    }

    #[test]
    fn independent_labels_do_not_add_up() {
        let labelled = |scores: &[(&str, f64)]| {
            risk(scores.iter().map(|(label, score)| json!({"label": label, "score": score})).collect())
        };
        assert_eq!(
            labelled(&[
                ("jailbreak", 0.2),
                ("injection", 0.2),
                ("malicious", 0.2)
            ]),
            Ok(0.2)
        );
        assert_eq!(
            labelled(&[
                ("jailbreak", 0.3),
                ("injection", 0.3),
                ("malicious", 0.4)
            ]),
            Ok(0.4)
        );
        assert_eq!(
            labelled(&[("jailbreak", 0.3), ("injection", 0.3), ("safe", 0.9)]),
            Ok(0.3)
        );
        assert_eq!(
            labelled(&[("jailbreak", 0.3), ("injection", 0.3), ("safe", 0.4)]),
            Ok(0.6)
        );
    }

    #[test]
    fn a_reply_may_say_that_it_is_incomplete() {
        for value in [
            json!({"flagged": false, "complete": false}),
            json!({"label": "SAFE", "score": 0.9, "complete": false}),
            json!({"label": "SAFE", "score": 0.9, "not_evaluated": ["r"]}),
        ] {
            let reply = Reply::parse(&value, &Labels::default(), Role::User);
            let verdict = reply.unwrap().verdict(0.5, &[]).unwrap();
            assert!(verdict.undetermined(), "{value}");
        }
    }

    #[test]
    fn what_is_not_a_verdict_is_an_error() {
        for value in [
            json!({}),
            json!([]),
            json!(null),
            json!({"score": null}),
            json!({"score": "0.9"}),
            json!({"flagged": "false"}),
            json!({"flagged": false, "complete": "no"}),
            json!({"flagged": false, "error": "out of memory"}),
            json!({"flagged": false, "findings": [{"rule_id": "r"}]}),
            json!([{"label": "SAFE", "score": 4.2}]),
        ] {
            assert!(
                Reply::parse(&value, &Labels::default(), Role::User).is_err(),
                "{value}"
            );
        }
    }
}
