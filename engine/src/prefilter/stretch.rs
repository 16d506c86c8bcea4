//! Finds long runs of a class, for the routes that have no rare literal.

use serde::{Deserialize, Serialize};

use super::{
    frequency,
    reach::{Reach, Window},
};
use crate::{
    alphabet::{EDGE, Mask},
    haystack::Haystack,
    kernel::SIEVE_PLACES,
};

/// The search reads all of every text, which costs as much as a literal that
/// is found this often.
const SEARCH_COST: f32 = 1.0 / 300.0;

/// `len` characters in a row from one set.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stretch {
    pub codes: Mask,
    pub len: u32,
    pub reach: Reach,
}

impl Stretch {
    /// Returns the frequency of a literal that would cost as much.
    pub fn cost(&self) -> f32 {
        let symbols = self.codes.symbols().iter().filter(u8::is_ascii);
        let share: f32 =
            symbols.map(|symbol| frequency::of_symbols(&[symbol])).sum();
        (share + 0.05).min(0.95).powf(self.len as f32) + SEARCH_COST
    }

    /// Appends ascending ranges of symbols, outside which it does not start.
    pub fn find(&self, text: &Haystack, out: &mut Vec<Window>) {
        let is_ascii = text.pages.is_empty();
        if self.len as usize > text.codes.len()
            || is_ascii && !self.codes.meets(Mask::ASCII)
        {
            return;
        }
        let mut symbol = text.symbol_range().start as u32;
        let mut starts_at = |first: u32, last: u32| {
            let first = text.symbol_at(symbol, first);
            symbol = text.symbol_at(first, last);
            out.push((first, symbol));
        };
        let (chunks, rest) = text.codes.as_chunks::<SIEVE_PLACES>();
        let mut last_chunk = [EDGE; SIEVE_PLACES];
        last_chunk[..rest.len()].copy_from_slice(rest);

        // The first position of the run that reaches into the chunk.
        let mut run = 0;
        let bases = (0..).step_by(SIEVE_PLACES);
        for (base, chunk) in bases.zip(chunks.iter().chain([&last_chunk])) {
            let members = text.kernel.members(&self.codes, chunk);
            if members == u64::MAX {
                continue;
            }
            let end = base + members.trailing_ones();
            if end - run >= self.len {
                starts_at(run, end - self.len);
            }
            // Leave out the runs that touch either end of the chunk.
            let inner =
                members & (members + 1) & u64::MAX >> members.leading_ones();
            let starts = run_starts(inner, self.len);
            if starts != 0 {
                starts_at(
                    base + starts.trailing_zeros(),
                    base + starts.ilog2(),
                );
            }
            run = base + u64::BITS - members.leading_ones();
        }
    }
}

/// Returns the bits at which `len` ones in a row start.
fn run_starts(mut bits: u64, len: u32) -> u64 {
    let mut known = 1;
    while known < len && bits != 0 {
        let more = known.min(len - known);
        bits &= bits >> more;
        known += more;
    }
    bits
}
