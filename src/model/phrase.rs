//! The words of an error, as each front end has them.
//!
//! An error is built before anyone knows who will show it. So its words are
//! formatted once for each [`Spelling`], and a setting among them writes the
//! name that it has there. Nothing is searched or replaced, so a user's text
//! is the same in all of them.

use std::{cell::Cell, fmt, ops::Deref};

/// What a front end calls a setting.
#[derive(Clone, Copy)]
pub enum Spelling {
    Flag,
    /// Its key in a set of a bench file.
    SetKey,
    /// Its key in a detector or agent file.
    FileKey,
    /// Its keyword in Python.
    Keyword,
}

thread_local! {
    /// `Display` takes no argument, so [`Phrase::of`] passes one here.
    static SPELLING: Cell<Spelling> = const { Cell::new(Spelling::Flag) };
}

impl Spelling {
    const ALL: [Spelling; 4] = [
        Spelling::Flag,
        Spelling::SetKey,
        Spelling::FileKey,
        Spelling::Keyword,
    ];

    /// Returns the one that is being written. Outside a phrase it is `Flag`.
    pub(super) fn current() -> Spelling {
        SPELLING.get()
    }
}

/// A part of an error's message. It reads as a `str`, in which any setting is
/// named by its flag.
#[derive(Clone, Default, PartialEq)]
pub struct Phrase(Box<[String; Spelling::ALL.len()]>);

impl Phrase {
    /// Give it `format_args!`, since `format!` has already written the flags.
    pub(crate) fn of(words: impl fmt::Display) -> Phrase {
        Phrase(Box::new(Spelling::ALL.map(|spelling| {
            let outer = SPELLING.replace(spelling);
            let text = words.to_string();
            SPELLING.set(outer);
            text
        })))
    }

    pub(crate) fn spelled(&self, spelling: Spelling) -> &str {
        &self.0[spelling as usize]
    }

    /// Makes the same change in each spelling.
    pub(crate) fn map(&self, change: impl Fn(&str) -> String) -> Phrase {
        Phrase(Box::new(self.0.each_ref().map(|text| change(text))))
    }
}

impl Deref for Phrase {
    type Target = str;

    fn deref(&self) -> &str {
        self.spelled(Spelling::Flag)
    }
}

impl fmt::Display for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.spelled(Spelling::current()))
    }
}

impl fmt::Debug for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}
