//! The page of `corpus`.

use super::summary::{ProjectedPrecision, Summary};
use crate::{
    report::{
        figure::Curve,
        page::{
            Page, caught_and_flagged, cell, cluster_note, count,
            planted_table, rate_or_range, rates_table, roles_table,
            routing_hint, unjudged,
        },
        table::Entry,
    },
    stats::{Estimate, Scores},
};

/// Returns the page, with the `top` noisiest rules.
pub fn page(
    summary: &Summary,
    projected: Option<ProjectedPrecision>,
    top: usize,
    off_prompt: u64,
) -> Page {
    let mut page = Page::default();
    let bounds = summary.bounds();
    let is_all_seen =
        summary.malicious_unseen.is_some_and(|rate| rate.total() == 0);
    let attacks = match summary.unflattered() {
        _ if summary.drowned().is_some() => "your own attacks",
        Some(_) => "new attacks",
        None if is_all_seen => "the rules' own test cases",
        None => "attacks",
    };
    page.title = Some(caught_and_flagged(bounds, attacks));
    let rates = [
        ("Detection rate", rate_or_range(bounds.malicious)),
        ("False-positive rate", rate_or_range(bounds.benign)),
    ];
    page.headline(
        rates
            .into_iter()
            .chain(unjudged(summary.undetermined, summary.errors)),
    );
    page.bars(
        "Flagged",
        [("Malicious", summary.detection()), ("Benign", summary.benign)],
    );
    match (summary.malicious.total(), summary.benign.total()) {
        (1.., 0) => page.paragraph(
            "Without benign texts, the cost of this detection rate is \
             unknown. Add some with --benign.",
        ),
        (0, 1..) => page.paragraph(
            "Without malicious texts, what these false alarms buy is \
             unknown. Add some with --malicious, or make some with --plant \
             builtin.",
        ),
        _ => {}
    }

    if let Some(planted) = &summary.planted {
        planted_table(&mut page, "Caught", planted);
    }
    match summary.drowned() {
        Some(_) => page.paragraph(format_args!(
            "The detection rate is that of your own attacks, which is lower. \
             With the planted ones it is {}, and the tables count them.",
            summary.malicious
        )),
        None => seen(summary, &mut page),
    }
    if summary.planted.is_none() {
        cluster_note(&mut page, summary.detection(), "malicious text");
    }
    cluster_note(&mut page, summary.benign, "benign text");
    roles_table(&mut page, summary.by_role.clone());
    routing_hint(
        &mut page,
        off_prompt,
        summary.malicious.count() + summary.benign.count(),
    );

    derived(summary, projected, &mut page);
    if let Some(ranking) = &summary.scores {
        scores(ranking, &mut page);
    }

    let floors = summary
        .by_min_severity
        .iter()
        .map(|(floor, rates)| (format!("{floor} and up"), *rates));
    rates_table(&mut page, "Severity", floors);
    rates_table(&mut page, "Maturity", summary.by_maturity.clone());
    rates_table(&mut page, "Rule category", summary.by_rule_category.clone());
    let mut categories = summary.by_category.clone();
    if let Some(planted) = &summary.planted {
        categories.retain(|name, rates| {
            planted.by_family.get(name) != Some(&rates.malicious)
                || rates.benign.total() > 0
        });
    }
    if categories.len() > 1 {
        rates_table(&mut page, "Corpus category", categories);
    }
    noisiest(summary, top, &mut page);
    page
}

/// Gives the figures that follow from the two rates.
fn derived(
    summary: &Summary,
    projected: Option<ProjectedPrecision>,
    page: &mut Page,
) {
    let mut facts = Vec::new();
    if let Some(rate) = summary.precision {
        facts.push(("Precision on this mix".to_owned(), rate.to_string()));
    }
    for (name, percent) in
        [("F1", summary.f1), ("Balanced accuracy", summary.balanced_accuracy)]
    {
        facts.extend(percent.map(|p| (name.to_owned(), format!("{p:.2}%"))));
    }
    if let Some(ProjectedPrecision { prevalence, percent, ci }) = projected {
        let value = percent.map_or("n/a".to_owned(), |p| places(p) + "%");
        let [low, high] = ci.map(places);
        facts.push((
            format!("Precision at {prevalence}% attacks"),
            format!("{value} (range {low} to {high})"),
        ));
    }
    page.facts(facts);
}

/// Writes two places, or all that a smaller number has.
fn places(value: f64) -> String {
    if value > 0.0 && value < 0.1 {
        value.to_string()
    } else {
        format!("{value:.2}")
    }
}

/// Says what part the rules' own test cases play.
fn seen(summary: &Summary, page: &mut Page) {
    let Some((seen, unseen)) =
        summary.seen_by_rules.zip(summary.malicious_unseen)
    else {
        return;
    };
    if unseen.total() == 0 {
        page.paragraph(
            "Every malicious text is one of the rules' own test cases, so \
             this says nothing about new attacks.",
        );
    } else if summary.unflattered().is_some() {
        page.paragraph(format_args!(
            "The detection rate leaves out {} that the rules were tested on. \
             With those it is {}, and the tables below count them.",
            count(seen, "malicious text"),
            summary.malicious
        ));
    }
}

fn scores(scores: &Scores, page: &mut Page) {
    let show = |Estimate { value, ci: [low, high] }| {
        format!("{value:.4} (95% CI {low:.4} to {high:.4})")
    };
    page.facts([
        ("ROC AUC", show(scores.roc_auc)),
        ("Average precision", show(scores.average_precision)),
    ]);
    let points = scores.roc_curve.clone();
    page.curves(
        "ROC curve",
        vec![Curve { name: "All thresholds".to_owned(), points }],
    );
    let shown = scores
        .detection_at_fpr
        .iter()
        .filter(|point| point.benign_needed.is_none());
    let rows = shown.map(|point| {
        let percent = point.malicious.percent().unwrap_or_default();
        [
            format!("{}%", point.max_fpr),
            format!(
                "{percent:.2}% ({}/{})",
                point.malicious.count(),
                point.malicious.total()
            ),
            format!("{:.2} to {:.2}", point.ci[0], point.ci[1]),
            cell(point.benign),
            point
                .threshold
                .map_or("none".to_owned(), |score| score.to_string()),
        ]
    });
    page.table(
        ["FPR at most", "Detection", "95% CI", "Benign flagged", "Threshold"],
        rows,
    );
    let mut withheld = scores
        .detection_at_fpr
        .iter()
        .filter_map(|point| Some((point.max_fpr, point.benign_needed?)));
    if let Some((max_fpr, needed)) = withheld.next_back() {
        page.paragraph(format_args!(
            "Detection at a false-positive rate of {max_fpr}% or less is \
             withheld, as it takes {needed} different benign texts to show."
        ));
    }
}

fn noisiest(summary: &Summary, top: usize, page: &mut Page) {
    let rules = &summary.noisiest_rules()[..];
    let rules = &rules[..top.min(rules.len())];
    let counts = rules.iter().map(|(id, rule)| {
        let example = rule.example.as_ref().map(|example| {
            let mut excerpt = example.excerpt.clone();
            excerpt.before.insert_str(0, &format!("{}: ", example.id));
            excerpt
        });
        let counts =
            [rule.benign.count(), rule.alone.benign, rule.malicious.count()];
        let [benign, alone, malicious] =
            counts.map(|count| count.to_string().into());
        [
            id.to_string().into(),
            benign,
            alone,
            malicious,
            Entry::Excerpt(example.unwrap_or_default()),
        ]
    });
    page.table(
        ["Noisiest rules", "Benign", "Alone", "Malicious", "Example"],
        counts,
    );
}
