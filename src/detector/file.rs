//! Reads and writes detector files. Paths in one are relative to the file.

use std::{
    path,
    path::{Path, PathBuf},
};

use serde::Serialize;
use serde_json::Value;
use toml::Table;

use super::spec::{Kind, RemoteSpec, RuleSpec, Spec};
use crate::{
    input::{
        read_text,
        settings_file::{SCHEMA_VERSION, SettingsFile, folder_of},
    },
    model::{Error, Place},
};

impl Spec {
    pub(super) fn load(path: &Path) -> Result<Spec, Error> {
        let text = read_text(path)?;
        let reader = SettingsFile { text: &text, place: Place::of(path) };
        let mut table = reader.table()?;
        let name = table
            .remove("name")
            .map(|name| name.as_str().map_or(name.to_string(), str::to_owned));
        let mut kind =
            match table.remove("kind").as_ref().and_then(|kind| kind.as_str())
            {
                Some("atr") => Kind::Rules(reader.read(table)?),
                Some("command") => Kind::Command(
                    remote(&reader, &mut table)?,
                    reader.read(table)?,
                ),
                Some("http") => Kind::Http(
                    remote(&reader, &mut table)?,
                    reader.read(table)?,
                ),
                _ => {
                    return Err(reader.at("kind").error(
                        "the detector's kind is missing or unknown",
                        "set kind to \"atr\", \"command\" or \"http\"",
                    ));
                }
            };
        if let Some(relative) = kind.path() {
            *relative = folder_of(path).join(&relative);
        }
        Ok(Spec { file: Some(path.to_owned()), name, kind })
    }

    /// Returns the text of a detector file that is to be saved at `path`.
    pub fn to_toml(&self, path: &Path) -> Result<String, Error> {
        let mut kind = self.kind.clone();
        if let Some(own) = kind.path() {
            let (target, folder) =
                (path::absolute(&own)?, path::absolute(folder_of(path))?);
            // Relative if it lies beside the file, so that both can move.
            *own = Path::new(".")
                .join(target.strip_prefix(folder).unwrap_or(&target));
        }
        let mut table = Table::new();
        table.insert("schema_version".to_owned(), SCHEMA_VERSION.into());
        table.extend(
            self.name.clone().map(|name| ("name".to_owned(), name.into())),
        );
        let (name, parts) = match &kind {
            Kind::Rules(rules) => {
                ("atr", vec![to_table(&rules.spelled_out())?])
            }
            Kind::Command(remote, own) => {
                ("command", vec![to_table(remote)?, to_table(own)?])
            }
            Kind::Http(remote, own) => {
                ("http", vec![to_table(remote)?, to_table(own)?])
            }
        };
        table.insert("kind".to_owned(), name.into());
        table.extend(parts.into_iter().flatten());
        toml::to_string_pretty(&table).map_err(unwritable)
    }
}

impl Kind {
    /// Returns the path that the others, if any, are relative to.
    fn path(&mut self) -> Option<&mut PathBuf> {
        match self {
            Kind::Rules(spec) => spec.rules.as_mut(),
            Kind::Command(_, spec) => {
                Some(spec.directory.get_or_insert_with(|| ".".into()))
            }
            Kind::Http(..) => None,
        }
    }
}

impl RuleSpec {
    /// Writes down the defaults that decide which rules run.
    fn spelled_out(&self) -> RuleSpec {
        let defaults = crate::rules::Settings::default();
        RuleSpec {
            fields: self.fields.clone().or(Some(defaults.fields)),
            min_severity: self.min_severity.or(Some(defaults.min_severity)),
            ..self.clone()
        }
    }
}

fn to_table(value: &impl Serialize) -> Result<Table, Error> {
    Table::try_from(value).map_err(unwritable)
}

fn unwritable(err: toml::ser::Error) -> Error {
    Error::settings(
        format_args!("the detector cannot be written as TOML: {err}"),
        "write its file yourself",
    )
}

/// Reads a template that may be given as a string of JSON.
pub(super) fn template(value: &Value) -> Result<Value, String> {
    match value.as_str().filter(|text| {
        text.trim_start().starts_with(['{', '[']) && !text.starts_with("{{")
    }) {
        Some(json) => serde_json::from_str(json)
            .map_err(|err| format!("the request is not valid JSON: {err}")),
        None => Ok(value.clone()),
    }
}

/// Takes out the keys that commands and services share.
fn remote(
    file: &SettingsFile,
    table: &mut Table,
) -> Result<RemoteSpec, Error> {
    let known = serde_json::json!(RemoteSpec::default());
    let keys = known.as_object().into_iter().flat_map(|known| known.keys());
    file.read(keys.filter_map(|key| table.remove_entry(key)).collect())
}
