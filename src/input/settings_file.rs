//! Reads TOML files of settings.

use std::path::Path;

use serde::de::DeserializeOwned;
use toml::Table;

use crate::model::{Error, Place};

pub const SCHEMA_VERSION: i64 = 1;

/// A file that is being read.
pub struct SettingsFile<'a> {
    pub text: &'a str,
    pub place: Place,
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(".".as_ref())
}

impl SettingsFile<'_> {
    /// Returns the keys, apart from the version, which it checks.
    pub fn table(&self) -> Result<Table, Error> {
        let mut table: Table =
            self.text.parse().map_err(|err: toml::de::Error| {
                let before =
                    &self.text[..err.span().map_or(0, |span| span.start)];
                let line = before.matches('\n').count() as u64 + 1;
                let problem =
                    format!("this is not valid TOML: {}", err.message());
                self.place.at_line(line).error(problem, "correct it")
            })?;
        match table.remove("schema_version") {
            Some(own) if own.as_integer() != Some(SCHEMA_VERSION) => Err(self
                .at("schema_version")
                .error("the file is of a newer format", "upgrade slipgauge")),
            _ => Ok(table),
        }
    }

    /// Returns the line that sets `key`, or else just the file.
    pub(crate) fn at(&self, key: &str) -> Place {
        let sets_key = |line: &str| {
            let name = line
                .trim_start_matches([' ', '\t', '[', '"'])
                .strip_prefix(key);
            name.is_some_and(|rest| {
                rest.trim_start().starts_with(['=', ']', '.', '"'])
            })
        };
        let line = self.text.lines().position(sets_key);
        line.map_or(self.place.clone(), |line| {
            self.place.at_line(line as u64 + 1)
        })
    }

    pub fn read<T: DeserializeOwned>(&self, table: Table) -> Result<T, Error> {
        let parse = |table: &Table| table.clone().try_into::<T>();
        parse(&table).map_err(|err| {
            // The culprit is the key that gives this same error by itself.
            let alone = |(key, value): (&String, &toml::Value)| {
                Table::from_iter([(key.clone(), value.clone())])
            };
            let is_culprit = |entry: &(&String, &toml::Value)| {
                !err.message().starts_with("missing")
                    && parse(&alone(*entry)).err().as_ref() == Some(&err)
            };
            match table.iter().find(is_culprit) {
                Some((key, _)) => self.at(key).error(
                    format_args!("{key}: {}", err.message()),
                    "correct it",
                ),
                None => self.place.error(err.message(), "add it"),
            }
        })
    }
}
