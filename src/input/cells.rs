//! Some named columns of any table, for whoever needs no samples.

use std::path::Path;

use super::{
    folder::walk,
    options::Options,
    source::Source,
    table::{Row, Table, WantedColumns, sniff},
};
use crate::model::{Error, Fault, listed, quoted};

/// Calls `visit` on each row of a file, or of a folder's files, with its cells under `names`.
/// A cell is `None` if it is absent, `null`, a list or an object.
pub fn each_row(
    path: &Path,
    names: &[&str],
    visit: &mut impl FnMut(&[Option<&str>]) -> Result<(), Fault>,
) -> Result<(), Error> {
    if path.is_dir() {
        return walk(path)?
            .files
            .iter()
            .try_for_each(|file| each_row(file, names, visit));
    }
    let wanted = WantedColumns {
        main: names,
        other: &[],
        lists: true,
        only_tables: true,
        chats: false,
        wrappers: &[],
    };
    // No flag reaches this file, so it gets the most that one could allow.
    let options =
        Options { strict: true, max_row_bytes: 1 << 30, ..Options::default() };
    let mut source = Source::open(path, &options)?;
    let Some(format) = sniff(&mut source, wanted)? else {
        return Err(source.place.error(
            "this is no table",
            "give JSON Lines, JSON, CSV, Parquet or a workbook",
        ));
    };
    let mut table = Table::open(source, format, wanted)?;
    let mut absent = names.to_vec();
    let mut first: Option<Row> = None;
    while let Some(row) = table.next()? {
        absent.retain(|name| row.get(name).is_none());
        let cells = Vec::from_iter(names.iter().map(|name| row.text(name)));
        visit(&Vec::from_iter(cells.iter().map(Option::as_deref)))
            .map_err(|fault| fault.at(&table.place(&row)))?;
        drop(cells);
        first.get_or_insert(row);
    }
    match (first, absent.first()) {
        (None, _) => Err(table.nothing_read()),
        (Some(first), Some(name)) => Err(table.source.place.error(
            format_args!("there is no {} column", quoted(name)),
            format_args!("name one of {}", listed(first.columns())),
        )),
        (Some(_), None) => Ok(()),
    }
}
