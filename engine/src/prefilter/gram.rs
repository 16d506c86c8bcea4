//! Short strings of symbols, and the ones that a node can start with.

use super::frequency;
use crate::{
    alphabet::{self, EDGE, SPACE},
    charset::{CharSets, SetId},
    syntax::{Anchor, Node},
};

/// A gram fits one 128-bit comparison.
pub const MAX_LEN: usize = 16;
/// The most grams that may stand for one piece of a pattern.
const MAX_GRAMS: usize = 192;
/// The most symbols of a class that are worth listing, if any is common.
const MAX_CLASS: usize = 12;
/// Lower than any symbol's, as a page tells scripts apart and symbols do not.
const PAGE_FREQUENCY: f32 = 1e-5;

/// A string of symbols. The unused tail is zero.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash,
)]
pub struct Gram {
    pub bytes: [u8; MAX_LEN],
    pub len: u8,
    /// The low bits of the character that the first symbol stands for, if that
    /// is one character beyond ASCII, and otherwise zero. Thousands of Han
    /// characters share each symbol, and their words are short.
    pub initial: u16,
    /// There is a word boundary before it.
    pub bound_before: bool,
    /// There is a word boundary after it.
    pub bound_after: bool,
    /// It is at the start of the text.
    pub at_start: bool,
    /// The match goes on in some unknown way, so nothing can be appended.
    pub open: bool,
}

impl Gram {
    fn of(symbol: u8) -> Gram {
        let mut gram = Gram { len: 1, ..Gram::default() };
        gram.bytes[0] = symbol;
        gram
    }

    /// Returns the literal that stands for any character of a page. No text
    /// holds an [`EDGE`], so it is like no other.
    pub fn of_page(page: u8) -> Gram {
        let mut gram = Gram { len: 2, ..Gram::of(EDGE) };
        gram.bytes[1] = page;
        gram
    }

    pub fn page(&self) -> Option<u8> {
        (self.bytes[0] == EDGE).then_some(self.bytes[1])
    }

    pub fn symbols(&self) -> &[u8] {
        &self.bytes[..usize::from(self.len)]
    }

    fn join(mut self, next: &Gram) -> Gram {
        if self.open {
            return self;
        }
        if self.len == 0 {
            self.bound_before |= next.bound_before;
            self.at_start |= next.at_start;
            self.initial = next.initial;
        }
        for &symbol in next.symbols() {
            self.bound_after = false;
            if symbol == SPACE && self.symbols().last() == Some(&SPACE) {
                continue;
            }
            if usize::from(self.len) == MAX_LEN {
                return Gram { open: true, ..self };
            }
            self.bytes[usize::from(self.len)] = symbol;
            self.len += 1;
        }
        self.bound_after |= next.bound_after;
        Gram { open: next.open, ..self }
    }

    /// Reports whether a text that holds `other` holds this at that place.
    pub fn subsumes(&self, other: &Gram) -> bool {
        other.symbols().starts_with(self.symbols())
            && (self.initial == 0 || self.initial == other.initial)
            && (!self.bound_before || other.bound_before)
            && (!self.bound_after
                || other.bound_after && other.len == self.len)
    }

    /// Reports whether this has the symbols of `other` somewhere in it.
    pub fn contains(&self, other: &Gram) -> bool {
        let mut pieces = self.symbols().windows(other.len.into());
        pieces.any(|piece| {
            piece[0] == other.bytes[0] && piece == other.symbols()
        })
    }

    /// Estimates the share of a text's positions at which this is found.
    pub fn frequency(&self) -> f32 {
        if self.page().is_some() {
            return PAGE_FREQUENCY;
        }
        let alone = frequency::of_symbols(self.symbols());
        if !self.bound_before && !self.bound_after {
            return alone;
        }
        // About half of all word boundaries are spaces.
        let mut spaced = [SPACE; MAX_LEN + 2];
        let end = 1 + usize::from(self.len);
        spaced[1..end].copy_from_slice(self.symbols());
        let start = usize::from(!self.bound_before);
        let spaced = &spaced[start..end + usize::from(self.bound_after)];
        (2.0 * frequency::of_symbols(spaced)).clamp(alone / 16.0, alone)
    }
}

/// Grams of which one starts every match of some piece of a pattern.
#[derive(Clone, Debug)]
pub struct Grams(pub Vec<Gram>);

impl Grams {
    pub fn empty_string() -> Grams {
        Grams(vec![Gram::default()])
    }

    fn unknown() -> Grams {
        Grams::empty_string().opened()
    }

    fn new(mut grams: Vec<Gram>) -> Grams {
        grams.sort_unstable();
        grams.dedup();
        Grams(grams)
    }

    fn opened(self) -> Grams {
        let open = |gram| Gram { open: true, ..gram };
        Grams::new(self.0.into_iter().map(open).collect())
    }

    /// Reports whether these spell every match to its end.
    pub fn are_exact(&self) -> bool {
        self.0.iter().all(|gram| !gram.open)
    }

    pub fn are_finished(&self) -> bool {
        self.0.iter().all(|gram| gram.open)
    }

    /// Appends what follows, or stops here if the result would be too many.
    pub fn then(self, next: &Grams) -> Grams {
        let growing = self.0.iter().filter(|gram| !gram.open).count();
        if next.0.len() > 1
            && growing > 1
            && growing * next.0.len() > MAX_GRAMS
        {
            return self.opened();
        }
        let joined = self.0.iter().flat_map(|gram| {
            let tails = if gram.open { 1 } else { next.0.len() };
            next.0.iter().take(tails).map(|tail| gram.join(tail))
        });
        Grams::new(joined.collect())
    }

    pub fn of(node: &Node, sets: &CharSets) -> Grams {
        match node {
            Node::Set(id) => Grams::of_set(*id, sets),
            Node::Anchor(Anchor::WordBoundary) => Grams(vec![Gram {
                bound_before: true,
                bound_after: true,
                ..Gram::default()
            }]),
            Node::Anchor(Anchor::Start) => {
                Grams(vec![Gram { at_start: true, ..Gram::default() }])
            }
            Node::Anchor(_) | Node::Look { .. } => Grams::empty_string(),
            Node::Concat(nodes) => {
                let mut grams = Grams::empty_string();
                for node in nodes {
                    if grams.are_finished() {
                        break;
                    }
                    grams = grams.then(&Grams::of(node, sets));
                }
                grams
            }
            Node::Alt(nodes) => Grams::new(
                nodes.iter().flat_map(|n| Grams::of(n, sets).0).collect(),
            ),
            Node::Repeat { body, min, max, .. } => {
                Grams::of(body, sets).repeated(*min, *max)
            }
            Node::Atomic(body) | Node::Capture { body, .. } => {
                Grams::of(body, sets)
            }
            Node::Backref { .. } => Grams::unknown(),
        }
    }

    fn of_set(id: SetId, sets: &CharSets) -> Grams {
        let symbols = sets[id].symbols;
        let are_controls =
            symbols.iter().all(|symbol| symbol.is_ascii_control());
        if symbols.len() > MAX_CLASS && !are_controls {
            return Grams::unknown();
        }
        let initial = sets.only_wide(id).unwrap_or(0) as u16;
        let gram = |symbol| Gram { initial, ..Gram::of(symbol) };
        Grams(symbols.iter().map(gram).collect())
    }

    fn repeated(&self, min: u32, max: u32) -> Grams {
        /// How many optional rounds are worth spelling out.
        const SPELLED: u32 = 2;

        let (min, max) = match self.0[..] {
            [only] if only == Gram::of(SPACE) => (min.min(1), max.min(1)),
            _ => (min, max),
        };
        let mut grams = Grams::empty_string();
        for _ in 0..min.min(MAX_LEN as u32) {
            grams = grams.then(self);
        }
        if max - min > SPELLED || min > MAX_LEN as u32 {
            return grams.opened();
        }
        let optional = Grams::new([&self.0[..], &[Gram::default()]].concat());
        (min..max).fold(grams, |grams, _| grams.then(&optional))
    }

    /// Returns the fewest literals that find all of these, or `None` if one
    /// is empty and so is found everywhere.
    pub fn literals(&self) -> Option<Vec<Gram>> {
        let mut literals: Vec<Gram> = Vec::new();
        for gram in &self.0 {
            // A boundary beside a word character means that the neighbour is
            // not one. Beside anything else it says too little to keep.
            let first = gram.symbols().first()?;
            let last = gram.symbols().last()?;
            let gram = Gram {
                bound_before: gram.bound_before && alphabet::is_word(*first),
                bound_after: gram.bound_after && alphabet::is_word(*last),
                at_start: false,
                open: false,
                ..*gram
            };
            // They are sorted, so a prefix comes just before what it starts.
            if !literals.last().is_some_and(|last| last.subsumes(&gram)) {
                literals.push(gram);
            }
        }
        Some(literals)
    }
}
