//! Finds every occurrence of tens of thousands of short literals.
//!
//! Each literal is filed under a few of its symbols, its *key*. A pass over
//! the text hashes the symbols at every position into a bitmap of keys,
//! without a branch, and only the survivors are compared. Unlike an
//! Aho-Corasick automaton of this size, the tables fit in the cache and load
//! in a millisecond.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{
    super::{alphabet, haystack::Haystack},
    gram::{self, Gram},
};

/// The place of a literal in the list that was given to [`Searcher::new`].
pub type LiteralId = u32;

/// A literal gets the widest key that fits it. Each width costs one pass.
const KEY_WIDTHS: [usize; 5] = [8, 5, 3, 2, 1];
/// How many positions are filtered before the survivors are compared.
const BLOCK: usize = 1024;

#[derive(Debug, Serialize, Deserialize)]
pub struct Searcher {
    tiers: Vec<Tier>,
}

/// The literals of one key width.
#[derive(Debug, Serialize, Deserialize)]
struct Tier {
    /// Hashes the key and, by overflow, discards the symbols after it.
    multiplier: u64,
    /// Turns the product into an index of `filter`'s bits.
    shift: u32,
    /// A word is one bucket, and has a bit for each key in it.
    filter: Vec<u64>,
    /// Where each bucket starts in `entries`, and then the end.
    buckets: Vec<u32>,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Entry {
    gram: Gram,
    /// Where the key starts in the literal.
    offset: u8,
    id: LiteralId,
}

impl Searcher {
    pub fn new(literals: &[Gram]) -> Searcher {
        let mut longest = gram::MAX_LEN;
        let tiers = KEY_WIDTHS.into_iter().filter_map(|width| {
            let lens = width..=std::mem::replace(&mut longest, width - 1);
            Tier::new(width, literals, |gram| lens.contains(&gram.len.into()))
        });
        Searcher { tiers: tiers.collect() }
    }

    /// Reports each literal's occurrences, in ascending order.
    pub fn find(
        &self,
        text: &Haystack,
        mut found: impl FnMut(LiteralId, u32),
    ) {
        let (symbols, range) = (&text.symbols[..], text.symbol_range());
        let mut survivors = [0; BLOCK];
        for start in range.clone().step_by(BLOCK) {
            let end = range.end.min(start + BLOCK);
            for tier in &self.tiers {
                let count =
                    tier.sift(&symbols[start..end + 7], &mut survivors);
                for &i in &survivors[..count] {
                    tier.compare(symbols, start + usize::from(i), &mut found);
                }
            }
        }
    }
}

impl Tier {
    fn new(
        width: usize,
        literals: &[Gram],
        belongs: impl Fn(&Gram) -> bool,
    ) -> Option<Tier> {
        // A key that many literals hold is likely to be common in text too.
        let mut holders: HashMap<&[u8], u32> = HashMap::new();
        for key in literals.iter().flat_map(|g| g.symbols().windows(width)) {
            *holders.entry(key).or_default() += 1;
        }
        let entry = |(id, gram): (LiteralId, &Gram)| {
            let cost = |key: &[u8]| {
                let odds = key.iter().map(|&s| gram::frequency(s));
                odds.product::<f32>().sqrt() * holders[key] as f32
            };
            let keys = (0..).zip(gram.symbols().windows(width).map(cost));
            let offset = keys.min_by(|a, b| a.1.total_cmp(&b.1))?.0;
            belongs(gram).then_some(Entry { gram: *gram, offset, id })
        };
        let mut entries: Vec<_> =
            (0..).zip(literals).filter_map(entry).collect();
        if entries.is_empty() {
            return None;
        }

        let words = entries.len().next_power_of_two().max(256);
        let mut tier = Tier {
            multiplier: 0x9E37_79B9_7F4A_7C15 << (64 - 8 * width),
            shift: 64 - (words * 64).ilog2(),
            filter: vec![0; words],
            buckets: Vec::new(),
            entries: Vec::new(),
        };
        let hash = |tier: &Tier, entry: &Entry| {
            let symbols = u128::from_le_bytes(entry.gram.bytes);
            tier.hash((symbols >> (8 * entry.offset)) as u64)
        };
        entries.sort_by_key(|entry| hash(&tier, entry));
        for entry in &entries {
            let bit = hash(&tier, entry);
            tier.filter[bit / 64] |= 1 << (bit % 64);
        }
        let start = |word| {
            entries.partition_point(|e| hash(&tier, e) / 64 < word) as u32
        };
        tier.buckets = (0..=words).map(start).collect();
        Some(Tier { entries, ..tier })
    }

    #[inline]
    fn hash(&self, symbols: u64) -> usize {
        (symbols.wrapping_mul(self.multiplier) >> self.shift) as usize
    }

    /// Lists the positions whose key may be known, and returns how many.
    /// `symbols` goes on for seven symbols after the last position.
    fn sift(&self, symbols: &[u8], survivors: &mut [u16; BLOCK]) -> usize {
        let mut count = 0;
        for (i, window) in symbols.array_windows().enumerate() {
            let bit = self.hash(u64::from_le_bytes(*window));
            survivors[count % BLOCK] = i as u16;
            count += (self.filter[bit / 64] >> (bit % 64) & 1) as usize;
        }
        count
    }

    /// Reports the literals whose key is at `at`.
    #[inline]
    fn compare(
        &self,
        symbols: &[u8],
        at: usize,
        found: &mut impl FnMut(LiteralId, u32),
    ) {
        let bucket = self.hash(u64::from_le_bytes(load(symbols, at))) / 64;
        let entries =
            self.buckets[bucket] as usize..self.buckets[bucket + 1] as usize;
        for Entry { gram, offset, id } in &self.entries[entries] {
            let (start, len) =
                (at - usize::from(*offset), usize::from(gram.len));
            let difference = u128::from_le_bytes(load(symbols, start))
                ^ u128::from_le_bytes(gram.bytes);
            if difference.trailing_zeros() as usize >= 8 * len
                && !(gram.bound_before
                    && alphabet::is_word(symbols[start - 1]))
                && !(gram.bound_after
                    && alphabet::is_word(symbols[start + len]))
            {
                found(*id, start as u32);
            }
        }
    }
}

#[inline]
fn load<const N: usize>(symbols: &[u8], at: usize) -> [u8; N] {
    *symbols[at..].first_chunk().expect("the symbols are padded")
}
