//! Where the waking literals are in one text, and what they woke.

use bytemuck::{Pod, Zeroable};

use super::{
    PatternId,
    reach::Window,
    search::{LiteralId, Stages},
};

/// Once a literal has this many places, each stands also for the
/// [`CROWD`] symbols after it. Otherwise a text of digits, which hold several
/// literals at every place, would take forty times its size.
const MANY: u32 = 1 << 12;
const CROWD: u32 = 255;

/// One of the terms that wake a pattern's routes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Waker {
    pub pattern: PatternId,
    /// Its place in the pattern's plan.
    pub term: u32,
}

impl Waker {
    pub fn rank(self) -> u64 {
        u64::from(self.pattern) << 32 | u64::from(self.term)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Woken {
    pub waker: Waker,
    /// A route without a clause needs none.
    pub literal: Option<LiteralId>,
}

/// Its buffers serve any prefilter.
#[derive(Debug, Default)]
pub struct Hits {
    pub(super) places: Places,
    /// In the order of their wakers.
    pub(super) woken: Vec<Woken>,
    pub(super) stages: Stages,
}

impl Hits {
    /// Returns the patterns that have a route awake, in ascending order.
    pub fn patterns(&self) -> impl Iterator<Item = PatternId> {
        let groups =
            self.woken.chunk_by(|a, b| a.waker.pattern == b.waker.pattern);
        groups.map(|group| group[0].waker.pattern)
    }

    pub fn woken(&self, pattern: PatternId) -> &[Woken] {
        let first = self.woken.partition_point(|w| w.waker.pattern < pattern);
        let rest = &self.woken[first..];
        &rest[..rest.iter().take_while(|w| w.waker.pattern == pattern).count()]
    }
}

#[derive(Debug, Default)]
pub struct Places {
    /// For each literal, how often it was found and its last link in `chain`.
    tallies: Vec<(u32, u32)>,
    /// A place, and the link of the same literal's previous place.
    chain: Vec<(u32, u32)>,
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

    /// Notes a literal's next place.
    #[inline]
    pub fn add(&mut self, literal: LiteralId, place: u32) {
        let (count, link) = &mut self.tallies[literal as usize];
        if *count == 0 {
            self.found.push(literal);
        } else if *count >= MANY
            && place - self.chain[*link as usize].0 <= CROWD
        {
            return;
        }
        self.chain.push((place, *link));
        *count += 1;
        *link = self.chain.len() as u32 - 1;
    }

    /// Returns the literals that were found.
    pub fn literals(&self) -> &[LiteralId] {
        &self.found
    }

    /// Appends ranges that hold all the places of a literal, from the last
    /// back. None goes beyond `end`.
    pub fn append(&self, literal: LiteralId, end: u32, out: &mut Vec<Window>) {
        let (count, mut link) = self.tallies[literal as usize];
        let slack = if count >= MANY { CROWD } else { 0 };
        for _ in 0..count {
            let place;
            (place, link) = self.chain[link as usize];
            out.push((place, (place + slack).min(end)));
        }
    }
}
