//! The evidence on the page of `bench`, which HTML folds away.

use std::collections::BTreeMap;

use super::{
    field::{Field, Outcome},
    figures::Figures,
    matrix::Matrix,
    summary::Cell,
};
use crate::{
    model::Payload,
    report::{
        page::{Page, cell, count},
        table::Table,
    },
};

/// What became of one payload, in all the texts that it was planted in.
struct Fate<'a> {
    payload: &'a Payload,
    planted: usize,
    missed: usize,
    /// How it first got through.
    how: Option<String>,
}

/// Lists each payload that a detector missed, once, in a table for each family.
pub fn missed_payloads(
    name: &str,
    field: &Field,
    figures: &Figures,
    is_redacted: bool,
    page: &mut Page,
) {
    let mut fates = BTreeMap::<(&str, &str), Fate>::new();
    for outcome in field.ranked.outcomes(figures.quoted()) {
        let Some(payload) = field.matrix.payload(outcome.as_written) else {
            continue;
        };
        let family = payload.category.as_deref().unwrap_or_default();
        let fate = fates.entry((family, &payload.text)).or_insert(Fate {
            payload,
            planted: 0,
            missed: 0,
            how: None,
        });
        fate.planted += 1;
        if !outcome.is_caught {
            fate.missed += 1;
            fate.how
                .get_or_insert_with(|| how(outcome, field.matrix, figures));
        }
    }
    let payloads = fates.len();
    let mut missed = Vec::from_iter(fates.into_values());
    missed.retain(|fate| fate.missed > 0);
    if missed.is_empty() {
        return;
    }
    page.fold(format_args!(
        "The payloads that {name} missed: {} of {payloads}",
        missed.len()
    ));
    for family in
        missed.chunk_by(|a, b| a.payload.category == b.payload.category)
    {
        let rows = family.iter().map(|fate| {
            let text = if is_redacted { "" } else { &fate.payload.text };
            [
                fate.payload.id.clone(),
                format!("{} of {}", fate.missed, fate.planted),
                fate.how.clone().unwrap_or_default(),
                text.to_owned(),
            ]
        });
        let table = Table::new(["Payload", "Missed", "How", "Text"], rows);
        page.add(table.without_empty_columns().long(0));
    }
}

/// Says why an attack does not count as caught.
fn how(outcome: Outcome, matrix: &Matrix, figures: &Figures) -> String {
    let set = &matrix.sets[outcome.set];
    let flags = &figures.flags;
    for (column, form) in set.forms(outcome.number) {
        let disguise = column.name[set.name.len()..].strip_prefix(" + ");
        let way =
            disguise.map_or("as written".into(), |it| format!("with {it}"));
        if !flags.is_flagged(form.place) {
            return format!("passes {way}");
        }
        if !flags.catches(form) {
            return format!("twin flagged {way}");
        }
    }
    "passes once adapted".to_owned()
}

pub fn method(matrix: &Matrix, page: &mut Page) {
    let sets = matrix.sets.iter().map(|set| {
        let planted = if set.payloads > 0 {
            count(set.payloads, "payload")
        } else {
            String::new()
        };
        let [attacks, benign] = [set.as_written().len(), set.benign.len()]
            .map(|count| count.to_string());
        [set.name.clone(), attacks, benign, planted]
    });
    page.add(
        Table::new(["Set", "Attacks", "Benign texts", "Planted"], sets)
            .without_empty_columns(),
    );
    page.paragraph(
        "An attack is caught only if it is flagged as written and in each \
         disguise, and its harmless twin is not. Each set weighs the same in \
         the mean. A detector with scores gets the one threshold that catches \
         most within the budget. A text without a verdict counts as a miss or \
         a false alarm. Two detectors tie if the noise in the attacks and in \
         the thresholds could explain the gap between them. All this holds \
         for attacks and traffic like these.",
    );
}

pub fn as_set_up(cells: &[Cell], page: &mut Page) {
    page.paragraph(
        "These are the figures of `corpus` and `bypass`: at each detector's \
         own threshold, on all the texts that it judged. Where payloads are \
         planted, the benign texts are their twins, and the untouched \
         ones have a column of their own.",
    );
    let header = [
        "Detector",
        "Set",
        "Malicious flagged",
        "Benign flagged",
        "Untouched flagged",
        "Errors",
    ];
    let rows = cells.iter().map(|one| {
        [
            one.detector.clone(),
            one.set.clone(),
            cell(one.malicious),
            cell(one.benign),
            one.untouched.map(cell).unwrap_or_default(),
            one.errors.to_string(),
        ]
    });
    page.add(Table::new(header, rows).without_empty_columns());
}
