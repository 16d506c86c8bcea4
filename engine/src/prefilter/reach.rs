//! How far before a piece of a pattern its match can have started.

use serde::{Deserialize, Serialize};

use super::super::{
    alphabet::{Mask, SPACE},
    charset::CharSets,
    haystack::Haystack,
    syntax::{Node, UNBOUNDED},
};

/// How many symbols a node can consume, and which.
#[derive(Clone, Copy, Debug, Default)]
pub struct Width {
    /// The fewest symbols. Spaces do not count, since they can merge.
    min: u32,
    /// The most symbols from `counted`.
    max: u32,
    counted: Mask,
    /// Symbols of which it can consume any number.
    endless: Mask,
    /// The most symbols that hold a newline.
    breaks: u32,
}

impl Width {
    pub fn of(node: &Node, sets: &CharSets) -> Width {
        let all = |nodes: &[Node], combine: fn(Width, Width) -> Width| {
            let widths = nodes.iter().map(|node| Width::of(node, sets));
            widths.reduce(combine).unwrap_or_default()
        };
        match node {
            Node::Set(id) => Width {
                min: u32::from(!sets[*id].symbols.has(SPACE)),
                max: 1,
                counted: sets[*id].symbols,
                endless: Mask::NONE,
                breaks: u32::from(sets[*id].codes.has(b'\n')),
            },
            Node::Anchor(_) | Node::Look { .. } => Width::default(),
            Node::Concat(nodes) => all(nodes, Width::then),
            Node::Alt(nodes) => all(nodes, Width::or),
            Node::Repeat { body, min, max, .. } => {
                Width::of(body, sets).repeated(*min, *max)
            }
            Node::Atomic(body) | Node::Capture { body, .. } => {
                Width::of(body, sets)
            }
            Node::Backref { outline, .. } => {
                let endless = outline.codes.symbols();
                let (min, breaks) = if endless.has(SPACE) {
                    (0, UNBOUNDED)
                } else {
                    (outline.min, 0)
                };
                Width { min, endless, breaks, ..Width::default() }
            }
        }
    }

    /// Returns every symbol that can be consumed.
    fn symbols(&self) -> Mask {
        self.counted.union(self.endless)
    }

    pub fn then(self, next: Width) -> Width {
        Width {
            min: self.min.saturating_add(next.min),
            max: self.max.saturating_add(next.max),
            breaks: self.breaks.saturating_add(next.breaks),
            ..self.or(next)
        }
    }

    fn or(self, other: Width) -> Width {
        Width {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            counted: self.counted.union(other.counted),
            endless: self.endless.union(other.endless),
            breaks: self.breaks.max(other.breaks),
        }
    }

    fn repeated(self, min: u32, max: u32) -> Width {
        let min = self.min.saturating_mul(min);
        let breaks = self.breaks.saturating_mul(max);
        if self.symbols() == Mask::of(SPACE) {
            Width {
                max: 1,
                counted: self.symbols(),
                breaks: breaks.min(1),
                ..Width::default()
            }
        } else if max == UNBOUNDED {
            Width { min, endless: self.symbols(), breaks, ..Width::default() }
        } else {
            Width { min, max: self.max.saturating_mul(max), breaks, ..self }
        }
    }
}

/// The symbols between the start of a match and some piece of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reach<Limits = Vec<Limit>> {
    /// There are at least this many.
    pub min: u32,
    /// The last parts that they match are bounded, and take at most this many.
    pub near: u32,
    /// The limits of the other parts, from the last back. Mostly there is none.
    pub far: Limits,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Limit {
    /// At most this many symbols.
    Symbols(u32),
    /// At most this many hold a newline, as in `.*`.
    Breaks(u32),
    /// At most this many lie outside a set, as in `\w+`.
    Outside(u32, Mask),
}

/// An inclusive range of symbols at which a match may start.
pub type Window = (u32, u32);

impl Reach {
    /// Returns the reach across the given parts of a pattern.
    pub fn across(parts: &[Width]) -> Reach {
        let mut near = 0_u32;
        let mut limits = Vec::new();
        for part in parts.iter().rev() {
            let is_anything = || part.endless.covers(Mask::ASCII.symbols());
            match limits.last_mut() {
                None if part.endless == Mask::NONE => {
                    near = near.saturating_add(part.max)
                }
                Some(Limit::Symbols(most)) if part.endless == Mask::NONE => {
                    *most = most.saturating_add(part.max)
                }
                _ if part.endless == Mask::NONE => {
                    limits.push(Limit::Symbols(part.max))
                }
                _ if !is_anything() => {
                    limits.push(Limit::Outside(part.max, part.endless))
                }
                _ if part.breaks == UNBOUNDED => {
                    limits.push(Limit::Symbols(UNBOUNDED))
                }
                _ => limits.push(Limit::Breaks(part.breaks)),
            }
        }
        Reach {
            min: parts
                .iter()
                .fold(0, |min, part| min.saturating_add(part.min)),
            near,
            far: limits,
        }
    }

    /// Guesses how wide a window is, given one place of the piece.
    pub fn slack(&self) -> f32 {
        /// About a line of text, a word, and a document.
        const LINE: f32 = 100.0;
        const WORD: f32 = 8.0;
        const ALL: f32 = 5000.0;

        let far = self.far.iter().map(|limit| match limit {
            Limit::Symbols(most) => *most as f32,
            Limit::Breaks(most) => (*most as f32 + 1.0) * LINE,
            Limit::Outside(most, free) if free.has(SPACE) => {
                *most as f32 + LINE
            }
            Limit::Outside(most, _) => *most as f32 + WORD,
        });
        let most = self.near as f32 + far.sum::<f32>();
        (most - self.min as f32).clamp(0.0, ALL)
    }
}

impl Reach<&[Limit]> {
    /// Adds the windows of pieces found anywhere in some ranges, which ascend.
    /// Their starts and ends ascend too, but they may overlap or be empty.
    #[inline]
    pub fn windows(
        &self,
        found: &[Window],
        text: &Haystack,
        out: &mut Vec<Window>,
    ) {
        let floor = text.symbol_range().start as u32;
        let first_new = out.len();
        out.extend(found.iter().map(|&(first, last)| {
            let first = first.saturating_sub(self.near).max(floor);
            (first, last.saturating_sub(self.min))
        }));
        for limit in self.far {
            limit.widen(&mut out[first_new..], text);
        }
    }

    /// Fills `out` with where the piece can be, if a match starts in one of
    /// some windows, which are apart and in order. They may overlap or be empty.
    #[inline]
    pub fn regions(
        &self,
        windows: &[Window],
        text: &Haystack,
        out: &mut Vec<Window>,
    ) {
        out.clear();
        out.extend(
            windows
                .iter()
                .map(|&(first, last)| (first.saturating_add(self.min), last)),
        );
        for limit in self.far.iter().rev() {
            limit.extend(out, text);
        }
        let ceiling = text.symbol_range().end as u32;
        for (_, last) in out {
            *last = last.saturating_add(self.near).min(ceiling);
        }
    }
}

impl Limit {
    /// Moves the start of each window back as far as this allows. No walk
    /// goes past the one before it, so the work is linear.
    fn widen(&self, windows: &mut [Window], text: &Haystack) {
        let floor = text.symbol_range().start as u32;
        let mut previous = floor;
        let mut reached = floor;
        for (first, _) in windows {
            let barrier = match self {
                Limit::Symbols(most) => {
                    Some(first.saturating_sub(*most).max(floor))
                }
                Limit::Breaks(most) => {
                    text.break_between(previous, *first, *most)
                }
                Limit::Outside(most, free) => text
                    .outsider_between(free, previous, *first, *most)
                    .map(|barrier| barrier + 1),
            };
            previous = *first;
            reached = barrier.unwrap_or(reached);
            *first = reached;
        }
    }

    /// Moves the end of each window on as far as this allows: the mirror of
    /// [`Limit::widen`].
    fn extend(&self, windows: &mut [Window], text: &Haystack) {
        let ceiling = text.symbol_range().end as u32;
        let mut next = ceiling;
        let mut reached = ceiling;
        for (_, last) in windows.iter_mut().rev() {
            let barrier = match self {
                Limit::Symbols(most) => {
                    Some(last.saturating_add(*most).min(ceiling))
                }
                Limit::Breaks(most) => text.break_after(*last, next, *most),
                Limit::Outside(most, free) => {
                    text.outsider_after(free, *last, next, *most)
                }
            };
            next = *last;
            reached = barrier.unwrap_or(reached);
            *last = reached;
        }
    }
}
