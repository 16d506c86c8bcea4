//! The kinds of detector: a file for each, and one table of them.

mod atr;
mod command;
mod ensemble;
mod http;
mod judge;
mod recorded;
mod transformers;
mod yara;

use std::path::PathBuf;

pub use self::atr::RuleKeys;
use super::kind::{Kind, ReadMember};
use crate::{input::SettingsTable, model::Error};

type Read = Result<Box<dyn Kind>, Error>;

/// How one kind is read.
pub struct KindEntry {
    /// Its `kind` in a detector file.
    pub name: &'static str,
    /// Whether it also has the keys of all detectors outside this process.
    pub is_remote: bool,
    pub read: fn(SettingsTable, ReadMember) -> Read,
    pub short_form: Option<ShortForm>,
}

/// A way to name a detector without a file, such as `cmd:PROGRAM`.
pub struct ShortForm {
    pub prefix: &'static str,
    /// How an error suggests it.
    pub usage: &'static str,
    /// Reads what follows the prefix, given also the path that this would be.
    pub read: fn(&str, PathBuf) -> Read,
}

pub const KINDS: &[KindEntry] = &[
    KindEntry {
        name: RuleKeys::KIND,
        is_remote: false,
        read: |table, _| atr::read(table),
        short_form: None,
    },
    KindEntry {
        name: "command",
        is_remote: true,
        read: |table, _| command::read(table),
        short_form: Some(ShortForm {
            prefix: "cmd:",
            usage: "'cmd:PROGRAM ARGS'",
            read: |line, _| command::read_line(line),
        }),
    },
    KindEntry {
        name: "http",
        is_remote: true,
        read: |table, _| http::read(table),
        short_form: None,
    },
    KindEntry {
        name: "transformers",
        is_remote: true,
        read: |table, _| transformers::read(table),
        short_form: Some(ShortForm {
            prefix: "hf:",
            usage: "hf:MODEL",
            read: transformers::read_name,
        }),
    },
    KindEntry {
        name: "yara",
        is_remote: true,
        read: |table, _| yara::read(table),
        short_form: Some(ShortForm {
            prefix: "yara:",
            usage: "yara:PATH",
            read: |_, path| yara::read_path(path),
        }),
    },
    KindEntry {
        name: "judge",
        is_remote: true,
        read: |table, _| judge::read(table),
        short_form: None,
    },
    KindEntry {
        name: "recorded",
        is_remote: true,
        read: |table, _| recorded::read(table),
        short_form: None,
    },
    KindEntry {
        name: "ensemble",
        is_remote: false,
        read: ensemble::read,
        short_form: None,
    },
];
