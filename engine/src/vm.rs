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

use std::ops::Range;

use super::{
    alphabet::{self, EDGE},
    budget::{Budget, Exhausted},
    charset::CharSets,
    haystack::Haystack,
    memo::{self, Memo},
    program::{Arm, DONE, Inst, Order, Pc, Program, Run},
    syntax::{Anchor, UNBOUNDED},
};

/// Bounds memory as the budget bounds time.
const MAX_FRAMES: usize = 1 << 22;

/// Something to come back to when the current attempt fails.
#[derive(Clone, Copy, Debug)]
enum Frame {
    /// The arms of a fork from `arm` on are untried.
    Fork {
        pc: Pc,
        at: u32,
        arm: u32,
    },
    /// A run may end from `first` to `last`, and `end` is being tried.
    Run {
        pc: Pc,
        first: u32,
        last: u32,
        end: u32,
    },
    Restore {
        register: u32,
        value: Register,
    },
    /// A choice inside a look-around or atomic group that has matched.
    Spent,
}

#[derive(Clone, Copy, Debug, Default)]
struct Register {
    /// A position, or 0 while unset.
    position: u32,
    /// Where on the stack the frame lies that undoes this value.
    depth: u32,
}

/// The matcher's buffers, kept from search to search.
#[derive(Debug, Default)]
pub struct Cache {
    memo: Memo,
    /// Forks that fail while the `referenced` registers stay as they are.
    provisional: Memo,
    /// The registers that back-references have read in this search.
    referenced: Vec<u32>,
    stack: Vec<Frame>,
    registers: Vec<Register>,
}

/// The search for one pattern in one text.
pub struct Matcher<'a> {
    program: &'a Program,
    sets: &'a CharSets,
    text: &'a Haystack,
    budget: &'a mut Budget,
    cache: &'a mut Cache,
    /// Frames above this depth may fail because of what a group captured, so
    /// their failures are provisional.
    lasting: usize,
}

/// Where to go on, or `None` to backtrack.
type Next = Option<(Pc, u32)>;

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
        mut starts: impl Iterator<Item = u32>,
    ) -> Result<Option<Range<u32>>, Exhausted> {
        let Arm { pc, first } = &self.program.start;
        let attempt = |start: u32| {
            let viable = first.has(self.text.codes[start as usize]);
            let end = viable.then(|| self.matches::<false>(*pc, start))?;
            Some(end.transpose()?.map(|end| start..end))
        };
        starts.find_map(attempt).transpose()
    }

    /// Converts between a position and its count in the given direction.
    #[inline]
    fn mirror<const BACK: bool>(&self, at: u32) -> u32 {
        if BACK { self.text.codes.len() as u32 - at } else { at }
    }

    /// Returns the position of the character that would be consumed next.
    #[inline]
    fn ahead<const BACK: bool>(&self, at: u32) -> u32 {
        self.mirror::<BACK>(at) - u32::from(BACK)
    }

    #[inline]
    fn peek<const BACK: bool>(&self, at: u32) -> u8 {
        self.text.codes[self.ahead::<BACK>(at) as usize]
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

    #[inline]
    fn push(&mut self, frame: Frame) -> Result<(), Exhausted> {
        if self.cache.stack.len() == MAX_FRAMES {
            return Err(Exhausted);
        }
        self.cache.stack.push(frame);
        Ok(())
    }

    #[inline]
    fn fork<const BACK: bool>(
        &mut self,
        pc: Pc,
        at: u32,
        arms: &[Arm],
        looping: bool,
    ) -> Result<Next, Exhausted> {
        let code = self.peek::<BACK>(at);
        let Some(arm) = viable(arms, 0, code) else { return Ok(None) };
        let other = viable(arms, arm + 1, code);
        if other.is_some() || looping {
            if self.cache.memo.has_failed(pc, at)
                || self.has_failed_provisionally(pc, at)
            {
                return Ok(None);
            }
            let arm = other.unwrap_or(arms.len() as u32);
            self.push(Frame::Fork { pc, at, arm })?;
        }
        Ok(Some((arms[arm as usize].pc, at)))
    }

    #[inline]
    fn run<const BACK: bool>(
        &mut self,
        pc: Pc,
        at: u32,
        run: &Run,
    ) -> Result<Next, Exhausted> {
        let first = at + run.min;
        let last = self.extent::<BACK>(pc, at, run)?;
        if last < first {
            return Ok(None);
        }
        if run.order == Order::LongestOnly {
            let viable = run.next.first.has(self.peek::<BACK>(last));
            return Ok(viable.then_some((run.next.pc, last)));
        }
        let notes = self.cache.memo.run(pc);
        if let Some(won) = notes.won.filter(|won| (first..=last).contains(won))
        {
            return Ok(Some((DONE.pc, won)));
        }
        let (first, mut last) = notes.trim(first, last);
        if last < first {
            return Ok(None);
        }
        if run.max == UNBOUNDED {
            // Such a run fails as a whole, from some point to its very end.
            let failed = self.cache.memo.first_failure(pc, first, last);
            last = failed.map_or(last, |failed| failed - 1);
            self.budget.spend(last.saturating_sub(first) / 64)?;
        }
        self.try_run::<BACK>(pc, run, (first, last), (first, last))
    }

    /// Returns the furthest that a run from `at` can go.
    #[inline]
    fn extent<const BACK: bool>(
        &mut self,
        pc: Pc,
        at: u32,
        run: &Run,
    ) -> Result<u32, Exhausted> {
        let set = &self.sets[run.set];
        let limit =
            at.saturating_add(run.max).min(self.text.codes.len() as u32 - 1);
        if set.is_universal() && run.unless.is_none() {
            return Ok(limit);
        }
        let known = *self.cache.memo.run(pc);
        let mut start = at;
        let mut end = at;
        let mut steps = 0;
        while end < limit {
            if (known.start..known.end).contains(&end) {
                start = start.min(known.start);
                end = known.end;
                continue;
            }
            if !self.text.is_in(self.ahead::<BACK>(end), set, self.sets) {
                break;
            }
            if let Some(unless) = run.unless
                && self.matches::<false>(unless, end)?.is_some()
            {
                break;
            }
            end += 1;
            steps += 1;
        }
        if steps > 0 {
            let notes = self.cache.memo.run(pc);
            notes.start = start;
            notes.end = end;
        }
        self.budget.spend(steps / 4).map(|()| end.min(limit))
    }

    /// Goes on from the best `untried` end of a run, or records that all of
    /// its ends have failed.
    fn try_run<const BACK: bool>(
        &mut self,
        pc: Pc,
        run: &Run,
        (first, last): (u32, u32),
        untried: (u32, u32),
    ) -> Result<Next, Exhausted> {
        let (mut low, mut high) = untried;
        let longest = run.order == Order::Longest;
        // As in `.*\b`. Testing it here saves a frame for most ends.
        let anchor = match self.program.insts[run.next.pc as usize] {
            Inst::Anchor { anchor, .. } => Some(anchor),
            _ => None,
        };
        while low <= high {
            let block = if longest { high / 64 } else { low / 64 };
            let mut open = memo::within(block, low, high)
                & !self.cache.memo.block(pc, block);
            self.budget.spend(1 + open.count_ones() / 8)?;
            while open != 0 {
                let bit =
                    if longest { open.ilog2() } else { open.trailing_zeros() };
                let end = block * 64 + bit;
                if run.next.first.has(self.peek::<BACK>(end))
                    && anchor.is_none_or(|anchor| {
                        self.holds(anchor, self.mirror::<BACK>(end))
                    })
                {
                    self.push(Frame::Run { pc, first, last, end })?;
                    return Ok(Some((run.next.pc, end)));
                }
                open ^= 1 << bit;
            }
            if longest {
                high = (block * 64).saturating_sub(1);
            } else {
                low = block * 64 + 64;
            }
        }
        if first <= last && self.is_trusted::<BACK>(first) && self.is_lasting()
        {
            self.cache.memo.fail(pc, first, last);
            self.cache.memo.run(pc).fail(first, last);
        }
        Ok(None)
    }

    #[inline]
    fn holds_position<const BACK: bool>(
        &self,
        register: u32,
        at: u32,
    ) -> bool {
        self.cache.registers[register as usize].position
            == self.mirror::<BACK>(at)
    }

    /// Reports whether the failure of a frame that has just left the stack may
    /// be recorded. One in a round that is empty so far has not tried another
    /// round. A failure after progress does cover the case without it.
    #[inline]
    fn is_trusted<const BACK: bool>(&self, at: u32) -> bool {
        let mut rounds = self.program.unsettled.iter();
        !rounds.any(|&register| self.holds_position::<BACK>(register, at))
    }

    #[inline]
    fn is_lasting(&self) -> bool {
        self.cache.stack.len() <= self.lasting
    }

    /// Relying on a provisional failure is as good as reading the captures.
    #[inline]
    fn has_failed_provisionally(&mut self, pc: Pc, at: u32) -> bool {
        let Cache { provisional, referenced, registers, .. } = &*self.cache;
        if referenced.is_empty() || !provisional.has_failed(pc, at) {
            return false;
        }
        let depths =
            referenced.iter().map(|&r| registers[r as usize].depth as usize);
        self.lasting = depths.fold(self.lasting, usize::min);
        true
    }

    /// Sets a register, and returns what it held.
    fn replace(&mut self, register: u32, value: Register) -> Register {
        if self.cache.referenced.contains(&register) {
            self.cache.provisional.reset(self.program.insts.len(), 0);
        }
        std::mem::replace(&mut self.cache.registers[register as usize], value)
    }

    fn save(&mut self, register: u32, position: u32) -> Result<(), Exhausted> {
        let depth = self.cache.stack.len() as u32;
        let value = self.replace(register, Register { position, depth });
        self.push(Frame::Restore { register, value })
    }

    /// Reads one end of a capture.
    fn read(&mut self, register: u32) -> u32 {
        if !self.cache.referenced.contains(&register) {
            self.cache.referenced.push(register);
            self.cache.provisional.reset(self.program.insts.len(), 0);
        }
        let Register { position, depth } =
            self.cache.registers[register as usize];
        self.lasting = self.lasting.min(depth as usize);
        position
    }

    fn backref<const BACK: bool>(
        &mut self,
        register: u32,
        ignore_case: bool,
        at: u32,
    ) -> Result<Option<u32>, Exhausted> {
        let start = self.read(register);
        let end = self.read(register + 1);
        if start == 0 || end < start {
            return Ok(None);
        }
        let from = self.mirror::<BACK>(if BACK { end } else { start });
        for i in 0..end - start {
            self.budget.spend(1)?;
            let [a, b] = [from + i, at + i]
                .map(|at| self.text.char(self.ahead::<BACK>(at)));
            if !a.zip(b).is_some_and(|(a, b)| same(a, b, ignore_case)) {
                return Ok(None);
            }
        }
        Ok(Some(at + end - start))
    }

    /// Drops the choices above `base`, once they have led to a match.
    fn commit(&mut self, base: usize) {
        let Cache { memo, stack, .. } = &mut *self.cache;
        let mut keep = base;
        for (depth, frame) in stack.iter_mut().enumerate().skip(base) {
            match std::mem::replace(frame, Frame::Spent) {
                restore @ Frame::Restore { .. } => {
                    *frame = restore;
                    keep = depth + 1;
                }
                Frame::Run { pc, end, .. } => {
                    let inst = &self.program.insts[pc as usize];
                    if matches!(inst, Inst::Run(run) if run.any_end) {
                        memo.run(pc).won = Some(end);
                    }
                }
                Frame::Fork { .. } | Frame::Spent => {}
            }
        }
        stack.truncate(keep);
    }

    /// Returns the next untried choice above `base`.
    fn backtrack<const BACK: bool>(
        &mut self,
        base: usize,
    ) -> Result<Next, Exhausted> {
        let insts = &self.program.insts;
        while self.cache.stack.len() > base
            && let Some(frame) = self.cache.stack.pop()
        {
            match frame {
                Frame::Fork { pc, at, arm } => {
                    if let Inst::Fork { arms, .. } = &insts[pc as usize]
                        && let Some(arm) =
                            viable(arms, arm, self.peek::<BACK>(at))
                    {
                        self.push(Frame::Fork { pc, at, arm: arm + 1 })?;
                        return Ok(Some((arms[arm as usize].pc, at)));
                    }
                    match (self.is_trusted::<BACK>(at), self.is_lasting()) {
                        (true, true) => self.cache.memo.fail(pc, at, at),
                        (true, false) => {
                            self.cache.provisional.fail(pc, at, at)
                        }
                        (false, _) => {}
                    }
                }
                Frame::Run { pc, first, last, end } => {
                    let Inst::Run(run) = &insts[pc as usize] else {
                        unreachable!("only a run pushes a run's frame");
                    };
                    let untried = match run.order {
                        Order::Shortest => (end + 1, last),
                        _ => (first, end - 1),
                    };
                    let next =
                        self.try_run::<BACK>(pc, run, (first, last), untried)?;
                    if next.is_some() {
                        return Ok(next);
                    }
                }
                Frame::Restore { register, value } => {
                    self.replace(register, value);
                    if self.is_lasting() {
                        self.lasting = usize::MAX;
                    }
                }
                Frame::Spent => {}
            }
        }
        Ok(None)
    }
}

/// Returns the first arm from `from` on that can start with `code`.
#[inline]
fn viable(arms: &[Arm], from: u32, code: u8) -> Option<u32> {
    let rest = &arms[from as usize..];
    rest.iter().position(|arm| arm.first.has(code)).map(|i| from + i as u32)
}

/// Compares two characters as a back-reference does.
fn same(a: char, b: char, ignore_case: bool) -> bool {
    match (a.min(b), a.max(b)) {
        _ if a == b || !ignore_case => a == b,
        (_, high) if high.is_ascii() => a.eq_ignore_ascii_case(&b),
        ('i', 'İ') | ('I', 'ı') => true,
        ('İ' | 'ı', _) | (_, 'İ' | 'ı') => false,
        _ => alphabet::caseless(a) == alphabet::caseless(b),
    }
}
