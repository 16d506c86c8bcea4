//! The page of `compare`.

use super::{
    budget_page,
    names::Names,
    summary::{Pair, Summary, Test, Unsure},
};
use crate::{
    model::{Label, LeftOut},
    report::{
        figure::Curve,
        page::{
            MAX_ROWS, Page, cell, count, p_value, planting, range, roles_table,
        },
    },
    stats::{ALPHA, Bounds, ByLabel, Estimate, Rate},
};

/// `has_seen` says whether some attacks are test cases of a detector's rules,
/// and `unread` what the readers left out.
pub fn page(whole: &Summary, has_seen: bool, unread: &LeftOut) -> Page {
    let mut page = Page::listing_samples();
    let summary = whole.unseen.as_deref().unwrap_or(whole);
    let names = &Names::of(summary);
    let ByLabel { malicious, benign } = summary.unjudged;
    let unsure: u64 =
        summary.detectors.iter().map(|side| side.unsure.total()).sum();
    let missing = unread.missing() + malicious + benign + unsure;
    let at_budget = summary.at_budget.as_ref();
    page.title = at_budget
        .and_then(|at| budget_page::title(at, names, missing))
        .or_else(|| Some(title(summary, names, missing)));
    if whole.unseen.is_some() {
        let attacks = |summary: &Summary| summary.union.malicious.total();
        page.paragraph(format_args!(
            "This leaves out {} that a detector's rules were tested on.",
            count(attacks(whole) - attacks(summary), "malicious text")
        ));
    } else if has_seen {
        page.paragraph(
            "Every malicious text is a test case of a detector's rules, so \
             this says nothing about new attacks.",
        );
    }
    if unsure > 0 {
        page.paragraph(
            "In some attacks only some messages were flagged, and the log \
             does not say which carries the payload; --roles can narrow that \
             down.",
        );
    }
    page.facts(names.shortened(summary));
    if let Some(at) = at_budget {
        budget_page::describe(at, names, missing, &mut page);
    }
    let cell = |rates: ByLabel<Rate>, label, unsure: Unsure| {
        let bounds = Bounds::new(rates[label], unread.missing_of(label))
            .or_fewer(unsure.flagged)
            .or_more(unsure.passed);
        bounds.wide().map_or_else(|| cell(rates[label]), range)
    };
    let sides = summary.detectors.iter().map(|side| {
        let [undetermined, errors] =
            [side.undetermined, side.errors].map(|n| n.to_string());
        [
            names.get(&side.letter).to_owned(),
            cell(side.flagged, Label::Malicious, side.unsure),
            cell(side.flagged, Label::Benign, Unsure::default()),
            undetermined,
            errors,
        ]
    });
    let union = [
        "Union".to_owned(),
        cell(summary.union, Label::Malicious, summary.unsure_union),
        cell(summary.union, Label::Benign, Unsure::default()),
        String::new(),
        String::new(),
    ];
    page.table(
        [
            "Detector",
            "Malicious flagged",
            "Benign flagged",
            "Undetermined",
            "Errors",
        ],
        sides.chain([union]),
    );
    let rates =
        [Label::Malicious, Label::Benign].into_iter().flat_map(|label| {
            summary.detectors.iter().map(move |side| {
                (
                    format!("{}, {}", names.get(&side.letter), label.name()),
                    side.flagged[label],
                )
            })
        });
    page.bars("Flagged", rates);
    let by_role = summary.detectors.iter().flat_map(|side| {
        side.by_role.iter().map(|(role, &rates)| {
            (format!("{}, {role}", names.get(&side.letter)), rates)
        })
    });
    roles_table(&mut page, by_role);
    planted(summary, names, &mut page);
    scores(summary, names, &mut page);
    for pair in &summary.pairs {
        describe(pair, summary.pairs.len(), names, &mut page);
    }
    disagreements(summary, names, &mut page);
    page
}

/// Names the detector that is right more often than each other one, if there is one.
/// Its lead has to hold even if the other is right on all that is `missing`.
fn title(summary: &Summary, names: &Names, missing: u64) -> String {
    let winner = |pair: &'_ Pair| {
        let test = &pair.comparison.overall;
        let is_real = test.p_adjusted.is_some_and(|p| p < ALPHA)
            && test.only_a.abs_diff(test.only_b) > missing;
        is_real.then(|| {
            if test.only_a > test.only_b {
                pair.a.clone()
            } else {
                pair.b.clone()
            }
        })
    };
    let winners = Vec::from_iter(summary.pairs.iter().filter_map(winner));
    let others = summary.detectors.len() - 1;
    let best = summary.detectors.iter().find(|side| {
        winners.iter().filter(|&letter| *letter == side.letter).count()
            == others
    });
    match best {
        Some(side) if side.flagged.benign.total() == 0 => format!(
            "{} catches most, at an unknown cost",
            names.get(&side.letter)
        ),
        Some(side) => format!(
            "{} is right most often on these texts",
            names.get(&side.letter)
        ),
        None => "No detector is clearly right most often".to_owned(),
    }
}

/// Gives each detector's detection by family of payload.
fn planted(summary: &Summary, names: &Names, page: &mut Page) {
    let sides = Vec::from_iter(summary.detectors.iter().filter_map(|side| {
        Some((names.get(&side.letter), side.planted.as_ref()?))
    }));
    let Some((_, first)) = sides.first() else { return };
    page.paragraph(planting(first));
    let mut rows = Vec::new();
    for family in first.by_family.keys() {
        for (name, rates) in &sides {
            let caught = rates.by_family.get(family).copied();
            let caught = cell(caught.unwrap_or_default());
            rows.push([family.clone(), name.to_string(), caught]);
        }
    }
    page.long_table(["Family of payload", "Detector", "Caught"], rows);
    let with_twin = sides.iter().filter_map(|(name, rates)| {
        let rate = rates.flagged_with_twin;
        (rate.count() > 0).then(|| [name.to_string(), cell(rate)])
    });
    page.table(["Detector", "Flagged along with the twin"], with_twin);
}

/// Sets the detectors with scores side by side, whatever their thresholds.
fn scores(summary: &Summary, names: &Names, page: &mut Page) {
    let scored = || {
        summary.detectors.iter().filter_map(|side| {
            Some((names.get(&side.letter), side.scores.as_ref()?))
        })
    };
    let rows = scored().map(|(name, scores)| {
        let Estimate { value, ci: [low, high] } = scores.roc_auc;
        let [lowest, middle, highest] = [0, 1, 2].map(|budget| {
            let point = &scores.detection_at_fpr[budget];
            match point.benign_needed {
                Some(needed) => format!("needs {needed} benign"),
                None => format!(
                    "{:.2}% ({:.1}-{:.1})",
                    point.malicious.percent().unwrap_or_default(),
                    point.ci[0],
                    point.ci[1]
                ),
            }
        });
        [
            name.to_owned(),
            format!("{value:.4} ({low:.3}-{high:.3})"),
            lowest,
            middle,
            highest,
        ]
    });
    page.table(
        ["By score", "ROC AUC", "Detection at 0.1% FPR", "At 1%", "At 5%"],
        rows,
    );
    let curves = Vec::from_iter(scored().map(|(name, scores)| Curve {
        name: name.to_owned(),
        points: scores.roc_curve.clone(),
    }));
    if !curves.is_empty() {
        page.curves("ROC curves", curves);
    }
}

fn describe(pair: &Pair, pairs: usize, names: &Names, page: &mut Page) {
    let comparison = &pair.comparison;
    let (a, b) = (names.get(&pair.a), names.get(&pair.b));
    page.heading(format_args!("{a} against {b}"));
    let mut facts = vec![("Same flag", comparison.agreement.to_string())];
    if comparison.shares_rules && comparison.same_rules.total() > 0 {
        facts.push(("Same set of rules", comparison.same_rules.to_string()));
    }
    if comparison.not_compared > 0 {
        facts.push((
            "Left out",
            format!(
                "{}, on which one failed",
                count(comparison.not_compared, "text")
            ),
        ));
    }
    page.facts(facts);

    let by_label = &comparison.by_label;
    let tests = [
        ("all", &comparison.overall),
        ("malicious", &by_label.malicious),
        ("benign", &by_label.benign),
    ];
    let rows = tests.into_iter().filter_map(|(name, test)| {
        let (difference, [low, high]) =
            test.difference.zip(test.difference_ci)?;
        let only_a = test.only_a.to_string();
        let only_b = test.only_b.to_string();
        let difference = format!("{difference:+.2} ({low:+.2} to {high:+.2})");
        Some([
            name.to_owned(),
            only_a,
            only_b,
            difference,
            p_value(test.p_adjusted?),
        ])
    });
    let [only_a, only_b] = [a, b].map(|name| format!("Only {name} right"));
    let p = if pairs > 1 { "p (Holm)" } else { "p" };
    page.table(
        [
            "Texts",
            &only_a,
            &only_b,
            &format!("Lead of {b}, points (95% CI)"),
            p,
        ],
        rows,
    );

    let winner = |test: &Test| {
        let is_real = test.p_adjusted.is_some_and(|p| p < ALPHA);
        is_real.then_some(if test.only_a > test.only_b { a } else { b })
    };
    let one_sided = by_label.benign.p_value.is_none();
    let winners = [&by_label.malicious, &by_label.benign, &comparison.overall];
    page.paragraph(match winners.map(winner) {
        [Some(catches), Some(spares), _] if catches != spares => format!(
            "{catches} catches more and {spares} raises fewer false alarms, \
             so neither is better outright."
        ),
        [.., Some(better)] if one_sided => format!(
            "{better} catches more. Without benign texts, what that costs is \
             unknown."
        ),
        [.., Some(better)] => format!(
            "On this mix of texts {better} is right more often than chance \
             would explain."
        ),
        _ => "Overall the difference is within what chance would explain. \
              That does not show them to be equal."
            .to_owned(),
    });
}

fn disagreements(summary: &Summary, names: &Names, page: &mut Page) {
    let list = &summary.disagreements;
    let omitted = summary.disagreements_omitted;
    let rows = list.iter().take(MAX_ROWS).map(|text| {
        let sides = summary.detectors.iter().zip(&text.flagged);
        let by: Vec<_> = sides
            .filter(|side| *side.1 == Some(true))
            .map(|side| names.get(&side.0.letter))
            .collect();
        [
            text.id.clone(),
            text.label.name().to_owned(),
            by.join(", "),
            text.excerpt.clone(),
        ]
    });
    page.table(["Flags differ", "Label", "Flagged by", "Text"], rows);
    if let more @ 1.. = list.len().saturating_sub(MAX_ROWS) as u64 + omitted {
        page.paragraph(format_args!(
            "There are {more} more; the JSON report lists up to \
             --max-examples."
        ));
    }
}
