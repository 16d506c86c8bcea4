//! How far before a piece of a pattern its match can have started.

use serde::{Deserialize, Serialize};

use super::super::{
    alphabet::{Mask, SPACE},
    charset::CharSets,
    syntax::{Node, UNBOUNDED},
};

/// How many symbols a node can consume, and which.
#[derive(Clone, Copy, Debug, Default)]
pub struct Width {
    /// The fewest symbols. Spaces do not count, since they can merge.
    pub min: u32,
    /// The most symbols from `counted`.
    max: u32,
    counted: Mask,
    /// Symbols of which it can consume any number.
    endless: Mask,
}

impl Width {
    pub fn of(node: &Node, sets: &CharSets) -> Width {
        let all = |nodes: &[Node], combine: fn(Width, Width) -> Width| {
            let widths = nodes.iter().map(|node| Width::of(node, sets));
            widths.reduce(combine).unwrap_or_default()
        };
        match node {
            Node::Set(id) => {
                let counted = sets[*id].symbols;
                let min = u32::from(!counted.has(SPACE));
                Width { min, max: 1, counted, endless: Mask::NONE }
            }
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
                let min = if endless.has(SPACE) { 0 } else { outline.min };
                Width { min, endless, ..Width::default() }
            }
        }
    }

    /// Returns every symbol that can be consumed.
    pub fn symbols(&self) -> Mask {
        self.counted.union(self.endless)
    }

    pub fn then(self, next: Width) -> Width {
        Width {
            min: self.min.saturating_add(next.min),
            max: self.max.saturating_add(next.max),
            ..self.or(next)
        }
    }

    fn or(self, other: Width) -> Width {
        Width {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            counted: self.counted.union(other.counted),
            endless: self.endless.union(other.endless),
        }
    }

    fn repeated(self, min: u32, max: u32) -> Width {
        let min = self.min.saturating_mul(min);
        if self.symbols() == Mask::from_iter([SPACE]) {
            Width { max: 1, counted: self.symbols(), ..Width::default() }
        } else if max == UNBOUNDED {
            Width { min, endless: self.symbols(), ..Width::default() }
        } else {
            Width { min, max: self.max.saturating_mul(max), ..self }
        }
    }
}

/// The symbols between the start of a match and some piece of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reach {
    /// There are at least this many.
    min: u32,
    /// There are at most this many, not counting those in `free`.
    max: u32,
    free: Option<Box<Mask>>,
}

/// An inclusive range of symbols at which a match may start.
pub type Window = (u32, u32);

impl Reach {
    /// Returns the reach across the given parts of a pattern.
    pub fn across(parts: &[Width]) -> Reach {
        let free = parts.iter().fold(Mask::NONE, |m, p| m.union(p.endless));
        let counted = parts.iter().filter(|part| !free.covers(part.counted));
        Reach {
            min: parts.iter().fold(0, |n, p| n.saturating_add(p.min)),
            max: counted.fold(0, |n, part| n.saturating_add(part.max)),
            free: (free != Mask::NONE).then(|| Box::new(free)),
        }
    }

    /// Adds the windows of pieces found at `hits`, which ascend. The text
    /// starts at `floor`. The work is linear however the windows overlap.
    pub fn windows(
        &self,
        hits: &[u32],
        symbols: &[u8],
        floor: u32,
        out: &mut Vec<Window>,
    ) {
        // The previous hit, and the earliest start that it allowed.
        let mut previous = (floor, floor);
        let own = out.len();
        for &hit in hits {
            let first = match &self.free {
                None => hit.saturating_sub(self.max).max(floor),
                Some(free) => {
                    let between = &symbols[previous.0 as usize..hit as usize];
                    let mut counted = (0..between.len())
                        .rev()
                        .filter(|&i| !free.has(between[i]));
                    let barrier = counted.nth(self.max as usize);
                    barrier.map_or(previous.1, |i| previous.0 + i as u32 + 1)
                }
            };
            previous = (hit, first);
            let last = hit.saturating_sub(self.min);
            match out[own..].last_mut() {
                _ if last < first => {}
                Some(window) if first <= window.1 + 1 => window.1 = last,
                _ => out.push((first, last)),
            }
        }
    }
}
