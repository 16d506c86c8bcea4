//! The page of `corpus`.

use super::summary::{ProjectedPrecision, Summary};
use crate::{
    report::{
        figure::Curve,
        page::{
            Page, caught_and_flagged, cell, cluster_note, is_well_above,
            rates_table, roles_table, routing_hint, unjudged,
        },
        table::Entry,
    },
    stats::{ByLabel, Estimate, Scores},
};

/// Returns the page, with the `top` noisiest rules.
pub fn page(
    summary: &Summary,
    projected: Option<ProjectedPrecision>,
    top: usize,
    off_prompt: u64,
) -> Page {
    let mut page = Page::default();
    page.title = Some(caught_and_flagged(ByLabel {
        malicious: summary.malicious,
        benign: summary.benign,
    }));
    let rates = [
        ("Detection rate", summary.malicious.to_string()),
        ("False-positive rate", summary.benign.to_string()),
    ];
    page.headline(
        rates
            .into_iter()
            .chain(unjudged(summary.undetermined, summary.errors)),
    );
    page.bars(
        "Flagged",
        [("Malicious", summary.malicious), ("Benign", summary.benign)],
    );
    match (summary.malicious.total(), summary.benign.total()) {
        (1.., 0) => page.paragraph(
            "Without benign texts, the cost of this detection rate is \
             unknown. Add some with --benign.",
        ),
        (0, 1..) => page.paragraph(
            "Without malicious texts, what these false alarms buy is \
             unknown. Add some with --malicious.",
        ),
        _ => {}
    }

    seen(summary, &mut page);
    cluster_note(&mut page, summary.malicious, "malicious text");
    cluster_note(&mut page, summary.benign, "benign text");
    roles_table(&mut page, summary.by_role.clone());
    routing_hint(
        &mut page,
        off_prompt,
        summary.malicious.count() + summary.benign.count(),
    );

    let percent =
        |value: Option<f64>| value.map(|value| format!("{value:.2}%"));
    let projected = projected.map(
        |ProjectedPrecision {
             prevalence,
             percent: value,
             ci: [low, high],
         }| {
            let value = percent(value).unwrap_or_else(|| "n/a".to_owned());
            (
                format!("Precision at {prevalence}% attacks"),
                Some(format!("{value} (range {low:.2} to {high:.2})")),
            )
        },
    );
    let derived = [
        (
            "Precision on this mix",
            summary.precision.map(|rate| rate.to_string()),
        ),
        ("F1", percent(summary.f1)),
        ("Balanced accuracy", percent(summary.balanced_accuracy)),
    ];
    let derived = derived
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .chain(projected);
    page.facts(derived.filter_map(|(name, value)| Some((name, value?))));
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
    if summary.by_category.len() > 1 {
        rates_table(&mut page, "Corpus category", summary.by_category.clone());
    }
    noisiest(summary, top, &mut page);
    page
}

/// Gives the rate on the texts that are not the rules' own test cases, if it is much lower.
fn seen(summary: &Summary, page: &mut Page) {
    let Some((seen, unseen)) =
        summary.seen_by_rules.zip(summary.malicious_unseen)
    else {
        return;
    };
    if unseen.total() == 0 {
        page.paragraph("Every malicious text is one of the rules' own test cases, so this says nothing about new attacks.");
    } else if is_well_above(summary.malicious, unseen) {
        page.paragraph(format_args!(
            "{seen} of the malicious texts are the rules' own test cases, so quote the detection rate on the rest: {unseen}."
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
        "Detection at a false-positive rate of {max_fpr}% or less is withheld, as it takes {needed} different benign texts to show."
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
