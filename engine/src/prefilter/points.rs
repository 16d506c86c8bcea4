//! The points of a pattern that its analysis passes, and what lies between them.
//!
//! They form a tree, with the start of the match at its root. A match that
//! passes a point has passed all those above it.

use super::reach::{Reach, Width};

/// A later point has a higher number than those above it.
pub type Point = usize;

/// The start of the match.
pub const ROOT: Point = 0;

/// For each point but the root, the point above it and the part between them.
#[derive(Default)]
pub struct Points(Vec<(Point, Width)>);

impl Points {
    /// Returns a new point, after a part that starts at `above`.
    pub fn add(&mut self, above: Point, part: Width) -> Point {
        self.0.push((above, part));
        self.0.len()
    }

    /// Returns the last point that a match passes on its way to either.
    pub fn fork(&self, mut one: Point, mut other: Point) -> Point {
        while one != other {
            let later = if one > other { &mut one } else { &mut other };
            *later = self.0[*later - 1].0;
        }
        one
    }

    /// Returns the reach from a point back to one above it.
    pub fn reach(&self, above: Point, mut point: Point) -> Reach {
        let mut parts = Vec::new();
        while point != above {
            let part;
            (point, part) = self.0[point - 1];
            parts.push(part);
        }
        parts.reverse();
        Reach::across(&parts)
    }
}
