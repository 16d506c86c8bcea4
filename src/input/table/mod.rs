//! Splits a file into rows, whichever container it is.

mod csv;
mod json;
mod parquet;
mod row;
mod sniff;
mod splitter;

use serde_json::Value;

use self::row::At;
pub use self::{
    row::{Row, cell_text, same_name},
    sniff::sniff,
};
use super::{options::Format, source::Source, yaml};
use crate::model::{Error, Place};

/// What the reader of the rows looks for, which tells a header from a title
/// and a table from a text.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// Columns of which a table must have one.
    pub main: &'a [&'a str],
    /// Other columns that are of use.
    pub other: &'a [&'a str],
    /// Whether any JSON object of lists is a table, whatever its file's name.
    pub lists: bool,
    /// Whether a file can be nothing but a table.
    pub only_tables: bool,
}

impl Wanted<'_> {
    fn is_main(&self, column: &str) -> bool {
        self.main.iter().any(|name| same_name(name, column))
    }

    fn has(&self, column: &str) -> bool {
        let is_parent = |name: &str| {
            name.split_once('.').is_some_and(|n| same_name(n.0, column))
        };
        let mut names = self.main.iter().chain(self.other);
        names.any(|name| same_name(name, column) || is_parent(name))
    }
}

/// The rows of one file.
pub struct Table {
    pub source: Source,
    pub format: Format,
    rows: Rows,
    peeked: Option<Row>,
}

enum Rows {
    Lines,
    JsonLines,
    Csv(Box<csv::Rows>),
    Json(json::Rows),
    Parquet(parquet::Rows),
    Loaded(std::vec::IntoIter<Row>),
}

impl Table {
    /// Starts on a file whose container is `format`.
    pub fn open(
        mut source: Source,
        format: Format,
        wanted: Wanted,
    ) -> Result<Table, Error> {
        let rows = match format {
            Format::Lines => Rows::Lines,
            Format::Jsonl => Rows::JsonLines,
            Format::Csv | Format::Tsv => Rows::Csv(Box::new(csv::Rows::open(
                &mut source,
                format,
                wanted,
            )?)),
            Format::Json => json::open(&mut source, wanted)?,
            Format::Parquet => {
                Rows::Parquet(parquet::Rows::open(&mut source, wanted)?)
            }
            Format::Yaml => {
                let items = yaml::items(&source.whole_file()?, &source.place)?;
                let row = |(line, value)| Row::new(At::Line(line), value);
                Rows::Loaded(
                    Vec::from_iter(items.into_iter().map(row)).into_iter(),
                )
            }
            _ => {
                let row = Row::new(At::Line(1), source.document()?.into());
                Rows::Loaded(vec![row].into_iter())
            }
        };
        Ok(Table { source, format, rows, peeked: None })
    }

    pub fn next(&mut self) -> Result<Option<Row>, Error> {
        if let Some(row) = self.peeked.take() {
            return Ok(Some(row));
        }
        let source = &mut self.source;
        match &mut self.rows {
            Rows::Lines => next_line(source),
            Rows::JsonLines => json::next_line(source),
            Rows::Csv(rows) => rows.next(source),
            Rows::Json(rows) => rows.next(source),
            Rows::Parquet(rows) => rows.next(source),
            Rows::Loaded(rows) => Ok(rows.next()),
        }
    }

    pub fn peek(&mut self) -> Result<Option<&Row>, Error> {
        self.peeked = self.next()?;
        Ok(self.peeked.as_ref())
    }

    /// Reports whether the file is a single JSON value.
    pub fn is_single_value(&self) -> bool {
        matches!(self.rows, Rows::Json(json::Rows { is_single: true, .. }))
    }

    /// Returns a string that a JSON file holds outside its rows.
    pub fn setting(&self, path: &[&str]) -> Option<String> {
        let Rows::Json(json::Rows { document, .. }) = &self.rows else {
            return None;
        };
        serde_json::from_str(document.text(&document.get(path)?)).ok()
    }

    pub fn place(&self, row: &Row) -> Place {
        row.at.within(&self.source.place)
    }
}

fn next_line(source: &mut Source) -> Result<Option<Row>, Error> {
    while let Some(line) = source.next_line()? {
        if !line.text.trim().is_empty() {
            return Ok(Some(Row::new(
                At::Line(line.number),
                Value::from(line.text),
            )));
        }
        source.notes.pass_over("blank");
    }
    Ok(None)
}
