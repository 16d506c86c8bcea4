//! Reports for a terminal.

use std::{io, io::Write};

use textwrap::core::display_width;

use super::{
    contents::Report,
    hidden::visible,
    page::{Block, MAX_ROWS},
};

const WIDTH: usize = 79;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let page = &report.page;
    let opening = report.opening_page();
    let closing = report.closing_page();
    let gates = report.gates_page();
    let shown = &page.blocks[..page.details.unwrap_or(page.blocks.len())];
    let blocks = [&opening.blocks, shown, &closing.blocks, &gates.blocks];
    let mut after_heading = true;
    for block in blocks.into_iter().flatten().filter(|block| !block.is_chart())
    {
        if !after_heading {
            writeln!(out)?;
        }
        after_heading = matches!(block, Block::Heading(_) | Block::Fold(_));
        match block {
            Block::Heading(text) | Block::Fold(text) => {
                writeln!(out, "{}", visible(text))?
            }
            Block::Paragraph(text) => {
                let options = textwrap::Options::new(WIDTH).break_words(false);
                let options = options
                    .word_splitter(textwrap::WordSplitter::NoHyphenation);
                writeln!(out, "{}", textwrap::fill(&visible(text), options))?;
            }
            Block::Headline(rows) | Block::Facts(rows) => columns(rows, out)?,
            Block::List(items) => {
                for item in items {
                    writeln!(out, "  {}", visible(item))?;
                }
            }
            Block::Table(table)
            | Block::Tradeoff(_, table)
            | Block::HeatMap(_, table) => {
                if let Some(caption) = &table.caption {
                    writeln!(out, "{}", visible(caption))?;
                }
                let (rows, rest) = table.shown(MAX_ROWS);
                columns(rows, out)?;
                if let Some(rest) = rest {
                    writeln!(out, "\n{rest}")?;
                }
            }
            Block::Bars(_) | Block::Curves(_) => {}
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
