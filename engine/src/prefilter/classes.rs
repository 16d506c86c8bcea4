//! Narrows a route by classes that follow each other, such as `[а-я][a-z]`.
//!
//! A class beyond ASCII wakes its route by its pages. In a text of that script
//! they are everywhere, and its neighbours have to tell the places apart.

use serde::{Deserialize, Serialize};

use crate::{
    alphabet::{Mask, SPACE},
    charset::CharSets,
    haystack::Haystack,
    kernel::SIEVE_DEPTH,
    syntax::Node,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Classes {
    /// The symbols that may stand at each place.
    masks: Vec<Mask>,
}

impl Classes {
    /// Returns the classes that some nodes start with, if they are several and
    /// one lies beyond ASCII.
    pub fn of(nodes: &[Node], sets: &CharSets) -> Option<Classes> {
        let mut masks = Vec::new();
        for node in nodes.iter().take(SIEVE_DEPTH) {
            let (body, min, max) = match node {
                Node::Repeat { body, min, max, .. } => (&**body, *min, *max),
                single => (single, 1, 1),
            };
            // White space may merge with its neighbour into one symbol.
            let mask = match body {
                Node::Set(id) if !sets[*id].symbols.has(SPACE) => {
                    sets[*id].symbols
                }
                _ => break,
            };
            masks.extend((0..min).take(SIEVE_DEPTH).map(|_| mask));
            if min < max {
                break;
            }
        }
        masks.truncate(SIEVE_DEPTH);
        let is_wide = |mask: &Mask| mask.len() > 1 && !mask.meets(Mask::ASCII);
        (masks.len() > 1 && masks.iter().any(is_wide))
            .then_some(Classes { masks })
    }

    /// Returns a bit for each of 64 symbols at which they start.
    pub fn sift(&self, text: &Haystack, first: u32) -> u64 {
        let places = (first..).zip(&self.masks);
        places.fold(u64::MAX, |passed, (at, mask)| {
            passed & text.members(mask, at)
        })
    }
}
