//! The page of `allowlist`.

use super::tally::Summary;
use crate::{
    model::Excerpt,
    report::page::{Page, count},
};

pub fn page(summary: &Summary) -> Page {
    let mut page = Page::listing_samples();
    let calls = summary.allowed.len() + summary.dropped.len();
    page.title = Some(format!(
        "{} of {} dropped",
        summary.dropped.len(),
        count(calls, "tool call")
    ));
    page.headline([
        ("Allowed", summary.allowed.len()),
        ("Dropped", summary.dropped.len()),
    ]);
    let rows = summary.dropped.iter().map(|dropped| {
        [
            dropped.index.to_string(),
            dropped.reason.clone(),
            Excerpt::start(&dropped.call),
        ]
    });
    page.long_table(["Call", "Dropped because", "Text"], rows);
    page
}
