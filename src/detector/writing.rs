//! Helps each kind of detector to write its keys to a file.

use std::path::{Path, PathBuf};

use serde::Serialize;
use toml::Table;

use crate::model::{Error, Place};

/// What tuning changes in a detector's keys.
pub struct Tuning<'a> {
    /// The rules to switch off.
    pub excluded: &'a [String],
    /// The score from which to flag.
    pub threshold: Option<f64>,
    /// Whether it was tuned on conversations.
    pub has_messages: bool,
}

pub fn to_table(keys: &impl Serialize) -> Result<Table, Error> {
    Table::try_from(keys).map_err(unwritable)
}

pub fn unwritable(err: toml::ser::Error) -> Error {
    Error::settings(
        format_args!("the detector cannot be written as TOML: {err}"),
        "write its file yourself",
    )
}

/// Returns a path as a file in `folder` should name it: relative if it lies
/// below that folder, so that both can move.
pub fn path_from(folder: &Path, path: &Path) -> Result<PathBuf, Error> {
    let absolute = |path| {
        std::path::absolute(path)
            .map_err(|err| Place::of(path).unreadable(&err))
    };
    let path = absolute(path)?;
    Ok(Path::new(".")
        .join(path.strip_prefix(absolute(folder)?).unwrap_or(&path)))
}
