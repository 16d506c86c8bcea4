//! Settings in TOML: a file of them, or a table that is written inline. Each
//! error has the line of its key, however deep in a file the table lies.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use serde::de::DeserializeOwned;
use toml::{
    Spanned,
    de::{DeTable, DeValue, Deserializer, ValueDeserializer},
};

use super::{source::count_lines, whole::read_text};
use crate::model::{Error, Place, quoted};

/// The version of detector, agent and bench files.
pub const SCHEMA_VERSION: i64 = 1;

/// The text of some settings, and where it is from.
pub struct SettingsText {
    text: String,
    place: Place,
    /// `None` for settings that are not from a file.
    file: Option<PathBuf>,
}

/// A value among the settings.
pub struct SettingsValue<'a> {
    source: &'a SettingsText,
    value: Spanned<DeValue<'a>>,
}

/// A table whose keys are taken out as they are read.
pub struct SettingsTable<'a> {
    source: &'a SettingsText,
    keys: Spanned<DeTable<'a>>,
}

impl SettingsText {
    pub fn read(path: &Path) -> Result<SettingsText, Error> {
        Ok(SettingsText {
            text: read_text(path)?,
            place: Place::of(path),
            file: Some(path.to_owned()),
        })
    }

    /// Takes one TOML value, which errors call `name`.
    pub fn inline(name: &str, text: &str) -> SettingsText {
        SettingsText {
            text: text.to_owned(),
            place: Place::of(name),
            file: None,
        }
    }

    /// Returns a file's table, or the inline value.
    pub fn root(&self) -> Result<SettingsValue<'_>, Error> {
        let value = match self.file {
            Some(_) => DeTable::parse(&self.text).map(|table| {
                Spanned::new(table.span(), DeValue::Table(table.into_inner()))
            }),
            None => DeValue::parse(self.text.trim()),
        };
        let value = value.map_err(|err| {
            self.place_of(err.span()).error(
                format_args!("this is not valid TOML: {}", err.message()),
                "correct it",
            )
        })?;
        Ok(SettingsValue { source: self, value })
    }

    /// An empty span is a whole file's, which has no line to name.
    fn place_of(&self, span: Option<Range<usize>>) -> Place {
        match span {
            Some(span) if self.file.is_some() && span != (0..0) => {
                let before =
                    &self.text.as_bytes()[..span.start.min(self.text.len())];
                self.place.at_line(count_lines(before) + 1)
            }
            _ => self.place.clone(),
        }
    }

    /// Makes a path that the settings name relative to their file.
    fn resolve(&self, path: &Path) -> PathBuf {
        match &self.file {
            Some(file) => folder_of(file).join(path),
            None => path.to_owned(),
        }
    }
}

impl<'a> SettingsValue<'a> {
    pub fn as_str(&self) -> Option<&str> {
        self.value.get_ref().as_str()
    }

    pub fn resolve(&self, path: &Path) -> PathBuf {
        self.source.resolve(path)
    }

    /// Returns the folder that its paths are relative to.
    pub fn folder(&self) -> &Path {
        self.source.file.as_deref().map_or(Path::new("."), folder_of)
    }

    /// Returns what a table has under a key.
    #[cfg(test)]
    pub fn member(&self, key: &str) -> SettingsValue<'a> {
        SettingsValue {
            source: self.source,
            value: self.value.get_ref()[key].clone(),
        }
    }

    /// Returns it as a table, once its version has been checked.
    pub fn into_table(self) -> Result<SettingsTable<'a>, Error> {
        let span = self.value.span();
        let DeValue::Table(keys) = self.value.into_inner() else {
            return Err(self.source.place_of(Some(span)).error(
                "this is not a table of settings",
                "write it as { key = value, ... }",
            ));
        };
        let mut table = SettingsTable {
            source: self.source,
            keys: Spanned::new(span, keys),
        };
        let place = table.place_of("schema_version");
        let version = table.take::<i64>("schema_version").map_err(|_| {
            place.error(
                "schema_version is not a whole number",
                "write schema_version = 1, without quotes",
            )
        })?;
        match version {
            None | Some(SCHEMA_VERSION) => Ok(table),
            Some(..SCHEMA_VERSION) => Err(place
                .error("there is no such format", "write schema_version = 1")),
            Some(_) => Err(place
                .error("the file is of a newer format", "upgrade slipgauge")),
        }
    }
}

impl<'a> SettingsTable<'a> {
    /// Returns the place of a key, or else of the table.
    pub fn place_of(&self, key: &str) -> Place {
        let entry = self.keys.get_ref().get_key_value(key);
        let span = entry.map_or(self.keys.span(), |(key, _)| key.span());
        self.source.place_of(Some(span))
    }

    /// Returns the file that it is in, with the line if it is nested there.
    pub fn file_place(&self) -> Option<Place> {
        self.source.file.as_ref()?;
        Some(self.source.place_of(Some(self.keys.span())))
    }

    pub fn resolve(&self, path: &Path) -> PathBuf {
        self.source.resolve(path)
    }

    /// Takes out a list, whose elements are read by whoever knows what they are.
    pub fn take_list(&mut self, key: &str) -> Option<Vec<SettingsValue<'a>>> {
        let DeValue::Array(list) =
            self.keys.get_mut().remove(key)?.into_inner()
        else {
            return None;
        };
        Some(
            list.into_iter()
                .map(|value| SettingsValue { source: self.source, value })
                .collect(),
        )
    }

    /// Takes out one key, whose value is read by whoever knows what it is.
    pub fn take_value(&mut self, key: &str) -> Option<SettingsValue<'a>> {
        let value = self.keys.get_mut().remove(key)?;
        Some(SettingsValue { source: self.source, value })
    }

    /// Takes out a value or a list of them, each with its place.
    pub fn take_each<T: DeserializeOwned>(
        &mut self,
        key: &str,
    ) -> Result<Vec<(T, Place)>, Error> {
        let Some(SettingsValue { value, .. }) = self.take_value(key) else {
            return Ok(Vec::new());
        };
        let values = match value.get_ref() {
            DeValue::Array(list) => list.to_vec(),
            _ => vec![value],
        };
        let read = |value: Spanned<DeValue<'a>>| {
            let place = self.source.place_of(Some(value.span()));
            Ok((read_value(key, value, &place)?, place))
        };
        values.into_iter().map(read).collect()
    }

    pub fn get(&self, key: &str) -> Option<&DeValue<'a>> {
        self.keys.get_ref().get(key).map(Spanned::get_ref)
    }

    /// Returns the keys that have not been taken.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.keys.get_ref().keys().map(|key| &**key.get_ref())
    }

    pub fn refuse_keys_but(&self, known: &[&str]) -> Result<(), Error> {
        match self.keys().find(|key| !known.contains(key)) {
            Some(key) => Err(self.place_of(key).error(
                format_args!("unknown key {}", quoted(key)),
                format_args!("use one of {}", known.join(", ")),
            )),
            None => Ok(()),
        }
    }

    /// Returns the keys that are left, as a value.
    pub fn into_value(self) -> SettingsValue<'a> {
        let span = self.keys.span();
        SettingsValue {
            source: self.source,
            value: Spanned::new(span, DeValue::Table(self.keys.into_inner())),
        }
    }

    /// Takes out one key.
    pub fn take<T: DeserializeOwned>(
        &mut self,
        key: &str,
    ) -> Result<Option<T>, Error> {
        let place = self.place_of(key);
        let value = self.keys.get_mut().remove(key);
        value.map(|value| read_value(key, value, &place)).transpose()
    }

    /// Reads all the keys that are left.
    pub fn rest<T: DeserializeOwned>(&self) -> Result<T, Error> {
        T::deserialize(Deserializer::from(self.keys.clone()))
            .map_err(|err| self.explain(&err))
    }

    fn explain(&self, err: &toml::de::Error) -> Error {
        let place = self.source.place_of(err.span());
        let Some(span) = err.span().filter(|span| *span != self.keys.span())
        else {
            return place.error(err.message(), "add it");
        };
        // A value follows its key, so the last key before it is its own.
        let earlier = self
            .keys
            .get_ref()
            .keys()
            .filter(|key| key.span().start <= span.start);
        match earlier.max_by_key(|key| key.span().start) {
            Some(key) => place
                .error(format_args!("{key}: {}", err.message()), "correct it"),
            None => place.error(err.message(), "correct it"),
        }
    }
}

fn read_value<T: DeserializeOwned>(
    key: &str,
    value: Spanned<DeValue>,
    place: &Place,
) -> Result<T, Error> {
    T::deserialize(ValueDeserializer::from(value)).map_err(|err| {
        place.error(format_args!("{key}: {}", err.message()), "correct it")
    })
}

pub fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}
