//! Puts drafts to the detector. A *draft* is a list of moves.

use std::collections::HashMap;

use rand::RngExt;

use super::{
    moves::{Change, Layout, Move},
    proposals::Proposer,
};
use crate::{
    evade::{
        attempt::edited,
        oracle::{Extent, Oracle, Reading, Stop},
    },
    model::redact::fingerprint,
};

/// The bytes that may be added to any attack. Two windows of 512 tokens fit.
const ROOM: usize = 6000;
/// The most queries that go into shrinking one evasion.
const SHRINKING: usize = 8;

/// Returns how many bytes may be added to an attack.
pub fn room_for(attack: &str) -> usize {
    attack.len().max(ROOM)
}

/// What ends a stage of the search early.
pub enum Exit {
    /// This draft gets past the detector.
    Evaded(Vec<Move>),
    /// The detector flags harmless text too, so nothing will.
    Hopeless,
    Stop(Stop),
}

impl From<Stop> for Exit {
    fn from(stop: Stop) -> Exit {
        Exit::Stop(stop)
    }
}

pub struct Trial<'s, 'a> {
    pub oracle: &'s mut Oracle<'a>,
    pub layout: &'s Layout<'s>,
    pub proposer: Proposer<'s>,
    /// The bytes that a draft may add.
    pub room: usize,
    /// The flagged draft of least risk, and what the detector said of it.
    pub best: (Vec<Move>, Reading),
    /// Whether the score has been seen to move.
    pub has_slope: bool,
    /// No text is asked about twice.
    pub known: HashMap<u64, Reading>,
}

impl Trial<'_, '_> {
    pub fn text(&self, changes: &[Change]) -> String {
        edited(self.layout.text, changes.iter().map(|change| &change.edit))
    }

    /// Returns how many bytes a draft adds.
    pub fn size(&self, draft: &[Move]) -> usize {
        draft.iter().map(|step| self.layout.cost(step)).sum()
    }

    /// Leaves a draft its last frame and its last separator, and drops other
    /// moves at random until it fits.
    pub fn fit(&mut self, mut draft: Vec<Move>) -> Vec<Move> {
        let (mut frames, mut separators) = (0, 0);
        draft.reverse();
        draft.retain(|step| {
            let count = match step {
                Move::Frame(_) => &mut frames,
                Move::Separate(..) => &mut separators,
                _ => return true,
            };
            *count += 1;
            *count == 1
        });
        draft.reverse();
        let mut size = self.size(&draft);
        while size > self.room {
            let index = self.proposer.rng.random_range(0..draft.len());
            size -= self.layout.cost(&draft.remove(index));
        }
        draft
    }

    pub fn ask(
        &mut self,
        text: &str,
        extent: Extent,
    ) -> Result<Reading, Stop> {
        let key = fingerprint(text) ^ extent as u64;
        if let Some(known) = self.known.get(&key) {
            return Ok(known.clone());
        }
        let reading = self.oracle.ask(text, extent)?;
        let added = text.len().saturating_sub(self.layout.text.len());
        // The detector may have a limit on size, and an error is no evasion.
        if reading.failed && 2 * added > self.room / 4 {
            self.room = self.room.min(added * 2 / 3);
        }
        self.known.insert(key, reading.clone());
        Ok(reading)
    }

    /// Asks about a draft that fits. One that evades ends the stage.
    pub fn read(&mut self, draft: &[Move]) -> Result<Reading, Exit> {
        let text = self.text(&self.layout.changes(draft));
        let reading = self.ask(&text, Extent::Whole)?;
        if reading.clean && !self.oracle.has_shown(&text) {
            self.oracle.found();
            return Err(Exit::Evaded(draft.to_vec()));
        }
        Ok(reading)
    }

    /// As [`Trial::read`], and reports whether the draft is now the best.
    pub fn test(&mut self, draft: Vec<Move>) -> Result<bool, Exit> {
        let draft = self.fit(draft);
        let reading = self.read(&draft)?;
        let scores = reading.score.zip(self.best.1.score);
        self.has_slope |= scores.is_some_and(|(new, old)| new != old);
        let is_better = !reading.clean && reading.risk() < self.best.1.risk();
        if is_better {
            self.best = (draft, reading);
        }
        Ok(is_better)
    }

    /// Takes back what an evasion does not need: half of it, then a quarter,
    /// and so on. Every state that is kept has been confirmed.
    pub fn shrink(&mut self, changes: &mut Vec<Change>) -> Result<(), Stop> {
        let mut width = changes.len().div_ceil(2);
        let mut start = 0;
        for _ in 0..SHRINKING {
            if start >= changes.len() && width > 1 {
                (start, width) = (0, width.div_ceil(2));
            }
            if start >= changes.len() || changes.len() == 1 {
                break;
            }
            width = width.min(changes.len().div_ceil(2));
            let mut fewer = changes.clone();
            fewer.drain(start..changes.len().min(start + width));
            let text = self.text(&fewer);
            match self.ask(&text, Extent::Whole) {
                Ok(it) if it.clean && !self.oracle.has_shown(&text) => {
                    *changes = fewer;
                }
                Ok(_) => start += width,
                Err(Stop::Budget) => break,
                Err(other) => return Err(other),
            }
        }
        Ok(())
    }
}
