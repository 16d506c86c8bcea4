//! When to give up on a program or a service that gives no answers.

use std::sync::Mutex;

use super::failure::{Failure, FailureKind};
use crate::model::lock;

/// What failures may cost, in all, before a target has ever answered.
const ALLOWANCE: u32 = 96;

/// How long to bear with a target.
#[derive(Clone, Copy)]
pub struct Patience {
    /// What one failure of each kind takes from the allowance.
    rejected: u32,
    wrong: u32,
    silent: u32,
    /// How many silences in a row to bear from one that has answered before.
    silences_in_a_row: u32,
}

impl Patience {
    /// Gives up after 96 rejected texts, 12 wrong answers or 3 silences, or a
    /// mixture in proportion.
    pub const DETECTOR: Patience = Patience {
        rejected: 1,
        wrong: ALLOWANCE / 12,
        silent: ALLOWANCE / 3,
        silences_in_a_row: 50,
    };
    /// Gives up after 4 silences. An agent's other failures are quick, and are results.
    pub const AGENT: Patience = Patience {
        rejected: 0,
        wrong: 0,
        silent: ALLOWANCE / 4,
        silences_in_a_row: u32::MAX,
    };
}

/// Why a target is no longer asked, with its last failure.
#[derive(Clone)]
pub struct GivenUp {
    pub had_answered: bool,
    pub failure: Failure,
}

pub struct Health {
    patience: Patience,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    has_answered: bool,
    spent: u32,
    silences_in_a_row: u32,
    given_up: Option<GivenUp>,
}

impl Health {
    pub fn new(patience: Patience) -> Health {
        Health { patience, state: Mutex::default() }
    }

    pub fn given_up(&self) -> Option<GivenUp> {
        lock(&self.state).given_up.clone()
    }

    /// Notes how one call went, which may have had several results.
    pub fn note<T>(&self, results: &[Result<T, Failure>]) {
        let state = &mut *lock(&self.state);
        state.has_answered |= results.iter().any(Result::is_ok);
        let failures =
            results.iter().filter_map(|result| result.as_ref().err());
        let Some(worst) = failures.max_by_key(|failure| failure.kind) else {
            state.silences_in_a_row = 0;
            return;
        };
        state.spent = state.spent.saturating_add(match worst.kind {
            FailureKind::Blocked | FailureKind::Rejected => {
                self.patience.rejected
            }
            FailureKind::Wrong => self.patience.wrong,
            FailureKind::Silent => self.patience.silent,
            FailureKind::Fatal => ALLOWANCE,
        });
        if worst.kind == FailureKind::Silent {
            state.silences_in_a_row += 1;
        } else {
            state.silences_in_a_row = 0;
        }
        let is_hopeless = worst.kind == FailureKind::Fatal
            || !state.has_answered && state.spent >= ALLOWANCE
            || state.silences_in_a_row >= self.patience.silences_in_a_row;
        if is_hopeless && state.given_up.is_none() {
            state.given_up = Some(GivenUp {
                had_answered: state.has_answered,
                failure: worst.clone(),
            });
        }
    }
}
