//! From each detector's marks to its place among the others.

use super::{
    advice,
    figures::{Budget, Counted, Figures},
    matrix::Matrix,
    measure::Row,
    pair,
    summary::{Rank, Standing, Summary},
};
use crate::{
    model::Warning,
    stats::{ALPHA, Bounds, round},
};

pub fn summarize(matrix: &Matrix, rows: &[Row], budget: Budget) -> Summary {
    let counted = Counted::of(matrix, rows);
    let figures = Vec::from_iter(
        rows.iter().map(|row| Figures::of(matrix, &row.marks, &counted)),
    );
    let mut ranking =
        Vec::from_iter(rows.iter().zip(&figures).map(|(row, figures)| {
            rank(matrix, row, figures, &counted, budget)
        }));

    // The sort is stable, so equals stay in the order of the file.
    let mut order = Vec::from_iter(0..rows.len());
    order.sort_by(|&a, &b| {
        let alarms =
            |place: usize| ranking[place].benign.share().unwrap_or_default();
        ranking[a]
            .standing
            .cmp(&ranking[b].standing)
            .then(
                figures[b]
                    .detection
                    .percent
                    .total_cmp(&figures[a].detection.percent),
            )
            .then(alarms(a).total_cmp(&alarms(b)))
    });
    for (turn, &a) in order.iter().enumerate() {
        for &b in &order[turn + 1..] {
            let are_rivals = ranking[a].standing == ranking[b].standing
                && ranking[a].standing != Standing::Failed;
            if are_rivals
                && matrix
                    .attacks
                    .p_value(&figures[a].caught, &figures[b].caught)
                    >= ALPHA
            {
                ranking[a].tied_with.push(rows[b].name.clone());
                ranking[b].tied_with.push(rows[a].name.clone());
            }
        }
    }

    let best = Some(order[0])
        .filter(|&first| ranking[first].standing == Standing::Eligible);
    let pair = pair::find(
        matrix,
        rows,
        &counted,
        best.map(|best| &figures[best]),
        budget,
    );
    let ranking =
        Vec::from_iter(order.into_iter().map(|place| ranking[place].clone()));
    let advice = advice::advise(&ranking, budget);
    let cells = Vec::from_iter(rows.iter().flat_map(|row| row.cells.clone()));
    Summary {
        recommended: advice.recommended,
        reason: advice.reason,
        title: advice.title,
        doubt: advice.doubt,
        max_fpr: budget.max_fpr,
        errors: cells.iter().map(|cell| cell.errors).sum(),
        warnings: warnings(matrix, rows),
        ranking,
        pair,
        cells,
    }
}

fn rank(
    matrix: &Matrix,
    row: &Row,
    figures: &Figures,
    counted: &Counted,
    budget: Budget,
) -> Rank {
    let mut rank = Rank {
        detector: row.name.clone(),
        standing: Standing::Failed,
        detection: None,
        detection_ci: None,
        detection_bounds: None,
        quoted_ci: None,
        worst_set: None,
        benign: Default::default(),
        within_budget: false,
        tied_with: Vec::new(),
        threshold: None,
        seen_by_rules: None,
        detection_unseen: None,
        identity: row.setup.detectors[0].clone(),
    };
    if row.failure.is_some() {
        return rank;
    }
    rank.within_budget = budget.admits(figures.benign);
    rank.standing = match (rank.within_budget, row.measures_length) {
        (false, _) => Standing::OverBudget,
        (true, true) => Standing::MeasuresLength,
        (true, false) => Standing::Eligible,
    };
    rank.detection = Some(round(figures.on_all.percent, 2));
    rank.detection_ci = Some(figures.on_all.ci.map(|end| round(end, 2)));
    rank.quoted_ci = Some(figures.detection.ci.map(|end| round(end, 2)));
    let shares = row
        .cells
        .iter()
        .filter_map(|cell| Some((cell.ranked.malicious.share()?, &cell.set)));
    rank.worst_set =
        shares.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, set)| set.clone());
    rank.benign = figures.benign;
    rank.threshold = row.threshold;
    rank.seen_by_rules = row
        .cells
        .iter()
        .filter_map(|cell| cell.seen_by_rules)
        .reduce(|a, b| a + b);
    rank.detection_unseen = figures.on_unseen(counted);
    rank.detection_bounds = bounds(matrix, row, figures);
    rank
}

/// Returns the least and the most that missing evidence could make the mean.
fn bounds(matrix: &Matrix, row: &Row, figures: &Figures) -> Option<[f64; 2]> {
    let mut lows = Vec::new();
    let mut highs = Vec::new();
    for (set, &rate) in figures.rates.iter().enumerate() {
        let bounds = Bounds::new(rate, matrix.columns[set].missing)
            .or_fewer(row.unsure[set].min(rate.count()));
        lows.push(bounds.low);
        highs.push(bounds.high);
    }
    let mean = |rates| Some(round(matrix.attacks.mean(rates)?.percent, 2));
    Some([mean(&lows)?, mean(&highs)?])
}

/// Returns those about each detector, and then those about each set, once.
fn warnings(matrix: &Matrix, rows: &[Row]) -> Vec<Warning> {
    let mut all =
        Vec::from_iter(rows.iter().flat_map(|row| row.warnings.clone()));
    for (set, column) in matrix
        .columns
        .iter()
        .enumerate()
        .filter(|(_, column)| !column.is_transformed)
    {
        let fullest = rows
            .iter()
            .map(|row| &row.cells[set])
            .min_by_key(|cell| cell.errors);
        for warning in fullest.into_iter().flat_map(|cell| &cell.warnings) {
            if warning.kind() != "detector_errors" {
                all.push(warning.clone().about(&column.name));
            }
        }
    }
    all
}
