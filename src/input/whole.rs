//! Files that are read whole, as one text.

use std::path::Path;

use super::{options::Options, source::Source};
use crate::model::{Error, Spelling};

/// Reads a whole text file of rules or settings.
pub fn read_text(path: &Path) -> Result<String, Error> {
    read_whole(path, Options::default())
}

/// As [`read_text`], for a report of ours. A shard's is as large as its input.
pub fn read_report(path: &Path) -> Result<String, Error> {
    read_whole(
        path,
        Options { max_row_bytes: u32::MAX as usize, ..Options::default() },
    )
}

fn read_whole(path: &Path, options: Options) -> Result<String, Error> {
    // No key or keyword says how such a file is read.
    Source::open(path, &Options { strict: true, ..options })
        .and_then(|mut source| source.whole_file())
        .map_err(|err| err.spelled(Spelling::Flag))
}
