//! Saved positions: captures for back-references, and the starts of a loop's
//! rounds. They decide which failures may be remembered, and for how long.

use super::state::{Cache, Frame, Matcher, Register};
use crate::{alphabet, budget::Exhausted, program::Pc};

impl Matcher<'_> {
    #[inline]
    pub(super) fn holds_position<const BACK: bool>(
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
    pub(super) fn is_trusted<const BACK: bool>(&self, at: u32) -> bool {
        let mut rounds = self.program.unsettled.iter();
        !rounds.any(|&register| self.holds_position::<BACK>(register, at))
    }

    #[inline]
    pub(super) fn is_lasting(&self) -> bool {
        self.cache.stack.len() <= self.lasting
    }

    /// Relying on a provisional failure is as good as reading the captures.
    #[inline]
    pub(super) fn has_failed_provisionally(
        &mut self,
        pc: Pc,
        at: u32,
    ) -> bool {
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
    pub(super) fn replace(
        &mut self,
        register: u32,
        value: Register,
    ) -> Register {
        if self.cache.referenced.contains(&register) {
            self.cache.provisional.reset(self.program.insts.len(), 0);
        }
        std::mem::replace(&mut self.cache.registers[register as usize], value)
    }

    pub(super) fn save(
        &mut self,
        register: u32,
        position: u32,
    ) -> Result<(), Exhausted> {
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

    pub(super) fn backref<const BACK: bool>(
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
