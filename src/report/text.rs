//! Reports for a terminal.

use std::io::{self, Write};

use textwrap::core::display_width;

use super::{Page, Report, page::Block};

const WIDTH: usize = 79;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    write_page(&report.whole_page(), out)
}

fn write_page(page: &Page, out: &mut dyn Write) -> io::Result<()> {
    let mut after_heading = true;
    for block in &page.blocks {
        if !after_heading {
            writeln!(out)?;
        }
        after_heading = matches!(block, Block::Heading(_));
        match block {
            Block::Heading(text) => writeln!(out, "{}", visible(text))?,
            Block::Paragraph(text) => {
                let options = textwrap::Options::new(WIDTH).break_words(false);
                let options = options
                    .word_splitter(textwrap::WordSplitter::NoHyphenation);
                writeln!(out, "{}", textwrap::fill(&visible(text), options))?;
            }
            Block::Facts(rows) => columns(rows, out)?,
            Block::Table(rows) => columns(rows, out)?,
        }
    }
    Ok(())
}

fn columns(
    rows: &[impl AsRef<[String]>],
    out: &mut dyn Write,
) -> io::Result<()> {
    let rows: Vec<Vec<String>> = rows
        .iter()
        .map(|row| row.as_ref().iter().map(|c| visible(c)).collect())
        .collect();
    let width = |column: usize| {
        rows.iter().map(|row| display_width(&row[column])).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    for row in &rows {
        let padded = row.iter().zip(&widths).map(|(cell, width)| {
            format!("  {cell}{}", " ".repeat(width - display_width(cell)))
        });
        writeln!(out, "{}", padded.collect::<String>().trim_end())?;
    }
    Ok(())
}

/// Spells out the characters that would move the cursor, reorder the line or
/// not show at all.
pub fn visible(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        let is_odd_space = c != ' ' && c.is_whitespace();
        if c.is_control() || is_odd_space || crate::rules::is_invisible(c) {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}
