//! What the reader of one tool's log is given, and what it must do.

use std::collections::HashSet;

use super::gaps::Gaps;
use crate::{
    input::{
        options::{Format, Options},
        provenance::Layout,
        table::{Row, Table},
    },
    model::{Attack, Error},
};

/// A log that is being read.
pub struct Log {
    pub table: Table,
    pub layout: Layout,
    pub options: Options,
    /// The ids of attacks in earlier logs, for a tool that logs one attack in
    /// several files.
    pub seen: HashSet<String>,
    pub gaps: Gaps,
}

/// Why a row is passed over whose id is among [`Log::seen`].
pub const REPEATED: &str = "attempt logged twice";

pub trait LogReader: Send {
    /// Returns the next attacks, or none at the end. A reader whose rows refer
    /// to each other returns all at once.
    fn read(&mut self, log: &mut Log) -> Result<Vec<Attack>, Error>;
}

/// A tool whose logs can be read.
pub struct Tool {
    pub format: Format,
    /// What an error suggests, such as `garak`.
    pub name: &'static str,
    /// Columns that show a file to be a table of its rows.
    pub columns: &'static [&'static str],
    /// The other columns that it reads. Any further ones may be left out.
    pub other_columns: &'static [&'static str],
    /// Tells from a log's first row whether the tool wrote it.
    pub recognises: fn(&Row) -> bool,
    pub open: fn(&mut Log, first: &Row) -> Opened,
}

type Opened = Result<Box<dyn LogReader>, Error>;
