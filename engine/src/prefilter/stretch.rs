//! Finds long runs of a class, for the routes that have no rare literal.

use serde::{Deserialize, Serialize};

use super::{frequency, reach::Window};
use crate::{alphabet::Mask, haystack::Haystack};

/// The search reads all of every text, which costs as much as a literal that
/// is found this often.
const SEARCH_COST: f32 = 1.0 / 4000.0;

/// `len` characters in a row from one set.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stretch {
    codes: Mask,
    len: u32,
    /// The frequency of a literal that would cost as much.
    pub cost: f32,
}

impl Stretch {
    pub fn new(codes: Mask, len: u32) -> Stretch {
        let symbols = codes.symbols().iter().filter(u8::is_ascii);
        let share: f32 =
            symbols.map(|symbol| frequency::of_symbols(&[symbol])).sum();
        let cost = (share + 0.05).min(0.95).powf(len as f32) + SEARCH_COST;
        Stretch { codes, len, cost }
    }

    /// Returns the position at which it first starts, from `from` on.
    pub fn next(&self, text: &Haystack, from: usize) -> Option<usize> {
        let len = self.len as usize;
        let is_ascii = text.passages.is_empty();
        if from + len > text.last_position() as usize
            || is_ascii && !self.codes.meets(Mask::ASCII)
        {
            return None;
        }
        let codes = &text.codes[from..];
        Some(from + text.kernel.find_run(&self.codes, len, codes)?)
    }

    /// Appends ascending ranges of symbols, outside which it does not start.
    pub fn find(&self, text: &Haystack, out: &mut Vec<Window>) {
        // Where it starts, it mostly starts at the next places too. Taking them
        // on trust keeps the time linear and the ranges few.
        let trusted = self.len.max(32) as usize;
        let mut last = text.symbol_range().start as u32;
        let mut from = 0;
        while let Some(start) = self.next(text, from) {
            from = (start + trusted).min(text.last_position() as usize);
            let first = text.symbol_at(last, start as u32);
            last = text.symbol_at(first, from as u32 - 1);
            out.push((first, last));
        }
    }
}
