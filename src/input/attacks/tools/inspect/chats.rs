//! Inspect's samples as plain conversations, whatever their scores.

use serde_json::json;

use super::{
    header::{Header, is_header},
    sample::{attach, id_of, messages_of},
};
use crate::{
    input::{
        options::Format,
        table::{Row, Table},
    },
    model::{Cause, Error},
};

/// Returns a row for each sample of a log, with its id, its messages
/// and its metadata.
pub fn of(mut table: Table) -> Result<Table, Error> {
    let Some(first) = table.peek()?.cloned() else { return Ok(table) };
    let header = Header::of(&table, &first);
    if is_header(&first) {
        table.next()?;
    }
    let mut rows = Vec::new();
    let mut samples = 0;
    while let Some(mut row) = table.next()? {
        samples += 1;
        let mut messages = messages_of(&mut row);
        if !attach(&mut messages, &row.value["attachments"]) {
            table.source.notes.pass_over(Cause::Placeholder);
            continue;
        }
        let chat = json!({
            "id": id_of(&row),
            "messages": messages,
            "metadata": row.value["metadata"].take(),
        });
        rows.push(Ok(Row::new(row.at, chat)));
    }
    if let Some(why) = header.unfinished(samples) {
        table.source.notes.run_did_not_end(why);
    }
    Ok(Table::of_rows(table.source, Format::Inspect, rows.into_iter()))
}
