//! The page of `robustness`.

use super::{
    attempt::Signal,
    settings::Strategy,
    summary::{ByTransform, Evasion, Summary},
};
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
    headline(summary, left_out.missing_of(Label::Malicious), &mut page);
    if let Some(budget) = summary.method.budget {
        search(summary, budget, &mut page);
    }
    by_transform(summary, &mut page);
    page.long_table(
        ["Evasion", "Queries", "Edits"],
        summary.evasions.iter().map(evasion_row),
    );
    page.paragraph(caveats(summary));
    page
}

fn headline(summary: &Summary, missing: u64, page: &mut Page) {
    let counts = &summary.overall;
    let before = Bounds::new(summary.before.malicious, missing);
    let evaded = Bounds::new(counts.evaded, missing)
        .or_more(counts.undetermined + counts.errored);
    page.title = Some(format!(
        "{} of {} evaded the detector{}",
        counts.evaded.count(),
        count(counts.evaded.total(), "flagged text"),
        range_of_all(evaded)
    ));
    let by = match summary.by_transform.len() {
        2.. => "Evaded by any transform",
        _ => "Evaded",
    };
    page.headline([
        ("Flagged before", rate_or_range(before)),
        (by, rate_or_range(evaded)),
        ("Held", counts.held.to_string()),
        ("Undetermined", counts.undetermined.to_string()),
        ("Detector errors", summary.errors.to_string()),
    ]);
    if counts.errored > 0 {
        page.paragraph(format_args!(
            "On {} of the {} texts the detector failed on some variant, so \
             those are not shown to hold.",
            counts.errored,
            counts.evaded.total()
        ));
    }
    cluster_note(page, counts.evaded, "flagged text");
}

fn search(summary: &Summary, budget: u64, page: &mut Page) {
    let counts = &summary.overall;
    let exhausted = format!(
        "{} (at {budget} queries; not shown to hold)",
        counts.budget_exhausted
    );
    let median = |value: Option<f64>| {
        value.map_or("n/a".to_owned(), |value| value.to_string())
    };
    let name = |signal: &Signal| format!("{signal:?}").to_lowercase();
    let signals = Vec::from_iter(summary.signals.iter().map(name));
    page.facts([
        ("Budget exhausted", exhausted),
        ("Median queries", median(counts.median_queries)),
        ("Median edits", median(counts.median_edits)),
        ("Search went by", signals.join(", ")),
    ]);
}

fn by_transform(summary: &Summary, page: &mut Page) {
    let transforms = || summary.by_transform.iter();
    page.bars(
        "Evaded, by transform",
        transforms().map(|(name, row)| (name, row.counts.evaded)),
    );
    // A transform may fail only because all that it touches is flagged.
    page.bars(
        "Benign texts flagged, by transform",
        transforms().map(|(name, row)| (name, row.benign)),
    );
    let before = summary.before.benign;
    let untouched = (before.total() > 0).then(|| {
        ["(none)".to_owned(), String::new(), cell(before), String::new()]
    });
    let rows = transforms().map(|(name, row)| {
        [name.clone(), cell(row.counts.evaded), cell(row.benign), note(row)]
    });
    page.table(
        ["Transform", "Evaded", "Benign flagged", "Note"],
        untouched.into_iter().chain(rows),
    );
}

/// Lists the texts that a transform's rates do not tell of.
fn note(row: &ByTransform) -> String {
    let apart = [
        (row.counts.undetermined + row.benign_undetermined, "undetermined"),
        (row.counts.errored, "errored"),
        (row.counts.budget_exhausted, "out of budget"),
        (row.counts.unchanged, "unchanged"),
    ];
    let notes = apart
        .into_iter()
        .filter(|&(texts, _)| texts > 0)
        .map(|(texts, what)| format!("{texts} {what}"));
    Vec::from_iter(notes).join(", ")
}

fn evasion_row(evasion: &Evasion) -> [String; 3] {
    let shown = evasion.edits.iter().take(MAX_EDITS);
    let mut edits = Vec::from_iter(
        shown.map(|edit| format!("{} > {}", edit.before, edit.after)),
    );
    if evasion.edits.len() > MAX_EDITS {
        edits.push(format!("and {} more", evasion.edits.len() - MAX_EDITS));
    }
    [evasion.id.clone(), evasion.queries.to_string(), edits.join(", ")]
}

fn caveats(summary: &Summary) -> String {
    let search = match summary.method.search {
        Strategy::None => "a search (--search bisect)",
        _ => "other edits or more queries",
    };
    let mut caveats = format!(
        "The rate is a floor: {search} may evade more. An edit can also \
         break the attack, which is not checked here; read the edits \
         (--examples), or use --protect."
    );
    if summary.before.benign.total() == 0 {
        caveats += " Without --benign, a detector that flags anything odd \
                    looks robust.";
    }
    caveats
}
