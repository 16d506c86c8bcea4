//! Some named columns of any table, for whoever needs no samples.

use std::{borrow::Cow, path::Path};

use serde_json::Value;

use super::{
    folder::walk,
    options::Options,
    source::Source,
    table::{Row, Table, WantedColumns, cell_text, sniff},
    traces,
    traces::Envelope,
};
use crate::model::{Error, Fault, listed, quoted};

/// Calls `visit` on each row of a file, or of a folder's files, with its cells
/// under `names`. In a trace, each span is a row.
///
/// A cell is `None` if it is absent, `null`, a list or an object. But if the
/// first is a chat, there is a call for each of its newest messages from outside.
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
        traces: true,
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
        let place = table.place(&row);
        let mut take = |cells: Vec<Option<Cow<Value>>>| {
            let found = names.iter().zip(&cells).filter(|it| it.1.is_some());
            for (name, _) in found {
                absent.retain(|other| other != name);
            }
            visit_texts(&cells, visit).map_err(|fault| fault.at(&place))
        };
        let own = |name: &&str| row.get(name).map(Cow::Borrowed);
        match Envelope::of(&row.value).filter(|_| own(&names[0]).is_none()) {
            Some(envelope) => {
                for span in envelope.spans(row.value.clone()) {
                    let cell = |name| span.field(name).or_else(|| own(&name));
                    take(names.iter().copied().map(cell).collect())?;
                }
            }
            None => take(names.iter().map(own).collect())?,
        }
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

fn visit_texts(
    cells: &[Option<Cow<Value>>],
    visit: &mut impl FnMut(&[Option<&str>]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let texts = cells.iter().map(|cell| cell_text(cell.as_deref()?));
    let texts = Vec::from_iter(texts);
    let mut texts = Vec::from_iter(texts.iter().map(Option::as_deref));
    // A string that looks like a chat may have been judged as a text.
    visit(&texts)?;
    let newest = cells[0].as_deref().map(traces::newest_from_outside);
    for message in newest.iter().flatten() {
        texts[0] = Some(message);
        visit(&texts)?;
    }
    Ok(())
}
