//! Where the waking literals are in one text, and what they woke.

use bytemuck::{Pod, Zeroable};

use super::{
    plan::TermId,
    reach::Window,
    search::{LiteralId, Stages},
};

/// A pattern's number: how many were added before it, refused ones included.
pub type PatternId = u32;

/// Places of one literal that lie this near are kept as one range.
const NEAR: u32 = 8;
/// The same once a literal has [`MANY`] ranges. Otherwise a text of digits,
/// which hold several literals at every place, would take many times its size.
const CROWD: u32 = 255;
const MANY: u32 = 1 << 12;

/// One of the terms that wake a pattern's routes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Waker {
    pub pattern: PatternId,
    /// The terms of later patterns have higher numbers.
    pub term: TermId,
}

#[derive(Clone, Copy, Debug)]
pub struct Woken {
    pub waker: Waker,
    /// A route that is always awake has none.
    pub literal: Option<LiteralId>,
}

/// Its buffers serve any prefilter.
#[derive(Debug, Default)]
pub struct Hits {
    pub(super) places: Places,
    /// In the order of their wakers.
    pub(super) woken: Vec<Woken>,
    pub(super) stages: Stages,
    /// The patterns of `woken`.
    patterns: Vec<PatternId>,
    /// By pattern, where it starts and ends in `woken`.
    groups: Vec<(u32, u32)>,
}

impl Hits {
    /// Puts `woken` in order, and notes where each pattern is in it.
    pub(super) fn group(&mut self, pattern_count: usize) {
        for pattern in self.patterns.drain(..) {
            self.groups[pattern as usize] = (0, 0);
        }
        if self.groups.len() < pattern_count {
            self.groups = vec![(0, 0); pattern_count];
        }
        self.woken.sort_unstable_by_key(|woken| woken.waker.term);
        let mut start = 0;
        for group in
            self.woken.chunk_by(|a, b| a.waker.pattern == b.waker.pattern)
        {
            let pattern = group[0].waker.pattern;
            let end = start + group.len() as u32;
            self.groups[pattern as usize] = (start, end);
            self.patterns.push(pattern);
            start = end;
        }
    }

    /// Returns the patterns that have a route awake, in ascending order.
    #[inline]
    pub fn patterns(&self) -> &[PatternId] {
        &self.patterns
    }

    pub fn woken(&self, pattern: PatternId) -> &[Woken] {
        let (start, end) =
            self.groups.get(pattern as usize).copied().unwrap_or_default();
        &self.woken[start as usize..end as usize]
    }
}

#[derive(Debug, Default)]
pub struct Places {
    /// For each literal, how many ranges it has and its last link in `chain`.
    tallies: Vec<(u32, u32)>,
    /// A range of places, and the link of the same literal's previous range.
    chain: Vec<(Window, u32)>,
    found: Vec<LiteralId>,
}

impl Places {
    pub fn clear(&mut self, literal_count: usize) {
        for literal in self.found.drain(..) {
            self.tallies[literal as usize] = (0, 0);
        }
        if self.tallies.len() < literal_count {
            // Zeroed memory costs nothing until it is written.
            self.tallies = vec![(0, 0); literal_count];
        }
        self.chain.clear();
    }

    /// Notes a literal's next range of places.
    #[inline]
    pub fn add(&mut self, literal: LiteralId, range: Window) {
        let (count, link) = &mut self.tallies[literal as usize];
        if *count == 0 {
            self.found.push(literal);
        } else {
            let ((_, last), _) = &mut self.chain[*link as usize];
            if range.0 - *last <= if *count < MANY { NEAR } else { CROWD } {
                *last = range.1;
                return;
            }
        }
        self.chain.push((range, *link));
        *count += 1;
        *link = self.chain.len() as u32 - 1;
    }

    /// Returns the literals that were found.
    pub fn literals(&self) -> &[LiteralId] {
        &self.found
    }

    /// Appends ascending ranges that hold all the places of a literal.
    pub fn append(&self, literal: LiteralId, out: &mut Vec<Window>) {
        let (count, mut link) = self.tallies[literal as usize];
        let start = out.len();
        for _ in 0..count {
            let range;
            (range, link) = self.chain[link as usize];
            out.push(range);
        }
        out[start..].reverse();
    }
}
