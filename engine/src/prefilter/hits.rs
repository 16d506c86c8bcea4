//! Where the literals are in one text.

use super::search::{LiteralId, Stages};

/// Once a literal has this many places, each stands also for the
/// [`CROWD`] symbols after it. Otherwise a text of digits, which hold several
/// literals at every place, would take forty times its size.
pub(super) const MANY: u32 = 1 << 12;
pub(super) const CROWD: u32 = 255;

/// Its buffers serve any prefilter.
#[derive(Debug, Default)]
pub struct Hits {
    /// For each literal, how often it was found and its last link in `chain`.
    pub(super) tallies: Vec<(u32, u32)>,
    /// A place, and the link of the same literal's previous place.
    pub(super) chain: Vec<(u32, u32)>,
    pub(super) found: Vec<LiteralId>,
    /// For each route, the clauses that it still needs.
    pub(super) missing: Vec<u8>,
    pub(super) ready: Vec<u32>,
    pub(super) stages: Stages,
}

impl Hits {
    pub fn count(&self, literal: LiteralId) -> u32 {
        self.tallies[literal as usize].0
    }

    /// Returns how far past one of these literals' places another may lie unlisted.
    pub fn slack(&self, literals: &[LiteralId]) -> u32 {
        if literals.iter().any(|&id| self.count(id) >= MANY) {
            CROWD
        } else {
            0
        }
    }

    /// Fills `out` with the places of some literals, in ascending order.
    pub fn places(&self, literals: &[LiteralId], out: &mut Vec<u32>) {
        out.clear();
        for &id in literals {
            let (count, mut link) = self.tallies[id as usize];
            for _ in 0..count {
                let place;
                (place, link) = self.chain[link as usize];
                out.push(place);
            }
        }
        // A merge sort, which makes short work of a few descending runs.
        out.sort();
    }
}
