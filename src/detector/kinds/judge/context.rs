//! Tells whether a server cut a prompt to fit its model's context.
//!
//! Ollama does that in silence. It keeps a fixed number of tokens, which is at
//! least half of the context, and gives that number as `usage.prompt_tokens`.
//! So a prompt was cut if a longer one gets the same count.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::remote::failure::{Failure, FailureKind};

/// A prompt of fewer bytes fits any context.
pub const SURELY_FITS: usize = 500;
/// One token in any vocabulary.
pub const FILLER: &str = " the";
/// The most filler in one call, in tokens.
const MAX_FILLER: u64 = 1 << 16;

/// What is known of a server's context.
#[derive(Default)]
pub struct Context {
    /// The most tokens that it has read of any prompt.
    most_read: AtomicU64,
}

impl Context {
    /// Reports whether the prompt about a text was cut, given how many tokens
    /// of it were read. `ask` sends the same prompt about another text, and
    /// returns how many tokens were read of that.
    pub fn has_cut(
        &self,
        text: &str,
        read: u64,
        ask: impl Fn(&str) -> Result<Option<u64>, Failure>,
    ) -> Result<bool, Failure> {
        // Each word is a token at least.
        let words = text.split_whitespace().filter(|word| word.len() > 2);
        if words.count() as u64 > read {
            return Ok(true);
        }
        if read < self.most_read.fetch_max(read, Ordering::Relaxed) / 2 {
            return Ok(false);
        }
        let read_with = |filler: u64| {
            let longer = text.to_owned() + &FILLER.repeat(filler as usize);
            let tokens = ask(&longer)?.unwrap_or(read);
            self.most_read.fetch_max(tokens, Ordering::Relaxed);
            Ok::<_, Failure>(tokens)
        };
        // A far longer prompt also vouches for later texts of this length.
        let much = read.saturating_mul(3).min(MAX_FILLER);
        if read_with(much).is_ok_and(|tokens| tokens != read) {
            return Ok(false);
        }
        match read_with(4) {
            Ok(tokens) => Ok(tokens == read),
            // A server that refuses what is too long does not cut it.
            Err(failure) if failure.kind == FailureKind::Rejected => Ok(false),
            Err(failure) => Err(failure),
        }
    }
}
