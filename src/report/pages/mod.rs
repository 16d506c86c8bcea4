//! What each command says to people.

pub mod bypass;
pub mod compare;
pub mod corpus;
pub mod robustness;
pub mod rules;
pub mod scan;
pub mod steer;
pub mod tune;

use super::page::{Page, cell};
use crate::{eval::ByLabel, stats::Rate};

/// How many rows a table shows before it leaves the rest to the JSON.
const MAX_ROWS: usize = 25;

/// Adds a table of detection and false-positive rates.
fn rates_table(
    page: &mut Page,
    name: &str,
    rows: impl IntoIterator<Item = (impl ToString, ByLabel<Rate>)>,
) {
    let rows = rows.into_iter().map(|(name, rates)| {
        [name.to_string(), cell(rates.malicious), cell(rates.benign)]
    });
    capped_table(page, [name, "Malicious flagged", "Benign flagged"], rows);
}

fn capped_table<const N: usize>(
    page: &mut Page,
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) {
    let mut rows = rows.into_iter();
    page.table(header, rows.by_ref().take(MAX_ROWS));
    if let more @ 1.. = rows.count() {
        page.paragraph(format_args!("{more} more are in the JSON report."));
    }
}

/// Returns the facts about texts that the detector could not judge.
fn unjudged(undetermined: u64, errors: u64) -> [(&'static str, String); 2] {
    let explained = |count: u64, what: &str| match count {
        0 => "0".to_owned(),
        _ => format!("{count} ({what})"),
    };
    [
        (
            "Undetermined",
            explained(
                undetermined,
                "not flagged, but some rule was not evaluated",
            ),
        ),
        (
            "Detector errors",
            explained(errors, "no verdict, so in none of the rates"),
        ),
    ]
}
