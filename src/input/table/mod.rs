//! Splits a file into rows, whichever container it is.

#[cfg(feature = "parquet")]
mod class_names;
mod csv;
mod json;
mod mcp;
#[cfg(feature = "parquet")]
mod parquet;
mod projection;
mod quotes;
mod row;
mod sniff;
mod wanted;
#[cfg(feature = "xlsx")]
mod workbook;
mod yaml;

use serde_json::Value;

pub use self::{
    mcp::{LIST as TOOL_LIST, recognises as has_mcp_tools},
    projection::Projection,
    row::{Row, RowPlace, cell_text},
    sniff::sniff,
    wanted::WantedColumns,
};
use super::{options::Format, source::Source};
use crate::model::{Cause, Error, Place};

/// The rows of one file.
pub struct Table {
    pub source: Source,
    pub format: Format,
    rows: Rows,
    peeked: Option<Row>,
    /// The cells of a row that was given back, whose keys may serve the next.
    spare: Option<row::Cells>,
}

enum Rows {
    Lines,
    JsonLines(Projection),
    Csv(Box<csv::Rows>),
    Json(json::Rows),
    #[cfg(feature = "parquet")]
    Parquet(parquet::Rows),
    /// Rows that need no more of the source.
    Given(Box<dyn Iterator<Item = Result<Row, Error>> + Send>),
}

impl From<Vec<Row>> for Rows {
    fn from(rows: Vec<Row>) -> Rows {
        Rows::Given(Box::new(rows.into_iter().map(Ok)))
    }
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
            Format::Jsonl => Rows::JsonLines(Projection::of(wanted)),
            Format::Csv | Format::Tsv => {
                let rows = csv::Rows::open(&mut source, format, wanted)?;
                Rows::Csv(Box::new(rows))
            }
            Format::Json => match json::open(&mut source, wanted)? {
                json::Opened::Rows(rows) => Rows::Json(rows),
                json::Opened::Loaded(rows) => rows.into(),
            },
            #[cfg(feature = "parquet")]
            Format::Parquet => {
                Rows::Parquet(parquet::Rows::open(&mut source, wanted)?)
            }
            #[cfg(not(feature = "parquet"))]
            Format::Parquet => {
                return Err(source.place.claim(Error::missing_feature(
                    "parquet",
                    "read Parquet",
                )));
            }
            #[cfg(feature = "xlsx")]
            Format::Xlsx => workbook::rows(&mut source, wanted)?.into(),
            #[cfg(not(feature = "xlsx"))]
            Format::Xlsx => {
                return Err(source.place.claim(Error::missing_feature(
                    "xlsx",
                    "read a workbook or other ZIP",
                )));
            }
            Format::McpTools => mcp::rows(&mut source, wanted)?.into(),
            Format::Yaml => yaml::rows(&mut source)?.into(),
            _ => {
                let text = source.document()?;
                vec![Row::new(RowPlace::Line(1), text.into())].into()
            }
        };
        Ok(Table { source, format, rows, peeked: None, spare: None })
    }

    /// Takes rows that are read some other way.
    pub fn of_rows(
        source: Source,
        format: Format,
        rows: impl Iterator<Item = Result<Row, Error>> + Send + 'static,
    ) -> Table {
        let rows = Rows::Given(Box::new(rows));
        Table { source, format, rows, peeked: None, spare: None }
    }

    /// From now on, gives classes by the names that the file has for them,
    /// and not by number.
    pub fn name_classes(&mut self) {
        #[cfg(feature = "parquet")]
        if let Rows::Parquet(rows) = &mut self.rows {
            rows.uses_class_names = true;
        }
    }

    /// As [`Projection::forgo_traces`].
    pub fn forgo_traces(&mut self) {
        match &mut self.rows {
            Rows::JsonLines(projection) => projection.forgo_traces(),
            Rows::Json(rows) => rows.projection.forgo_traces(),
            _ => {}
        }
    }

    pub fn next(&mut self) -> Result<Option<Row>, Error> {
        if let Some(row) = self.peeked.take() {
            return Ok(Some(row));
        }
        let source = &mut self.source;
        let spare = self.spare.take();
        match &mut self.rows {
            Rows::Lines => next_line(source),
            Rows::JsonLines(projection) => {
                json::next_line(source, projection, spare)
            }
            Rows::Csv(rows) => rows.next(source, spare),
            Rows::Json(rows) => rows.next(source),
            #[cfg(feature = "parquet")]
            Rows::Parquet(rows) => rows.next(source),
            Rows::Given(rows) => rows.next().transpose(),
        }
    }

    /// Takes a row back, so that the next need not be built from nothing.
    pub fn recycle(&mut self, row: Row) {
        if let Value::Object(cells) = row.value {
            self.spare = Some(cells);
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
    pub fn setting<T: serde::de::DeserializeOwned>(
        &self,
        path: &[&str],
    ) -> Option<T> {
        let Rows::Json(json::Rows { document, .. }) = &self.rows else {
            return None;
        };
        serde_json::from_str(document.text(&document.get(path)?)).ok()
    }

    /// Returns the error for a file that gave no rows.
    pub fn nothing_read(&self) -> Error {
        let Source { place, line, notes, .. } = &self.source;
        if notes.truncated {
            let problem = "it is cut off in its first row";
            return place.at_line(*line).error(problem, "get the whole file");
        }
        place.error(
            "it is empty, or has no rows with a text",
            "check that this is the right file, and that the run which wrote \
             it finished",
        )
    }

    pub fn place(&self, row: &Row) -> Place {
        match &row.list {
            Some(sheet) if self.format == Format::Xlsx => row.at.within(
                &Place::of(format!("{}[{sheet}]", self.source.place.file())),
            ),
            _ => row.at.within(&self.source.place),
        }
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
        source.notes.pass_over(Cause::Blank);
    }
    Ok(None)
}
