//! Splits a file into rows, whichever container it is.

mod csv;
mod json;
#[cfg(feature = "parquet")]
mod parquet;
mod quotes;
mod row;
mod sniff;
mod wanted;

use serde_json::Value;

use self::row::RowPlace;
pub use self::{
    row::{Row, cell_text},
    sniff::sniff,
    wanted::WantedColumns,
};
use super::{options::Format, source::Source, yaml};
use crate::model::{Error, Place};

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
    #[cfg(feature = "parquet")]
    Parquet(parquet::Rows),
    Loaded(std::vec::IntoIter<Row>),
}

impl Table {
    /// Starts on a file whose container is `format`.
    pub fn open(
        mut source: Source,
        format: Format,
        wanted: WantedColumns,
    ) -> Result<Table, Error> {
        let rows = match format {
            Format::Lines => Rows::Lines,
            Format::Jsonl => Rows::JsonLines,
            Format::Csv | Format::Tsv => Rows::Csv(Box::new(csv::Rows::open(
                &mut source,
                format,
                wanted,
            )?)),
            Format::Json => match json::open(&mut source, wanted)? {
                json::Opened::Rows(rows) => Rows::Json(rows),
                json::Opened::Loaded(rows) => Rows::Loaded(rows.into_iter()),
            },
            #[cfg(not(feature = "parquet"))]
            Format::Parquet => {
                let missing =
                    Error::missing_feature("parquet", "read Parquet");
                return Err(source.place.claim(missing));
            }
            #[cfg(feature = "parquet")]
            Format::Parquet => {
                Rows::Parquet(parquet::Rows::open(&mut source, wanted)?)
            }
            Format::Yaml => {
                let items = yaml::items(&source.whole_file()?, &source.place)?;
                let row =
                    |(line, value)| Row::new(RowPlace::Line(line), value);
                Rows::Loaded(
                    Vec::from_iter(items.into_iter().map(row)).into_iter(),
                )
            }
            _ => {
                let row =
                    Row::new(RowPlace::Line(1), source.document()?.into());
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
            #[cfg(feature = "parquet")]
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
                RowPlace::Line(line.number),
                Value::from(line.text),
            )));
        }
        source.notes.pass_over("blank");
    }
    Ok(None)
}
