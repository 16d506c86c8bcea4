//! Reports for a pull request.

use std::{io, io::Write};

use super::{
    contents::Report,
    hidden::visible,
    page::{Block, MAX_ROWS, Page},
};
use crate::model::Excerpt;

/// How many examples are shown. A comment on GitHub holds 65,536 characters.
const MAX_EXAMPLES: usize = 10;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let title = report.page.name.map_or_else(|| report.title(), str::to_owned);
    writeln!(out, "# {}", escape(&title))?;
    let mut failures = Page::default();
    failures.facts(
        report.failed_gates().map(|gate| ("Gate FAILED", &gate.message)),
    );
    let pages = [
        &failures,
        &report.opening_page(),
        &report.page,
        &report.gates_page(),
        &notes(report),
        &report.closing_page(),
    ];
    for block in pages.iter().flat_map(|page| &page.blocks) {
        if !block.is_chart() {
            writeln!(out)?;
            write_block(block, out)?;
        }
    }
    Ok(())
}

/// Returns the warnings and the first examples.
fn notes(report: &Report) -> Page {
    let mut page = Page::default();
    if report.warnings().next().is_some() {
        page.heading("Warnings");
        page.facts(report.warnings().map(|warning| (warning.kind(), warning)));
    }
    let Some(ledger) =
        report.ledger.as_ref().filter(|_| !report.page.lists_samples)
    else {
        return page;
    };
    let examples = ledger.examples();
    if !examples.is_empty() {
        let all = examples.len() as u64 + ledger.omitted();
        let shown = examples.len().min(MAX_EXAMPLES);
        page.heading(format_args!("Examples ({shown} of {all})"));
        let rows = examples[..shown].iter().map(|record| {
            let span = record.matches.first().map(|&[start, end]| start..end);
            let excerpt = Excerpt::new(&record.text, span.as_ref());
            [record.id.clone(), record.outcome.clone(), excerpt.to_string()]
        });
        page.table(["Sample", "Outcome", "Text"], rows);
    }
    page
}

fn write_block(block: &Block, out: &mut dyn Write) -> io::Result<()> {
    let fact = |[name, value]: &[String; 2]| {
        format!("**{}:** {}", escape(name), escape(value))
    };
    match block {
        Block::Heading(text) | Block::Fold(text) => {
            writeln!(out, "## {}", escape(text))
        }
        Block::Paragraph(text) => writeln!(out, "{}", escape(text)),
        Block::Headline(facts) if facts.len() == 1 => {
            writeln!(out, "{}", fact(&facts[0]))
        }
        Block::Headline(facts) | Block::Facts(facts) => {
            facts.iter().try_for_each(|pair| writeln!(out, "- {}", fact(pair)))
        }
        Block::List(items) => items
            .iter()
            .try_for_each(|item| writeln!(out, "- {}", escape(item))),
        Block::Table(table)
        | Block::Tradeoff(_, table)
        | Block::HeatMap(_, table) => {
            if let Some(caption) = &table.caption {
                writeln!(out, "**{}**\n", escape(caption))?;
            }
            let (rows, rest) = table.shown(MAX_ROWS);
            for (i, row) in rows.iter().enumerate() {
                let cells: Vec<_> = row.iter().map(|c| escape(c)).collect();
                writeln!(out, "| {} |", cells.join(" | "))?;
                if i == 0 {
                    writeln!(out, "{}|", "|---".repeat(row.len()))?;
                }
            }
            match rest {
                Some(rest) => writeln!(out, "\n{rest}"),
                None => Ok(()),
            }
        }
        Block::Bars(_) | Block::Curves(_) => Ok(()),
    }
}

/// Keeps a text from becoming markup, a link, or a table's border.
fn escape(text: &str) -> String {
    let mut out = String::new();
    for c in visible(text).chars() {
        let starts_link =
            c == '/' && out.ends_with(':') || c == '.' && out.ends_with("www");
        if starts_link || "\\`*_[]<>|&~#@$".contains(c) {
            out.push('\\');
        }
        out.push(c);
    }
    out
}
