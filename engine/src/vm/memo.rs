//! What the matcher has learnt about one pattern on one text.
//!
//! Every entry is a true statement, so any of them may be forgotten: that
//! costs time and never changes a result. The table of failures is therefore
//! a cache whose size depends on the text alone.

use crate::program::Pc;

/// What is known about a [`Run`](crate::program::Run).
#[derive(Clone, Copy, Debug, Default)]
pub struct RunNotes {
    search: u32,
    /// The characters from `start` up to `end` all belong to the run.
    pub start: u32,
    pub end: u32,
    /// Going on fails from `failed.0` up to `failed.1`. The table says so too,
    /// but successive tries mostly overlap, and this answers in one step.
    failed: (u32, u32),
    /// An end of the run from which the rest matched.
    pub won: Option<u32>,
}

impl RunNotes {
    /// Removes known failures from both ends of an inclusive range.
    #[inline]
    pub fn trim(&self, first: u32, last: u32) -> (u32, u32) {
        let failed = self.failed.0..self.failed.1;
        (
            if failed.contains(&first) { failed.end } else { first },
            if failed.contains(&last) { failed.start - 1 } else { last },
        )
    }

    #[inline]
    pub fn fail(&mut self, first: u32, last: u32) {
        let (start, end) = self.failed;
        let touches = first <= end && start <= last + 1;
        self.failed = if touches {
            (first.min(start), end.max(last + 1))
        } else {
            (first, last + 1)
        };
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Block {
    key: u64,
    failed: u64,
}

#[derive(Debug, Default)]
pub struct Memo {
    /// One bit per instruction and position: going on from there fails.
    blocks: Vec<Block>,
    runs: Vec<RunNotes>,
    /// Each search numbers its instructions from a fresh base, which
    /// retires all earlier entries without touching them.
    base: u32,
    next_base: u32,
}

impl Memo {
    /// Forgets everything, for a program of `insts` instructions.
    pub fn reset(&mut self, insts: usize, text_len: usize) {
        let wanted = (text_len / 16).clamp(1 << 12, 1 << 21);
        if self.blocks.len() < wanted || self.next_base > u32::MAX / 2 {
            let blocks = vec![Block::default(); wanted.next_power_of_two()];
            *self = Memo { blocks, runs: Vec::new(), base: 0, next_base: 1 };
        }
        if self.runs.len() < insts {
            self.runs.resize(insts, RunNotes::default());
        }
        self.base = self.next_base;
        self.next_base += insts as u32;
    }

    #[inline]
    pub fn run(&mut self, pc: Pc) -> &mut RunNotes {
        let notes = &mut self.runs[pc as usize];
        if notes.search != self.base {
            *notes = RunNotes { search: self.base, ..RunNotes::default() };
        }
        notes
    }

    #[inline]
    fn slot(&self, pc: Pc, block: u32) -> (usize, u64) {
        // An odd stride spreads the instructions over the table.
        let index = pc.wrapping_mul(0x9E37_79B1).wrapping_add(block);
        let key = u64::from(self.base + pc) << 32 | u64::from(block);
        (index as usize & (self.blocks.len() - 1), key)
    }

    /// Returns the failures at the 64 positions from `64 * block`.
    #[inline]
    pub fn block(&self, pc: Pc, block: u32) -> u64 {
        let (index, key) = self.slot(pc, block);
        let entry = self.blocks[index];
        if entry.key == key { entry.failed } else { 0 }
    }

    #[inline]
    pub fn has_failed(&self, pc: Pc, at: u32) -> bool {
        self.block(pc, at / 64) >> (at % 64) & 1 != 0
    }

    /// Returns the first failure from `first` to `last`.
    pub fn first_failure(&self, pc: Pc, first: u32, last: u32) -> Option<u32> {
        (first / 64..=last / 64).find_map(|block| {
            let failed = self.block(pc, block) & within(block, first, last);
            (failed != 0).then(|| block * 64 + failed.trailing_zeros())
        })
    }

    /// Records failures from `first` to `last`.
    #[inline]
    pub fn fail(&mut self, pc: Pc, first: u32, last: u32) {
        for block in first / 64..last / 64 + 1 {
            let failed = self.block(pc, block) | within(block, first, last);
            let (index, key) = self.slot(pc, block);
            self.blocks[index] = Block { key, failed };
        }
    }
}

/// Returns the bits of a block that lie from `first` to `last`, a range that
/// must overlap it.
#[inline]
pub fn within(block: u32, first: u32, last: u32) -> u64 {
    let start = block * 64;
    let low = first.saturating_sub(start);
    let high = (last - start).min(63);
    (u64::MAX << low) & (u64::MAX >> (63 - high))
}
