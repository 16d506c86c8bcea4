//! One regex in the dialect of the rules, for use outside them.

use std::{ops::Range, sync::Arc, time::Duration};

use slipgauge_engine::{Budget, Builder, Engine, Exhausted, MAX_LEN, Scratch};

/// The CPU time for one search.
const BUDGET: Duration = Duration::from_secs(1);

/// As Python's `regex` reads it, ignoring case.
#[derive(Clone, Debug)]
pub struct Pattern(Arc<Engine>);

impl Pattern {
    pub fn new(pattern: &str) -> Result<Pattern, String> {
        let mut builder = Builder::default();
        builder.add(pattern).map(|()| Pattern(Arc::new(builder.build())))
    }

    /// Returns the byte range of the leftmost match.
    pub fn find(&self, text: &str) -> Result<Option<Range<usize>>, Exhausted> {
        if text.len() > MAX_LEN {
            return Err(Exhausted);
        }
        let mut scratch = Scratch::default();
        self.0
            .scan(text, &mut scratch)
            .find(0, &mut Budget::start(BUDGET, BUDGET))
    }
}
