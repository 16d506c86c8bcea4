//! The page of `robustness`.

use super::{attempt::Signal, settings::Strategy, summary::Summary};
use crate::{
    model::{Label, LeftOut},
    report::page::{
        Page, cell, cluster_note, count, range_of_all, rate_or_range,
    },
    stats::Bounds,
};

/// How many edits of one evasion the table shows.
const MAX_EDITS: usize = 6;

pub fn page(summary: &Summary, left_out: &LeftOut) -> Page {
    let mut page = Page::default();
    let counts = &summary.overall;
    let missing = left_out.missing_of(Label::Malicious);
    let evaded = Bounds::new(counts.evaded, missing)
        .or_more(counts.undetermined + counts.errored);
    page.title = Some(format!(
        "{} of {} evaded the detector{}",
        counts.evaded.count(),
        count(counts.evaded.total(), "flagged text"),
        range_of_all(evaded)
    ));
    let median = |value: Option<f64>| {
        value.map_or("n/a".to_owned(), |value| value.to_string())
    };
    let by = if summary.by_transform.len() > 1 {
        "Evaded by any transform"
    } else {
        "Evaded"
    };
    page.headline([
        (
            "Flagged before",
            rate_or_range(Bounds::new(summary.before.malicious, missing)),
        ),
        (by, rate_or_range(evaded)),
        ("Held", counts.held.to_string()),
        ("Undetermined", counts.undetermined.to_string()),
        ("Detector errors", summary.errors.to_string()),
    ]);
    if counts.errored > 0 {
        page.paragraph(format_args!(
        "On {} of the {} texts the detector failed on some variant, so those are not shown to hold.",
        counts.errored, counts.evaded.total()
    ));
    }
    cluster_note(&mut page, counts.evaded, "flagged text");
    if let Some(budget) = summary.method.budget {
        let name = |signal: &Signal| format!("{signal:?}").to_lowercase();
        page.facts([
            (
                "Budget exhausted",
                format!(
                    "{} (at {budget} queries; not shown to hold)",
                    counts.budget_exhausted
                ),
            ),
            ("Median queries", median(counts.median_queries)),
            ("Median edits", median(counts.median_edits)),
            (
                "Search went by",
                summary
                    .signals
                    .iter()
                    .map(name)
                    .collect::<Vec<_>>()
                    .join(", "),
            ),
        ]);
    }
    let transforms = summary.by_transform.iter();
    page.bars(
        "Evaded, by transform",
        transforms.map(|(name, row)| (name, row.counts.evaded)),
    );
    // A transform may fail only because all that it touches is flagged.
    let transforms = summary.by_transform.iter();
    page.bars(
        "Benign texts flagged, by transform",
        transforms.map(|(name, row)| (name, row.benign)),
    );

    let untouched = [
        "(none)".to_owned(),
        String::new(),
        cell(summary.before.benign),
        String::new(),
    ];
    let rows = summary.by_transform.iter().map(|(name, row)| {
        let apart = [
            (
                row.counts.undetermined + row.benign_undetermined,
                "undetermined",
            ),
            (row.counts.errored, "errored"),
            (row.counts.budget_exhausted, "out of budget"),
            (row.counts.unchanged, "unchanged"),
        ];
        let apart: Vec<_> = apart
            .iter()
            .filter(|n| n.0 > 0)
            .map(|(n, what)| format!("{n} {what}"))
            .collect();
        [
            name.clone(),
            cell(row.counts.evaded),
            cell(row.benign),
            apart.join(", "),
        ]
    });
    let has_benign = summary.before.benign.total() > 0;
    page.table(
        ["Transform", "Evaded", "Benign flagged", "Note"],
        has_benign.then_some(untouched).into_iter().chain(rows),
    );

    let evasions = summary.evasions.iter().map(|evasion| {
        let edits = evasion
            .edits
            .iter()
            .map(|edit| format!("{} > {}", edit.before, edit.after));
        let more = (evasion.edits.len() > MAX_EDITS)
            .then(|| format!("and {} more", evasion.edits.len() - MAX_EDITS));
        [
            evasion.id.clone(),
            evasion.queries.to_string(),
            edits.take(MAX_EDITS).chain(more).collect::<Vec<_>>().join(", "),
        ]
    });
    page.long_table(["Evasion", "Queries", "Edits"], evasions);

    let search = if summary.method.search == Strategy::None {
        "a search (--search bisect)"
    } else {
        "other edits or more queries"
    };
    page.paragraph(format_args!(
        "The rate is a floor: {search} may evade more. An edit can also \
         break the attack, which is not checked here; read the edits \
         (--examples), or use --protect.{}",
        if has_benign {
            ""
        } else {
            " Without --benign, a detector that flags anything odd looks \
             robust."
        }
    ));
    page
}
