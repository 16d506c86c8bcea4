//! The two one-byte views of a character that the engine works on.
//!
//! A *code* is exact for ASCII and a coarse bucket for everything else. A
//! *symbol* is a code with the distinctions removed that literal search must
//! not see: case, the kind of space and the value of a digit. Both keep
//! whether the character is a word character.
//!
//! Patterns and texts go through the same two functions, so the buckets can
//! be as coarse as they like without ever hiding a match.

use std::{
    ops::RangeInclusive,
    sync::atomic::{AtomicU16, Ordering::Relaxed},
};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// Stands before the first character and after the last. In no set.
pub const EDGE: u8 = 0xFF;
/// The symbol of every run of white space.
pub const SPACE: u8 = b' ';

// Characters beyond ASCII whose symbol is an ASCII one.
const KELVIN: u8 = 0x80;
const LONG_S: u8 = 0x81;
const TURKISH_I: u8 = 0x82;
pub const WIDE_DIGIT: u8 = 0x83;
pub const WIDE_SPACE: u8 = 0xFE;
/// The symbols of those codes.
pub const WIDE_TWINS: [(u8, u8); 5] = [
    (KELVIN, b'k'),
    (LONG_S, b's'),
    (TURKISH_I, b'i'),
    (WIDE_DIGIT, b'0'),
    (WIDE_SPACE, SPACE),
];
pub const ASCII_TWINS: [char; 4] = ['\u{212A}', 'ſ', 'İ', 'ı'];

pub const WORD_BUCKETS: RangeInclusive<u8> = 0x84..=0xDF;
pub const OTHER_BUCKETS: RangeInclusive<u8> = 0xE0..=0xFD;

/// The first character of each *page*. A page holds one script, or marks that
/// go together, so that a curly quote is not taken for a zero-width space.
#[rustfmt::skip]
const PAGE_STARTS: [u32; Pages::BITS as usize] = [
    // Latin, and its marks.
    0, 0x80, 0xC0, 0x250, 0x2B0, 0x300,
    // From Greek to Mongolian.
    0x370, 0x400, 0x530, 0x590, 0x600, 0x700, 0x900, 0x980, 0xA00, 0xE00, 0xF00,
    0x1100, 0x1200, 0x1800, 0x1900,
    // More Latin and Greek.
    0x1D00, 0x1E00, 0x1F00,
    // Invisible characters, by turns with punctuation.
    0x2000, 0x2010, 0x2028, 0x2030, 0x205F,
    // Signs.
    0x2070, 0x20A0, 0x2100, 0x2150, 0x2190, 0x2200, 0x2300, 0x2460, 0x2500,
    0x2600, 0x27C0, 0x2800, 0x2900,
    // East Asian scripts.
    0x3000, 0x3040, 0x3100, 0x3400, 0xA000, 0xAC00,
    // Private use, other forms of characters, and the byte order mark.
    0xE000, 0xF900, 0xFB00, 0xFE00, 0xFE10, 0xFEFF, 0xFF00, 0xFF21, 0xFF5B,
    // Old scripts, mathematical letters, emoji, rare Han characters, and tags.
    0x1_0000, 0x1_D400, 0x1_D800, 0x1_F000, 0x1_F300, 0x2_0000, 0xE_0000,
];

/// A bit for each page.
pub type Pages = u64;

/// Returns the page that a character lies in.
pub fn page(c: u32) -> u8 {
    PAGE_STARTS.partition_point(|&start| start <= c) as u8 - 1
}

/// Returns the code of a character.
pub fn code(c: char) -> u8 {
    code_and_page(c.into()).0
}

/// Returns both from a table, which is filled as characters are first met.
#[inline]
pub fn code_and_page(c: u32) -> (u8, u8) {
    /// Zeroed memory costs nothing until it is written.
    static TABLE: [AtomicU16; char::MAX as usize + 1] =
        [const { AtomicU16::new(0) }; _];

    #[cold]
    fn work_out(c: u32) -> u16 {
        let code = char::from_u32(c).map_or(EDGE, classify);
        u16::from_le_bytes([code, page(c)])
    }

    let slot = &TABLE[c as usize];
    let mut both = slot.load(Relaxed);
    if both == 0 {
        both = work_out(c);
        slot.store(both, Relaxed);
    }
    both.to_le_bytes().into()
}

fn classify(c: char) -> u8 {
    let bucket = |buckets: RangeInclusive<u8>, key: u32| {
        buckets.start() + (key % buckets.len() as u32) as u8
    };
    match c {
        _ if c.is_ascii() => c as u8,
        '\u{212A}' => KELVIN,
        'ſ' => LONG_S,
        'İ' | 'ı' => TURKISH_I,
        _ if c.is_whitespace() => WIDE_SPACE,
        // Neighbours share a bucket, because patterns name them by range.
        _ if !regex_syntax::is_word_character(c) => {
            bucket(OTHER_BUCKETS, c as u32 / 8)
        }
        _ if c.is_numeric() => WIDE_DIGIT,
        _ => bucket(WORD_BUCKETS, caseless(c) as u32),
    }
}

/// Returns one representative of all the cases of a character.
pub fn caseless(c: char) -> char {
    fn only(mut chars: impl ExactSizeIterator<Item = char>) -> Option<char> {
        if chars.len() == 1 { chars.next() } else { None }
    }
    let upper = only(c.to_uppercase()).unwrap_or(c);
    only(upper.to_lowercase()).unwrap_or(upper)
}

/// Returns the symbol of a code.
#[inline]
pub const fn symbol(code: u8) -> u8 {
    const TABLE: [u8; 256] = {
        let mut table = [0; 256];
        let mut code = 0;
        while code < 256 {
            table[code] = match code as u8 {
                b'\t'..=b'\r' => SPACE,
                b'0'..=b'9' => b'0',
                other => other.to_ascii_lowercase(),
            };
            code += 1;
        }
        let mut twin = 0;
        while twin < WIDE_TWINS.len() {
            table[WIDE_TWINS[twin].0 as usize] = WIDE_TWINS[twin].1;
            twin += 1;
        }
        table
    };
    TABLE[code as usize]
}

/// Reports whether a code or symbol stands for word characters (`\w`).
#[inline]
pub fn is_word(byte: u8) -> bool {
    Mask::WORDS.has(byte)
}

/// A set of codes or of symbols.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    Pod,
    Zeroable,
)]
#[repr(transparent)]
pub struct Mask([u64; 4]);

impl Mask {
    pub const NONE: Mask = Mask([0; 4]);
    pub const ALL: Mask = Mask([u64::MAX; 4]);
    pub const ASCII: Mask = Mask([u64::MAX, u64::MAX, 0, 0]);
    pub const WORDS: Mask = Mask([
        0x03FF_0000_0000_0000, // 0-9
        0x07FF_FFFE_87FF_FFFE, // A-Z _ a-z
        u64::MAX,              // KELVIN to the end of WORD_BUCKETS
        0x0000_0000_FFFF_FFFF,
    ]);

    #[inline]
    pub fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    #[inline]
    pub fn add(&mut self, byte: u8) {
        self.0[usize::from(byte / 64)] |= 1 << (byte % 64);
    }

    #[inline]
    pub fn to_le_bytes(self) -> [u8; 32] {
        bytemuck::cast(self.0.map(u64::to_le))
    }

    pub fn of(byte: u8) -> Mask {
        Mask::from_iter([byte])
    }

    pub fn union(self, other: Mask) -> Mask {
        Mask(std::array::from_fn(|i| self.0[i] | other.0[i]))
    }

    pub fn meets(self, other: Mask) -> bool {
        (0..4).any(|i| self.0[i] & other.0[i] != 0)
    }

    pub fn covers(self, other: Mask) -> bool {
        self.union(other) == self
    }

    /// Returns the symbols of these codes.
    pub fn symbols(self) -> Mask {
        self.iter().map(symbol).collect()
    }

    pub fn len(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn iter(self) -> impl Iterator<Item = u8> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let word = rest.iter().position(|&word| word != 0)?;
            let bit = rest[word].trailing_zeros();
            rest[word] ^= 1 << bit;
            Some(64 * word as u8 + bit as u8)
        })
    }
}

impl FromIterator<u8> for Mask {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Mask {
        let mut mask = Mask::NONE;
        bytes.into_iter().for_each(|byte| mask.add(byte));
        mask
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_and_symbols_keep_wordness_and_spaces() {
        for c in '\0'..=char::MAX {
            let word = regex_syntax::is_word_character(c);
            assert_ne!(code(c), EDGE, "{c:?}");
            assert_eq!(is_word(code(c)), word, "{c:?}");
            assert_eq!(is_word(symbol(code(c))), word, "{c:?}");
            assert_eq!(symbol(code(c)) == SPACE, c.is_whitespace(), "{c:?}");
        }
    }
}
