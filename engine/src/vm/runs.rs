//! Repeats of one character, such as `\s+` and `.{0,200}`.
//!
//! All the lengths of such a run share one frame, and their failures are
//! looked up 64 at a time.

use super::{
    memo,
    state::{Frame, Matcher, Next},
};
use crate::{
    budget::Exhausted,
    program::{DONE, Inst, Order, Pc, Run},
    syntax::UNBOUNDED,
};

/// This many ends of a run are tested sooner one by one than all at once.
const FEW_ENDS: u32 = 4;

impl Matcher<'_> {
    #[inline]
    pub(super) fn run<const BACK: bool>(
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
    pub(super) fn extent<const BACK: bool>(
        &mut self,
        pc: Pc,
        at: u32,
        run: &Run,
    ) -> Result<u32, Exhausted> {
        let set = &self.sets[run.set];
        let limit = at.saturating_add(run.max).min(self.text.last_position());
        if set.is_universal() && run.unless.is_none() {
            return Ok(limit);
        }
        let known = *self.cache.memo.run(pc);
        let can_leap = !BACK && set.has_all_wide() && run.unless.is_none();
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
            if can_leap && end < limit {
                end += self.text.codes_in(&set.codes, end).trailing_ones();
            }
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
    pub(super) fn try_run<const BACK: bool>(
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
            if !BACK && open.count_ones() > FEW_ENDS {
                open &= self.text.codes_in(&run.next.first, block * 64);
            }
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
}
