//! A quick test of whether a match can start at a symbol.

use std::iter;

use serde::{Deserialize, Serialize};

use super::{
    gram::{Gram, Grams},
    reach::Window,
};
use crate::{
    alphabet, charset::CharSets, haystack::Haystack, kernel::Sieve,
    syntax::Node,
};

/// The first few symbols of every match of a pattern.
#[derive(Debug, Serialize, Deserialize)]
pub struct Opening {
    starts_word: bool,
    sieve: Sieve,
}

impl Opening {
    pub fn of(node: &Node, sets: &CharSets) -> Opening {
        let grams = Grams::of(node, sets).literals();
        let grams = grams.unwrap_or_else(|| vec![Gram::default()]);
        Opening {
            starts_word: grams.iter().all(|gram| gram.bound_before),
            sieve: Sieve::new(&Vec::from_iter(
                grams.iter().map(Gram::symbols),
            )),
        }
    }

    /// Returns the symbols in some windows at which a match can start.
    pub fn starts(
        &self,
        windows: &[Window],
        text: &Haystack,
    ) -> impl Iterator<Item = u32> {
        let sift = |symbols: &[u8]| text.kernel.sift(&self.sieve, symbols);
        let pieces =
            windows.iter().flat_map(move |&window| text.sift(window, sift));
        let symbols = pieces.flat_map(|(first, mut passed)| {
            iter::from_fn(move || {
                let symbol = first + passed.trailing_zeros();
                passed &= passed.checked_sub(1)?;
                Some(symbol)
            })
        });
        symbols.filter(|&symbol| {
            let before = text.symbols[symbol as usize - 1];
            !(self.starts_word && alphabet::is_word(before))
        })
    }
}
