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

/// Leaves out an error's message, which may repeat the text.
pub fn redact(answer: &mut Answer) {
    if let Err(err) = answer {
        *err = DetectError::new(WITHHELD);
    }
}

/// An answer in the words of the command protocol.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Stored {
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

impl From<&Answer> for Stored {
    fn from(answer: &Answer) -> Stored {
        match answer {
            Err(err) => Stored::Error { error: err.to_string() },
            Ok(verdict) => Stored::Verdict {
                flagged: verdict.flagged(),
                score: verdict.score(),
                findings: verdict.findings().to_vec(),
                not_evaluated: verdict.not_evaluated().to_vec(),
            },
        }
    }
}

impl Stored {
    pub fn into_answer(self) -> Answer {
        match self {
            Stored::Error { error } => Err(DetectError::new(error)),
            Stored::Verdict { flagged, score, findings, not_evaluated } => {
                let verdict = Verdict::new(flagged)
                    .with_findings(findings)
                    .with_not_evaluated(not_evaluated);
                score.into_iter().try_fold(verdict, Verdict::with_score)
            }
        }
    }
}

/// For `#[serde(with)]` on one answer.
pub mod one {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Answer, Stored};

    pub fn serialize<S: Serializer>(
        answer: &Answer,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        Stored::from(answer).serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Answer, D::Error> {
        Stored::deserialize(from).map(Stored::into_answer)
    }
}

/// For `#[serde(with)]` on a list of answers.
pub mod many {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::{Answer, Stored};

    pub fn serialize<S: Serializer>(
        answers: &[Answer],
        out: S,
    ) -> Result<S::Ok, S::Error> {
        out.collect_seq(answers.iter().map(Stored::from))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Vec<Answer>, D::Error> {
        let stored = Vec::<Stored>::deserialize(from)?;
        Ok(stored.into_iter().map(Stored::into_answer).collect())
    }
}
