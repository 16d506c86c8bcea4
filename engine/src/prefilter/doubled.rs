//! Narrows a route by a word that is said twice, as in `\b(\w+)\s+\1`.
//!
//! Such a pattern has no literal, and the matcher would have to capture every
//! word to learn that the next one differs.

use serde::{Deserialize, Serialize};

use crate::{
    alphabet::Mask,
    charset::CharSets,
    haystack::Haystack,
    kernel::SIEVE_PLACES,
    syntax::{Anchor, Node},
};

/// A word, with which the next word starts too.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Doubled {
    /// How many of their first symbols are compared, from one to four.
    len: u32,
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
        is_doubled.then(|| Doubled { len: word.min.min(4) })
    }

    /// Returns a bit for each of 64 symbols at which such a word may start.
    pub fn sift(&self, text: &Haystack, first: u32) -> u64 {
        let word_starts = |first: u32| {
            text.members(&Mask::WORDS, first)
                & !text.members(&Mask::WORDS, first - 1)
        };
        let opening = |symbol: u32| {
            let symbols = text.symbols[symbol as usize..].first_chunk();
            u32::from_le_bytes(*symbols.expect("they are padded"))
                << (32 - 8 * self.len)
        };
        let mut passed = 0;
        let mut starts = word_starts(first);
        while starts != 0 {
            let here = starts.trailing_zeros();
            starts &= starts - 1;
            let next = if starts != 0 {
                first + starts.trailing_zeros()
            } else {
                let beyond = first + SIEVE_PLACES as u32;
                if beyond >= text.symbol_range().end as u32 {
                    break;
                }
                match word_starts(beyond) {
                    // Looking further is left to the matcher.
                    0 => return passed | 1 << here,
                    starts => beyond + starts.trailing_zeros(),
                }
            };
            passed |=
                u64::from(opening(first + here) == opening(next)) << here;
        }
        passed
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
