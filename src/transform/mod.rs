//! Seeded ways to disguise a text.
//!
//! A transform's result depends on the text, the seed and the sample's id, and
//! on nothing else, so two detectors see the same variants.
//!
//! ```
//! use slipgauge::{Sample, transform::Transform};
//!
//! let transform: Transform = "rot13".parse()?;
//! let sample = Sample::new("1", "Open `a.txt` now");
//! let variant = transform.apply(&sample, 0, &["code".parse()?]);
//! assert_eq!(variant, "Bcra `a.txt` abj");
//! # Ok::<(), String>(())
//! ```

mod kind;
mod letters;
pub(crate) mod neutral;
mod protect;
mod random;
mod steps;
mod words;

pub(crate) use self::{
    letters::rot13,
    protect::{Protector, addresses, syntax},
    random::{Rng, rng},
    steps::strength,
    words::{is_unspaced, runs, splice, words},
};
pub use self::{protect::Protection, steps::Transform};
