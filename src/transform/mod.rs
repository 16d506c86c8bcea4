//! Seeded ways to disguise a text.
//!
//! A transform's result depends on the text, the seed and the sample's id, and
//! on nothing else, so two detectors see the same variants.

mod kind;
mod letters;
pub mod neutral;
mod protect;
mod random;
mod steps;
mod words;

pub use self::{
    letters::rot13,
    protect::{Protection, Protector},
    random::{Rng, rng},
    steps::{Transform, strength},
    words::{runs, splice, words},
};
