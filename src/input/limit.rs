//! How much of a file may be held in memory at once.

use super::options::Options;
use crate::model::{
    Error, Place,
    setting::{FORMAT, MAX_ROW_MIB},
};

/// A file that must be parsed whole may be this many times the row limit.
const ROWS_PER_FILE: usize = 16;

pub struct Limit {
    file: Place,
    pub row_bytes: usize,
}

impl Limit {
    pub fn of(file: &Place, options: &Options) -> Limit {
        Limit { file: file.clone(), row_bytes: options.max_row_bytes }
    }

    pub fn file_bytes(&self) -> usize {
        self.row_bytes.saturating_mul(ROWS_PER_FILE)
    }

    /// Refuses a row that is too long.
    pub fn check_row(&self, len: usize, line: u64) -> Result<(), Error> {
        if len <= self.row_bytes {
            return Ok(());
        }
        Err(self.row_too_long(&self.file.at_line(line)))
    }

    pub fn row_too_long(&self, place: &Place) -> Error {
        let mib = self.row_bytes >> 20;
        place.error(
            format_args!("a row or document is over {mib} MiB"),
            format_args!(
                "look for an unclosed quote or a wrong {FORMAT}, or raise \
                 {MAX_ROW_MIB}"
            ),
        )
    }

    /// Refuses a file that has to be read whole, and is too long for that.
    pub fn check_file(&self, len: usize) -> Result<(), Error> {
        if len <= self.file_bytes() {
            return Ok(());
        }
        let mib = self.file_bytes() >> 20;
        Err(self.file.error(
            format_args!("it has to be read whole, and is over {mib} MiB"),
            format_args!(
                "use JSON Lines or CSV, which stream, or raise {MAX_ROW_MIB}"
            ),
        ))
    }
}
