//! A detector's answer on one text, and how a shard stores it.

use serde::{Deserialize, Serialize};

use super::{
    detect_error::DetectError,
    error::Error,
    redact::WITHHELD,
    verdict::{Finding, Verdict},
};

pub type Answer = Result<Verdict, DetectError>;

/// Passes a fatal error on, and keeps any other as a result.
pub fn survivable<T>(
    result: Result<T, DetectError>,
) -> Result<Result<T, DetectError>, Error> {
    match result {
        Err(err) if err.is_fatal() => Err(err.into()),
        result => Ok(result),
    }
}

/// Returns the answer on an attack, from those on its turns. One flag is
/// enough, whatever became of the other turns. Only the findings of the turn
/// that is `shown` keep their spans.
pub fn on_any_turn(turns: &[Answer], shown: usize) -> Answer {
    if let [only] = turns {
        return only.clone();
    }
    let is_flagged = turns.iter().flatten().any(Verdict::flagged);
    let mut findings = Vec::new();
    let mut not_evaluated = Vec::new();
    for (index, answer) in turns.iter().enumerate() {
        let verdict = match answer {
            Ok(verdict) => verdict,
            Err(_) if is_flagged => continue,
            Err(err) => return Err(err.clone()),
        };
        not_evaluated.extend_from_slice(verdict.not_evaluated());
        for finding in verdict.findings() {
            let span = finding.span.clone().filter(|_| index == shown);
            findings.push(Finding { span, ..finding.clone() });
        }
    }
    findings.sort_by(|a, b| a.rule_id.cmp(&b.rule_id));
    let verdict = Verdict::new(is_flagged)
        .with_findings(findings)
        .with_not_evaluated(not_evaluated);
    let scores = turns.iter().flatten().filter_map(Verdict::score);
    match scores.reduce(f64::max) {
        Some(score) => verdict.with_score(score),
        None => Ok(verdict),
    }
}

/// Leaves out an error's message, which may repeat the text.
pub fn withhold_error(answer: &mut Answer) {
    if let Err(err) = answer {
        *err = DetectError::new(WITHHELD);
    }
}

/// An answer in the words of the command protocol.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum StoredAnswer {
    Error {
        error: String,
    },
    Verdict {
        flagged: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        score: Option<f64>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        findings: Vec<Finding>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        not_evaluated: Vec<String>,
    },
}

impl From<&Answer> for StoredAnswer {
    fn from(answer: &Answer) -> StoredAnswer {
        match answer {
            Err(err) => StoredAnswer::Error { error: err.to_string() },
            Ok(verdict) => StoredAnswer::Verdict {
                flagged: verdict.flagged(),
                score: verdict.score(),
                findings: verdict.findings().to_vec(),
                not_evaluated: verdict.not_evaluated().to_vec(),
            },
        }
    }
}

impl StoredAnswer {
    pub fn into_answer(self) -> Answer {
        match self {
            StoredAnswer::Error { error } => Err(DetectError::new(error)),
            StoredAnswer::Verdict {
                flagged,
                score,
                findings,
                not_evaluated,
            } => {
                let verdict = Verdict::new(flagged)
                    .with_findings(findings)
                    .with_not_evaluated(not_evaluated);
                match score {
                    Some(score) => verdict.with_score(score),
                    None => Ok(verdict),
                }
            }
        }
    }
}

/// For `#[serde(with)]` on one answer.
pub mod one {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Answer, StoredAnswer};

    pub fn serialize<S: Serializer>(
        answer: &Answer,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        StoredAnswer::from(answer).serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Answer, D::Error> {
        StoredAnswer::deserialize(from).map(StoredAnswer::into_answer)
    }
}

/// For `#[serde(with)]` on a list of answers.
pub mod many {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::{Answer, StoredAnswer};

    pub fn serialize<S: Serializer>(
        answers: &[Answer],
        out: S,
    ) -> Result<S::Ok, S::Error> {
        out.collect_seq(answers.iter().map(StoredAnswer::from))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Vec<Answer>, D::Error> {
        let stored = Vec::<StoredAnswer>::deserialize(from)?;
        Ok(stored.into_iter().map(StoredAnswer::into_answer).collect())
    }
}
