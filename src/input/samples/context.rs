//! Where a file stands among the inputs, and what it is read for.

use crate::{input::options::Options, model::Label};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Every text, empty or not, with where it is.
    Scan,
    /// Texts that need no labels.
    List,
    /// Labelled texts.
    Corpus,
}

/// Where a file stands among the inputs.
pub struct Context<'a> {
    pub options: &'a Options,
    pub purpose: Purpose,
    /// The label that the user gave to the whole input.
    pub given: Option<Label>,
    /// Its path below the folder that was named.
    pub relative: Option<String>,
}
