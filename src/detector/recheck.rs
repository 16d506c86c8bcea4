//! Asks a detector again about a few texts, to see whether the replies that
//! stand for them can be its own.
//!
//! They may not be for two reasons. A cache may hold the replies of a model
//! that has since changed. And a program that once answers twice gives every
//! later answer one request late. That shows at its end, as an answer left
//! over, unless it crashes or is killed first.

use std::{collections::BTreeMap, sync::Mutex};

use super::{
    query::{KeptQuery, Query},
    reply::{Reply, Turn},
};
use crate::{
    model::{Order, lock},
    remote::failure::{Failure, FailureKind},
};

/// A detector that samples has this many tries to repeat a usual reply. One
/// that does not needs only the first, unless the reply is not its own.
pub const TRIES: u32 = 50;

/// Puts questions to a detector, past its cache.
pub struct Recheck<'a> {
    pub ask: &'a dyn Fn(Query) -> Result<Reply, Failure>,
    pub is_flag: &'a dyn Fn(&Reply) -> bool,
    /// Whether the run uses rewrites, and not only verdicts.
    pub needs_rewrites: bool,
}

impl Recheck<'_> {
    /// Returns how many tries it takes to get the same verdict, or `None` if
    /// the detector does not give such a reply. Scores may be `slack` apart.
    pub fn tries_to_repeat(
        &self,
        query: Query,
        reply: &Reply,
        slack: f64,
        most_tries: u32,
    ) -> Result<Option<u32>, Failure> {
        let mut fresh = Vec::new();
        for _ in 0..most_tries {
            let again = (self.ask)(query)?;
            if !again.not_evaluated.is_empty() && again.flagged != Some(true) {
                let problem = "its verdict is incomplete";
                return Err(Failure::of(FailureKind::Rejected, problem));
            }
            fresh.push(again);
            let has_same_verdict = |other: &Reply| {
                other.flagged == reply.flagged
                    && (!self.needs_rewrites
                        || other.rewrite.is_some() == reply.rewrite.is_some())
                    && ((self.is_flag)(other) == (self.is_flag)(reply)
                        || score_fits(reply, [other], slack))
            };
            let findings_fit = fresh[0].findings == reply.findings
                || fresh.iter().any(|one| one.findings != fresh[0].findings);
            if let Some(place) = fresh.iter().position(has_same_verdict)
                && findings_fit
                && score_fits(reply, &fresh, slack)
            {
                return Ok(Some(place as u32 + 1));
            }
        }
        Ok(None)
    }

    /// Reports whether a program's reply can have been to its text. It fails
    /// if the program answers nothing, so that nobody can tell.
    pub fn was_in_step(&self, witness: &Witness) -> Result<bool, Failure> {
        const CRASHES: usize = 3;
        const SLACK: f64 = 1e-3;
        let Witness { query, reply, .. } = witness;
        for _ in 0..CRASHES {
            match self.tries_to_repeat(query.get(), reply, SLACK, TRIES) {
                Ok(tries) => return Ok(tries.is_some()),
                // An error that it reports itself may be a passing one.
                Err(failure) if failure.kind <= FailureKind::Rejected => {
                    return Ok(true);
                }
                Err(_) => {}
            }
        }
        // If it works on other texts, this one ends it and was never answered.
        (self.ask)(Query::HARMLESS).map(|_| false)
    }
}

/// Reports whether a score lies among others. Where those scatter, it may lie
/// as far outside them as they are apart.
fn score_fits<'a>(
    reply: &Reply,
    others: impl IntoIterator<Item = &'a Reply>,
    slack: f64,
) -> bool {
    let scores = others.into_iter().filter_map(|other| other.score);
    let range = scores
        .map(|score| (score, score))
        .reduce(|(low, high), (score, _)| (low.min(score), high.max(score)));
    match (reply.score, range) {
        (Some(score), Some((low, high))) => {
            let margin = high - low + slack * score.abs().max(1.0);
            (low - margin..=high + margin).contains(&score)
        }
        (score, range) => score.is_none() && range.is_none(),
    }
}

/// A text with the reply that was credited to it.
pub struct Witness {
    pub turn: Turn,
    pub is_from_cache: bool,
    query: KeptQuery,
    reply: Reply,
}

/// For each running program, its last reply and the last one unlike that.
///
/// If the program was late by then, one of the two is wrong: the reply to the
/// text before a change is the one that came after the change.
#[derive(Default)]
pub struct Witnesses(Mutex<BTreeMap<i64, Vec<Witness>>>);

impl Witnesses {
    pub fn note(&self, query: Query, reply: &Reply, is_from_cache: bool) {
        let Some(turn) = reply.turn else { return };
        let mut children = lock(&self.0);
        let kept = children.entry(turn.child).or_default();
        kept.push(Witness {
            turn,
            is_from_cache,
            query: query.keep(),
            reply: reply.clone(),
        });
        kept.order_by_key(|witness| -witness.turn.number);
        kept.dedup_by(|earlier, later| earlier.reply.is_like(&later.reply));
        kept.truncate(2);
    }

    pub fn take(&self) -> Vec<Witness> {
        std::mem::take(&mut *lock(&self.0)).into_values().flatten().collect()
    }
}
