//! The [`Kind`] trait: what each kind of detector does with its keys.

use std::path::{Path, PathBuf};

use toml::Table;

use super::{remote_keys::RemoteKeys, target::Target};
use crate::{input::SettingsValue, model::Error};

/// What tuning changes in a detector's keys.
pub struct Tuning<'a> {
    /// The rules to switch off.
    pub excluded: &'a [String],
    /// The score from which to flag.
    pub threshold: Option<f64>,
    /// Whether it was tuned on conversations.
    pub has_messages: bool,
}

/// Reads the description of a detector that lies within another's.
pub type ReadMember<'a> =
    &'a dyn Fn(SettingsValue) -> Result<Box<dyn Kind>, Error>;

/// The keys of one kind of detector, once they have been read.
pub trait Kind: Send + Sync {
    /// Checks the keys, and makes the detector.
    fn open(&self) -> Result<Target, Error>;

    /// Returns the keys for a file in `folder`, as tuned.
    fn to_table(&self, folder: &Path, tuning: &Tuning)
    -> Result<Table, Error>;

    /// Returns the keys that all detectors outside this process have, if it is one.
    fn remote(&mut self) -> Option<&mut RemoteKeys> {
        None
    }

    /// Returns the files that it is read from, which no output may replace.
    fn sources(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Reports whether its own name says less than that of its file.
    fn is_named_after_file(&self) -> bool {
        false
    }
}
