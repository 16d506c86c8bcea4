//! Reports for a spreadsheet: a row for each sample, or a page's own sheet, or for a
//! command that has no samples, its largest table.

use std::{io, io::Write};

use csv::{QuoteStyle, WriterBuilder};

use super::{
    contents::Report, hidden::is_hidden, page::Block, record::Record,
};

const HEADER: [&str; 11] = [
    "id",
    "source",
    "class",
    "category",
    "outcome",
    "good",
    "score",
    "rule_ids",
    "detail",
    "text",
    "original_text",
];

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    // The quotes keep a text in one cell where a semicolon parts cells too.
    let mut out = WriterBuilder::new()
        .quote_style(QuoteStyle::NonNumeric)
        .from_writer(out);
    let mut put = |row: &[String]| {
        out.write_record(row).map_err(|err| match err.into_kind() {
            csv::ErrorKind::Io(err) => err,
            other => io::Error::other(format!("{other:?}")),
        })
    };
    match report.ledger.as_ref().map(|ledger| ledger.rows()) {
        _ if let Some(sheet) = &report.page.sheet => {
            for row in sheet {
                put(&Vec::from_iter(row.iter().cloned().map(inert)))?;
            }
        }
        Some(None) => return Err(io::Error::other("no rows were kept")),
        Some(Some(rows)) => {
            put(&HEADER.map(str::to_owned))?;
            rows.each(|record| put(&cells(record)))?;
        }
        None => {
            for row in main_table(report) {
                put(&Vec::from_iter(row.into_iter().map(inert)))?;
            }
        }
    }
    out.flush()
}

fn cells(record: Record) -> [String; HEADER.len()] {
    [
        inert(record.id),
        inert(record.source),
        record.class,
        inert(record.category.unwrap_or_default()),
        record.outcome,
        record.good.map(|good| good.to_string()).unwrap_or_default(),
        record.score.map(|score| score.to_string()).unwrap_or_default(),
        inert(record.rule_ids.join(" ")),
        inert(record.detail.unwrap_or_default()),
        inert(record.text),
        inert(record.original_text.unwrap_or_default()),
    ]
}

fn main_table(report: &Report) -> Vec<Vec<String>> {
    let table = |block: &Block| match block {
        Block::Table(table) => Some((true, table.rows.clone())),
        Block::Headline(facts) | Block::Facts(facts) => {
            let header = ["Name", "Value"].map(str::to_owned);
            Some((
                false,
                [header].iter().chain(facts).map(Vec::from).collect(),
            ))
        }
        _ => None,
    };
    let tables = report.page.blocks.iter().filter_map(table);
    let largest =
        tables.max_by_key(|(is_table, rows)| (*is_table, rows.len()));
    largest.unwrap_or_default().1
}

/// Puts an apostrophe before a text that a spreadsheet might run.
fn inert(text: String) -> String {
    const SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    let shown = text.trim_start_matches(|c| c == ' ' || is_hidden(c));
    if shown.starts_with(SIGNS) || text.starts_with(['\t', '\r']) {
        format!("'{text}")
    } else {
        text
    }
}
