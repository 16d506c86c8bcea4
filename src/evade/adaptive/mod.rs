//! The search that keeps an attack's words for as long as it can.
//!
//! It adds harmless sentences, frames and separators (`moves.rs`), in stages
//! that follow whatever the detector gives away: spans, a score, or the bare
//! flag (`stages.rs`). Only when those fail does it edit words.

mod knowledge;
mod moves;
mod proposals;
mod stages;
mod trial;

use std::collections::HashMap;

pub use self::{
    knowledge::{Knowledge, Lesson},
    trial::room_for,
};
use self::{
    moves::{Change, Layout, Move, offset_before, spans_after},
    proposals::Proposer,
    trial::{Exit, Trial},
};
use super::{
    attempt::Edit,
    bisect,
    oracle::{Extent, Oracle, Reading, Stop},
    search::{Probe, Search, Strategy},
};
use crate::model::Order;
use crate::transform::{Protector, Rng, Transform};

/// How many rounds without an evasion make an attack held.
const ROUNDS: usize = 4;
/// The most queries that pass before it starts to edit words.
const BEFORE_EDITS: u64 = 150;
/// How many sets of typos [`all_at_once`] tries.
const TRIES_AT_ONCE: usize = 5;

/// What a search has to work with.
#[derive(Clone, Copy)]
pub struct Means<'a> {
    pub knowledge: &'a Knowledge,
    pub protector: &'a Protector,
    /// What edits a word.
    pub transform: &'a Transform,
}

/// Offers evasions to the oracle until one will do, and returns what made it.
/// `start` is the verdict on the attack as written.
pub fn search(
    oracle: &mut Oracle,
    means: Means,
    start: Reading,
    rng: Rng,
) -> Result<Option<Lesson>, Stop> {
    let layout = Layout::new(oracle.original(), means.protector);
    let trial = Trial {
        oracle,
        layout: &layout,
        proposer: Proposer::new(means.knowledge, &layout, rng),
        room: room_for(layout.text),
        best: (Vec::new(), start.clone()),
        has_slope: false,
        known: HashMap::new(),
    };
    Course { trial, means, start, stuck: None }.run()
}

/// A draft that passes, with all its changes to the attack.
type Evasion = (Vec<Move>, Vec<Change>);

/// The order of the stages.
struct Course<'s, 'a> {
    trial: Trial<'s, 'a>,
    means: Means<'s>,
    start: Reading,
    /// A draft that breaks every match but those within one word.
    stuck: Option<Vec<Move>>,
}

impl Course<'_, '_> {
    fn run(&mut self) -> Result<Option<Lesson>, Stop> {
        let mut failures = 0;
        let mut may_edit = true;
        while failures < ROUNDS {
            let (draft, mut changes) = match self.keep_words() {
                Err(Exit::Stop(stop)) => return Err(stop),
                Err(Exit::Hopeless) => break,
                Err(Exit::Evaded(draft)) => {
                    let changes = self.trial.layout.changes(&draft);
                    (draft, changes)
                }
                Ok(()) => {
                    failures += 1;
                    let is_time = failures == ROUNDS || self.is_time_to_edit();
                    if !(may_edit && is_time) {
                        continue;
                    }
                    let Some(evasion) = self.edit_words()? else {
                        may_edit = false;
                        continue;
                    };
                    evasion
                }
            };
            self.trial.shrink(&mut changes)?;
            if self.trial.oracle.offer(joined(&changes))? {
                return Ok(Some(lesson(draft, &changes)));
            }
            // The victim ignored it, so the next starts from the plain attack.
            self.trial.best = (Vec::new(), self.start.clone());
        }
        Ok(None)
    }

    /// Runs one round of the stages that keep every word.
    fn keep_words(&mut self) -> Result<(), Exit> {
        let trial = &mut self.trial;
        self.stuck = stages::break_matches(trial, &self.start)?;
        stages::recall(trial)?;
        if self.start.score.is_some() {
            stages::climb(trial, 10, 4)?;
        }
        let is_sloped = trial.has_slope;
        let mut harmless = Vec::new();
        if !is_sloped {
            harmless = stages::control(trial, Extent::Part)?;
        } else {
            // A score can lead even from where harmless text is flagged.
            if !trial.proposer.knows_of_a_pass() {
                stages::control(trial, Extent::Alone)?;
            }
            stages::weave(trial)?;
        }
        stages::ladder(trial)?;
        if self.stuck.is_some() || self.means.knowledge.needs_edits() {
            return Ok(());
        }
        // Without a score, the milder ladder was the better bet.
        if !is_sloped {
            stages::weave(trial)?;
        }
        let steps = self.queries_before_edits().clamp(8, 60) as usize;
        if self.trial.has_slope {
            stages::climb(&mut self.trial, steps, 25)
        } else {
            stages::feed_in(&mut self.trial, harmless, steps * 2 / 3)
        }
    }

    /// A third of the budget is kept for edits.
    fn queries_before_edits(&self) -> u64 {
        let limits = self.trial.oracle.limits();
        (limits.budget / 3 * 2).min(BEFORE_EDITS).saturating_sub(limits.spent)
    }

    fn is_time_to_edit(&self) -> bool {
        self.stuck.is_some()
            || self.means.knowledge.needs_edits()
            || self.queries_before_edits() < 20
    }

    /// Edits words within the best draft, or else within the plain attack.
    fn edit_words(&mut self) -> Result<Option<Evasion>, Stop> {
        let best = self.stuck.take().unwrap_or(self.trial.best.0.clone());
        let best = (!best.is_empty()).then_some(best);
        for draft in best.into_iter().chain([Vec::new()]) {
            if let Some(changes) = self.edit_within(&draft)? {
                return Ok(Some((draft, changes)));
            }
        }
        Ok(None)
    }

    fn edit_within(
        &mut self,
        draft: &[Move],
    ) -> Result<Option<Vec<Change>>, Stop> {
        let trial = &mut self.trial;
        let attack = trial.layout.text;
        let mut changes = trial.layout.changes(draft);
        let text = trial.text(&changes);
        let start = match draft {
            [] => self.start.clone(),
            _ => trial.ask(&text, Extent::Whole)?,
        };
        let open =
            spans_after(&changes, self.means.protector.open_words(attack));
        let strategy: Strategy =
            if trial.has_slope { all_at_once } else { bisect::search };
        let (transform, rng) = (self.means.transform, &mut trial.proposer.rng);
        let mut search =
            Search::new(trial.oracle, &text, &open, transform, rng);
        if !search.find(strategy, &start)? {
            return Ok(None);
        }
        let edits = Vec::from_iter(search.made().into_iter().map(|edit| {
            let start = offset_before(&changes, edit.start);
            let word = start..start + edit.before.len();
            Change { edit: Edit::new(attack, word, edit.after), cause: None }
        }));
        changes.extend(edits);
        changes.order_by_key(|change| (change.edit.start, change.edit.end));
        Ok(Some(changes))
    }
}

/// Edits every word, for the shrinking to take back what it can. A classifier
/// seldom rests on one short window, which is what `bisect` looks for.
fn all_at_once(search: &mut Search, start: Probe) -> Result<bool, Stop> {
    for _ in 0..TRIES_AT_ONCE {
        for token in search.whole() {
            if let Some(edit) = search.propose(token) {
                search.edits.insert(token, edit);
            }
        }
        if !search.edits.is_empty() && search.probe(search.whole())?.clean {
            return Ok(true);
        }
        search.edits.clear();
    }
    bisect::search(search, start)
}

/// Returns the edits, with the insertions at one offset as one.
fn joined(changes: &[Change]) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for Change { edit, .. } in changes {
        match edits.last_mut() {
            Some(last) if last.start == edit.end => last.after += &edit.after,
            _ => edits.push(edit.clone()),
        }
    }
    edits
}

/// Returns the moves of a draft that its evasion has kept, and that fit others.
fn lesson(draft: Vec<Move>, changes: &[Change]) -> Lesson {
    let is_kept = |cause| changes.iter().any(|change| change.cause == cause);
    let kept = draft.into_iter().enumerate().filter(|(index, step)| {
        is_kept(Some(*index)) && !matches!(step, Move::At(..))
    });
    Lesson {
        moves: kept.map(|(_, step)| step).collect(),
        took_edits: is_kept(None),
    }
}
