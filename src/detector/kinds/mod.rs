//! The kinds of detector: a file for each, and one table of them.

mod atr;
mod command;
mod http;

pub use self::atr::RuleKeys;
use super::kind::Kind;
use crate::{input::SettingsTable, model::Error};

/// How one kind is read.
pub struct KindEntry {
    /// Its `kind` in a detector file.
    pub name: &'static str,
    pub read: fn(SettingsTable) -> Result<Box<dyn Kind>, Error>,
    pub short_form: Option<ShortForm>,
}

/// A way to name a detector without a file, such as `cmd:PROGRAM`.
pub struct ShortForm {
    pub prefix: &'static str,
    /// How an error suggests it.
    pub usage: &'static str,
    /// Reads what follows the prefix.
    pub read: fn(&str) -> Result<Box<dyn Kind>, Error>,
}

pub const KINDS: &[KindEntry] = &[
    KindEntry { name: RuleKeys::KIND, read: atr::read, short_form: None },
    KindEntry {
        name: "command",
        read: command::read,
        short_form: Some(ShortForm {
            prefix: "cmd:",
            usage: "'cmd:PROGRAM ARGS'",
            read: command::read_line,
        }),
    },
    KindEntry { name: "http", read: http::read, short_form: None },
];
