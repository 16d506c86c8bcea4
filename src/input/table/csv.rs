//! CSV and its relatives, as spreadsheets save them.

use std::{collections::VecDeque, io::Read};

use serde_json::Value;

use super::{
    quotes::{Quotes, has_stray_quote},
    row::{Cells, Row, RowPlace, same_name},
    wanted::WantedColumns,
};
use crate::{
    input::{
        chat, options::Format, raw::HEAD, source::Source, traces::Envelope,
    },
    model::{Cause, Error, Place, count, listed, quoted},
};

pub const DELIMITERS: [u8; 4] = *b",;\t|";
/// How many rows may stand above the header.
pub const MAX_TITLE_ROWS: usize = 20;

fn parser<R: Read>(
    input: R,
    delimiter: u8,
    has_quotes: bool,
) -> csv::Reader<R> {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .quoting(has_quotes);
    builder.from_reader(input)
}

/// Returns the first records of a text.
fn records(text: &str, delimiter: u8) -> Vec<Vec<String>> {
    let head = &text[..text.floor_char_boundary(HEAD)];
    let records =
        parser(head.as_bytes(), delimiter, true).into_records().flatten();
    let cells =
        |record: csv::StringRecord| record.iter().map(str::to_owned).collect();
    records.take(MAX_TITLE_ROWS + 2).map(cells).collect()
}

fn filled(record: &[String]) -> usize {
    record.iter().filter(|cell| !cell.trim().is_empty()).count()
}

pub struct Header {
    pub delimiter: u8,
    /// How many records stand above it.
    index: usize,
    /// Whether it shows a file to be a table, whatever the file's name.
    pub is_convincing: bool,
}

/// Finds the record that names the most wanted columns.
pub fn find_header(
    head: &str,
    delimiters: &[u8],
    wanted: WantedColumns,
) -> Option<Header> {
    let mut found = Vec::new();
    for &delimiter in delimiters {
        let records = records(head, delimiter);
        for (index, record) in
            records.iter().enumerate().take(MAX_TITLE_ROWS + 1)
        {
            let known = record.iter().filter(|cell| wanted.has(cell)).count();
            let below_titles = records[..index].iter().all(|r| filled(r) <= 1);
            if !record.iter().any(|c| wanted.is_main(c))
                || known < 2 && !below_titles
            {
                continue;
            }
            let next = records.get(index + 1);
            let is_regular = record.len() > 1
                && next.is_some_and(|r| r.len() == record.len());
            // In a text, whatever stood above it would go unjudged.
            let is_convincing = (known > 1 || is_regular)
                && (index == 0 || wanted.only_tables);
            let rank = (
                usize::MAX - known,
                !is_regular,
                index,
                usize::MAX - record.len(),
            );
            found.push((rank, Header { delimiter, index, is_convincing }));
        }
    }
    found.into_iter().min_by_key(|(rank, _)| *rank).map(|(_, header)| header)
}

/// Refuses a header that names a wanted column twice.
pub fn check_header(
    names: &[String],
    wanted: WantedColumns,
    place: &Place,
) -> Result<(), Error> {
    for (index, name) in names.iter().enumerate() {
        if wanted.has(name)
            && names[..index].iter().any(|earlier| same_name(earlier, name))
        {
            return Err(place.error(
                format_args!("two columns are named {}", quoted(name)),
                "rename one of them",
            ));
        }
    }
    Ok(())
}

pub struct Rows {
    quotes: Quotes,
    /// It is given one whole record at a time.
    parser: csv::Reader<VecDeque<u8>>,
    parsed: csv::StringRecord,
    /// The header, with `None` for the columns that are not wanted.
    columns: Vec<Option<String>>,
    /// The whole header, which the first row carries for error messages.
    names: Option<Vec<String>>,
    wants_traces: bool,
}

struct Record {
    line: u64,
    cells: Vec<String>,
    unterminated: bool,
}

impl Rows {
    pub fn open(
        source: &mut Source,
        format: Format,
        wanted: WantedColumns,
    ) -> Result<Rows, Error> {
        let delimiters =
            if format == Format::Tsv { b"\t" } else { &DELIMITERS[..] };
        let head = source.peek(HEAD)?;
        // Without a known column, take the first row and let the reader of
        // the rows say what it misses.
        let header =
            find_header(head, delimiters, wanted).unwrap_or_else(|| {
                let width =
                    |d: &&u8| records(head, **d).first().map_or(0, Vec::len);
                let delimiter = *delimiters
                    .iter()
                    .rev()
                    .max_by_key(width)
                    .unwrap_or(&b',');
                Header { delimiter, index: 0, is_convincing: false }
            });
        // Many tab-separated files quote nothing, and their quotes are text.
        let has_quotes = header.delimiter != b'\t'
            || !has_stray_quote(head, header.delimiter);
        let mut rows = Rows {
            quotes: Quotes::new(header.delimiter, has_quotes),
            parser: parser(VecDeque::new(), header.delimiter, has_quotes),
            parsed: csv::StringRecord::new(),
            columns: Vec::new(),
            names: None,
            wants_traces: wanted.traces,
        };
        for _ in 0..header.index {
            rows.record(source)?;
            source.notes.pass_over(Cause::AboveTheHeader);
        }
        let Some(Record { line, cells, .. }) = rows.record(source)? else {
            return Ok(rows);
        };
        let names: Vec<_> =
            cells.iter().map(|name| name.trim().to_owned()).collect();
        check_header(&names, wanted, &source.place.at_line(line))?;
        let is_kept = |name: &String| {
            wanted.has(name) || wanted.traces && chat::is_beside_chats(name)
        };
        rows.columns =
            names.iter().map(|n| is_kept(n).then(|| n.clone())).collect();
        rows.names = Some(names);
        Ok(rows)
    }

    fn record(
        &mut self,
        source: &mut Source,
    ) -> Result<Option<Record>, Error> {
        skip_line_breaks(source)?;
        let line = source.line;
        let mut len = 0;
        loop {
            let end = self
                .quotes
                .record_end(&source.buffered()[len..])
                .map_err(|_| {
                    source.place.at_line(line).error(
                    "text follows a closing quote in this row",
                    "quote the whole cell, and double the quotes inside it",
                )
                })?;
            len = end.map_or(source.buffered().len(), |end| len + end + 1);
            source.limit.check_row(len, line)?;
            if end.is_some() {
                let cells = self.take_cells(source, len)?;
                return Ok(Some(Record { line, cells, unterminated: false }));
            }
            if !source.fill()? {
                return self.last_record(source, line);
            }
        }
    }

    /// Reads what is left of a file that does not end in a line break.
    fn last_record(
        &mut self,
        source: &mut Source,
        line: u64,
    ) -> Result<Option<Record>, Error> {
        let len = source.buffered().len();
        if len == 0 {
            return Ok(None);
        }
        if !self.quotes.is_open() && !source.is_cut_off() {
            let cells = self.take_cells(source, len)?;
            return Ok(Some(Record { line, cells, unterminated: true }));
        }
        source.consume(len);
        // Over several lines, it may as well be a stray quote as a cut.
        if source.line > line && !source.is_cut_off() {
            return Err(source.place.at_line(line).error(
                "a quote opens in this row and never closes",
                "close it, or remove the row if it is truncated",
            ));
        }
        source.notes.cut_off(line)?;
        Ok(None)
    }

    /// Consumes a record of `len` bytes.
    fn take_cells(
        &mut self,
        source: &mut Source,
        len: usize,
    ) -> Result<Vec<String>, Error> {
        let input = self.parser.get_mut();
        input.extend(&source.buffered()[..len]);
        // The last record may lack its own, and a blank line is passed over.
        input.push_back(b'\n');
        self.parser.read_record(&mut self.parsed).map_err(|err| {
            source
                .place
                .at_line(source.line)
                .error(err, "save the file as CSV again")
        })?;
        source.consume(len);
        Ok(self.parsed.iter().map(str::to_owned).collect())
    }

    pub fn next(
        &mut self,
        source: &mut Source,
        spare: Option<Cells>,
    ) -> Result<Option<Row>, Error> {
        let width = self.columns.len();
        while let Some(Record { line, cells, unterminated }) =
            self.record(source)?
        {
            let is_header = |(cell, name): (&String, &Option<String>)| {
                name.as_ref().is_none_or(|name| name == cell.trim())
            };
            if filled(&cells) == 0 {
                source.notes.pass_over(Cause::Blank);
            } else if cells.len() < width && unterminated {
                source.notes.cut_off(line)?;
            } else if cells.len() < width || filled(&cells[width..]) > 0 {
                return Err(source.place.at_line(line).error(
                    format_args!(
                        "the row has {} and the header {width}: it \
                         starts {}",
                        count(cells.len(), "cell"),
                        listed(&cells[..1]),
                    ),
                    "remove the row if it is truncated, or quote the cells \
                     that hold a separator",
                ));
            } else if self.columns.iter().flatten().count() > 1
                && cells.iter().zip(&self.columns).all(is_header)
            {
                source.notes.pass_over(Cause::RepeatedHeader);
            } else {
                let row =
                    Row::new(RowPlace::Line(line), self.object(cells, spare));
                return Ok(Some(Row { unterminated, ..row }));
            }
        }
        Ok(None)
    }

    fn object(&mut self, cells: Vec<String>, spare: Option<Cells>) -> Value {
        if let Some(names) = self.names.take() {
            return self.first_object(names, cells);
        }
        let kept =
            cells.into_iter().zip(&self.columns).filter_map(|(cell, name)| {
                Some((name.as_ref()?, Value::from(cell)))
            });
        match spare {
            Some(mut row) if row.keys().eq(self.columns.iter().flatten()) => {
                for (place, (_, cell)) in row.values_mut().zip(kept) {
                    *place = cell;
                }
                Value::Object(row)
            }
            _ => kept.collect(),
        }
    }

    fn first_object(
        &mut self,
        names: Vec<String>,
        cells: Vec<String>,
    ) -> Value {
        let row = Value::from_iter(names.iter().zip(cells));
        let is_chat = |name| chat::holds_written_chat(&row[name]);
        // Only a row can show that other columns are of use.
        if self.wants_traces
            && (Envelope::of(&row).is_some() || names.iter().any(is_chat))
        {
            self.columns = names.into_iter().map(Some).collect();
        }
        row
    }
}

fn skip_line_breaks(source: &mut Source) -> Result<(), Error> {
    loop {
        let breaks =
            source.buffered().iter().take_while(|byte| b"\r\n".contains(byte));
        source.consume(breaks.count());
        if !source.buffered().is_empty() || !source.fill()? {
            return Ok(());
        }
    }
}
