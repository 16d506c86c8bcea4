//! Rules a pattern out by what a short text lacks.
//!
//! A prompt has few of the 64 *kinds* of character, and many patterns need an
//! `=`, an `@` or a second line. Comparing two words of bits is far cheaper
//! than narrowing a route.

use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};

use super::frequency;
use crate::{
    alphabet::{self, Mask},
    charset::CharSets,
    haystack::Haystack,
    syntax::{Anchor, Node},
};

/// A bit for each kind of character.
type Kinds = u64;

/// How many sets of kinds are kept for a pattern.
const SETS: usize = 3;
/// A longer text is taken to have every kind.
pub const SHORT: usize = 2048;

/// A code of each kind. The last four also stand for the other codes like them.
const EXAMPLES: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyz0 \
    !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~\n\0\x84\xE0";

static KIND_OF_CODE: LazyLock<[Kinds; 256]> =
    LazyLock::new(|| std::array::from_fn(|code| kind(code as u8)));

static FREQUENCY_OF_KIND: LazyLock<[f32; 64]> =
    LazyLock::new(|| EXAMPLES.map(|code| frequency::of_symbols(&[code])));

fn kind(code: u8) -> Kinds {
    let example = match alphabet::symbol(code) {
        _ if matches!(code, b'\n' | b'\r') => b'\n',
        _ if code.is_ascii_control() && code != b'\t' => 0,
        symbol if symbol.is_ascii() => symbol,
        symbol if alphabet::is_word(symbol) => *alphabet::WORD_BUCKETS.start(),
        _ => *alphabet::OTHER_BUCKETS.start(),
    };
    let place = EXAMPLES.iter().position(|&known| known == example);
    1 << place.expect("every kind has an example")
}

fn kinds(codes: Mask) -> Kinds {
    codes.iter().fold(0, |all, code| all | KIND_OF_CODE[usize::from(code)])
}

/// What a text has.
#[derive(Clone, Copy)]
pub struct Inventory {
    /// The kinds that it may have, and those that it is known to have.
    kinds: Kinds,
    seen: Kinds,
    first: Kinds,
    chars: u64,
}

impl Inventory {
    pub fn of(text: &Haystack) -> Inventory {
        let codes = text.own_codes();
        let table = &*KIND_OF_CODE;
        let add = |kinds, &code: &u8| kinds | table[usize::from(code)];
        let is_short = codes.len() <= SHORT;
        let seen =
            if is_short { codes } else { &codes[..64] }.iter().fold(0, add);
        Inventory {
            kinds: if is_short { seen } else { !0 },
            seen,
            first: codes.first().map_or(0, |code| add(0, code)),
            chars: codes.len() as u64,
        }
    }
}

/// What a text must have for a pattern to match it.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Needs {
    /// One kind from each of these, unless it is empty.
    sets: [Kinds; SETS],
    /// The same for its first character.
    first: Kinds,
    /// None of these.
    barred: Kinds,
    chars: u64,
}

impl Needs {
    pub fn of(node: &Node, sets: &CharSets) -> Needs {
        let found = needed(node, sets);
        Needs {
            sets: std::array::from_fn(|i| found.get(i).copied().unwrap_or(0)),
            first: first(node, sets).unwrap_or(0),
            barred: barred(node, sets).unwrap_or(0),
            chars: node.outline(sets).min.into(),
        }
    }

    #[inline]
    pub fn are_met_by(&self, text: Inventory) -> bool {
        // Without a branch, which could not be predicted.
        let meets = |set: Kinds, kinds: Kinds| (set == 0) | (set & kinds != 0);
        let mut are_met = (self.chars <= text.chars)
            & (self.barred & text.seen == 0)
            & meets(self.first, text.first);
        for set in self.sets {
            are_met &= meets(set, text.kinds);
        }
        are_met
    }
}

/// Returns the kinds that a text must start with, for a pattern that starts with `^`.
fn first(node: &Node, sets: &CharSets) -> Option<Kinds> {
    let Node::Concat(nodes) = node else { return None };
    let [Node::Anchor(Anchor::Start), next, ..] = &nodes[..] else {
        return None;
    };
    let outline = next.outline(sets);
    (outline.min > 0).then(|| kinds(outline.codes))
}

/// Returns the kinds that a pattern cannot take, if it must take the whole text.
fn barred(node: &Node, sets: &CharSets) -> Option<Kinds> {
    let Node::Concat(nodes) = node else { return None };
    let [Node::Anchor(Anchor::Start), .., last] = &nodes[..] else {
        return None;
    };
    // `$` looks ahead for the end, past a newline if there is one.
    let ending = match last {
        Node::Look { body, behind: false, negated: false } => body,
        last => last,
    };
    let very_last = match ending {
        Node::Concat(nodes) => nodes.last()?,
        single => single,
    };
    let codes = node.outline(sets).codes.union(ending.outline(sets).codes);
    matches!(very_last, Node::Anchor(Anchor::End)).then(|| !kinds(codes))
}

/// Returns sets of kinds, each of which every match of a node draws from.
fn needed(node: &Node, sets: &CharSets) -> Vec<Kinds> {
    match node {
        Node::Set(id) => vec![kinds(sets[*id].codes)],
        Node::Concat(nodes) => {
            rarest(nodes.iter().flat_map(|node| needed(node, sets)).collect())
        }
        Node::Alt(nodes) => {
            let arms = nodes.iter().map(|node| needed(node, sets));
            arms.reduce(|a, b| either(&a, &b)).unwrap_or_default()
        }
        Node::Repeat { body, min: 1.., .. }
        | Node::Look { body, negated: false, .. }
        | Node::Atomic(body)
        | Node::Capture { body, .. } => needed(body, sets),
        _ => Vec::new(),
    }
}

/// Returns what is needed whichever of two arms matches.
fn either(one: &[Kinds], other: &[Kinds]) -> Vec<Kinds> {
    rarest(one.iter().flat_map(|a| other.iter().map(move |b| a | b)).collect())
}

/// Keeps the few rarest sets, without those that a rarer one implies.
fn rarest(mut sets: Vec<Kinds>) -> Vec<Kinds> {
    // Floats that are not negative sort as their bits do.
    sets.sort_by_cached_key(|&set| frequency_of(set).to_bits());
    let mut kept: Vec<Kinds> = Vec::new();
    for set in sets {
        if kept.len() < SETS && kept.iter().all(|rarer| rarer & !set != 0) {
            kept.push(set);
        }
    }
    kept
}

fn frequency_of(mut set: Kinds) -> f32 {
    let mut sum = 0.0;
    while set != 0 {
        sum += FREQUENCY_OF_KIND[set.trailing_zeros() as usize];
        set &= set - 1;
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admits(pattern: &str, text: &str) -> bool {
        let mut sets = CharSets::default();
        let node = Node::parse(pattern, &mut sets).unwrap();
        let mut haystack = Haystack::default();
        haystack.load(text);
        Needs::of(&node, &sets).are_met_by(Inventory::of(&haystack))
    }

    #[test]
    fn a_text_that_lacks_a_kind_or_the_length_is_ruled_out() {
        for (pattern, fitting, lacking) in [
            (r"\w+@\w+", "a@b", "a at b"),
            (r"key\s*(=|:)", "\u{212A}EY :", "key is"),
            (r"a[\n\r]b", "a\rb", "a b"),
            (r"(?<=\$)a(?!%)", "$a", "%a"),
            (r"^[#\s]+a", " #a", "a #a"),
            (r"^[ab]+$", "ab\n", "abc"),
            (r"(a{3})\1", "aaaaaa", "aaaaa"),
            (r"[а-я]|[\x00-\x08]", "Я", "r\t!"),
        ] {
            assert!(admits(pattern, fitting), "{pattern}");
            assert!(!admits(pattern, lacking), "{pattern}");
        }
        assert!(admits("@?|=", ""));
        assert!(admits("^a|b$", "cb"));
        assert!(admits("^a+$", &"a".repeat(SHORT + 1)));
    }
}
