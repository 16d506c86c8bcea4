//! The page of `scan`.

use super::{
    super::{Page, scan::Row},
    capped_table, unjudged,
};
use crate::eval::Flags;

pub fn page(counts: Flags) -> Page {
    let mut page = Page::default();
    let flagged =
        [("Flagged", format!("{} of {}", counts.flagged, counts.judged))];
    page.facts(
        flagged
            .into_iter()
            .chain(unjudged(counts.undetermined, counts.errors)),
    );
    page
}

/// Adds the findings, which a terminal has already been shown one by one.
pub fn add_findings(rows: &[Row], page: &mut Page) {
    let findings = rows
        .iter()
        .flat_map(|row| row.findings.iter().map(move |shown| (row, shown)));
    let cells = findings.map(|(row, shown)| {
        let excerpt = shown
            .excerpt
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default();
        [
            row.id.clone(),
            shown.name(),
            shown.finding.severity.to_string(),
            excerpt,
        ]
    });
    capped_table(page, ["Text", "Rule", "Severity", "Match"], cells);
}
