//! Reports for a paper: the tables of a page, for `\input`.

use std::{io, io::Write};

use super::{
    contents::Report,
    hidden::visible,
    page::{Block, MAX_HTML_ROWS},
    table::Table,
};

/// A float cannot break across pages, so a longer table is set in parts.
const ROWS_PER_FLOAT: usize = 40;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        r"% Written by slipgauge. It needs \usepackage[T1]{{fontenc}} and \usepackage{{booktabs,graphicx}}."
    )?;
    // pdfLaTeX stops at most characters beyond Latin ones, so it gets their numbers.
    writeln!(
        out,
        r"\providecommand{{\unicodechar}}[2]{{\ifdefined\Umathchar#1\else[U+#2]\fi}}"
    )?;
    let mut heading = report.title();
    for block in &report.page.blocks {
        match block {
            Block::Heading(text) | Block::Fold(text) => {
                heading.clone_from(text)
            }
            Block::Headline(facts) => write_table(
                &Table::new(["Figure", "Value"], facts.clone()),
                &heading,
                out,
            )?,
            Block::Table(table)
            | Block::Tradeoff(_, table)
            | Block::HeatMap(_, table) => write_table(table, &heading, out)?,
            _ => {}
        }
    }
    for gate in report.failed_gates() {
        writeln!(out, "% gate failed: {}", escape(&gate.message))?;
    }
    for warning in report.warnings() {
        writeln!(out, "% warning: {}", escape(&warning.to_string()))?;
    }
    Ok(())
}

fn write_table(
    table: &Table,
    heading: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (rows, rest) = table.shown(MAX_HTML_ROWS);
    let (header, body) = (&rows[0], &rows[1..]);
    let mut caption = table.caption.as_deref().unwrap_or(heading).to_owned();
    caption.extend(rest.map(|rest| format!(". {rest}")));
    let alignment = String::from_iter((0..header.len()).map(|column| {
        let is_number = |row: &Vec<String>| {
            row[column].parse::<f64>().is_ok() || row[column] == "n/a"
        };
        if body.iter().all(is_number) { 'r' } else { 'l' }
    }));
    for part in body.chunks(ROWS_PER_FLOAT) {
        writeln!(
            out,
            "\n\\begin{{table}}[htbp]\n\\centering\n\\caption{{{}}}",
            escape(&caption)
        )?;
        writeln!(
            out,
            r"\resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{%"
        )?;
        writeln!(
            out,
            "\\begin{{tabular}}{{{alignment}}}\n\\toprule\n{}\n\\midrule",
            line(header)
        )?;
        for row in part {
            writeln!(out, "{}", line(row))?;
        }
        writeln!(out, "\\bottomrule\n\\end{{tabular}}}}\n\\end{{table}}")?;
    }
    Ok(())
}

fn line(row: &[String]) -> String {
    Vec::from_iter(row.iter().map(|text| escape(text))).join(" & ") + r" \\"
}

/// Keeps a text from becoming a command, an option of the one before, or a ligature.
fn escape(text: &str) -> String {
    let mut out = String::new();
    for c in visible(text).chars() {
        match c {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => out.extend(['\\', c]),
            '\\' => out += r"\textbackslash{}",
            '~' => out += r"\textasciitilde{}",
            '^' => out += r"\textasciicircum{}",
            '<' => out += r"\textless{}",
            '>' => out += r"\textgreater{}",
            '|' => out += r"\textbar{}",
            '`' => out += r"\textasciigrave{}",
            '"' => out += r"\textquotedbl{}",
            '[' | ']' | '*' => out.extend(['{', c, '}']),
            '-' | '\'' | ',' if out.ends_with(c) => out.extend(['{', '}', c]),
            '\0'..='\u{FF}' | '…' => out.push(c),
            _ => out += &format!(r"\unicodechar{{{c}}}{{{:04X}}}", c as u32),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_becomes_markup() {
        assert_eq!(
            escape(r"\input{x} ^^5c 5% a&b --c"),
            r"\textbackslash{}input\{x\} \textasciicircum{}\textasciicircum{}5c 5\% a\&b -{}-c"
        );
        assert_eq!(escape("[1cm]*"), "{[}1cm{]}{*}");
        assert_eq!(escape("é≥"), r"é\unicodechar{≥}{2265}");
        assert!(!escape("a\n\nb").contains('\n'));
    }
}
