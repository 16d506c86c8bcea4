//! A text, laid out for matching.
//!
//! The matcher counts in characters, so that `.{0,200}` is an addition. The
//! prefilter counts in symbols, where a run of white space is one, so that
//! words joined by `\s+` lie a bounded distance apart.

use std::ops::Range;

use super::{
    alphabet::{self, EDGE, Mask, Pages, SPACE},
    charset::{CharSet, CharSets},
    kernel::{self, Kernel, SIEVE_PLACES, Sieve},
};

/// [`EDGE`] symbols on each side, so that wide loads need no special case.
pub const PADDING: usize = kernel::OVERHANG + 8;

/// The longest text whose positions fit the engine's 32-bit counters.
pub const MAX_LEN: usize = 1 << 30;

/// The most bytes of a [`Passage`]. A rare character in it is looked for in all
/// of it.
const LONGEST_PASSAGE: usize = 512;

/// The buffers are kept from text to text.
#[derive(Debug, Default)]
pub struct Haystack {
    pub kernel: Kernel,
    /// One code per character, after one [`EDGE`] and before [`PADDING`] of
    /// them. Indexed by *position*, so the first character is at 1.
    pub codes: Vec<u8>,
    /// The character at each position whose code is not ASCII.
    wide: Vec<u32>,
    /// Where those characters are, in order.
    pub passages: Vec<Passage>,
    /// The symbols, between at least [`PADDING`] on each side.
    pub symbols: Vec<u8>,
    /// Where the text's own end.
    end: usize,
    /// The position at which each symbol starts, and then the end.
    starts: Vec<u32>,
}

/// Positions with characters beyond ASCII, and little ASCII between them.
#[derive(Debug)]
pub struct Passage {
    /// The pages of its characters.
    pub pages: Pages,
    pub first: u32,
    pub last: u32,
}

impl Haystack {
    /// Lays out a text of at most [`MAX_LEN`] bytes.
    pub fn load(&mut self, text: &str) {
        self.encode(text);
        self.squeeze();
    }

    fn encode(&mut self, mut text: &str) {
        let room = 1 + text.len() + kernel::STEP;
        self.codes.clear();
        self.codes.reserve(1 + text.len() + PADDING);
        self.codes.push(EDGE);
        self.passages.clear();
        loop {
            let (ascii, rest) = text.split_at(ascii_len(text.as_bytes()));
            self.codes.extend_from_slice(ascii.as_bytes());
            if rest.is_empty() {
                break;
            }
            // Zeroed memory costs nothing until it is written.
            if self.wide.len() < room {
                self.wide = vec![0; room];
            }
            let passage;
            (passage, text) = rest.split_at(passage_len(rest));
            self.encode_passage(passage);
        }
        self.codes.extend_from_slice(&[EDGE; PADDING]);
    }

    fn encode_passage(&mut self, passage: &str) {
        let first = self.codes.len();
        let chars = &mut self.wide[first..];
        let count = self.kernel.decode(passage, chars);
        let mut pages = 0;
        self.codes.extend(chars[..count].iter().map(|&c| {
            let (code, page) = alphabet::code_and_page(c);
            pages |= 1 << page;
            code
        }));
        let (first, last) = (first as u32, self.codes.len() as u32 - 1);
        self.passages.push(Passage { pages, first, last });
    }

    fn squeeze(&mut self) {
        let room = PADDING + self.codes.len() + kernel::STEP;
        if self.symbols.len() < room {
            self.symbols = vec![0; room];
            self.symbols[..PADDING].fill(EDGE);
            self.starts = vec![0; room];
        }
        let last = self.last_position() as usize;
        let len = self.kernel.squeeze(
            &self.codes,
            last,
            &mut self.symbols[PADDING..],
            &mut self.starts[PADDING..],
        );
        // The last of them is the edge.
        self.end = PADDING + len - 1;
        self.symbols[self.end..][..PADDING].fill(EDGE);
    }

    /// Returns the position after the last character.
    #[inline]
    pub fn last_position(&self) -> u32 {
        (self.codes.len() - PADDING) as u32
    }

    /// Returns the codes of the text's own characters.
    #[inline]
    pub fn own_codes(&self) -> &[u8] {
        &self.codes[1..self.last_position() as usize]
    }

    /// Returns the indices of the text's own symbols.
    pub fn symbol_range(&self) -> Range<usize> {
        PADDING..self.end
    }

    /// Returns the positions that a symbol covers. The one after the text
    /// stands for its end.
    #[inline]
    pub fn positions(&self, symbol: u32) -> Range<u32> {
        let start = self.starts[symbol as usize];
        match self.symbols[symbol as usize] {
            SPACE => start..self.starts[symbol as usize + 1],
            _ => start..start + 1,
        }
    }

    /// Returns the symbol, from `first` on, that covers a position.
    pub fn symbol_at(&self, first: u32, position: u32) -> u32 {
        // Squeezing only ever moves a symbol nearer.
        let furthest = first + (position - self.starts[first as usize]);
        let last = (furthest as usize).min(self.symbol_range().end);
        let starts = &self.starts[first as usize..=last];
        match starts.last() {
            Some(&start) if start <= position => last as u32,
            _ => {
                first
                    + starts.partition_point(|&start| start <= position) as u32
                    - 1
            }
        }
    }

    /// Goes back from the symbol `end` towards `first`, past `skip` symbols
    /// that hold a newline, and returns the next that holds one.
    pub fn break_between(
        &self,
        first: u32,
        end: u32,
        skip: u32,
    ) -> Option<u32> {
        let from = self.starts[first as usize];
        (0..=skip).try_fold(end, |end, _| {
            let codes =
                &self.codes[from as usize..self.starts[end as usize] as usize];
            let newline = memchr::memrchr(b'\n', codes)?;
            let back = codes.len() - newline;
            Some(self.symbol_at(
                end.saturating_sub(back as u32).max(first + 1) - 1,
                from + newline as u32,
            ))
        })
    }

    /// Goes on from the symbol after `first` towards `last`, past `skip`
    /// symbols that hold a newline, and returns the next that holds one.
    pub fn break_after(
        &self,
        first: u32,
        last: u32,
        skip: u32,
    ) -> Option<u32> {
        let end = self.positions(last).end as usize;
        (0..=skip).try_fold(first, |symbol, _| {
            let from = self.positions(symbol).end;
            let codes = self.codes.get(from as usize..end)?;
            let newline = memchr::memchr(b'\n', codes)?;
            Some(self.symbol_at(symbol, from + newline as u32))
        })
    }

    /// Goes back from the symbol `end` towards `first`, past `skip` symbols
    /// outside a set, and returns the next that is outside it.
    pub fn outsider_between(
        &self,
        set: &Mask,
        first: u32,
        mut end: u32,
        mut skip: u32,
    ) -> Option<u32> {
        while first < end {
            let base = end - SIEVE_PLACES as u32;
            let mut outside = !self.members(set, base)
                & u64::MAX << first.saturating_sub(base);
            while outside != 0 {
                if skip == 0 {
                    return Some(base + outside.ilog2());
                }
                skip -= 1;
                outside ^= 1 << outside.ilog2();
            }
            end = base;
        }
        None
    }

    /// Goes on from the symbol `first` towards `end`, past `skip` symbols
    /// outside a set, and returns the next that is outside it.
    pub fn outsider_after(
        &self,
        set: &Mask,
        first: u32,
        end: u32,
        mut skip: u32,
    ) -> Option<u32> {
        for base in (first..end).step_by(SIEVE_PLACES) {
            let mut outside = !self.members(set, base);
            while outside != 0 {
                if skip == 0 {
                    let symbol = base + outside.trailing_zeros();
                    return (symbol < end).then_some(symbol);
                }
                skip -= 1;
                outside &= outside - 1;
            }
        }
        None
    }

    /// Returns a bit for each of [`SIEVE_PLACES`] symbols that is in a set.
    #[inline]
    pub fn members(&self, set: &Mask, first: u32) -> u64 {
        let symbols = self.symbols[first as usize..].first_chunk();
        self.kernel.members(set, symbols.expect("they are padded"))
    }

    /// Returns a bit for each of [`SIEVE_PLACES`] symbols that passes a sieve.
    #[inline]
    pub fn passes(&self, sieve: &Sieve, first: u32) -> u64 {
        self.kernel.sift(sieve, &self.symbols[first as usize..])
    }

    /// Returns the character of a symbol beyond ASCII.
    #[inline]
    pub fn wide_char(&self, symbol: u32) -> u32 {
        self.wide[self.starts[symbol as usize] as usize]
    }

    /// Cuts an inclusive range of symbols into pieces. Returns the first
    /// symbol of each, with a bit for every one that passes a sieve.
    #[inline]
    pub fn sift(
        &self,
        (first, last): (u32, u32),
        sieve: impl Fn(u32) -> u64,
    ) -> impl Iterator<Item = (u32, u64)> {
        (first..last + 1).step_by(SIEVE_PLACES).map(move |at| {
            let passed = sieve(at);
            let beyond = (SIEVE_PLACES as u32 - 1).saturating_sub(last - at);
            (at, passed & u64::MAX >> beyond)
        })
    }

    /// Reports whether the character at `position` is in `set`.
    #[inline]
    pub fn is_in(
        &self,
        position: u32,
        set: &CharSet,
        sets: &CharSets,
    ) -> bool {
        let code = self.codes[position as usize];
        set.codes.has(code)
            && (code.is_ascii()
                || set.has_all_wide()
                || sets.has_wide(set, self.wide[position as usize]))
    }

    /// Returns a bit for each of [`SIEVE_PLACES`] codes that is in a set.
    #[inline]
    pub fn codes_in(&self, set: &Mask, position: u32) -> u64 {
        let codes = self.codes[position as usize..].first_chunk();
        self.kernel.members(set, codes.expect("they are padded"))
    }

    /// Returns the character at `position`, or `None` at an edge.
    #[inline]
    pub fn char(&self, position: u32) -> Option<char> {
        match self.codes[position as usize] {
            EDGE => None,
            code if code.is_ascii() => Some(code.into()),
            _ => char::from_u32(self.wide[position as usize]),
        }
    }

    /// Converts a position into a byte offset in `text`, the loaded text.
    pub fn offset(&self, text: &str, position: u32) -> usize {
        let mut left = position as usize - 1;
        if self.own_codes().len() == text.len() {
            return left;
        }
        let mut offset = 0;
        while left > 0 {
            // `left` characters take at least `left` bytes, and counting
            // characters is far faster than decoding them.
            let end = text.ceil_char_boundary(offset + left);
            left -= text[offset..end].chars().count();
            offset = end;
        }
        offset
    }
}

fn is_ascii(word: &&[u8; 8]) -> bool {
    u64::from_ne_bytes(**word) & 0x8080_8080_8080_8080 == 0
}

/// Returns how many bytes come before the first that is not ASCII.
fn ascii_len(bytes: &[u8]) -> usize {
    let words = bytes.as_chunks::<8>().0.iter();
    let whole = 8 * words.take_while(is_ascii).count();
    whole + bytes[whole..].iter().take_while(|b| b.is_ascii()).count()
}

/// Returns the bytes of the [`Passage`] that a text starts with. Eight ASCII
/// characters in a row may end it. Most passages in English are one character,
/// and in other scripts a sample of the places is enough.
fn passage_len(text: &str) -> usize {
    for end in (8..LONGEST_PASSAGE).step_by(32) {
        match text.as_bytes().get(end..).and_then(<[u8]>::first_chunk) {
            Some(word) if is_ascii(&word) => return end,
            Some(_) => {}
            None => return text.len(),
        }
    }
    text.floor_char_boundary(LONGEST_PASSAGE)
}
