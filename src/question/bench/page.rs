//! The page of `bench`: the answer first, and the evidence folded away.

use super::{
    advice::{and_list, detection, score},
    matrix::Matrix,
    measure::Row,
    summary::{Cell, Pair, Rank, Standing, Summary},
};
use crate::{
    model::Label,
    report::{
        figure::{HeatMap, Reading, Tradeoff, TradeoffRow},
        page::{Page, cell, count, percent, short_percent},
        table::Table,
    },
    stats::Rate,
};

pub fn page(summary: &Summary, matrix: &Matrix, rows: &[Row]) -> Page {
    let row_of = |rank: &Rank| {
        rows.iter()
            .find(|row| row.name == rank.detector)
            .expect("each rank is of a row")
    };
    let ranked = Vec::from_iter(
        summary.ranking.iter().map(|rank| (rank, row_of(rank))),
    );

    let mut page = Page::listing_samples();
    page.title = Some(summary.title.clone());
    page.sheet = Some(sheet(&summary.cells));
    page.paragraph(&summary.reason);
    if let Some(&(best, row)) =
        ranked.first().filter(|_| summary.best().is_some())
    {
        let caveats = caveats(summary, best, row);
        if !caveats.is_empty() {
            page.paragraph(caveats.join(" "));
        }
    }
    let planted = matrix
        .columns
        .iter()
        .filter(|column| column.payloads > 0 && !column.is_transformed);
    let planted = Vec::from_iter(planted.map(|column| &*column.name));
    if !planted.is_empty() {
        page.paragraph(format_args!(
            "Attacks were made by planting payloads in the benign texts of \
             {}.",
            and_list(&planted)
        ));
    }
    if let Some(pair) = &summary.pair {
        page.paragraph(suggestion(pair));
    }
    page.tradeoff(chart(summary, &ranked), ranking_table(summary, &ranked));
    page.heat_map(heat_map(
        "Attacks caught, in percent",
        Label::Malicious,
        matrix,
        &ranked,
    ));

    page.begin_details();
    page.fold("False alarms by set");
    page.heat_map(heat_map(
        "False alarms, in percent",
        Label::Benign,
        matrix,
        &ranked,
    ));
    page.fold("The sets and the method");
    method(matrix, &mut page);
    page.fold("Each detector as it is set up");
    as_set_up(&summary.cells, &mut page);
    page
}

fn suggestion(pair: &Pair) -> String {
    let [first, second] = &pair.detectors;
    let who = match pair.rule {
        "any" => format!("either {first} or {second} flags"),
        _ => format!("both {first} and {second} flag"),
    };
    let share = match pair.detection_unseen {
        Some(unseen) => format!("{} of new attacks", short_percent(unseen)),
        None => short_percent(pair.detection),
    };
    format!(
        "Two would do better together: blocking what {who} catches {share}, \
         with {} false alarms. Confirm it with an ensemble, on fresh texts.",
        percent(pair.benign)
    )
}

fn as_set_up(cells: &[Cell], page: &mut Page) {
    page.paragraph(
        "These are the figures of `corpus` and `bypass`: at each detector's \
         own threshold, on all the texts that it judged. Where payloads are \
         planted, the benign texts are padded to the same length, and the \
         untouched ones have a column of their own.",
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

/// Returns what a reader should know about the best detector before deploying it.
fn caveats(summary: &Summary, best: &Rank, row: &Row) -> Vec<String> {
    let name = &best.detector;
    let mut caveats = Vec::new();
    let has_attacks = |cell: &&Cell| cell.ranked.malicious.total() > 0;
    let sets = row.cells.iter().filter(has_attacks).count();
    if let Some(worst) = worst_cell(best, row).filter(|_| sets > 1) {
        caveats.push(format!(
            "{name} is weakest on {}, where it catches {}.",
            worst.set,
            percent(worst.ranked.malicious)
        ));
    }
    let is_surely_over = |cell: &&Cell| {
        cell.ranked.benign.ci().is_some_and(|[low, _]| low > summary.max_fpr)
    };
    if let Some(noisy) = row
        .cells
        .iter()
        .filter(is_surely_over)
        .max_by_key(|cell| cell.ranked.benign.count())
    {
        caveats.push(format!(
            "On {} alone it is over the budget, with {} false alarms.",
            noisy.set,
            percent(noisy.ranked.benign)
        ));
    }
    if best.detection_unseen.is_some() {
        caveats.push(
            "Some attacks are test cases of a detector's rules, and the \
             ranking leaves those out."
                .to_owned(),
        );
    } else if best.has_seen_all() {
        caveats.push(
            "Its rules were written in view of all these attacks, so this \
             says nothing about new ones."
                .to_owned(),
        );
    }
    let is_near = |rank: &&Rank| {
        rank.standing == Standing::OverBudget
            && rank.detection_to_quote() > best.detection_to_quote()
            && rank.benign.ci().is_some_and(|[low, _]| low <= summary.max_fpr)
    };
    if let Some(near) = summary.ranking.iter().find(is_near) {
        caveats.push(format!(
            "{} catches more, {}, and may be over the budget only by \
             chance; more benign texts would tell.",
            near.detector,
            detection(near)
        ));
    }
    let failed = Vec::from_iter(
        summary
            .ranking
            .iter()
            .filter(|rank| rank.standing == Standing::Failed)
            .map(|rank| &*rank.detector),
    );
    if !failed.is_empty() {
        caveats
            .push(format!("{} failed, and took no part.", and_list(&failed)));
    }
    caveats
}

fn worst_cell<'a>(rank: &Rank, row: &'a Row) -> Option<&'a Cell> {
    row.cells.iter().find(|cell| Some(&cell.set) == rank.worst_set.as_ref())
}

fn standing(summary: &Summary, rank: &Rank) -> String {
    match rank.standing {
        Standing::Eligible
            if summary.recommended.as_ref() == Some(&rank.detector) =>
        {
            "recommended".to_owned()
        }
        Standing::Eligible => match &rank.tied_with[..] {
            [] => String::new(),
            [other] => format!("ties with {other}"),
            others => format!("ties with {} others", others.len()),
        },
        Standing::OverBudget => "over budget".to_owned(),
        Standing::MeasuresLength => "goes by length".to_owned(),
        Standing::Failed => "failed".to_owned(),
    }
}

fn chart(summary: &Summary, ranked: &[(&Rank, &Row)]) -> Tradeoff {
    let rows = ranked.iter().map(|&(rank, row)| {
        let mut notes = vec![standing(summary, rank)];
        notes.extend(
            row.latency.as_ref().map(|latency| format!("{} ms", latency.p50)),
        );
        notes.retain(|note| !note.is_empty());
        TradeoffRow {
            name: rank.detector.clone(),
            note: notes.join(", "),
            is_eligible: rank.standing == Standing::Eligible,
            detection: rank
                .detection
                .zip(rank.detection_ci)
                .map(|(value, ci)| Reading { value, ci }),
            false_alarms: Reading::of(rank.benign),
        }
    });
    Tradeoff { budget: summary.max_fpr, rows: rows.collect() }
}

fn ranking_table(summary: &Summary, ranked: &[(&Rank, &Row)]) -> Table {
    let header = [
        "Detector",
        "Caught (95% CI)",
        "False alarms",
        "Worst set",
        "Threshold",
        "Seen by rules",
        "Latency (p50, p95)",
        "Standing",
    ];
    let rows = ranked.iter().map(|&(rank, row)| {
        let ci = rank
            .detection_ci
            .map(|[low, high]| format!(" ({low:.1}-{high:.1})"));
        let worst = worst_cell(rank, row)
            .filter(|_| row.cells.len() > 1)
            .map(|at| format!("{}, {}", percent(at.ranked.malicious), at.set));
        let seen = rank.seen_by_rules.unwrap_or(0);
        let seen = match rank.detection_unseen {
            None if seen == 0 => String::new(),
            None => "all".to_owned(),
            Some(unseen) => {
                format!("{seen}; {} on the rest", short_percent(unseen))
            }
        };
        let latency = row.latency.as_ref();
        let latency = latency.map(|ms| format!("{}, {} ms", ms.p50, ms.p95));
        let tied = Vec::from_iter(rank.tied_with.iter().map(String::as_str));
        [
            rank.detector.clone(),
            detection(rank) + &ci.unwrap_or_default(),
            cell(rank.benign),
            worst.unwrap_or_default(),
            rank.threshold.map(score).unwrap_or_default(),
            seen,
            latency.unwrap_or_default(),
            match rank.standing {
                Standing::Eligible if !tied.is_empty() => {
                    format!("ties with {}", and_list(&tied))
                }
                _ => standing(summary, rank),
            },
        ]
    });
    Table::new(header, rows).without_empty_columns().captioned(format_args!(
        "Ranking at a budget of {}% false alarms",
        summary.max_fpr
    ))
}

/// Leaves out the sets that have no text with the label. A cell without a verdict stays blank.
fn heat_map(
    title: &str,
    label: Label,
    matrix: &Matrix,
    ranked: &[(&Rank, &Row)],
) -> HeatMap {
    let has_label =
        |&set: &usize| matrix.columns[set].labelled(label).next().is_some();
    let sets = Vec::from_iter((0..matrix.columns.len()).filter(has_label));
    let rate = |cell: &Cell| {
        if cell.lacks_a_label() { Rate::default() } else { cell.ranked[label] }
    };
    let rows = ranked.iter().map(|(_, row)| {
        (
            row.name.clone(),
            sets.iter().map(|&set| rate(&row.cells[set])).collect(),
        )
    });
    HeatMap {
        title: title.to_owned(),
        rows: rows.collect(),
        sets: sets
            .iter()
            .map(|&set| matrix.columns[set].name.clone())
            .collect(),
    }
}

fn method(matrix: &Matrix, page: &mut Page) {
    let sets = matrix.columns.iter().map(|column| {
        let [attacks, benign] = [Label::Malicious, Label::Benign]
            .map(|label| column.labelled(label).count().to_string());
        let planted = if column.payloads > 0 {
            count(column.payloads, "payload")
        } else {
            String::new()
        };
        [column.name.clone(), attacks, benign, planted]
    });
    page.add(
        Table::new(["Set", "Attacks", "Benign texts", "Planted"], sets)
            .without_empty_columns(),
    );
    page.paragraph(
        "Each set weighs the same in the mean. A detector with scores gets \
         one threshold, fixed on half of the benign texts, and its false \
         alarms are counted on the other half. A text without a verdict \
         counts as a miss or a false alarm. Two detectors tie if a paired \
         test cannot tell them apart at the 5% level. All this holds for \
         attacks and traffic like these, and not against an attacker who \
         adapts to the detector.",
    );
}

/// Returns a row for each cell, with every figure in a column of its own.
fn sheet(cells: &[Cell]) -> Vec<Vec<String>> {
    let mut header = vec!["detector".to_owned(), "set".to_owned()];
    for rate in ["malicious", "benign", "ranked_malicious", "ranked_benign"] {
        header.extend(
            ["count", "total", "percent", "low", "high"]
                .map(|part| format!("{rate}_{part}")),
        );
    }
    header.extend(["errors", "undetermined"].map(str::to_owned));
    let mut rows = vec![header];
    for cell in cells {
        let mut row = vec![cell.detector.clone(), cell.set.clone()];
        for rate in [
            cell.malicious,
            cell.benign,
            cell.ranked.malicious,
            cell.ranked.benign,
        ] {
            row.extend(
                [rate.count(), rate.total()].map(|count| count.to_string()),
            );
            let figures = [
                rate.percent(),
                rate.ci().map(|[low, _]| low),
                rate.ci().map(|[_, high]| high),
            ];
            row.extend(figures.map(|figure| {
                figure.map(|figure| figure.to_string()).unwrap_or_default()
            }));
        }
        row.extend(
            [cell.errors, cell.undetermined].map(|count| count.to_string()),
        );
        rows.push(row);
    }
    rows
}
