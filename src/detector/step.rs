//! Checks that a program which did not end well was still in step.
//!
//! Replies carry no ids. A program that once answers twice gives every later
//! answer one request late, and that shows only at its end, as an answer left
//! over. If it crashes or is killed first, nothing shows.
//!
//! Two of its replies are then enough to tell. Within a streak of like replies
//! being late changes nothing, so only the last of a streak can be wrong, and
//! it is wrong whenever the program was late by then. So a fresh program is
//! asked again about the last text of each of the two last streaks.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Mutex,
};

use super::{
    backend::Backend,
    query::{KeptQuery, Query},
    reply::{Reply, Turn},
};
use crate::{
    model::lock,
    remote::failure::{Failure, FailureKind},
};

/// A detector may be noisy, so it has this many tries to repeat a reply.
const TRIES: usize = 3;

/// Numbers the replies of each running program.
#[derive(Default)]
pub struct Turns(Mutex<HashMap<i64, Reply>>);

impl Turns {
    /// Returns a reply with its turn. The first has none, as it cannot be late.
    pub fn number(&self, child: i64, mut reply: Reply) -> Reply {
        let mut latest = lock(&self.0);
        reply.turn = latest.get(&child).map(|last| {
            let (number, streak) =
                last.turn.map_or((0, 0), |turn| (turn.number, turn.streak));
            Turn {
                child,
                number: number + 1,
                streak: streak + i64::from(!last.is_like(&reply)),
            }
        });
        latest.insert(child, reply.clone());
        reply
    }
}

/// A text with the reply that was credited to it.
pub struct Witness {
    pub turn: Turn,
    query: KeptQuery,
    reply: Reply,
}

/// By child and streak.
#[derive(Default)]
pub struct Witnesses(Mutex<BTreeMap<i64, BTreeMap<i64, Witness>>>);

impl Witnesses {
    pub fn note(&self, query: Query, reply: &Reply) {
        let Some(turn) = reply.turn else { return };
        let mut children = lock(&self.0);
        let streaks = children.entry(turn.child).or_default();
        if streaks
            .get(&turn.streak)
            .is_none_or(|known| known.turn.number < turn.number)
        {
            streaks.insert(
                turn.streak,
                Witness { turn, query: query.keep(), reply: reply.clone() },
            );
        }
        if streaks.len() > 2 {
            streaks.pop_first();
        }
    }

    pub fn take(&self) -> Vec<Witness> {
        std::mem::take(&mut *lock(&self.0))
            .into_values()
            .flat_map(BTreeMap::into_values)
            .collect()
    }
}

impl Witness {
    /// Reports whether the reply can have been to this text. It fails if the
    /// backend answers nothing, so that nobody can tell.
    pub fn holds(&self, backend: &dyn Backend) -> Result<bool, Failure> {
        let ask = |query: Query| backend.ask(&[query]).remove(0);
        let mut others: Vec<Reply> = Vec::new();
        for _ in 0..TRIES {
            match ask(self.query.get()) {
                Ok(reply) if reply.is_like(&self.reply) => return Ok(true),
                Ok(reply) => others.push(reply),
                // An error that it reports itself may be a passing one.
                Err(failure) if failure.kind <= FailureKind::Rejected => {
                    return Ok(true);
                }
                Err(_) => {}
            }
        }
        match others.first() {
            // Noise shows nothing either way.
            Some(first) => {
                Ok(!others.iter().all(|other| other.is_like(first)))
            }
            // If it works on other texts, this one ends it, and was never answered.
            None => ask(Query::Text("Hello.")).map(|_| false),
        }
    }
}
