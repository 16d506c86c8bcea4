//! Finds every occurrence of tens of thousands of short literals.
//!
//! Each literal is filed under a few of its symbols, its *key*. A pass over
//! the text hashes the symbols at every position into a bitmap of keys, and
//! only the survivors are compared. Unlike an Aho-Corasick automaton of this
//! size, the tables stay near the cache and load in a few milliseconds.
//!
//! Each stage runs over a whole block and appends without branching: it always
//! writes and sometimes advances. Whether a position survives cannot be
//! predicted, and this way the cache misses of one stage overlap.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{
    super::{alphabet, haystack::Haystack},
    gram::{self, Gram},
};

/// The place of a literal in the list that was given to [`Searcher::new`].
pub type LiteralId = u32;

/// A literal gets the widest key that fits it.
const KEY_WIDTHS: [usize; 5] = [8, 5, 3, 2, 1];
/// Keys up to this wide share one pass, through [`Searcher::short_keys`].
const SHORT: usize = 3;
/// How many positions go through one stage before the next.
const BLOCK: usize = 1024;
/// How many bits of a filter share a bucket, and how many there are per entry.
const BUCKET_BITS: usize = 16;
const BITS_PER_ENTRY: usize = 32;

#[derive(Debug, Serialize, Deserialize)]
pub struct Searcher {
    tiers: Vec<Tier>,
    /// For each pair of symbols, the third symbols, modulo 32, with which it
    /// starts a short key.
    short_keys: Vec<u32>,
    /// For each page, the literal that stands for it.
    pages: Vec<Option<LiteralId>>,
}

/// The literals of one key width.
#[derive(Debug, Serialize, Deserialize)]
struct Tier {
    width: usize,
    hasher: Hasher,
    /// A bit for each hash of a key.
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

/// Hashes the first few of eight symbols.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Hasher {
    /// Its low zero bits push the other symbols out of the product.
    multiplier: u64,
    shift: u32,
}

impl Hasher {
    /// Returns a hasher of `width` symbols into `2^bits` values.
    pub fn new(width: usize, bits: u32) -> Hasher {
        Hasher {
            multiplier: 0x9E37_79B9_7F4A_7C15 << (64 - 8 * width),
            shift: 64 - bits,
        }
    }

    #[inline]
    pub fn at(self, symbols: &[u8], at: usize) -> usize {
        self.of(load(symbols, at))
    }

    #[inline]
    fn of(self, symbols: [u8; 8]) -> usize {
        (u64::from_le_bytes(symbols).wrapping_mul(self.multiplier)
            >> self.shift) as usize
    }
}

/// Offsets within a block.
#[derive(Debug)]
struct Offsets {
    all: [u16; BLOCK],
    len: usize,
}

impl Offsets {
    /// Keeps the offsets that come with `true`.
    #[inline]
    fn fill(&mut self, offsets: impl Iterator<Item = (usize, bool)>) {
        let mut len = 0;
        for (offset, keep) in offsets {
            self.all[len % BLOCK] = offset as u16;
            len += usize::from(keep);
        }
        self.len = len;
    }

    fn iter(&self) -> impl Iterator<Item = usize> {
        self.all[..self.len].iter().map(|&offset| offset.into())
    }
}

/// What the stages hand to each other.
#[derive(Debug)]
pub struct Stages {
    short: Offsets,
    survivors: Offsets,
    /// The place of a key, and an entry that may have that key.
    pairs: Vec<(u32, u32)>,
}

impl Default for Stages {
    fn default() -> Stages {
        let [short, survivors] =
            [(); 2].map(|()| Offsets { all: [0; BLOCK], len: 0 });
        Stages { short, survivors, pairs: Vec::new() }
    }
}

impl Searcher {
    pub fn new(literals: &[Gram]) -> Searcher {
        let mut longest = gram::MAX_LEN;
        let tiers = KEY_WIDTHS.into_iter().filter_map(|width| {
            let lens = width..=std::mem::replace(&mut longest, width - 1);
            Tier::new(width, literals, |gram| {
                lens.contains(&gram.len.into()) && gram.page().is_none()
            })
        });
        let tiers: Vec<Tier> = tiers.collect();

        let mut short_keys = vec![0; 1 << 16];
        for tier in tiers.iter().filter(|tier| tier.width <= SHORT) {
            for entry in &tier.entries {
                let [first, second, third, ..] = entry.key();
                let seconds =
                    if tier.width > 1 { second..=second } else { 0..=u8::MAX };
                for second in seconds {
                    let thirds = if tier.width > 2 {
                        1 << (third % 32)
                    } else {
                        u32::MAX
                    };
                    short_keys
                        [usize::from(u16::from_le_bytes([first, second]))] |=
                        thirds;
                }
            }
        }
        let mut pages = vec![None; 256];
        for (id, page) in (0..)
            .zip(literals)
            .filter_map(|(id, gram)| Some((id, gram.page()?)))
        {
            pages[usize::from(page)] = Some(id);
        }
        Searcher { tiers, short_keys, pages }
    }

    /// Reports each literal's occurrences, in ascending order.
    pub fn find(
        &self,
        text: &Haystack,
        stages: &mut Stages,
        mut found: impl FnMut(LiteralId, u32),
    ) {
        let symbols = &text.symbols[..];
        let range = text.symbol_range();
        let short_keys: &[u32; 1 << 16] =
            self.short_keys.first_chunk().expect("it has every pair");
        let Stages { short, survivors, pairs } = stages;
        for start in range.clone().step_by(BLOCK) {
            let block = &symbols[start..range.end.min(start + BLOCK) + 7];
            let keys = || block.array_windows::<8>().enumerate();
            short.fill(keys().map(|(i, &[first, second, third, ..])| {
                let thirds = short_keys
                    [usize::from(u16::from_le_bytes([first, second]))];
                (i, thirds >> (third % 32) & 1 != 0)
            }));
            for tier in &self.tiers {
                let is_known = tier.filter();
                if tier.width > SHORT {
                    survivors.fill(keys().map(|(i, key)| (i, is_known(*key))));
                } else {
                    survivors.fill(
                        short.iter().map(|i| (i, is_known(load(block, i)))),
                    );
                }
                let count = tier.pair_up(
                    symbols,
                    survivors.iter().map(|i| start + i),
                    pairs,
                );
                let count = tier.compare(symbols, &mut pairs[..count]);
                pairs[..count]
                    .iter()
                    .for_each(|&(place, id)| found(id, place));
            }
        }
        let mut place = range.start as u32;
        for &position in &text.wide_positions {
            if let Some(id) = self.pages[usize::from(text.page(position))] {
                place = text.symbol_at(place, position);
                found(id, place);
            }
        }
    }
}

impl Entry {
    /// Returns its key, and what follows that.
    fn key(&self) -> [u8; 8] {
        ((u128::from_le_bytes(self.gram.bytes) >> (8 * self.offset)) as u64)
            .to_le_bytes()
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
        let cost = |key: &[u8]| {
            let odds = key.iter().map(|&symbol| gram::frequency(symbol));
            odds.product::<f32>().sqrt() * holders[key] as f32
        };
        let entry = |(id, gram): (LiteralId, &Gram)| {
            let keys = (0..).zip(gram.symbols().windows(width).map(cost));
            let offset = keys.min_by(|a, b| a.1.total_cmp(&b.1))?.0;
            Some(Entry { gram: *gram, offset, id })
        };
        let members = (0..).zip(literals).filter(|(_, gram)| belongs(gram));
        let mut entries: Vec<_> = members.filter_map(entry).collect();
        if entries.is_empty() {
            return None;
        }

        let bits =
            (entries.len() * BITS_PER_ENTRY).next_power_of_two().max(1 << 16);
        let hasher = Hasher::new(width, bits.ilog2());
        entries.sort_by_key(|entry| hasher.of(entry.key()));
        let mut filter = vec![0; bits / 64];
        let mut buckets = Vec::new();
        for (index, entry) in (0..).zip(&entries) {
            let bit = hasher.of(entry.key());
            filter[bit / 64] |= 1 << (bit % 64);
            buckets.resize(bit / BUCKET_BITS + 1, index);
        }
        buckets.resize(bits / BUCKET_BITS + 1, entries.len() as u32);
        Some(Tier { width, hasher, filter, buckets, entries })
    }

    /// Returns the test of whether some symbols may start with a key.
    #[inline]
    fn filter(&self) -> impl Fn([u8; 8]) -> bool {
        let hasher = self.hasher;
        let filter = &self.filter[..];
        move |symbols| {
            let bit = hasher.of(symbols);
            filter[bit / 64] >> (bit % 64) & 1 != 0
        }
    }

    /// Pairs each place with the entries of its bucket, and returns how many
    /// pairs that makes.
    fn pair_up(
        &self,
        symbols: &[u8],
        places: impl Iterator<Item = usize>,
        pairs: &mut Vec<(u32, u32)>,
    ) -> usize {
        /// Few buckets hold more, so writing this many needs no loop.
        const USUAL: usize = 4;

        let mut count = 0;
        for place in places {
            let bucket = self.hasher.at(symbols, place) / BUCKET_BITS;
            let first = self.buckets[bucket];
            let end = self.buckets[bucket + 1];
            let len = (end - first) as usize;
            if pairs.len() < count + len + USUAL {
                pairs.resize(2 * (count + len + USUAL), (0, 0));
            }
            let pair = |i: usize| (place as u32, first + i as u32);
            pairs[count..count + USUAL]
                .copy_from_slice(&std::array::from_fn::<_, USUAL, _>(pair));
            (USUAL..len).for_each(|i| pairs[count + i] = pair(i));
            count += len;
        }
        count
    }

    /// Overwrites the pairs with the place and id of each literal that is
    /// really there, and returns how many are.
    fn compare(&self, symbols: &[u8], pairs: &mut [(u32, u32)]) -> usize {
        const MASKS: [u128; gram::MAX_LEN + 1] = {
            let mut masks = [0; gram::MAX_LEN + 1];
            let mut len = 1;
            while len <= gram::MAX_LEN {
                masks[len] = u128::MAX >> (128 - 8 * len);
                len += 1;
            }
            masks
        };
        let mut count = 0;
        for i in 0..pairs.len() {
            let (key, entry) = pairs[i];
            let Entry { gram, offset, id } = &self.entries[entry as usize];
            let start = key - u32::from(*offset);
            let len = usize::from(gram.len);
            // With a neighbour on each side.
            let around: &[u8; gram::MAX_LEN + 2] = symbols
                [start as usize - 1..]
                .first_chunk()
                .expect("they are padded");
            let text = u128::from_le_bytes(load(around, 1)) & MASKS[len];
            let is_there = (text == u128::from_le_bytes(gram.bytes))
                & !(gram.bound_before & alphabet::is_word(around[0]))
                & !(gram.bound_after & alphabet::is_word(around[len + 1]));
            pairs[count] = (start, *id);
            count += usize::from(is_there);
        }
        count
    }
}

#[inline]
fn load<const N: usize>(symbols: &[u8], at: usize) -> [u8; N] {
    *symbols[at..at + N].first_chunk().expect("it has that length")
}
