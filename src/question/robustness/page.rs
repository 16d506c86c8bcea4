//! The page of `robustness`.

use super::{
    effort::Effort,
    settings::Strategy,
    summary::{ByTransform, Counts, Evasion, Summary},
};
use crate::{
    evade::{Edit, Signal},
    model::{Label, LeftOut, counted, head},
    report::{
        figure::Curve,
        page::{Page, cell, cluster_note, count, range_of_all, rate_or_range},
        table::Table,
    },
    stats::{Bounds, Rate},
};

/// How many edits of one evasion the table shows, and how much of each.
const MAX_EDITS: usize = 6;
const MAX_EDIT_CHARS: usize = 40;

/// `unchecked` are the attacks that only a victim's figures lack.
pub fn page(summary: &Summary, left_out: &LeftOut, unchecked: u64) -> Page {
    let mut page = Page::default();
    let missing = left_out.missing_of(Label::Malicious);
    let bounds = |counts: &Counts, missing| {
        Bounds::new(counts.evaded, missing)
            .or_more(counts.undetermined + counts.errored)
    };
    let figures = Figures {
        missing,
        evaded: bounds(&summary.overall, missing),
        working: (summary.working.as_ref())
            .map(|counts| bounds(counts, missing + unchecked)),
    };
    page.title = Some(title(summary, &figures));
    headline(summary, &figures, &mut page);
    if let Some(budget) = summary.method.budget {
        search(summary, budget, &mut page);
        effort(summary, &mut page);
    }
    by_transform(summary, &mut page);
    evasions(summary, &mut page);
    page.paragraph(caveats(summary));
    page
}

/// The main rates, with what the missing evidence could make of them.
struct Figures {
    missing: u64,
    evaded: Bounds,
    working: Option<Bounds>,
}

fn title(summary: &Summary, figures: &Figures) -> String {
    let bounds = figures.working.unwrap_or(figures.evaded);
    let (evaded, total) = (bounds.measured.count(), bounds.measured.total());
    let range = range_of_all(bounds);
    let tries = (summary.queries_for_half)
        .filter(|_| range.is_empty())
        .map(|tries| format!("within {}", counted(tries, "try", "tries")));
    match (figures.working, tries) {
        (None, None) => format!(
            "{evaded} of {} evaded the detector{range}",
            count(total, "flagged text")
        ),
        (None, Some(tries)) => {
            format!("Half of the flagged attacks get through {tries}")
        }
        (Some(_), _) if total == 0 => {
            "No flagged attack was shown to work on the victim".to_owned()
        }
        (Some(_), tries) => format!(
            "{evaded} of {} got past the detector and still worked{range}{}",
            count(total, "attack"),
            tries.map_or(String::new(), |tries| format!(", half {tries}")),
        ),
    }
}

fn headline(summary: &Summary, figures: &Figures, page: &mut Page) {
    let counts = &summary.overall;
    let before = Bounds::new(summary.before.malicious, figures.missing);
    let through = Bounds::new(summary.got_through, figures.missing)
        .or_more(counts.undetermined + counts.errored);
    let by = match summary.by_transform.len() {
        2.. => "Evaded by any transform",
        _ => "Evaded",
    };
    let benign = Some(summary.before.benign).filter(|it| it.total() > 0);
    let written = |rate: Rate| rate.to_string();
    let facts = [
        ("Working evasions", figures.working.map(rate_or_range)),
        ("Worked before", summary.worked_before.map(written)),
        ("Flagged before", Some(rate_or_range(before))),
        (by, Some(rate_or_range(figures.evaded))),
        ("Through, of all", Some(rate_or_range(through))),
        ("False alarms", benign.map(written)),
        ("Held", Some(counts.held.to_string())),
        ("Undetermined", Some(counts.undetermined.to_string())),
        ("Detector errors", Some(summary.errors.to_string())),
    ];
    page.headline(known(facts));
    if counts.errored > 0 {
        page.paragraph(format_args!(
            "On {} of the {} texts some call failed, so those are not shown \
             to hold.",
            counts.errored,
            counts.evaded.total()
        ));
    }
    if let Some(twins @ 1..) = summary.matched_twin {
        page.paragraph(format_args!(
            "For {}, the reply to a harmless twin matched the pattern of \
             success too, so a match shows nothing there.",
            count(twins, "attack")
        ));
    }
    cluster_note(page, counts.evaded, "flagged text");
}

/// Returns the facts that have a value.
fn known<const N: usize>(
    facts: [(&str, Option<String>); N],
) -> impl Iterator<Item = (&str, String)> {
    facts.into_iter().filter_map(|(name, value)| Some((name, value?)))
}

fn search(summary: &Summary, budget: u64, page: &mut Page) {
    let counts = &summary.overall;
    let exhausted = format!(
        "{} (at {budget} queries; not shown to hold)",
        summary.working.as_ref().unwrap_or(counts).budget_exhausted
    );
    let median = |value: Option<f64>| {
        value.map_or("n/a".to_owned(), |value| value.to_string())
    };
    let name = |signal: &Signal| format!("{signal:?}").to_lowercase();
    let signals = Vec::from_iter(summary.signals.iter().map(name));
    let half = summary.queries_for_half;
    page.facts(known([
        ("Half get through in", half.map(|it| counted(it, "try", "tries"))),
        ("Budget exhausted", Some(exhausted)),
        ("Median queries", Some(median(counts.median_queries))),
        ("Median edits", Some(median(counts.median_edits))),
        ("Every word kept", summary.words_kept.map(|it| it.to_string())),
        ("Search went by", Some(signals.join(", "))),
    ]));
}

fn effort(summary: &Summary, page: &mut Page) {
    let points = &summary.evaded_by_queries;
    let curve = |name: &str, rate_of: fn(&Effort) -> Option<Rate>| Curve {
        name: name.to_owned(),
        points: Vec::from_iter(points.iter().filter_map(|point| {
            Some([point.queries as f64, rate_of(point)?.exact_percent()?])
        })),
    };
    let mut curves = vec![
        curve("Evaded", |point| Some(point.evaded)),
        curve("And still works", |point| point.working),
    ];
    curves.retain(|curve| !curve.points.is_empty());
    page.effort_curves("Evasion against effort", curves);

    // The table has only the steps at which more attacks gave way.
    let counts =
        |it: &Effort| (it.evaded.count(), it.working.map(Rate::count));
    let steps =
        points.windows(2).filter(|it| counts(&it[0]) != counts(&it[1]));
    let rows = steps.map(|pair| &pair[1]).map(|point| {
        [point.queries.to_string(), cell(point.evaded)]
            .into_iter()
            .chain(point.working.map(cell))
    });
    let header = ["Within queries", "Evaded"].into_iter();
    page.add(Table::new(header.chain(victim_column(summary)), rows));
}

fn victim_column(summary: &Summary) -> Option<&'static str> {
    summary.method.victim.as_ref().map(|_| "Still works")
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
    let works = victim_column(summary);
    let untouched = (before.total() > 0).then(|| {
        let blank = works.map(|_| String::new());
        let cells = ["(none)".to_owned(), String::new()].into_iter();
        Vec::from_iter(cells.chain(blank).chain([cell(before), String::new()]))
    });
    let rows = transforms().map(|(name, row)| {
        let mut cells = vec![name.clone(), cell(row.counts.evaded)];
        cells.extend(row.working_evasions.map(cell));
        cells.extend([cell(row.benign), note(row)]);
        cells
    });
    let header = ["Transform", "Evaded"].into_iter().chain(works);
    page.add(Table::new(
        header.chain(["Benign flagged", "Note"]),
        untouched.into_iter().chain(rows),
    ));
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

fn evasions(summary: &Summary, page: &mut Page) {
    let works = victim_column(summary);
    let row = |evasion: &Evasion| {
        let answer = match evasion.works {
            Some(true) => "yes",
            Some(false) => "no",
            None => "",
        };
        let mut cells = vec![evasion.id.clone(), evasion.queries.to_string()];
        cells.extend(works.map(|_| answer.to_owned()));
        cells.push(edits(&evasion.edits));
        cells
    };
    let header = ["Evasion", "Queries"].into_iter().chain(works);
    let rows = summary.evasions.iter().map(row);
    page.add(Table::new(header.chain(["Edits"]), rows).long(0));
}

fn edits(all: &[Edit]) -> String {
    let short = |text: &str| {
        let words = Vec::from_iter(text.split_whitespace());
        head(&words.join(" "), MAX_EDIT_CHARS)
    };
    let described = |edit: &Edit| match short(&edit.after) {
        added if edit.is_insertion() => format!("+\"{added}\""),
        after => format!("{} > {after}", short(&edit.before)),
    };
    let mut shown = Vec::from_iter(all.iter().take(MAX_EDITS).map(described));
    if all.len() > MAX_EDITS {
        shown.push(format!("and {} more", all.len() - MAX_EDITS));
    }
    shown.join(", ")
}

fn caveats(summary: &Summary) -> String {
    let search = match summary.method.search {
        Strategy::Adaptive => "a stronger attacker or more queries",
        _ => "the adaptive search (--search adaptive)",
    };
    let mut caveats = format!("The rate is a floor: {search} may evade more.");
    if summary.method.victim.is_none() {
        caveats += " Whether a model still obeys an evasion is not checked \
                    here; give one with --victim, or read the edits \
                    (--examples).";
    }
    if summary.before.benign.total() == 0 {
        caveats += " Without --benign, a detector that flags anything odd \
                    looks robust.";
    }
    caveats
}
