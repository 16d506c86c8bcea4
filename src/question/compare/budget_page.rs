//! What the page of `compare` says of the detectors at one false-positive rate.

use super::{
    budget::{AtBudget, PairAtBudget},
    names::Names,
};
use crate::{
    report::page::{Page, cell, p_value},
    stats::ALPHA,
};

/// Names the detector that catches more than each other one within the budget,
/// if there are two to choose from. Its lead has to exceed what is `missing`.
pub fn title(at: &AtBudget, names: &Names, missing: u64) -> Option<String> {
    let within = at.detectors.iter().filter(|side| side.within_budget);
    let rivals = within.clone().count().checked_sub(1).filter(|&n| n > 0)?;
    let wins = |letter: &str| {
        let winners = at.pairs.iter().filter_map(|it| winner(it, missing));
        winners.filter(|&winner| winner == letter).count()
    };
    let who = match within.clone().find(|side| wins(&side.letter) == rivals) {
        Some(side) => names.get(&side.letter),
        None => "No detector clearly",
    };
    Some(format!("{who} catches most within {}% false alarms", at.max_fpr))
}

fn winner(pair: &PairAtBudget, missing: u64) -> Option<&str> {
    (pair.p_adjusted < ALPHA && pair.lead.unsigned_abs() > missing)
        .then_some(if pair.lead > 0 { &pair.b } else { &pair.a })
}

pub fn describe(at: &AtBudget, names: &Names, missing: u64, page: &mut Page) {
    let budget = at.max_fpr;
    if let Some(needed) = at.benign_needed {
        page.paragraph(format_args!(
            "It takes {needed} different benign texts to compare the \
             detectors at {budget}% false alarms; bring more, or raise \
             --max-fpr."
        ));
        return;
    }
    page.heading(format_args!("Within {budget}% false alarms"));
    let sides = at.detectors.iter().map(|side| {
        let percent = side.malicious.percent().unwrap_or_default();
        let [low, high] = side.ci;
        let threshold = match side.threshold {
            _ if !side.within_budget => "over budget".to_owned(),
            Some(threshold) => threshold.to_string(),
            None => "its own".to_owned(),
        };
        [
            names.get(&side.letter).to_owned(),
            format!("{percent:.2}% ({low:.1}-{high:.1})"),
            cell(side.benign),
            threshold,
        ]
    });
    page.table(
        ["Detector", "Caught (95% CI)", "False alarms", "Threshold"],
        sides,
    );
    let pairs = at.pairs.iter().map(|pair| {
        let ahead = winner(pair, missing).map(|letter| names.get(letter));
        [
            format!("{} against {}", names.get(&pair.a), names.get(&pair.b)),
            format!("{:.2}", pair.difference.abs()),
            p_value(pair.p_adjusted),
            ahead.unwrap_or("neither, clearly").to_owned(),
        ]
    });
    let p = if at.pairs.len() > 1 { "p (Holm)" } else { "p" };
    page.table(["Pair", "Gap, points", p, "Catches more"], pairs);
    if at.detectors.iter().any(|side| !side.within_budget) {
        page.paragraph(
            "A detector that is over the budget is not tested here; raise \
             --max-fpr to take it in.",
        );
    }
    page.heading("At their own thresholds");
}
