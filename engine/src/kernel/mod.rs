//! The loops that touch every symbol of a text.
//!
//! Each is written twice. [`scalar`] says what it computes, and [`vector`]
//! computes the same with the widest instructions that this processor has.

mod scalar;
#[cfg(test)]
mod tests;
mod vector;

use fearless_simd::{Level, dispatch};
use serde::{Deserialize, Serialize};

use crate::alphabet::Mask;

/// How many symbols the vector code takes at once. It may read and write up
/// to this many beyond those that matter.
pub const STEP: usize = 32;
/// How many places [`Kernel::survivors`] takes at most.
pub const BLOCK: usize = 1024;
/// How many symbols [`Kernel::survivors`] reads beyond its places, at most.
pub const OVERHANG: usize = 2 * STEP + 8;
/// How many places [`Kernel::sift`] tests, and how far it looks from each.
pub const SIEVE_PLACES: usize = 64;
pub const SIEVE_DEPTH: usize = 8;

/// The keys of one width. A key is a few symbols of a literal.
#[derive(Clone, Copy)]
pub struct Tier {
    pub width: usize,
    /// The bits that its keys may have in [`Marks`].
    lanes: u8,
}

/// From the widest down.
pub const TIERS: [Tier; 6] = [
    Tier { width: 8, lanes: 0b0011 },
    Tier { width: 6, lanes: 0b0100 },
    Tier { width: 4, lanes: 0b1000 },
    Tier { width: 3, lanes: 0b0011 },
    Tier { width: 2, lanes: 0b0100 },
    Tier { width: 1, lanes: 0b1000 },
];

impl Tier {
    const fn has_quads(self) -> bool {
        self.width >= 4
    }

    /// Returns where a key's last four symbols start, or else its last two.
    const fn tail(self) -> usize {
        self.width.saturating_sub(if self.has_quads() { 4 } else { 2 })
    }
}

/// The first filter: for any four symbols, and for any two, the lanes in which
/// a key starts with them (the low four bits) or ends with them (the high).
#[derive(Debug)]
pub struct Marks {
    quads: Box<[u8; 1 << 16]>,
    pairs: Box<[u8; 1 << 16]>,
}

/// Odd, so that symbols which differ in one place never collide.
const QUAD_MULTIPLIER: u16 = 0x9E37;

fn pair_index(symbols: &[u8]) -> u16 {
    u16::from_le_bytes([symbols[0], symbols[1]])
}

fn quad_index(symbols: &[u8]) -> u16 {
    let second = pair_index(&symbols[2..]).wrapping_mul(QUAD_MULTIPLIER);
    pair_index(symbols).wrapping_add(second)
}

impl Marks {
    pub fn new() -> Marks {
        let table = || vec![0; 1 << 16].try_into().expect("it has that size");
        Marks { quads: table(), pairs: table() }
    }

    pub fn add(&mut self, tier: Tier, key: &[u8]) {
        // Two lanes halve the pairs of one key's start and another's end.
        let half = if key[0].is_multiple_of(2) { 0b1101 } else { 0b1110 };
        let lane = tier.lanes & half;
        let tail = &key[tier.tail()..];
        if tier.has_quads() {
            self.quads[usize::from(quad_index(key))] |= lane;
            self.quads[usize::from(quad_index(tail))] |= lane << 4;
        } else if tier.width > 1 {
            self.pairs[usize::from(pair_index(key))] |= lane;
            self.pairs[usize::from(pair_index(tail))] |= lane << 4;
        } else {
            for next in 0..=u8::MAX {
                let index = pair_index(&[key[0], next]);
                self.pairs[usize::from(index)] |= lane | lane << 4;
            }
        }
    }
}

/// A place in a block at which a key of some tier may start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Survivor(u16);

impl Survivor {
    #[inline(always)]
    fn new(tier: usize, place: usize) -> Survivor {
        Survivor((tier * BLOCK + place) as u16)
    }

    #[inline]
    pub fn tier(self) -> usize {
        usize::from(self.0) / BLOCK
    }

    #[inline]
    pub fn place(self) -> usize {
        usize::from(self.0) % BLOCK
    }
}

/// The buffers of [`Kernel::survivors`].
#[derive(Debug)]
pub struct Buffers {
    quad_indices: [u16; BLOCK + STEP],
    pair_indices: [u16; BLOCK + STEP],
    quad_marks: [u8; BLOCK + STEP],
    pair_marks: [u8; BLOCK + STEP],
    survivors: [Survivor; TIERS.len() * BLOCK + STEP],
}

impl Buffers {
    pub fn new() -> Box<Buffers> {
        Box::new(Buffers {
            quad_indices: [0; _],
            pair_indices: [0; _],
            quad_marks: [0; _],
            pair_marks: [0; _],
            survivors: [Survivor::default(); _],
        })
    }
}

/// Tests roughly for a few literals, which are dealt into eight lanes. For
/// each depth and each symbol modulo 32, it has the lanes that allow it there.
#[derive(Debug, Serialize, Deserialize)]
pub struct Sieve([[u8; 32]; SIEVE_DEPTH]);

impl Sieve {
    /// Returns a sieve that passes at least the places of these literals.
    pub fn new(literals: &[&[u8]]) -> Sieve {
        let mut starts: Vec<&[u8]> = literals
            .iter()
            .map(|literal| &literal[..literal.len().min(SIEVE_DEPTH)])
            .collect();
        // A lane is only as deep as its shortest literal.
        starts.sort_unstable_by_key(|start| (start.len(), *start));
        starts.dedup();
        let mut rows = [[0; 32]; SIEVE_DEPTH];
        for (index, start) in starts.iter().enumerate() {
            let lane = 1 << (8 * index / starts.len());
            for (depth, row) in rows.iter_mut().enumerate() {
                match start.get(depth) {
                    Some(symbol) => row[usize::from(symbol % 32)] |= lane,
                    None => *row = row.map(|lanes| lanes | lane),
                }
            }
        }
        Sieve(rows)
    }
}

/// The vector instructions to use, if any.
#[derive(Clone, Copy, Debug)]
pub struct Kernel(Option<Level>);

impl Default for Kernel {
    fn default() -> Kernel {
        Kernel(Level::try_detect().filter(|level| !level.is_fallback()))
    }
}

impl Kernel {
    /// Writes the symbol of each code, but one for a run of white space, and
    /// the position at which each starts. Returns how many there are.
    ///
    /// The first code is only looked back at. The outputs need room for
    /// [`STEP`] more than the codes.
    pub fn squeeze(
        self,
        codes: &[u8],
        symbols: &mut [u8],
        starts: &mut [u32],
    ) -> usize {
        match self.0 {
            Some(level) => dispatch!(level, simd => {
                vector::squeeze(simd, codes, symbols, starts)
            }),
            None => scalar::squeeze(codes, symbols, starts),
        }
    }

    /// Returns those of the first `places` places, rounded up to a [`STEP`],
    /// at which a key may start. Each tier's are in ascending order.
    pub fn survivors<'b>(
        self,
        marks: &Marks,
        symbols: &[u8],
        places: usize,
        buffers: &'b mut Buffers,
    ) -> &'b mut [Survivor] {
        let places = places.next_multiple_of(STEP);
        let count = match self.0 {
            Some(level) => dispatch!(level, simd => {
                vector::survivors(simd, marks, symbols, places, buffers)
            }),
            None => scalar::survivors(marks, symbols, places, buffers),
        };
        &mut buffers.survivors[..count]
    }

    /// Returns a bit for each of the first [`SIEVE_PLACES`] places that passes.
    #[inline]
    pub fn sift(self, sieve: &Sieve, symbols: &[u8]) -> u64 {
        let symbols = symbols.first_chunk().expect("they are padded");
        match self.0 {
            Some(level) => {
                dispatch!(level, simd => vector::sift(simd, sieve, symbols))
            }
            None => scalar::sift(sieve, symbols),
        }
    }

    /// Returns a bit for each of [`SIEVE_PLACES`] codes that is in a mask.
    #[inline]
    pub fn members(self, mask: &Mask, codes: &[u8; SIEVE_PLACES]) -> u64 {
        match self.0 {
            Some(level) => {
                dispatch!(level, simd => vector::members(simd, mask, codes))
            }
            None => scalar::members(mask, codes),
        }
    }
}

type SieveInput = [u8; SIEVE_PLACES + SIEVE_DEPTH];
