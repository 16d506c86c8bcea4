//! A quick test of whether a match can start at a symbol.

use std::iter;

use bytemuck::{Pod, Zeroable};

use super::{
    gram::{Gram, Grams},
    reach::Window,
};
use crate::{
    alphabet, charset::CharSets, haystack::Haystack, kernel::Sieve,
    syntax::Node,
};

/// The first few symbols of every match of a pattern.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Opening {
    sieve: Sieve,
    /// Whether the matches in the sieve all start a word (1) or not (0).
    starts_word: u32,
    /// Whether a match can also start the text, whatever stands there. This way
    /// `(?:^|\n)` keeps its newline in the sieve.
    starts_text: u32,
}

impl Opening {
    pub fn of(node: &Node, sets: &CharSets) -> Opening {
        let (at_start, elsewhere): (Vec<_>, _) = Grams::of(node, sets)
            .0
            .into_iter()
            .partition(|gram| gram.at_start);
        let grams = Grams(elsewhere).literals();
        let grams = grams.unwrap_or_else(|| vec![Gram::default()]);
        Opening {
            sieve: Sieve::new(&Vec::from_iter(
                grams.iter().map(Gram::symbols),
            )),
            starts_word: grams.iter().all(|gram| gram.bound_before).into(),
            starts_text: (!at_start.is_empty()).into(),
        }
    }

    /// Returns the symbols in some windows at which a match can start.
    pub fn starts(
        &self,
        windows: &[Window],
        text: &Haystack,
    ) -> impl Iterator<Item = u32> {
        let start = text.symbol_range().start as u32;
        let sift = move |first| {
            let starts_text = first == start && self.starts_text != 0;
            text.passes(&self.sieve, first) | u64::from(starts_text)
        };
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
            self.starts_word == 0 || !alphabet::is_word(before)
        })
    }
}
