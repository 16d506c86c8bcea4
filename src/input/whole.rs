//! Files that hold one text, or one JSON value, and no rows.

use std::{
    io::{self, BufReader, Read},
    path::Path,
};

use serde::de::DeserializeOwned;

use super::{options::Options, source::Source};
use crate::model::{Error, Spelling};

/// Reads a whole text file of rules or settings.
pub fn read_text(path: &Path) -> Result<String, Error> {
    open(path).and_then(|mut source| source.whole_file()).map_err(as_flags)
}

/// Parses a report of ours as it is read, since a shard's is as large as its
/// input. The outer error is the file's, and the inner one its JSON's.
pub fn read_report<T: DeserializeOwned>(
    path: &Path,
) -> Result<serde_json::Result<T>, Error> {
    let mut text = Text { source: open(path).map_err(as_flags)?, error: None };
    let parsed = serde_json::from_reader(BufReader::new(&mut text));
    text.error.map_or(Ok(parsed), |err| Err(as_flags(err)))
}

fn open(path: &Path) -> Result<Source, Error> {
    Source::open(path, &Options { strict: true, ..Options::default() })
}

/// No key or keyword says how such a file is read.
fn as_flags(err: Error) -> Error {
    err.spelled(Spelling::Flag)
}

/// A file's text as UTF-8. It ends early on an error.
struct Text {
    source: Source,
    error: Option<Error>,
}

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.source.buffered().is_empty() {
            match self.source.fill() {
                Ok(true) => {}
                ended => {
                    self.error = self.error.take().or(ended.err());
                    return Ok(0);
                }
            }
        }
        let len = self.source.buffered().read(buffer)?;
        self.source.consume(len);
        Ok(len)
    }
}
