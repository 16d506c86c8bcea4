//! The tables and buffers that the kernel's loops work on.

use bytemuck::{Pod, Zeroable};

use crate::alphabet::Mask;

/// How many symbols the vector code takes at once. It may read and write up
/// to this many beyond those that matter.
pub const STEP: usize = 32;
/// How many places `Kernel::survivors` takes at most.
pub const BLOCK: usize = 1024;
/// How many symbols `Kernel::survivors` reads beyond its places, at most.
pub const OVERHANG: usize = 2 * STEP + 8;
/// How many places `Kernel::sift` tests, and how far it looks from each.
pub const SIEVE_PLACES: usize = 64;
pub const SIEVE_DEPTH: usize = 7;

/// The keys of one width. A key is a few symbols of a literal.
#[derive(Clone, Copy)]
pub struct Tier {
    pub width: usize,
    /// The bits that its keys may have in [`Marks`].
    pub(super) lanes: u8,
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

/// How many of them have keys of at least four symbols.
pub(super) const LONG_TIERS: usize = 3;

impl Tier {
    pub(super) const fn has_quads(self) -> bool {
        self.width >= 4
    }

    /// Returns where a key's last four symbols start, or else its last two.
    pub(super) const fn tail(self) -> usize {
        self.width.saturating_sub(if self.has_quads() { 4 } else { 2 })
    }
}

/// The first filter: for any four symbols, and for any two, the lanes in which
/// a key starts with them (the low four bits) or ends with them (the high).
#[derive(Debug)]
pub struct Marks {
    pub(super) quads: Box<[u8; 1 << 16]>,
    pub(super) pairs: Box<[u8; 1 << 16]>,
}

/// Odd, so that symbols which differ in one place never collide.
pub(super) const QUAD_MULTIPLIER: u16 = 0x9E37;

pub(super) fn pair_index(symbols: &[u8]) -> u16 {
    u16::from_le_bytes([symbols[0], symbols[1]])
}

pub(super) fn quad_index(symbols: &[u8]) -> u16 {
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
    pub(super) fn new(tier: usize, place: usize) -> Survivor {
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

/// The buffers of `Kernel::survivors`.
#[derive(Debug)]
pub struct Buffers {
    pub(super) quad_indices: [u16; BLOCK + STEP],
    pub(super) pair_indices: [u16; BLOCK + STEP],
    pub(super) quad_marks: [u8; BLOCK + STEP],
    pub(super) pair_marks: [u8; BLOCK + STEP],
    pub(super) survivors: [Survivor; TIERS.len() * BLOCK + STEP],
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

/// Tests roughly for a few literals, which are dealt into eight lanes. It fills
/// four lines of the cache, and most tests read only two.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Sieve {
    /// For each depth and each symbol modulo 32, the lanes that allow it there.
    pub(super) rows: [[u8; 32]; SIEVE_DEPTH],
    /// The first symbols. The rows alone would take a space for `@`, and other
    /// scripts for Latin.
    pub(super) firsts: Mask,
}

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
        let first = |start: &&[u8]| start.first().copied();
        let firsts: Option<Mask> = starts.iter().map(first).collect();
        Sieve { rows, firsts: firsts.unwrap_or(Mask::ALL) }
    }
}

pub(super) type SieveInput = [u8; SIEVE_PLACES + SIEVE_DEPTH];
