//! The [`Kind`] trait: what each kind of detector does with its keys.

use std::path::{Path, PathBuf};

use toml::Table;

use super::{remote_keys::RemoteKeys, target::Target, writing::Tuning};
use crate::{input::SettingsValue, model::Error};

/// The description of a detector that lies within another's.
pub trait Member: Send + Sync {
    fn open(&self) -> Result<Target, Error>;
    fn to_table(&self, folder: &Path, tuning: &Tuning)
    -> Result<Table, Error>;
    fn sources(&self) -> Vec<PathBuf>;
    fn start_in(&mut self, folder: &Path);
}

pub type ReadMember<'a> =
    &'a dyn Fn(SettingsValue) -> Result<Box<dyn Member>, Error>;

/// The keys of one kind of detector, once they have been read.
pub trait Kind: Send + Sync {
    /// Checks the keys, and makes the detector. `remote` is empty for a kind
    /// that runs in this process.
    fn open(&self, remote: &RemoteKeys) -> Result<Target, Error>;

    /// Returns its own keys for a file in `folder`, as tuned.
    fn to_table(&self, folder: &Path, tuning: &Tuning)
    -> Result<Table, Error>;

    /// Returns the files that it is read from, which no output may replace.
    fn sources(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Has a program start in a folder, unless it names one itself.
    fn start_in(&mut self, _folder: &Path) {}

    /// Reports whether its own name says less than that of its file.
    fn is_named_after_file(&self) -> bool {
        false
    }
}
