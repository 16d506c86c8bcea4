//! The page of `scan`.

use crate::{
    report::{
        Row,
        page::{Page, unjudged},
    },
    stats::Flags,
};

pub fn page(counts: Flags, rows: &[Row]) -> Page {
    let mut page = Page::listing_samples();
    let flagged =
        [("Flagged", format!("{} of {}", counts.flagged, counts.judged))];
    page.headline(
        flagged
            .into_iter()
            .chain(unjudged(counts.undetermined, counts.errors)),
    );
    // A terminal has already been shown the findings one by one.
    page.begin_details();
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
    page.long_table(["Text", "Rule", "Severity", "Match"], cells);
    page
}
