//! A text, laid out for matching.
//!
//! The matcher counts in characters, so that `.{0,200}` is an addition. The
//! prefilter counts in symbols, where a run of white space is one, so that
//! words joined by `\s+` lie a bounded distance apart.

use std::ops::Range;

use super::{
    alphabet::{self, EDGE, Mask, SPACE},
    charset::CharSet,
};

/// [`EDGE`] symbols on each side, so that wide loads need no special case.
pub const PADDING: usize = 16;

/// The longest text whose positions fit the engine's 32-bit counters.
pub const MAX_LEN: usize = 1 << 30;

/// The buffers are kept from text to text.
#[derive(Debug, Default)]
pub struct Haystack {
    /// One code per character, between two [`EDGE`]s. Indexed by *position*,
    /// so the first character is at 1.
    pub codes: Vec<u8>,
    /// The character at each position whose code is not ASCII.
    wide: Vec<u32>,
    /// The symbols of the characters beyond ASCII.
    pub wide_symbols: Mask,
    /// The symbols, between [`PADDING`].
    pub symbols: Vec<u8>,
    /// The position at which each symbol starts, and then the end.
    starts: Vec<u32>,
}

impl Haystack {
    /// Lays out a text of at most [`MAX_LEN`] bytes.
    pub fn load(&mut self, text: &str) {
        self.encode(text);
        self.squeeze();
    }

    fn encode(&mut self, mut text: &str) {
        self.codes.clear();
        self.codes.reserve(text.len() + 2);
        self.codes.push(EDGE);
        self.wide_symbols = Mask::NONE;
        // Zeroed memory costs nothing until it is written.
        if self.wide.len() < text.len() + 2 {
            self.wide = vec![0; text.len() + 2];
        }
        while !text.is_empty() {
            let (ascii, rest) = text.split_at(ascii_len(text.as_bytes()));
            self.codes.extend_from_slice(ascii.as_bytes());
            text = rest;
            for c in rest.chars().take_while(|c| !c.is_ascii()) {
                let code = alphabet::code(c);
                self.wide[self.codes.len()] = c.into();
                self.wide_symbols.add(alphabet::symbol(code));
                self.codes.push(code);
                text = &text[c.len_utf8()..];
            }
        }
        self.codes.push(EDGE);
    }

    fn squeeze(&mut self) {
        let room = PADDING + self.codes.len();
        self.symbols.clear();
        self.symbols.resize(room, EDGE);
        if self.starts.len() < room {
            self.starts = vec![0; room];
        }
        let (symbols, starts) = (&mut self.symbols[..], &mut self.starts[..]);
        let (mut len, mut after_space) = (PADDING, false);
        for (position, &code) in self.codes.iter().enumerate().skip(1) {
            // Always write and sometimes advance: a branch would mispredict.
            let symbol = alphabet::symbol(code);
            symbols[len] = symbol;
            starts[len] = position as u32;
            len += usize::from(!(after_space & (symbol == SPACE)));
            after_space = symbol == SPACE;
        }
        self.symbols.truncate(len);
        self.symbols.resize(len - 1 + PADDING, EDGE);
    }

    /// Returns the indices of the text's own symbols.
    pub fn symbol_range(&self) -> Range<usize> {
        PADDING..self.symbols.len() - PADDING
    }

    /// Returns the positions that an inclusive range of symbols covers. The
    /// symbol after the text stands for its end.
    pub fn positions(&self, first: u32, last: u32) -> Range<u32> {
        let end = if (last as usize) < self.symbol_range().end {
            self.starts[last as usize + 1]
        } else {
            self.codes.len() as u32
        };
        self.starts[first as usize]..end
    }

    /// Reports whether the character at `position` is in `set`.
    #[inline]
    pub fn is_in(&self, position: u32, set: &CharSet) -> bool {
        let code = self.codes[position as usize];
        set.codes.has(code)
            && (code.is_ascii() || set.has_wide(self.wide[position as usize]))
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
        if self.codes.len() == text.len() + 2 {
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

fn ascii_len(bytes: &[u8]) -> usize {
    const CHUNK: usize = 16;
    let chunks = bytes.as_chunks::<CHUNK>().0;
    let whole = CHUNK * chunks.iter().take_while(|c| c.is_ascii()).count();
    whole + bytes[whole..].iter().take_while(|b| b.is_ascii()).count()
}
