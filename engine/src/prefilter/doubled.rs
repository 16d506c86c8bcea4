//! Narrows a route by a word that is said twice, as in `\b(\w+)\s+\1`.
//!
//! Such a pattern has no literal, and the matcher would have to capture every
//! word to learn that the next one differs.

use std::iter;

use serde::{Deserialize, Serialize};

use crate::{
    alphabet::{Mask, is_word},
    charset::CharSets,
    haystack::Haystack,
    kernel::SIEVE_PLACES,
    syntax::{Anchor, Node},
};

/// A word, with which the next word starts too.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Doubled {
    /// The fewest characters of such a word.
    min: u32,
}

impl Doubled {
    /// Recognises nodes that start with a whole word in a group, then something
    /// with no word character, and then a reference to that group.
    pub fn of(nodes: &[Node], sets: &CharSets) -> Option<Doubled> {
        let [
            Node::Anchor(Anchor::WordBoundary),
            Node::Capture { group, body },
            rest @ ..,
        ] = nodes
        else {
            return None;
        };
        let mut following = Vec::new();
        flatten(rest, &mut following);
        let reference = following.iter().position(|node| {
            matches!(node, Node::Backref { group: read, .. } if read == group)
        })?;
        let mut gap = following[..reference].iter().map(|n| n.outline(sets));
        let word = body.outline(sets);
        let is_doubled = word.min > 0
            && Mask::WORDS.covers(word.codes)
            && gap.clone().any(|part| part.min > 0)
            && gap.all(|part| !part.codes.meets(Mask::WORDS));
        is_doubled.then_some(Doubled { min: word.min })
    }

    /// Returns a bit for each of 64 symbols at which such a word may start.
    pub fn sift(&self, text: &Haystack, first: u32) -> u64 {
        let words = text.members(&Mask::WORDS, first);
        let before = u64::from(is_word(text.symbols[first as usize - 1]));
        let mut starts = words & !(words << 1 | before);
        let mut passed = 0;
        while starts != 0 {
            let here = starts.trailing_zeros();
            starts &= starts - 1;
            let len = (words >> here).trailing_ones();
            let next = match starts {
                0 => next_word(text, first + here),
                _ => Some(first + starts.trailing_zeros()),
            };
            // Looking further is left to the matcher.
            let may_be_doubled = next.is_none_or(|next| {
                self.start_alike(text, [first + here, next], len)
            });
            passed |= u64::from(may_be_doubled) << here;
        }
        passed
    }

    /// Compares the starts of two words, the first of which has at least `len`
    /// characters.
    #[inline]
    fn start_alike(&self, text: &Haystack, words: [u32; 2], len: u32) -> bool {
        let len = len.max(self.min).min(8);
        let [one, other] = words.map(|word| {
            let symbols = text.symbols[word as usize..].first_chunk();
            u64::from_le_bytes(*symbols.expect("they are padded"))
        });
        if (one ^ other).trailing_zeros() < 8 * len {
            return false;
        }
        // All digits share one symbol.
        let [one, other] = words.map(|word| {
            let start = text.positions(word).start as usize;
            &text.codes[start..start + len as usize]
        });
        iter::zip(one, other).all(|(a, b)| a == b || !a.is_ascii_digit())
    }
}

/// Returns where the word after the one at a symbol starts, if that is near.
fn next_word(text: &Haystack, word: u32) -> Option<u32> {
    let words = text.members(&Mask::WORDS, word);
    let starts = words & !(words << 1 | 1);
    let end = text.symbol_range().end as u32;
    match starts {
        0 => (word + SIEVE_PLACES as u32 >= end).then_some(end),
        _ => Some(word + starts.trailing_zeros()),
    }
}

/// Lists nodes that a match must go through in turn. A repeat is the last, and
/// stands for its first round.
fn flatten<'n>(nodes: &'n [Node], out: &mut Vec<&'n Node>) {
    for node in nodes {
        if let Node::Repeat { body, min: 1.., .. } = node
            && let Node::Concat(round) = &**body
        {
            return flatten(round, out);
        }
        out.push(node);
    }
}
