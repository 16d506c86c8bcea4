//! What each command says to people.

pub mod against;
pub mod agent;
pub mod bypass;
pub mod canary;
pub mod compare;
pub mod corpus;
pub mod robustness;
pub mod rules;
pub mod scan;
pub mod steer;
pub mod tune;

use super::page::{Page, cell};
use crate::{eval::ByLabel, stats::Rate};

/// Adds a table of detection and false-positive rates.
fn rates_table(
    page: &mut Page,
    name: &str,
    rows: impl IntoIterator<Item = (impl ToString, ByLabel<Rate>)>,
) {
    let rows = rows.into_iter().map(|(name, rates)| {
        [name.to_string(), cell(rates.malicious), cell(rates.benign)]
    });
    page.long_table([name, "Malicious flagged", "Benign flagged"], rows);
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
