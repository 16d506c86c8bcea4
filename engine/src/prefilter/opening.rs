//! A quick test of whether a match can start at a symbol.

use serde::{Deserialize, Serialize};

use super::{
    super::{
        alphabet::{self, Mask},
        charset::CharSets,
        syntax::Node,
    },
    gram::Grams,
    search::Hasher,
};

/// Looking further ahead than this would rule out little more.
const MAX_DEPTH: usize = 4;

/// The first few symbols of every match of a pattern.
#[derive(Debug, Serialize, Deserialize)]
pub struct Opening {
    hasher: Hasher,
    hashes: Mask,
    starts_word: bool,
}

impl Opening {
    pub fn of(node: &Node, sets: &CharSets) -> Opening {
        let grams = Grams::of(node, sets).literals().unwrap_or_default();
        let depth = grams.iter().map(|gram| usize::from(gram.len)).min();
        let hasher = Hasher::new(depth.unwrap_or(1).min(MAX_DEPTH), u8::BITS);
        let hashes = grams.iter().map(|gram| hasher.at(&gram.bytes, 0) as u8);
        Opening {
            hasher,
            hashes: if depth.is_some() { hashes.collect() } else { Mask::ALL },
            starts_word: depth.is_some()
                && grams.iter().all(|gram| gram.bound_before),
        }
    }

    #[inline]
    pub fn allows(&self, symbols: &[u8], at: u32) -> bool {
        let at = at as usize;
        self.hashes.has(self.hasher.at(symbols, at) as u8)
            && !(self.starts_word && alphabet::is_word(symbols[at - 1]))
    }
}
