//! Finds every occurrence of tens of thousands of short literals.
//!
//! Each literal is filed under the rarest few of its symbols, its *key*. The
//! [kernel](crate::kernel) keeps the places at which some key could start and
//! end, a bitmap of whole keys thins those out, and only the rest are
//! compared. Unlike an Aho-Corasick automaton of this size, the tables stay
//! near the cache and need no loading.
//!
//! Each stage runs over a whole block, and does not branch on what it has
//! just loaded. Whether a place survives cannot be predicted, and this way the
//! cache misses of one stage overlap.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{
    frequency,
    gram::{Gram, MAX_LEN},
    reach::Window,
};
use crate::{
    alphabet::{self, Pages},
    haystack::Haystack,
    kernel::{BLOCK, Buffers, Marks, Survivor, TIERS},
    table::{self, Table},
};

/// The place of a literal in the list as [`Searcher::new`] leaves it.
pub type LiteralId = u32;

/// How many bits the bitmap has for each literal, at least.
const BITS_PER_ENTRY: usize = 16;
const BITS_PER_BUCKET: usize = u32::BITS as usize;
/// Stands in [`Searcher::pages`] for no literal.
const NO_LITERAL: LiteralId = LiteralId::MAX;

#[derive(Debug)]
pub struct Searcher {
    /// The literals that are not pages, in the order of their keys' hashes.
    entries: Table<Entry>,
    /// For each page, the literal that stands for it.
    pages: Table<LiteralId>,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    symbols: [u8; MAX_LEN],
    /// As in [`Gram`].
    initial: u16,
    len: u8,
    /// Where the key starts in the literal.
    offset: u8,
    tier: u8,
    /// Whether a word boundary comes before it (1) and after it (2).
    bounds: u8,
}

/// Tells where a key of the literals that are wanted may be.
#[derive(Debug)]
pub struct Filter {
    marks: Marks,
    /// The bitmap, and one more bucket that tells where the last one ends.
    buckets: Vec<Bucket>,
    pages: Pages,
}

/// A piece of the bitmap. Its entries are told here, so that a key which passes
/// needs no second look into memory to find them.
#[derive(Clone, Copy, Debug)]
struct Bucket {
    /// A bit for each hash of a wanted key.
    known: u32,
    first_entry: u32,
}

/// What the stages hand to each other.
#[derive(Debug)]
pub struct Stages {
    kernel: Box<Buffers>,
    /// The place of a key, and an entry that may have that key.
    pairs: Vec<Pair>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Pair {
    key: Survivor,
    entry: u32,
}

impl Default for Stages {
    fn default() -> Stages {
        Stages { kernel: Buffers::new(), pairs: Vec::new() }
    }
}

/// Returns the size of the bitmap for so many entries.
fn bits_for(entries: usize) -> usize {
    (entries * BITS_PER_ENTRY).next_power_of_two().max(1 << 12)
}

/// Hashes the key of a tier that some symbols start with, to one of `bits`.
#[inline]
fn hash(tier: usize, symbols: [u8; 8], bits: usize) -> usize {
    /// Their low zero bits push the other symbols out of the product.
    const MULTIPLIERS: [u64; 8] = {
        let mut multipliers = [0; 8];
        let mut tier = 0;
        while tier < TIERS.len() {
            let unused = 64 - 8 * TIERS[tier].width;
            multipliers[tier] = 0x9E37_79B9_7F4A_7C15 << unused;
            tier += 1;
        }
        multipliers
    };
    let product =
        u64::from_le_bytes(symbols).wrapping_mul(MULTIPLIERS[tier % 8]);
    (product >> (64 - bits.trailing_zeros())) as usize
}

impl Entry {
    fn new(gram: &Gram) -> Entry {
        let symbols = gram.symbols();
        let fits = TIERS.iter().position(|tier| tier.width <= symbols.len());
        let tier = fits.expect("no literal is empty");
        let keys = symbols.windows(TIERS[tier].width);
        let rarest = (0..)
            .zip(keys.map(frequency::of_symbols))
            .min_by(|a, b| a.1.total_cmp(&b.1));
        Entry {
            symbols: gram.bytes,
            initial: gram.initial,
            len: gram.len,
            offset: rarest.map_or(0, |(offset, _)| offset),
            tier: tier as u8,
            bounds: u8::from(gram.bound_before)
                | u8::from(gram.bound_after) << 1,
        }
    }

    /// Returns its key, and what follows that.
    fn key(&self) -> [u8; 8] {
        let rest = u128::from_le_bytes(self.symbols) >> (8 * self.offset);
        (rest as u64).to_le_bytes()
    }

    fn hash(&self, bits: usize) -> usize {
        hash(self.tier.into(), self.key(), bits)
    }

    /// Reports whether it starts at a place.
    #[inline]
    fn is_at(&self, symbols: &[u8], start: usize) -> bool {
        let len = usize::from(self.len).clamp(1, MAX_LEN);
        // With a neighbour on each side.
        let around: &[u8; MAX_LEN + 2] =
            symbols[start - 1..].first_chunk().expect("they are padded");
        let difference = u128::from_le_bytes(load(around, 1))
            ^ u128::from_le_bytes(self.symbols);
        let words = u8::from(alphabet::is_word(around[0]))
            | u8::from(alphabet::is_word(around[len + 1])) << 1;
        (difference.trailing_zeros() as usize >= 8 * len)
            & (self.bounds & words == 0)
    }
}

impl Searcher {
    /// Sorts the literals, which gives them their ids.
    pub fn new(literals: &mut [Gram]) -> Searcher {
        let bits =
            bits_for(literals.iter().filter(|g| g.page().is_none()).count());
        let mut filed: Vec<_> =
            literals.iter().map(|gram| (*gram, Entry::new(gram))).collect();
        filed.sort_unstable_by_key(|(gram, entry)| {
            (gram.page().is_some(), entry.hash(bits), *gram)
        });

        let mut entries = Vec::new();
        let mut pages = vec![NO_LITERAL; Pages::BITS as usize];
        for (id, (gram, entry)) in (0..).zip(filed) {
            literals[id as usize] = gram;
            if let Some(page) = gram.page() {
                pages[usize::from(page)] = id;
            } else {
                entries.push(entry);
            }
        }
        Searcher { entries: entries.into(), pages: pages.into() }
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        table::write(&self.entries, out);
        table::write(&self.pages, out);
    }

    pub fn read(bytes: &mut &'static [u8]) -> Searcher {
        Searcher { entries: table::read(bytes), pages: table::read(bytes) }
    }

    pub fn filter(&self, is_wanted: impl Fn(LiteralId) -> bool) -> Filter {
        let bits = bits_for(self.entries.len());
        let mut marks = Marks::new();
        let end = Bucket { known: 0, first_entry: self.entries.len() as u32 };
        let mut buckets = vec![end; bits / BITS_PER_BUCKET + 1];
        for (id, entry) in (0..).zip(self.entries.iter()) {
            let bit = entry.hash(bits);
            let bucket = &mut buckets[bit / BITS_PER_BUCKET];
            bucket.first_entry = bucket.first_entry.min(id);
            if is_wanted(id) {
                marks.add(TIERS[usize::from(entry.tier)], &entry.key());
                bucket.known |= 1 << (bit % BITS_PER_BUCKET);
            }
        }
        // An empty bucket starts where the next one does.
        let mut next = end.first_entry;
        for bucket in buckets.iter_mut().rev() {
            next = next.min(bucket.first_entry);
            bucket.first_entry = next;
        }
        let mut pages = 0;
        for (page, &id) in self.pages.iter().enumerate() {
            pages |= Pages::from(id != NO_LITERAL && is_wanted(id)) << page;
        }
        Filter { marks, buckets, pages }
    }

    /// Reports the occurrences of each literal that the filter knows, in
    /// ascending order. It may report other literals too.
    pub fn find(
        &self,
        text: &Haystack,
        filter: &Filter,
        stages: &mut Stages,
        mut found: impl FnMut(LiteralId, Window),
    ) {
        let range = text.symbol_range();
        for start in range.clone().step_by(BLOCK) {
            let block = &text.symbols[start..];
            let keys = text.kernel.survivors(
                &filter.marks,
                block,
                BLOCK.min(range.end - start),
                &mut stages.kernel,
            );
            let count = filter.look_up(keys, block, &mut stages.pairs);
            self.compare(&stages.pairs[..count], text, start, &mut found);
        }
        self.find_pages(text, filter.pages, &mut found);
    }

    /// Reports the literals that are where their keys suggest, in the block
    /// from `start` on.
    fn compare(
        &self,
        pairs: &[Pair],
        text: &Haystack,
        start: usize,
        found: &mut impl FnMut(LiteralId, Window),
    ) {
        let entries = &self.entries[..];
        let locate = |pair: Pair| {
            let entry = &entries[pair.entry as usize];
            (entry, start + pair.key.place() - usize::from(entry.offset))
        };
        let is_present = |pair: Pair| {
            let (entry, place) = locate(pair);
            // A bucket is shared, and each literal must be found by one tier.
            let is_its_tier = usize::from(entry.tier) == pair.key.tier();
            is_its_tier & entry.is_at(&text.symbols, place)
        };
        for_each_kept(pairs, is_present, |pair| {
            let (&Entry { initial, .. }, place) = locate(pair);
            let place = place as u32;
            if initial == 0 || initial == text.wide_char(place) as u16 {
                found(pair.entry, (place, place));
            }
        });
    }

    /// Reports the passages that have a character of some pages.
    fn find_pages(
        &self,
        text: &Haystack,
        wanted: Pages,
        found: &mut impl FnMut(LiteralId, Window),
    ) {
        let mut last = text.symbol_range().start as u32;
        for passage in &text.passages {
            let mut pages = passage.pages & wanted;
            if pages == 0 {
                continue;
            }
            let first = text.symbol_at(last, passage.first);
            last = text.symbol_at(first, passage.last);
            while pages != 0 {
                found(
                    self.pages[pages.trailing_zeros() as usize],
                    (first, last),
                );
                pages &= pages - 1;
            }
        }
    }
}

impl Filter {
    /// Pairs those keys of a block that the bitmap knows with the entries that
    /// may have them, and returns how many pairs that makes.
    fn look_up(
        &self,
        keys: &[Survivor],
        block: &[u8],
        pairs: &mut Vec<Pair>,
    ) -> usize {
        let buckets = &self.buckets[..];
        let bits = (buckets.len() - 1) * BITS_PER_BUCKET;
        let bit_of =
            |key: Survivor| hash(key.tier(), load(block, key.place()), bits);
        let is_known = |key: Survivor| {
            let bit = bit_of(key);
            let known = buckets[bit / BITS_PER_BUCKET].known;
            known >> (bit % BITS_PER_BUCKET) & 1 != 0
        };
        let mut count = 0;
        for_each_kept(keys, is_known, |key| {
            let bit = bit_of(key);
            let index = bit / BITS_PER_BUCKET;
            let Bucket { known, first_entry } = buckets[index];
            // Each other bit has at least one entry, and they are in order.
            let from_here = (known >> (bit % BITS_PER_BUCKET)).count_ones();
            let first = first_entry + known.count_ones() - from_here;
            let end = buckets[index + 1].first_entry - (from_here - 1);
            write_pairs(key, first..end, pairs, count);
            count += (end - first) as usize;
        });
        count
    }
}

/// Visits the items that pass a test. It tests 64 before it acts on any.
#[inline]
fn for_each_kept<T: Copy>(
    items: &[T],
    test: impl Fn(T) -> bool,
    mut visit: impl FnMut(T),
) {
    for chunk in items.chunks(64) {
        let mut kept = 0;
        for &item in chunk.iter().rev() {
            kept = kept << 1 | u64::from(test(item));
        }
        while kept != 0 {
            visit(chunk[kept.trailing_zeros() as usize]);
            kept &= kept - 1;
        }
    }
}

/// Writes a pair for each entry, from the index `at` on, and perhaps some more.
#[inline]
fn write_pairs(
    key: Survivor,
    entries: Range<u32>,
    pairs: &mut Vec<Pair>,
    at: usize,
) {
    /// Few keys have more entries, so writing this many needs no loop.
    const USUAL: usize = 4;

    let len = entries.len();
    if pairs.len() < at + len + USUAL {
        pairs.resize(2 * (at + len + USUAL), Pair::default());
    }
    let pair = |i: usize| Pair { key, entry: entries.start + i as u32 };
    let usual: [Pair; USUAL] = std::array::from_fn(pair);
    pairs[at..at + USUAL].copy_from_slice(&usual);
    (USUAL..len).for_each(|i| pairs[at + i] = pair(i));
}

#[inline]
fn load<const N: usize>(symbols: &[u8], at: usize) -> [u8; N] {
    *symbols[at..at + N].first_chunk().expect("it has that length")
}
