//! Reports for a pull request.

use std::io::{self, Write};

use super::{Report, page::Block, text::visible};

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut page = report.whole_page();
    if !report.warnings.is_empty() {
        page.heading("Warnings");
        page.facts(
            report.warnings.iter().map(|warning| (warning.kind(), warning)),
        );
    }
    writeln!(out, "# slipgauge {}", report.command)?;
    for block in &page.blocks {
        writeln!(out)?;
        match block {
            Block::Heading(text) => writeln!(out, "## {}", escape(text))?,
            Block::Paragraph(text) => writeln!(out, "{}", escape(text))?,
            Block::Facts(facts) => {
                for [name, value] in facts {
                    writeln!(
                        out,
                        "- **{}:** {}",
                        escape(name),
                        escape(value)
                    )?;
                }
            }
            Block::Table(rows) => {
                for (i, row) in rows.iter().enumerate() {
                    let cells: Vec<_> =
                        row.iter().map(|cell| escape(cell)).collect();
                    writeln!(out, "| {} |", cells.join(" | "))?;
                    if i == 0 {
                        writeln!(out, "{}|", "|---".repeat(row.len()))?;
                    }
                }
            }
        }
    }
    Ok(())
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
