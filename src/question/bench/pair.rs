//! Looks for two detectors that would do better together.

use super::{
    figures::{Budget, Counted, Figures},
    matrix::Matrix,
    measure::{Mark, Row},
    summary::Pair,
};
use crate::stats::{ALPHA, round};

/// Each rule, with the mark that settles it whatever the other detector says.
const RULES: [(&str, Mark); 2] =
    [("any", Mark::Flagged), ("all", Mark::Passed)];

/// Returns the pair within the budget that catches most, if that is surely more than the
/// best detector alone. The test allows for the number of pairs that were tried.
pub fn find(
    matrix: &Matrix,
    rows: &[Row],
    counted: &Counted,
    best: Option<&Figures>,
    budget: Budget,
) -> Option<Pair> {
    let usable = Vec::from_iter(
        rows.iter()
            .filter(|row| row.failure.is_none() && !row.measures_length),
    );
    let mut tried = 0.0;
    let mut found: Option<(Pair, Figures)> = None;
    for (turn, first) in usable.iter().enumerate() {
        for second in &usable[turn + 1..] {
            for (rule, decisive) in RULES {
                let figures = Figures::of(
                    matrix,
                    &joined(first, second, decisive),
                    counted,
                );
                if !budget.admits(figures.benign) {
                    continue;
                }
                tried += 1.0;
                if found.as_ref().is_none_or(|(_, known)| {
                    figures.detection.percent > known.detection.percent
                }) {
                    let pair = Pair {
                        detectors: [first.name.clone(), second.name.clone()],
                        rule,
                        detection: round(figures.on_all.percent, 2),
                        detection_unseen: figures.on_unseen(counted),
                        benign: figures.benign,
                    };
                    found = Some((pair, figures));
                }
            }
        }
    }
    let (pair, figures) = found?;
    let nothing = Vec::from_iter(
        figures.caught.iter().map(|flags| vec![false; flags.len()]),
    );
    let (caught, percent) = best.map_or((&nothing, 0.0), |best| {
        (&best.caught, best.detection.percent)
    });
    let is_better = figures.detection.percent > percent
        && tried * matrix.attacks.p_value(&figures.caught, caught) < ALPHA;
    is_better.then_some(pair)
}

fn joined(first: &Row, second: &Row, decisive: Mark) -> Vec<Vec<Mark>> {
    let join = |(&a, &b): (&Mark, &Mark)| {
        [Mark::Spent, decisive, Mark::Unjudged]
            .into_iter()
            .find(|&mark| a == mark || b == mark)
            .unwrap_or(a)
    };
    let columns = first.marks.iter().zip(&second.marks);
    columns
        .map(|(first, second)| first.iter().zip(second).map(join).collect())
        .collect()
}
