//! The stack of open choices: making one, going back to one, and dropping them.

use super::state::{Cache, Frame, Matcher, Next};
use crate::{
    budget::Exhausted,
    program::{Arm, Inst, Order, Pc},
};

/// Bounds memory as the budget bounds time.
const MAX_FRAMES: usize = 1 << 22;

impl Matcher<'_> {
    #[inline]
    pub(super) fn push(&mut self, frame: Frame) -> Result<(), Exhausted> {
        if self.cache.stack.len() == MAX_FRAMES {
            return Err(Exhausted);
        }
        self.cache.stack.push(frame);
        Ok(())
    }

    #[inline]
    pub(super) fn fork<const BACK: bool>(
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

    /// Drops the choices above `base`, once they have led to a match.
    pub(super) fn commit(&mut self, base: usize) {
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
    pub(super) fn backtrack<const BACK: bool>(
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
