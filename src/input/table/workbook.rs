//! The rows of an Excel workbook: those of each visible sheet that has a wanted column.

use std::{fs, io::Cursor, sync::Arc};

use calamine::{
    Data, DataRef, Reader as _, SheetType, SheetVisible, Xlsx, XlsxError,
};
use serde_json::{Map, Value};
use zip::ZipArchive;

use super::{
    csv::{MAX_TITLE_ROWS, check_header},
    row::{Row, RowPlace, cell_text},
    wanted::WantedColumns,
};
use crate::{
    input::source::Source,
    model::{Cause, Error, quoted},
};

/// A row's number as Excel shows it, and its filled cells by column.
type SheetRow = (u64, Vec<(u32, Value)>);

pub fn rows(
    source: &mut Source,
    wanted: WantedColumns,
) -> Result<Vec<Row>, Error> {
    let bytes = match source.binary()? {
        Some(bytes) => bytes,
        None => fs::read(&source.path)
            .map_err(|err| source.place.unreadable(&err))?,
    };
    check_archive(&bytes, source)?;
    let mut workbook = Xlsx::new(Cursor::new(&bytes[..]))
        .map_err(|err| damaged(err, source))?;
    let mut tables = Vec::new();
    let mut passed_over = Vec::new();
    let mut first_header = None;
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.typ != SheetType::WorkSheet {
            continue;
        }
        let rows = read_sheet(&mut workbook, &sheet.name, wanted, source)?;
        match header_index(&rows, wanted)
            .filter(|_| sheet.visible == SheetVisible::Visible)
        {
            Some(index) => tables.push((sheet.name, index, rows)),
            None if rows.is_empty() => {}
            None => {
                passed_over.push(sheet.name.clone());
                first_header.get_or_insert((sheet.name, 0, rows));
            }
        }
    }
    if tables.is_empty() {
        // Let the reader of the rows say which column it misses.
        tables.extend(first_header);
    } else {
        for name in passed_over {
            let sheet = format!("{}, sheet {}", source.place, quoted(&name));
            source.notes.left_out.add_at(Cause::UnreadFile, None, &sheet);
        }
    }
    let has_several = tables.len() > 1;
    let mut all = Vec::new();
    for (name, header, rows) in tables {
        let list = has_several.then(|| Arc::from(name));
        for row in below_header(rows, header, wanted, source)? {
            all.push(Row { list: list.clone(), ..row });
        }
    }
    Ok(all)
}

/// Refuses a ZIP archive that is no workbook, or that unpacks to too much.
fn check_archive(bytes: &[u8], source: &Source) -> Result<(), Error> {
    let archive = ZipArchive::new(Cursor::new(bytes))
        .map_err(|err| damaged(err, source))?;
    if archive.index_for_name("xl/workbook.xml").is_none() {
        return Err(source.place.error(
            "this is a ZIP archive, and no .xlsx workbook",
            "unpack it, or save it as .xlsx or CSV",
        ));
    }
    let unpacked = archive.decompressed_size().unwrap_or(0);
    source.limit.check_file(usize::try_from(unpacked).unwrap_or(usize::MAX))
}

/// Once it knows the header and has a row below it, it keeps only the cells of
/// wanted columns.
fn read_sheet(
    workbook: &mut Xlsx<Cursor<&[u8]>>,
    name: &str,
    wanted: WantedColumns,
    source: &Source,
) -> Result<Vec<SheetRow>, Error> {
    let damaged = |err: XlsxError| damaged(err, source);
    let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    let mut rows: Vec<SheetRow> = Vec::new();
    let mut row_bytes = 0;
    // A text is stored once, however many cells show it.
    let mut sheet_bytes = 0;
    let mut kept_columns: Option<Vec<u32>> = None;
    while let Some(cell) =
        cells.next_cell_with_formula_metadata().map_err(damaged)?
    {
        let (row, column) = cell.pos;
        let number = u64::from(row) + 1;
        let is_in_last_row = rows.last().is_some_and(|it| it.0 == number);
        let is_kept =
            kept_columns.as_ref().is_none_or(|it| it.contains(&column));
        if is_in_last_row && !is_kept {
            continue;
        }
        let Some(value) = value_of(cell.value, cell.formula.is_some()) else {
            continue;
        };
        let len = value.as_str().map_or(1, str::len);
        match rows.last_mut() {
            Some((_, cells)) if is_in_last_row => {
                row_bytes += len;
                cells.push((column, value));
            }
            _ => {
                if rows.len() == MAX_TITLE_ROWS + 2 {
                    kept_columns = Some(wanted_columns(&rows, wanted));
                }
                row_bytes = len;
                rows.push((number, vec![(column, value)]));
            }
        }
        sheet_bytes += len;
        source.limit.check_row(row_bytes, number)?;
        source.limit.check_file(sheet_bytes)?;
    }
    Ok(rows)
}

fn value_of(saved: DataRef, is_formula: bool) -> Option<Value> {
    match Data::from(saved) {
        // A script saves formulas without results. Such a row lacks its text.
        Data::Empty => is_formula.then(|| "".into()),
        Data::String(text) => (!text.is_empty()).then(|| text.into()),
        // Such as #NAME?, which Excel makes of a text that starts with `=`.
        Data::Error(_) => Some(Value::Null),
        other => Some(other.to_string().into()),
    }
}

/// Finds the first row that names a main column.
fn header_index(rows: &[SheetRow], wanted: WantedColumns) -> Option<usize> {
    rows.iter().take(MAX_TITLE_ROWS + 1).position(|(_, cells)| {
        cells.iter().any(|(_, cell)| {
            cell.as_str().is_some_and(|name| wanted.is_main(name))
        })
    })
}

fn wanted_columns(rows: &[SheetRow], wanted: WantedColumns) -> Vec<u32> {
    let (_, header) = &rows[header_index(rows, wanted).unwrap_or(0)];
    let kept = header.iter().filter(|(_, cell)| wanted.has(&name_in(cell)));
    kept.map(|&(column, _)| column).collect()
}

fn name_in(cell: &Value) -> String {
    cell_text(cell).unwrap_or_default().trim().to_owned()
}

fn below_header(
    rows: Vec<SheetRow>,
    header: usize,
    wanted: WantedColumns,
    source: &mut Source,
) -> Result<Vec<Row>, Error> {
    for _ in 0..header {
        source.notes.pass_over(Cause::AboveTheHeader);
    }
    let mut rows = rows.into_iter().skip(header);
    let (line, header) = rows.next().unwrap_or_default();
    let names = Vec::from_iter(header.iter().map(|(_, cell)| name_in(cell)));
    let is_wanted = Vec::from_iter(names.iter().map(|name| wanted.has(name)));
    check_header(&names, wanted, &source.place.at_line(line))?;
    let mut table = Vec::new();
    for (line, mut cells) in rows {
        let mut row = Map::new();
        for (number, (column, _)) in header.iter().enumerate() {
            let name = &names[number];
            if !is_wanted[number] && !table.is_empty() {
                continue;
            }
            let cell =
                cells.iter_mut().find(|(own_column, _)| own_column == column);
            let value = cell.map_or("".into(), |(_, value)| value.take());
            if value.is_null() && wanted.is_main(name) {
                return Err(source.place.at_line(line).error(
                    format_args!(
                        "the column {} has a formula's error",
                        quoted(name)
                    ),
                    "format the column as text, and enter it again",
                ));
            }
            row.insert(name.clone(), value);
        }
        table.push(Row::new(RowPlace::Line(line), row.into()));
    }
    Ok(table)
}

fn damaged(cause: impl std::fmt::Display, source: &Source) -> Error {
    source.place.error(
        format_args!(
            "it cannot be read as a ZIP archive or .xlsx workbook \
             (\"{cause}\")"
        ),
        "save it again, or as CSV",
    )
}
