//! What a route is looked for by, where literals will not do.

use serde::{Deserialize, Serialize};

use super::{
    classes::Classes, doubled::Doubled, reach::Window, stretch::Stretch,
};
use crate::haystack::Haystack;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Shape {
    Anywhere,
    /// The start of the text.
    Start,
    Stretch(Stretch),
    Classes(Classes),
    Doubled(Doubled),
}

impl Shape {
    /// Appends ascending ranges that hold all its places in some regions, which
    /// are apart and in order. They may reach beyond those.
    pub fn find(
        &self,
        regions: &[Window],
        text: &Haystack,
        out: &mut Vec<Window>,
    ) {
        match self {
            Shape::Anywhere => out.extend(regions),
            Shape::Start => {
                let start = text.symbol_range().start as u32;
                out.push((start, start));
            }
            Shape::Stretch(stretch) => stretch.find(text, out),
            Shape::Classes(classes) => {
                sift(regions, text, |first| classes.sift(text, first), out);
            }
            Shape::Doubled(doubled) => {
                sift(regions, text, |first| doubled.sift(text, first), out);
            }
        }
    }
}

/// Appends ascending ranges that hold the places in some regions that pass a
/// test of 64 symbols.
#[inline]
pub fn sift(
    regions: &[Window],
    text: &Haystack,
    test: impl Fn(u32) -> u64,
    out: &mut Vec<Window>,
) {
    for &region in regions {
        for (first, passed) in text.sift(region, &test) {
            // One range for all of a piece's places bounds the memory.
            if passed != 0 {
                let last = first + passed.ilog2();
                out.push((first + passed.trailing_zeros(), last));
            }
        }
    }
}
