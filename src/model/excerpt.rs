//! A match with a little of the text around it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{error::head, redact::is_redacted};

/// How many characters are kept on each side of a match, and of the match.
const CONTEXT: usize = 30;
const MATCH: usize = 100;

/// A short piece of a text. `…` stands for what was left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Excerpt {
    /// What comes just before the match.
    pub before: String,
    /// The match.
    pub matched: String,
    /// What comes just after it.
    pub after: String,
}

impl Excerpt {
    /// Returns the text around `span`, or its start if there is no valid one.
    pub(crate) fn new(text: &str, span: Option<&Range<usize>>) -> Excerpt {
        let span = span.filter(|_| !is_redacted(text));
        let Some(span) = span.filter(|&span| text.get(span.clone()).is_some())
        else {
            return Excerpt {
                after: Excerpt::start(text),
                ..Excerpt::default()
            };
        };
        let before = &text[..span.start];
        Excerpt {
            before: match before.char_indices().nth_back(CONTEXT - 1) {
                Some((start @ 1.., _)) => format!("…{}", &before[start..]),
                _ => before.to_owned(),
            },
            matched: head(&text[span.clone()], MATCH),
            after: head(&text[span.end..], CONTEXT),
        }
    }

    pub(crate) fn start(text: &str) -> String {
        head(text, MATCH)
    }
}

impl std::fmt::Display for Excerpt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &*self.matched {
            "" => write!(f, "{}{}", self.before, self.after),
            matched => write!(f, "{}»{matched}«{}", self.before, self.after),
        }
    }
}
