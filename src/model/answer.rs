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

pub fn all_survivable(answers: Vec<Answer>) -> Result<Vec<Answer>, Error> {
    answers.into_iter().map(survivable).collect()
}

/// Joins the answers on numbered parts. One flag is enough, whatever became of
/// the other parts, and the highest score counts.
pub(super) fn any_of<'a>(
    parts: impl Iterator<Item = (usize, &'a Answer)>,
    place: impl Fn(usize, &Finding) -> Finding,
) -> Answer {
    let mut is_flagged = false;
    let mut findings = Vec::new();
    let mut not_evaluated = Vec::new();
    let mut highest: Option<f64> = None;
    let mut first_error = None;
    for (number, answer) in parts {
        let verdict = match answer {
            Ok(verdict) => verdict,
            Err(err) => {
                first_error.get_or_insert(err);
                continue;
            }
        };
        is_flagged |= verdict.flagged();
        not_evaluated.extend_from_slice(verdict.not_evaluated());
        findings.extend(
            verdict.findings().iter().map(|finding| place(number, finding)),
        );
        highest = highest.into_iter().chain(verdict.score()).reduce(f64::max);
    }
    if let Some(err) = first_error.filter(|_| !is_flagged) {
        return Err(err.clone());
    }
    let verdict = Verdict::new(is_flagged)
        .with_findings(findings)
        .with_not_evaluated(not_evaluated);
    match highest {
        Some(score) => verdict.with_score(score),
        None => Ok(verdict),
    }
}

/// Lets the scores decide the flags, if there is a threshold.
pub fn judge_by(answers: &mut [Answer], threshold: Option<f64>) {
    if let Some(threshold) = threshold {
        answers
            .iter_mut()
            .flatten()
            .for_each(|verdict| verdict.judge_by(threshold));
    }
}

/// Leaves out what may repeat the text: an error's message, or a rewrite.
pub fn withhold_error(answer: &mut Answer) {
    match answer {
        Ok(verdict) => verdict.drop_rewrite(),
        Err(err) => *err = failure(WITHHELD, err.is_of_the_whole),
    }
}

fn failure(message: &str, is_of_the_whole: bool) -> DetectError {
    let mut err = DetectError::new(message);
    err.is_of_the_whole = is_of_the_whole;
    err
}

/// An answer in the words of the command protocol. A rewrite is the user's
/// text, and no figure rests on it, so it is not stored.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum StoredAnswer {
    Error {
        error: String,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_of_the_whole: bool,
    },
    Verdict {
        flagged: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        score: Option<f64>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        findings: Vec<Finding>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        not_evaluated: Vec<String>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_of_the_whole: bool,
    },
}

impl From<&Answer> for StoredAnswer {
    fn from(answer: &Answer) -> StoredAnswer {
        match answer {
            Err(err) => StoredAnswer::Error {
                error: err.to_string(),
                is_of_the_whole: err.is_of_the_whole,
            },
            Ok(verdict) => StoredAnswer::Verdict {
                flagged: verdict.flagged(),
                score: verdict.score(),
                findings: verdict.findings().to_vec(),
                not_evaluated: verdict.not_evaluated().to_vec(),
                is_of_the_whole: verdict.is_of_the_whole,
            },
        }
    }
}

impl StoredAnswer {
    pub fn into_answer(self) -> Answer {
        match self {
            StoredAnswer::Error { error, is_of_the_whole } => {
                Err(failure(&error, is_of_the_whole))
            }
            StoredAnswer::Verdict {
                flagged,
                score,
                findings,
                not_evaluated,
                is_of_the_whole,
            } => {
                let mut verdict = Verdict::new(flagged)
                    .with_findings(findings)
                    .with_not_evaluated(not_evaluated);
                verdict.is_of_the_whole = is_of_the_whole;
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
