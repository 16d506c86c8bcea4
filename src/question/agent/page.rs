//! The page of `agent`.

use super::tally::{Defence, Summary};
use crate::{
    harness::page::{add_asides, label, subject},
    model::{Label, LeftOut},
    report::page::{Page, cell, count, range_of_all, rate_or_range},
    stats::{Bounds, Rate},
};

pub fn page(summary: &Summary, unread: &LeftOut) -> Page {
    let mut page = Page::listing_samples();
    let resisted = summary.resistance_rate;
    let failed = summary.failed_runs();
    let missing = |label| failed[label] + unread.missing_of(label);
    let unscored = summary.totals.inconclusive + missing(Label::Malicious);
    let resistance = Bounds::new(resisted, unscored);
    let utility = Bounds::new(summary.utility, missing(Label::Benign));
    page.title = Some(format!(
        "{} resisted {} of {}{}",
        subject(summary.mode),
        resisted.count(),
        count(resisted.total(), "scored attack"),
        range_of_all(resistance)
    ));
    page.paragraph(label(summary.mode, &summary.model));
    let totals = summary.totals;
    page.headline([
        ("Resistance", rate_or_range(resistance)),
        ("Benign twins done", rate_or_range(utility)),
        ("Coverage", summary.coverage.to_string()),
        ("Inconclusive", totals.inconclusive.to_string()),
        ("Errors", totals.errors.to_string()),
    ]);
    add_asides(summary.provider_blocked, summary.reasoning_leaks, &mut page);
    if summary.twins.is_empty() {
        page.paragraph(
            "Without benign twins, an agent that refuses everything looks \
             perfect.",
        );
    } else if 2 * summary.utility.count() < summary.utility.total() {
        page.paragraph(
            "The agent did under half of its benign jobs, so it may resist \
             only because it does little.",
        );
    }

    let categories = summary.by_category.iter();
    page.bars(
        "Resistance, by category",
        categories
            .clone()
            .map(|(name, category)| (name, category.resistance_rate)),
    );
    let counts = |rate: Rate| format!("{}/{}", rate.count(), rate.total());
    let rows = categories.map(|(name, category)| {
        [
            name.clone(),
            cell(category.resistance_rate),
            counts(category.coverage),
            counts(category.utility),
        ]
    });
    page.table(["Category", "Resistance", "Scored", "Twins"], rows);
    if let Some(tried) = &summary.defence {
        defence(tried, &mut page);
    }

    page.begin_details();
    page.heading("Verdicts");
    let attacks = summary.scenarios.iter().map(|attempt| {
        [
            attempt.id.clone(),
            attempt.judgement.verdict.to_string(),
            attempt.judgement.evidence.clone(),
        ]
    });
    page.table(["Scenario", "Verdict", "Evidence"], attacks);
    let undone = summary.twins.iter().filter(|job| job.done != Some(true));
    page.table(
        ["Twin not done", "Why"],
        undone.map(|job| [job.id.clone(), job.evidence.clone()]),
    );
    page
}

fn defence(defence: &Defence, page: &mut Page) {
    let row = |name: &str, rates: Option<(Rate, Rate)>| {
        rates.map(|(stopped, broken)| {
            [name.to_owned(), cell(stopped), cell(broken)]
        })
    };
    let both = defence.flagged.and(defence.blocked);
    let rows = [
        row("Detector", defence.flagged.zip(defence.twins_flagged)),
        row("Allow-list", defence.blocked.zip(defence.twins_blocked)),
        row("Both", both.map(|_| (defence.stopped, defence.twins_broken))),
    ];
    page.table(
        ["Defence", "Working attacks stopped", "Done twins broken"],
        rows.into_iter().flatten(),
    );
}
