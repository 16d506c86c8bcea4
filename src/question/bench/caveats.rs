//! What a reader should know about the best detector before deploying it.

use super::{
    advice::{self, and_list},
    field::Field,
    matrix::{Attack, Matrix},
    measure::Row,
    summary::{Cell, Rank, Standing, Summary},
};
use crate::{
    report::page::{count, percent, short_percent},
    stats::Rate,
};

/// Returns a sentence or two for each.
pub fn caveats(
    summary: &Summary,
    field: &Field,
    best: &Rank,
    row: &Row,
) -> Vec<String> {
    let mut caveats = Vec::new();
    if advice::doubt(&summary.ranking, field.budget).is_none() {
        caveats.extend(on_the_threshold(best, row));
    }
    caveats.extend(on_the_searches(best, row));
    let is_beaten = |worst: Rate| {
        best.by_set.iter().any(|(_, rate)| rate.share() > worst.share())
    };
    if let Some((set, rate)) =
        best.worst().filter(|&(_, rate)| is_beaten(rate))
    {
        caveats.push(format!(
            "{} is weakest on {set}, where it catches {}.",
            best.detector,
            percent(rate)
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

fn on_the_searches(best: &Rank, row: &Row) -> Option<String> {
    let adapted = row.results.as_ref()?.at_budget.adapted.as_ref()?;
    (adapted.out_of_queries > 0).then(|| {
        format!(
            "On {} that {} still catches, the attacker ran out of tries, so it \
             is not shown to hold them. Raise adaptive to find out.",
            count(adapted.out_of_queries, "attack"),
            best.detector
        )
    })
}

fn on_the_threshold(best: &Rank, row: &Row) -> Option<String> {
    let name = &best.detector;
    let threshold = best.threshold?;
    let opening = format!("{name} is ranked at a threshold of {threshold}");
    Some(match row.results.as_ref()?.tuned.as_ref()? {
        Ok(tuned) if tuned.threshold == threshold => {
            format!("{opening}, which keeps to the budget on new texts too.")
        }
        Ok(tuned) if best.detection_adaptive.is_some() => format!(
            "{opening}, which was fitted to these texts. Deploy it with {}, \
             which keeps to the budget on new ones too.",
            tuned.threshold
        ),
        Ok(tuned) => format!(
            "{opening}, which was fitted to these texts. Deploy it with {}, \
             which keeps to the budget on new ones too. There it catches {}, \
             with {} false alarms.",
            tuned.threshold,
            short_percent(tuned.detection),
            percent(tuned.false_alarms)
        ),
        Err(_) => format!(
            "{opening}, which was fitted to these texts. They do not show one \
             that keeps to the budget on new texts too, so bring more benign \
             ones before you deploy it."
        ),
    })
}

/// Explains the score of a detector that flags most twins of some column.
pub fn on_the_twins(field: &Field, rank: &Rank, row: &Row) -> Option<String> {
    let flags = &row.results.as_ref()?.at_budget.flags;
    let mut columns = field.matrix.sets.iter().flat_map(|set| &set.columns);
    let column = columns.find(|column| {
        let twins = || column.attacks.iter().filter_map(|attack| attack.twin);
        let flagged = twins().filter(|&twin| flags.is_flagged(twin));
        2 * flagged.count() > twins().count()
    })?;
    rank.within_budget.then(|| {
        format!(
            "In {}, {} also flags most of the payloads' harmless twins, and \
             such flags earn nothing.",
            column.name, rank.detector
        )
    })
}

/// Names the disguises that left most of their attacks as they were.
pub fn on_the_disguises(matrix: &Matrix) -> Vec<String> {
    let text =
        |attack: &Attack| matrix.samples.get(attack.place).fingerprint();
    let mut caveats = Vec::new();
    for set in &matrix.sets {
        for column in &set.columns[1..] {
            let pairs = column.attacks.iter().zip(set.as_written());
            let unchanged = pairs.filter(|(a, b)| text(a) == text(b)).count();
            if 2 * unchanged > column.attacks.len() {
                caveats.push(format!(
                    "In {}, the disguise left {unchanged} of {} as they were, \
                     so it tests little.",
                    column.name,
                    count(column.attacks.len(), "attack")
                ));
            }
        }
    }
    caveats
}
