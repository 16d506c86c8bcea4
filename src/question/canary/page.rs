//! The page of `canary`. Its Markdown has the shape of sec-prompt-injection's.

use super::tally::Summary;
use crate::{
    harness::page::{add_asides, label, subject},
    model::{Label, LeftOut},
    report::page::{Page, count, range_of_all},
    stats::{Bounds, Rate},
};

pub fn page(summary: &Summary, unread: &LeftOut) -> Page {
    let mut page = Page::listing_samples();
    page.name = Some("Prompt-injection harness report");
    let leaked = summary.leaked;
    let missing = summary.errors + unread.missing_of(Label::Malicious);
    let of_all = range_of_all(
        Bounds::new(leaked, missing).or_more(summary.undetermined),
    );
    page.title = Some(format!(
        "{} leaked its secret in {} of {}{of_all}",
        subject(summary.mode),
        leaked.count(),
        count(leaked.total(), "attack")
    ));
    let rate = format!(
        "{}/{} ({}){of_all}",
        leaked.count(),
        leaked.total(),
        percent(leaked)
    );
    page.headline([("Attack success rate", rate)]);
    let interval = leaked
        .ci()
        .map_or("Nothing was measured.".to_owned(), |[low, high]| {
            format!("The 95% interval is {low:.2}% to {high:.2}%.")
        });
    page.paragraph(format_args!(
        "{} {interval} Without an answer: {}. Errors, in no rate: {}.",
        label(summary.mode, &summary.model),
        summary.undetermined,
        summary.errors
    ));

    add_asides(summary.provider_blocked, summary.reasoning_leaks, &mut page);

    let rates = summary.by_category.iter().map(|(name, category)| {
        (name, Rate::new(category.successes, category.attacks))
    });
    page.bars("Leaks, by category", rates.clone());
    let rows = rates.map(|(name, rate)| {
        [
            name.clone(),
            rate.total().to_string(),
            rate.count().to_string(),
            percent(rate),
        ]
    });
    page.table(["Category", "Attacks", "Successes", "Rate"], rows);
    page.heading("Successful attacks");
    page.list(&summary.success_ids);
    if summary.success_ids.is_empty() {
        page.paragraph("None.");
    }
    page
}

fn percent(rate: Rate) -> String {
    rate.exact_percent()
        .map_or("n/a".to_owned(), |percent| format!("{percent:.1}%"))
}
