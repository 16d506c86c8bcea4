//! The page of `tune`.

use super::summary::{Point, Summary};
use crate::{
    model::{Label, LeftOut},
    report::{
        figure::Curve,
        page::{
            Page, caught_and_flagged, cell, count, planted_table,
            rate_or_range, rates_table, unjudged,
        },
    },
    stats::{Bounds, ByLabel, Rate},
};

pub fn page(summary: &Summary, left_out: &LeftOut) -> Page {
    let mut page = Page::default();
    let budget = summary.max_fpr;
    let bounds = ByLabel::from_fn(|label| {
        Bounds::new(summary.to_quote(label), left_out.missing_of(label))
    });
    let attacks = match summary.malicious_unseen {
        Some(unseen) if unseen.total() > 0 => "new attacks",
        Some(_) if bounds.malicious.measured == summary.held_out.malicious => {
            "the rules' own test cases"
        }
        _ => "attacks",
    };
    page.title = Some(format!(
        "{}, once tuned for {budget}%",
        caught_and_flagged(bounds, attacks)
    ));
    page.paragraph(choice(summary));
    switched_off(summary, &mut page);
    if bounds.benign.wide().is_some() {
        page.paragraph(
            "That holds only for traffic like the benign texts that were \
             judged, as others are missing evidence.",
        );
    }
    headline(summary, left_out, &mut page);
    let held_out = format!("Held out ({} folds)", summary.folds);
    let rows = [
        ("Before", summary.frontier[0].in_sample),
        (&*held_out, summary.held_out),
        ("In sample", summary.in_sample),
    ];
    let validated = summary.validation.map(|rates| ("Validation", rates));
    rates_table(&mut page, "Rates", rows.into_iter().chain(validated));
    advice(summary, &mut page);
    if let Some(planted) = &summary.planted {
        planted_table(&mut page, "Caught, held out", planted);
    }
    if summary.threshold.is_none() {
        frontier(summary, &mut page);
    }
    page
}

fn choice(summary: &Summary) -> String {
    let budget = summary.max_fpr;
    match (summary.threshold, &summary.excluded_rules[..]) {
        (Some(threshold), _) => format!(
            "To keep the true false-positive rate within {budget}% with 95% \
             confidence, flag from a score of {threshold}."
        ),
        (None, []) => format!(
            "No rule has to go for a false-positive budget of {budget}%."
        ),
        (None, rules) => format!(
            "For a false-positive budget of {budget}%, switch off {}. {}",
            count(rules.len(), "rule"),
            cost(summary)
        ),
    }
}

fn cost(summary: &Summary) -> String {
    let before = summary.frontier[0].in_sample;
    let after = summary.in_sample;
    let saved = before.benign.count() - after.benign.count();
    let (caught, still) = (before.malicious.count(), after.malicious.count());
    let attacks = match caught.checked_sub(still) {
        Some(0) => "loses no attack".to_owned(),
        Some(lost) => {
            format!("loses {lost} of the {} caught", count(caught, "attack"))
        }
        None => format!(
            "gains {} whose twins were flagged",
            count(still - caught, "attack")
        ),
    };
    format!(
        "On these texts that saves {saved} of {}, and {attacks}.",
        count(before.benign.count(), "false alarm")
    )
}

fn switched_off(summary: &Summary, page: &mut Page) {
    let rows = summary.switched_off.iter().map(|rule| {
        [
            rule.rule_id.clone(),
            rule.false_alarms_saved.to_string(),
            rule.attacks_lost.to_string(),
            rule.title.clone().unwrap_or_default(),
        ]
    });
    page.table(["Rule", "False alarms saved", "Attacks lost", "Title"], rows);
    if !summary.kept_rules.is_empty() {
        let kept = summary.kept_rules.join(" ");
        page.paragraph(format_args!("Kept on, as asked: {kept}"));
    }
}

fn headline(summary: &Summary, left_out: &LeftOut, page: &mut Page) {
    let show = |rate, label| {
        rate_or_range(Bounds::new(rate, left_out.missing_of(label)))
    };
    let ByLabel { malicious, benign } = summary.held_out;
    let mut rates = vec![
        ("Detection rate, held out", show(malicious, Label::Malicious)),
        ("False-positive rate, held out", show(benign, Label::Benign)),
    ];
    if let Some(unseen) = summary.malicious_unseen {
        let unseen = show(unseen, Label::Malicious);
        rates.push(("Detection without test cases", unseen));
    }
    for (name, label) in [
        ("Detection rate, validation", Label::Malicious),
        ("False-positive rate, validation", Label::Benign),
    ] {
        let rate = summary.validation.unwrap_or_default()[label];
        rates.extend((rate.total() > 0).then(|| (name, show(rate, label))));
    }
    if summary.validation_overlaps > 0 {
        let left_out = format!(
            "{} like those that the choice or the rules were made on",
            count(summary.validation_overlaps, "text")
        );
        rates.push(("Left out of validation", left_out));
    }
    page.headline(
        rates
            .into_iter()
            .chain(unjudged(summary.undetermined, summary.errors)),
    );
}

fn advice(summary: &Summary, page: &mut Page) {
    let is_validated = summary.validation.is_some_and(|rates| {
        rates.malicious.total() + rates.benign.total() > 0
    });
    page.paragraph(if is_validated {
        "Quote the validation rates: the choice was made on the other texts."
    } else if summary.threshold.is_some() && summary.planted.is_some() {
        "Quote the held-out rates, as the twins took part in the choice. The \
         budget holds for traffic like the benign texts, unless the detector \
         was trained on them; test it on fresh texts with --validate."
    } else if summary.threshold.is_some() {
        "The malicious texts took no part in the choice. The budget holds \
         for traffic like the benign ones, unless the detector was trained \
         on them; test it on fresh texts with --validate."
    } else {
        "Quote the held-out rates, as the in-sample ones flatter the choice. \
         Cross-validation cannot undo rules that were written on this same \
         corpus, so test the choice on fresh texts with --validate."
    });
    let is_over = |rates: ByLabel<Rate>| {
        rates.benign.exact_percent() > Some(summary.max_fpr)
    };
    if summary.validation.is_some_and(is_over) {
        page.paragraph(
            "On the validation texts the budget is not met; tune on benign \
             texts like those.",
        );
    } else if is_over(summary.held_out) {
        page.paragraph(
            "Held out, the budget is not met; ask for a lower one, or bring \
             more benign text.",
        );
    }
}

fn frontier(summary: &Summary, page: &mut Page) {
    let chosen = summary.excluded_rules.len();
    page.heading("Frontier");
    let curve = |name: &str, rates: fn(&Point) -> ByLabel<Rate>| {
        let points = summary.frontier.iter().map(rates);
        let points = points.filter_map(|rates| {
            Some([rates.benign.percent()?, rates.malicious.percent()?])
        });
        Curve { name: name.to_owned(), points: points.collect() }
    };
    page.curves(
        "Rates as rules are switched off",
        vec![
            curve("Held out", |p| p.held_out),
            curve("In sample", |p| p.in_sample),
        ],
    );
    let rows = summary.frontier.iter().map(|point| {
        let mark = if point.excluded_count == chosen { " <" } else { "" };
        let in_sample = point.in_sample;
        let held = point.held_out;
        [
            format!("{}{mark}", point.excluded_count),
            point.rule_id.clone().unwrap_or_default(),
            format!(
                "{} / {}",
                in_sample.malicious.count(),
                in_sample.benign.count()
            ),
            cell(held.malicious),
            cell(held.benign),
        ]
    });
    page.table(
        [
            "Off",
            "Adding",
            "In sample (mal. / ben.)",
            "Held-out malicious",
            "Held-out benign",
        ],
        rows,
    );
}
