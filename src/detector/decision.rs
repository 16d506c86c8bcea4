//! How a detector's replies become verdicts. It can change without making the cache stale.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use super::reply::Reply;
use crate::model::{Answer, Warning};

/// The score from which a text is flagged, unless the user says otherwise.
const THRESHOLD: f64 = 0.5;

#[derive(Clone)]
pub struct Decision {
    /// The user's, if there is one.
    threshold: Option<f64>,
    pub exclude_rule_ids: Vec<String>,
    /// Whether the default threshold has been put to a score that is no probability.
    is_off_scale: Arc<AtomicBool>,
}

impl Decision {
    pub fn new(
        threshold: Option<f64>,
        exclude_rule_ids: Vec<String>,
    ) -> Decision {
        Decision { threshold, exclude_rule_ids, is_off_scale: Arc::default() }
    }

    /// Returns the same decision, with no score held against it.
    pub fn afresh(&self) -> Decision {
        Decision::new(self.threshold, self.exclude_rule_ids.clone())
    }

    pub fn threshold(&self) -> f64 {
        self.threshold.unwrap_or(THRESHOLD)
    }

    pub fn verdict(&self, reply: Reply) -> Answer {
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
