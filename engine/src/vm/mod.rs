//! The exact matcher: a backtracker that remembers its failures.
//!
//! It tries choices in Python's order, so it finds the match that Python
//! finds. Each choice that fails is recorded in the [`Memo`] and not tried
//! again, which keeps the work linear in the text. A failure that depended on
//! a back-reference is remembered only until the captured text changes, so
//! there the [`Budget`] is the bound.
//!
//! Look-behinds run right to left (`BACK`). They count positions from the end
//! of the text, so that the same code, always counting up, serves both ways.

mod choices;
mod memo;
mod registers;
mod runs;
mod state;

use std::ops::Range;

pub use self::state::{Cache, Matcher};
use crate::{
    alphabet::{self, EDGE},
    budget::{Budget, Exhausted},
    charset::CharSets,
    haystack::Haystack,
    program::{Arm, Inst, Pc, Program},
    syntax::{Anchor, UNBOUNDED},
};

impl<'a> Matcher<'a> {
    pub fn new(
        program: &'a Program,
        sets: &'a CharSets,
        text: &'a Haystack,
        budget: &'a mut Budget,
        cache: &'a mut Cache,
    ) -> Matcher<'a> {
        cache.memo.reset(program.insts.len(), text.codes.len());
        cache.referenced.clear();
        cache.stack.clear();
        cache.registers.clear();
        cache.registers.resize(program.registers as usize, Default::default());
        let lasting = usize::MAX;
        Matcher { program, sets, text, budget, cache, lasting }
    }

    /// Returns the positions of the match at the first of `starts` to have
    /// one.
    pub fn find(
        &mut self,
        starts: impl Iterator<Item = u32>,
    ) -> Result<Option<Range<u32>>, Exhausted> {
        let Arm { pc, ref first } = self.program.start;
        let opening = &self.program.insts[pc as usize];
        let mut untried = 0;
        for start in starts {
            if start < untried || !first.has(self.text.codes[start as usize]) {
                continue;
            }
            // As in `\b\w+`. Testing it here saves a call for most starts.
            if let Inst::Anchor { anchor, .. } = *opening
                && !self.holds(anchor, start)
            {
                continue;
            }
            if let Some(end) = self.matches::<false>(pc, start)? {
                return Ok(Some(start..end));
            }
            // As in `\w+@`. From later in the run it would have no new ends.
            if let Inst::Run(run) = opening
                && run.max == UNBOUNDED
            {
                untried = self.extent::<false>(pc, start, run)?;
            }
        }
        Ok(None)
    }

    /// Runs from `pc` to its `Match`, and returns where that was reached.
    fn matches<const BACK: bool>(
        &mut self,
        mut pc: Pc,
        mut at: u32,
    ) -> Result<Option<u32>, Exhausted> {
        let base = self.cache.stack.len();
        loop {
            self.budget.spend(1)?;
            let next = match self.program.insts[pc as usize] {
                Inst::Match => {
                    self.commit(base);
                    return Ok(Some(at));
                }
                Inst::Chars { ref sets, next } => (at..)
                    .zip(sets)
                    .all(|(at, &set)| {
                        self.text.is_in(
                            self.ahead::<BACK>(at),
                            &self.sets[set],
                            self.sets,
                        )
                    })
                    .then_some((next, at + sets.len() as u32)),
                Inst::Anchor { anchor, next } => self
                    .holds(anchor, self.mirror::<BACK>(at))
                    .then_some((next, at)),
                Inst::Fork { ref arms, looping } => {
                    self.fork::<BACK>(pc, at, arms, looping)?
                }
                Inst::Run(ref run) => self.run::<BACK>(pc, at, run)?,
                Inst::Look { body, behind, negated, next } => {
                    let here = self.mirror::<BACK>(at);
                    let end = if behind {
                        self.matches::<true>(body, self.mirror::<true>(here))?
                    } else {
                        self.matches::<false>(body, here)?
                    };
                    (end.is_some() != negated).then_some((next, at))
                }
                Inst::Atomic { body, next } => {
                    self.matches::<BACK>(body, at)?.map(|end| (next, end))
                }
                Inst::Save { register, next } => {
                    self.save(register, self.mirror::<BACK>(at))?;
                    Some((next, at))
                }
                Inst::Backref { register, ignore_case, next } => self
                    .backref::<BACK>(register, ignore_case, at)?
                    .map(|end| (next, end)),
                Inst::Progress { register, again, exit } => {
                    let began_here = self.holds_position::<BACK>(register, at);
                    Some((if began_here { exit } else { again }, at))
                }
            };
            (pc, at) = match next {
                Some(next) => next,
                None if self.cache.stack.len() == base => return Ok(None),
                None => match self.backtrack::<BACK>(base)? {
                    Some(next) => next,
                    None => return Ok(None),
                },
            };
        }
    }

    #[inline]
    fn holds(&self, anchor: Anchor, position: u32) -> bool {
        let before = self.text.codes[position as usize - 1];
        let after = self.text.codes[position as usize];
        let boundary = alphabet::is_word(before) != alphabet::is_word(after);
        match anchor {
            Anchor::Start => before == EDGE,
            Anchor::End => after == EDGE,
            Anchor::WordBoundary => boundary,
            Anchor::NotWordBoundary => !boundary,
        }
    }
}
