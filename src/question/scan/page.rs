//! The page of `scan`.

use std::{io, io::Write};

use super::summary::Summary;
use crate::{
    model::Finding,
    report::{
        LocatedVerdict,
        page::{MAX_HTML_ROWS, Page, count, unjudged},
        table::{Entry, Table},
        visible,
    },
    stats::Rate,
};

/// As many findings as any page shows.
#[derive(Default)]
pub struct FindingsTable {
    rows: Vec<[Entry; 4]>,
    total: usize,
}

impl FindingsTable {
    pub fn add(&mut self, row: &LocatedVerdict) {
        self.total += row.findings.len();
        for located in
            row.findings.iter().take(MAX_HTML_ROWS - self.rows.len())
        {
            self.rows.push([
                format!("{}{}", row.id, in_message(&located.finding)).into(),
                located.name().into(),
                located.finding.severity.to_string().into(),
                Entry::Excerpt(located.excerpt.clone().unwrap_or_default()),
            ]);
        }
    }
}

pub fn page(summary: &Summary, table: FindingsTable) -> Page {
    let mut page = Page::listing_samples();
    page.title = Some(format!(
        "{} of {} flagged",
        summary.flagged.count(),
        count(summary.flagged.total(), "text")
    ));
    let share = |rate: Rate| format!("{} of {}", rate.count(), rate.total());
    let flagged = [("Flagged", share(summary.flagged))];
    page.headline(
        flagged
            .into_iter()
            .chain(unjudged(summary.undetermined, summary.errors)),
    );
    page.table(
        ["Role", "Messages flagged"],
        summary
            .by_role
            .iter()
            .map(|(role, &rate)| [role.to_string(), share(rate)]),
    );
    // A terminal has already been shown the findings one by one.
    page.begin_details();
    let omitted = table.total - table.rows.len();
    let header = ["Text", "Rule", "Severity", "Match"];
    page.add(Table::new(header, table.rows).long(omitted));
    page
}

fn in_message(finding: &Finding) -> String {
    let place = finding.message.zip(finding.role);
    place
        .map(|(index, role)| format!(", message {index} ({role})"))
        .unwrap_or_default()
}

/// Writes nothing for a text that was fully evaluated and not flagged.
pub fn write_row(
    row: &LocatedVerdict,
    with_source: bool,
    out: &mut impl Write,
) -> io::Result<()> {
    let status = match (&row.error, row.flagged) {
        (Some(error), _) => format!("ERROR: {error}"),
        (_, Some(true)) => "flagged".to_owned(),
        _ if !row.complete => "UNDETERMINED".to_owned(),
        _ => return Ok(()),
    };
    let source = if with_source && row.source != row.id {
        format!("{}: ", row.source)
    } else {
        String::new()
    };
    let score =
        row.score.map(|score| format!(", score {score}")).unwrap_or_default();
    let mut lines = vec![format!("{source}{}: {status}{score}", row.id)];
    for located in &row.findings {
        let Finding { severity, category, span, .. } = &located.finding;
        let at = span
            .as_ref()
            .map(|span| format!(", bytes {}..{}", span.start, span.end));
        lines.push(format!(
            "  {} ({severity}, {category}){}{}",
            located.name(),
            in_message(&located.finding),
            at.unwrap_or_default()
        ));
        lines.extend(
            located.excerpt.iter().map(|excerpt| format!("    {excerpt}")),
        );
    }
    if row.findings.is_empty() {
        lines.extend(row.flagged_messages.iter().map(|flagged| {
            format!("  message {} ({})", flagged.message, flagged.role)
        }));
    }
    if !row.not_evaluated.is_empty() {
        lines
            .push(format!("  not evaluated: {}", row.not_evaluated.join(" ")));
    }
    lines.iter().try_for_each(|line| writeln!(out, "{}", visible(line)))?;
    writeln!(out)
}
