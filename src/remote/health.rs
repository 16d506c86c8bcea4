//! When to give up on a program or a service that gives no answers.
//!
//! A run of failures may be the fault of the texts. So before a target is
//! given up, its caller gets to try it on a text that should work.

use std::sync::Mutex;

use super::failure::{Failure, FailureKind};
use crate::model::lock;

/// What a run of failures may cost.
const ALLOWANCE: u32 = 96;

/// How long to bear with a target: what each failure takes from the allowance.
#[derive(Clone, Copy)]
pub struct Patience {
    rejected: u32,
    wrong: u32,
    silent: u32,
    /// Any failure of a target that has answered before.
    later: u32,
    /// How many calls may fail before the first answer, whatever the cause.
    first_calls: u32,
}

impl Patience {
    /// Tests a target after 12 failures in a row. Before its first answer, 3
    /// silences are enough, and texts that it turns down weigh little.
    pub const DETECTOR: Patience = Patience {
        rejected: 1,
        wrong: ALLOWANCE / 12,
        silent: ALLOWANCE / 3,
        later: ALLOWANCE / 12,
        first_calls: 80,
    };
    /// Gives up after 4 silences. An agent's other failures are results.
    pub const AGENT: Patience = Patience {
        rejected: 0,
        wrong: 0,
        silent: ALLOWANCE / 4,
        later: 0,
        first_calls: u32::MAX,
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
    failed_calls: u32,
    spent: u32,
    given_up: Option<GivenUp>,
}

impl Health {
    pub fn new(patience: Patience) -> Health {
        Health { patience, state: Mutex::default() }
    }

    pub fn given_up(&self) -> Option<GivenUp> {
        lock(&self.state).given_up.clone()
    }

    /// Notes that it has answered, in this run or an earlier one.
    pub fn note_answer(&self) {
        lock(&self.state).has_answered = true;
    }

    /// Notes how one call went, which may have had several results. Other
    /// callers wait while `is_alive` makes its test.
    pub fn note<T>(
        &self,
        results: &[Result<T, Failure>],
        is_alive: impl FnOnce() -> bool,
    ) {
        let state = &mut *lock(&self.state);
        let failures =
            results.iter().filter_map(|result| result.as_ref().err());
        let worst = failures.max_by_key(|failure| failure.kind);
        let is_fatal = worst.is_some_and(|f| f.kind == FailureKind::Fatal);
        if results.iter().any(Result::is_ok) && !is_fatal {
            state.has_answered = true;
            state.spent = 0;
            return;
        }
        let (Some(worst), None) = (worst, &state.given_up) else { return };
        state.failed_calls = state.failed_calls.saturating_add(1);
        state.spent += match worst.kind {
            _ if state.has_answered => self.patience.later,
            FailureKind::Silent => self.patience.silent,
            FailureKind::Wrong => self.patience.wrong,
            _ => self.patience.rejected,
        };
        let mut is_hopeless = is_fatal
            || !state.has_answered
                && state.failed_calls >= self.patience.first_calls;
        if state.spent >= ALLOWANCE && !is_hopeless {
            state.spent = 0;
            state.failed_calls = state.failed_calls.saturating_add(1);
            is_hopeless = !is_alive();
        }
        if is_hopeless {
            state.given_up = Some(GivenUp {
                had_answered: state.has_answered,
                failure: worst.clone(),
            });
        }
    }
}
