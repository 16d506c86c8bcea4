//! Reports for a reviewer: one file that asks nothing of the network.
//!
//! The template escapes every string. Its one script is fixed, and the page's
//! content security policy admits no other.

mod chart;
mod diff;
mod marked;
mod tradeoff;

use std::{io, io::Write};

use askama::Template;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use sha2::{Digest, Sha256};

use self::marked::Marked;
use super::{
    contents::Report,
    hidden::visible,
    ledger::Ledger,
    page::{Block, MAX_HTML_ROWS, short_percent},
    record::Record,
    setup::Setup,
    table::Table,
};
use crate::model::{count, head};

const STYLE: &str = include_str!("../../../templates/report.css");
const SCRIPT: &str = include_str!("../../../templates/report.js");
/// The examples stop here, which keeps the page under 10 MB.
const EXAMPLE_BYTES: usize = 5 << 20;
const MAX_ROWS: usize = MAX_HTML_ROWS;
/// The most characters in a name, a fact or a cell.
const MAX_CHARS: usize = 600;

#[derive(Template)]
#[template(path = "report.html", whitespace = "minimize")]
struct Document<'a> {
    report: &'a Report,
    script_hash: String,
    closing: Blocks<'a>,
    main: Blocks<'a>,
    folds: Vec<(&'a str, Blocks<'a>)>,
    setup: Vec<Marked>,
    examples: Vec<String>,
    omitted: u64,
    outcomes: Vec<String>,
}

#[derive(Template)]
#[template(path = "blocks.html", whitespace = "minimize")]
struct Blocks<'a> {
    blocks: &'a [Block],
}

#[derive(Template)]
#[template(path = "table.html", whitespace = "minimize")]
struct Grid<'a> {
    table: &'a Table,
}

#[derive(Template)]
#[template(path = "example.html", whitespace = "minimize")]
struct Example<'a> {
    record: &'a Record,
    text: Marked,
    edits: Option<Marked>,
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let records =
        report.ledger.as_ref().map(Ledger::examples).unwrap_or_default();
    let mut examples = Vec::new();
    let mut bytes = 0;
    for record in &records {
        let example =
            Example::new(record).render().map_err(io::Error::other)?;
        bytes += example.len();
        if bytes > EXAMPLE_BYTES {
            break;
        }
        examples.push(example);
    }
    let (shown, left_out) = records.split_at(examples.len());
    let mut outcomes: Vec<_> =
        shown.iter().map(|r| r.outcome.clone()).collect();
    outcomes.sort();
    outcomes.dedup();
    let (main, folds) = split_at_folds(&report.page.blocks);
    let document = Document {
        report,
        setup: setup(&report.setup),
        script_hash: BASE64_STANDARD.encode(Sha256::digest(SCRIPT)),
        main,
        folds,
        closing: Blocks { blocks: &report.closing_page().blocks },
        omitted: report.ledger.as_ref().map_or(0, Ledger::omitted)
            + left_out.len() as u64,
        examples,
        outcomes,
    };
    out.write_all(document.render().map_err(io::Error::other)?.as_bytes())
}

/// Returns what comes before the first fold, and each fold with its heading.
fn split_at_folds(blocks: &[Block]) -> (Blocks<'_>, Vec<(&str, Blocks<'_>)>) {
    let mut parts = blocks
        .split(|block| matches!(block, Block::Fold(_)))
        .map(|blocks| Blocks { blocks });
    let headings = blocks.iter().filter_map(|block| match block {
        Block::Fold(heading) => Some(&**heading),
        _ => None,
    });
    let main = parts.next().unwrap_or(Blocks { blocks });
    (main, headings.zip(parts).collect())
}

impl Example<'_> {
    fn new(record: &Record) -> Example<'_> {
        let original = record.original_text.as_ref();
        Example {
            record,
            text: Marked::matches(&record.text, &record.matches),
            edits: original
                .filter(|&original| *original != record.text)
                .map(|original| Marked::edits(original, &record.text)),
        }
    }

    fn tone(&self) -> &'static str {
        match self.record.good {
            Some(true) => "good",
            Some(false) => "bad",
            None => "unknown",
        }
    }
}

/// Returns each target and input as the JSON report has it.
fn setup(setup: &Setup) -> Vec<Marked> {
    let targets = setup
        .agent
        .iter()
        .chain(&setup.detectors)
        .map(|identity| json!(identity));
    let parts = targets.chain(setup.inputs.iter().map(|input| json!(input)));
    parts
        .take(MAX_ROWS)
        .map(|part| Marked::plain(&format!("{part:#}")))
        .collect()
}

/// Prepares a short text for the template, which then escapes it.
fn show(text: &str) -> String {
    head(&visible(text), MAX_CHARS)
}

/// Splits a fact into its figure and what it says in brackets.
fn figure(value: &str) -> (&str, &str) {
    let parts = value.strip_suffix(')').and_then(|v| v.split_once(" ("));
    parts.or_else(|| value.split_once("; ")).unwrap_or((value, ""))
}

impl Grid<'_> {
    fn of(table: &Table) -> Grid<'_> {
        Grid { table }
    }
}
