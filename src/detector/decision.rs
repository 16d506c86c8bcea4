//! How a detector's replies become verdicts. It can change without making the cache stale.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use serde::{Deserialize, Serialize};

use super::reply::Reply;
use crate::model::{Answer, DetectError, Identity, Warning};

/// The score from which a text is flagged, unless the user says otherwise.
const THRESHOLD: f64 = 0.5;

/// What decides, if a reply has both a flag and a score.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FlagBy {
    Reply,
    Score,
}

#[derive(Clone)]
pub struct Decision {
    /// The user's, if there is one.
    threshold: Option<f64>,
    exclude_rule_ids: Vec<String>,
    pub flag_by: FlagBy,
    /// Whether the default threshold has been put to a score that is no probability.
    is_off_scale: Arc<AtomicBool>,
}

impl Decision {
    pub fn new(
        threshold: Option<f64>,
        exclude_rule_ids: Vec<String>,
    ) -> Decision {
        Decision {
            threshold,
            exclude_rule_ids,
            flag_by: FlagBy::Reply,
            is_off_scale: Arc::default(),
        }
    }

    /// Returns the same decision, with no score held against it.
    pub fn afresh(&self) -> Decision {
        Decision { is_off_scale: Arc::default(), ..self.clone() }
    }

    pub fn threshold(&self) -> f64 {
        self.threshold.unwrap_or(THRESHOLD)
    }

    /// Adds what bears on the verdicts, though not on the replies.
    pub fn add_to(&self, identity: Identity) -> Identity {
        let identity = identity
            .with("threshold", self.threshold())
            .with("exclude_rule_ids", &self.exclude_rule_ids[..]);
        match self.flag_by {
            FlagBy::Reply => identity,
            FlagBy::Score => identity.with("flag_by", "score"),
        }
    }

    pub fn verdict(&self, mut reply: Reply) -> Answer {
        if self.flag_by == FlagBy::Score {
            if reply.score.is_some() {
                reply.flagged = None;
            } else if reply.not_evaluated.is_empty() {
                return Err(DetectError::new(
                    "the reply has no score to put the threshold to; leave out the threshold and flag_by",
                ));
            }
        }
        // Scores in 32 bits, or sums of them, may be a hair over.
        let is_probability =
            |score: f64| (-1e-6..=1.0 + 1e-6).contains(&score);
        if self.threshold.is_none()
            && reply.flagged.is_none()
            && !reply.score.is_none_or(is_probability)
        {
            self.is_off_scale.store(true, Ordering::Relaxed);
        }
        reply.verdict(self.threshold(), &self.exclude_rule_ids)
    }

    pub fn warning(&self, detector: &str) -> Option<Warning> {
        self.is_off_scale
            .load(Ordering::Relaxed)
            .then(|| Warning::ScoreOffScale { detector: detector.to_owned() })
    }
}
