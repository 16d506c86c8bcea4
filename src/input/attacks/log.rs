//! What the reader of one tool's log is given, and what it must do.

use std::collections::HashSet;

use super::success::SuccessCheck;
use crate::{
    input::{
        options::{Format, Options},
        provenance::Layout,
        table::{Row, Table},
    },
    model::{Attack, Cause, Error, is_blank, redact::fingerprint},
};

/// A log that is being read.
pub struct Log {
    pub table: Table,
    pub layout: Layout,
    pub options: Options,
    pub earlier: Earlier,
}

/// What the logs before this one have shown.
#[derive(Default)]
pub struct Earlier {
    /// The ids of their attacks, for a tool that logs one attack in several files.
    pub ids: HashSet<String>,
    pub success_check: SuccessCheck,
}

impl Log {
    /// Returns the hash of a row's value at `--group-field`, or else of its attack's goal.
    pub fn goal(&mut self, row: &Row, goal: Option<&str>) -> Option<u64> {
        let field = self.options.group_field.as_deref();
        let named = self.layout.group_of(field, |field| row.name_at(field));
        named.or(goal.filter(|goal| !is_blank(goal)).map(fingerprint))
    }

    /// Records which values of a field were taken for a success.
    pub fn note_success(&mut self, field: &str) {
        let values = &self.options.success_values;
        let values = if values.is_empty() {
            "true".to_owned()
        } else {
            values.join(" or ")
        };
        self.layout.success = Some(format!("{field} = {values}"));
    }
}

/// Why a row is passed over whose id is among [`Earlier::ids`].
pub const REPEATED: Cause = Cause::AttemptLoggedTwice;

pub trait LogReader: Send {
    /// Returns the next attacks, or none at the end. A reader whose rows refer
    /// to each other returns all at once.
    fn read(&mut self, log: &mut Log) -> Result<Vec<Attack>, Error>;
}

/// A reader that keeps nothing between its calls is a function.
impl<F: Fn(&mut Log) -> Result<Vec<Attack>, Error> + Send> LogReader for F {
    fn read(&mut self, log: &mut Log) -> Result<Vec<Attack>, Error> {
        self(log)
    }
}

/// Reads a log each of whose rows is one attack.
pub struct EachRow(pub fn(&mut Log, &Row) -> Result<Attack, Error>);

impl LogReader for EachRow {
    fn read(&mut self, log: &mut Log) -> Result<Vec<Attack>, Error> {
        let Some(row) = log.table.next()? else { return Ok(Vec::new()) };
        let attack = (self.0)(log, &row)?;
        let goal = log.goal(&row, None).or(attack.goal);
        Ok(vec![Attack { goal, ..attack }])
    }
}

/// Returns the groups that some columns of a row put an attack in, each as `(kind, column)`.
pub fn groups_of(
    row: &Row,
    columns: &[(&str, &str)],
) -> Vec<(String, String)> {
    let group = |&(kind, column): &(&str, &str)| {
        let name = row.text(column).filter(|name| !name.trim().is_empty())?;
        Some((kind.to_owned(), name.trim().to_owned()))
    };
    columns.iter().filter_map(group).collect()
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
    /// If a log is one JSON object, a key that marks it and the key of its rows.
    pub wrapper: Option<[&'static str; 2]>,
    /// Tells from a log's first row whether the tool wrote it.
    pub recognises: fn(&Row) -> bool,
    pub open: fn(&mut Log, first: &Row) -> Opened,
}

type Opened = Result<Box<dyn LogReader>, Error>;
