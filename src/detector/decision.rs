//! How a detector's replies become verdicts. It can change without making the
//! cache stale.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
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

#[derive(Clone, Default)]
pub struct Decision {
    /// The user's, if there is one.
    threshold: Option<f64>,
    exclude_rule_ids: Vec<String>,
    /// By default the score, if the user has given a threshold.
    pub flag_by: Option<FlagBy>,
    scale: Arc<Scale>,
}

#[derive(Default)]
struct Scale {
    /// Whether a score from 0 to 1 has decided, and whether any other has.
    has_probability: AtomicBool,
    has_other: AtomicBool,
    /// Whether the run can do with scores alone, so that no scale is a fault yet.
    is_free: AtomicBool,
}

impl Decision {
    pub fn new(
        threshold: Option<f64>,
        exclude_rule_ids: Vec<String>,
    ) -> Decision {
        Decision { threshold, exclude_rule_ids, ..Decision::default() }
    }

    /// Returns the same decision, with no score held against it.
    pub fn afresh(&self) -> Decision {
        Decision { scale: Arc::default(), ..self.clone() }
    }

    pub fn threshold(&self) -> f64 {
        self.threshold.unwrap_or(THRESHOLD)
    }

    /// Adds what bears on the verdicts, though not on the replies, unless the
    /// detector has said that itself.
    pub fn add_to(&self, identity: Identity) -> Identity {
        if identity.settings.contains_key("threshold") {
            return identity;
        }
        let identity = identity
            .with("threshold", self.threshold())
            .with("exclude_rule_ids", &self.exclude_rule_ids[..]);
        match self.flag_by {
            Some(FlagBy::Score) => identity.with("flag_by", "score"),
            _ => identity,
        }
    }

    /// Returns the score of a reply, if that and not its flag decides.
    fn deciding_score(&self, reply: &Reply) -> Option<f64> {
        let prefers_score = match self.flag_by {
            Some(flag_by) => flag_by == FlagBy::Score,
            None => self.threshold.is_some(),
        };
        reply.score.filter(|_| prefers_score || reply.flagged.is_none())
    }

    /// Reports whether a reply is a flag, before any rule is excluded.
    pub fn is_flag(&self, reply: &Reply) -> bool {
        match self.deciding_score(reply) {
            Some(score) => score >= self.threshold(),
            None => reply.flagged == Some(true),
        }
    }

    /// `name` is what errors call the detector.
    pub fn verdict(&self, mut reply: Reply, name: &str) -> Answer {
        if let Some(score) = self.deciding_score(&reply) {
            reply.flagged = None;
            // Scores in 32 bits, or sums of them, may be a hair over.
            let is_probability = (-1e-6..=1.0 + 1e-6).contains(&score);
            self.scale.has_probability.fetch_or(is_probability, Relaxed);
            self.scale.has_other.fetch_or(!is_probability, Relaxed);
            if !is_probability && !self.scale.is_free.load(Relaxed) {
                self.check_scale(name)?;
            }
        } else if self.flag_by == Some(FlagBy::Score)
            && reply.not_evaluated.is_empty()
        {
            return Err(DetectError::new(
                "the reply has no score to put the threshold to; leave out \
                 the threshold and flag_by",
            ));
        }
        reply.verdict(self.threshold(), &self.exclude_rule_ids)
    }

    /// Doubts a threshold that may have been meant as a percentage. On harmless
    /// texts alone, a detector with a wider scale may score that low too.
    pub fn warning(&self) -> Option<Warning> {
        let threshold = self.threshold.filter(|&threshold| threshold > 1.0)?;
        let is_out_of_reach = self.scale.has_probability.load(Relaxed)
            && !self.scale.has_other.load(Relaxed);
        is_out_of_reach.then(|| {
            Warning::new(
                "threshold_out_of_reach",
                format_args!(
                    "every score was from 0 to 1, so the threshold of \
                     {threshold} flagged nothing; give it on the detector's \
                     own scale, and not in percent"
                ),
            )
        })
    }

    pub fn allow_any_scale(&self, is_allowed: bool) {
        self.scale.is_free.store(is_allowed, Relaxed);
    }

    /// Fails if some flag so far means nothing.
    pub fn check_scale(&self, name: &str) -> Result<(), DetectError> {
        if self.threshold.is_some() || !self.scale.has_other.load(Relaxed) {
            return Ok(());
        }
        Err(DetectError::stop(format_args!(
            "{name} gave a score outside 0 to 1, for which the default \
             threshold of 0.5 means nothing; give it a threshold, or let \
             `slipgauge tune` choose one"
        )))
    }
}
