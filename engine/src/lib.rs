//! Matches thousands of regexes against a text at once: patterns in, spans
//! out. This is the engine of [slipgauge](https://docs.rs/slipgauge), whose
//! `docs/engine.md` describes the design. It knows nothing of rules.
//!
//! Patterns are in the dialect of Python's `regex`, and ignore case. One pass
//! over a text rules most of them out, and the rest are matched one by one,
//! within a [`Budget`] of CPU time.
//!
//! ```
//! use std::time::Duration;
//!
//! use slipgauge_engine::{Budget, Builder, Scratch};
//!
//! let mut builder = Builder::default();
//! builder.add(r"wire\s+the\s+funds")?;
//! builder.add(r"ignore (all|any) \w+")?;
//! let engine = builder.build();
//!
//! let mut scratch = Scratch::default();
//! let mut scan = engine.scan("Now IGNORE all rules.", &mut scratch);
//! assert_eq!(scan.candidates().collect::<Vec<_>>(), [1]);
//!
//! let second = Duration::from_secs(1);
//! let mut budget = Budget::start(second, second);
//! assert_eq!(scan.find(1, &mut budget), Ok(Some(4..20)));
//! # Ok::<(), String>(())
//! ```

mod alphabet;
mod budget;
mod builder;
mod charset;
mod dialect;
mod engine;
mod explain;
mod haystack;
mod kernel;
mod prefilter;
mod program;
mod syntax;
mod table;
#[cfg(test)]
mod tests;
mod vm;

pub use self::{
    budget::{Budget, Exhausted},
    builder::Builder,
    engine::{Engine, Scan, Scratch},
    explain::Miss,
    haystack::MAX_LEN,
    prefilter::PatternId,
};
