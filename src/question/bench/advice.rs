//! What to tell someone who will not read on.

use super::{
    figures::Budget,
    summary::{Rank, Standing},
};
use crate::{
    model::count,
    report::{
        GateOn,
        page::{percent, range, short_percent},
    },
    stats::{Bounds, clean_rows_needed, is_wide},
};

pub struct Advice {
    pub recommended: Option<String>,
    pub title: String,
    pub reason: String,
    /// Why even the first of the ranking is not to be relied on.
    pub doubt: Option<&'static str>,
}

pub fn advise(ranking: &[Rank], budget: Budget) -> Advice {
    let max_fpr = budget.max_fpr;
    let best = &ranking[0];
    let name = &best.detector;
    if best.standing != Standing::Eligible {
        return none_qualifies(ranking, budget);
    }
    let result = format!(
        "catches {}, with {} false alarms",
        share_caught(best),
        percent(best.benign)
    );
    let at_worst = Bounds::new(best.benign, budget.missing).high;
    if !budget.admits(at_worst) {
        return nothing(
            "benign texts are missing",
            format!(
                "{name} {result}. But with {} of missing evidence, its false \
                 alarms may reach {}, which is over the budget of {max_fpr}%.",
                count(budget.missing, "benign text"),
                percent(at_worst)
            ),
        );
    }
    let judged = best.benign.effective_n();
    if max_fpr > 0.0 && (judged as f64) * max_fpr < 100.0 {
        let halves = if best.threshold.is_some() { 2 } else { 1 };
        return nothing(
            "too few benign texts",
            format!(
                "{name} {result}. But it was judged on {}, where a single \
                 false alarm is over the budget of {max_fpr}%. It takes {} \
                 to show that a detector keeps to that; bring more, or raise \
                 max_fpr.",
                count(judged, "independent benign text"),
                halves * clean_rows_needed(max_fpr).unwrap_or_default(),
            ),
        );
    }
    let [least_caught, _] = best.quoted_ci.unwrap_or_default();
    let [_, most_alarms] = best.benign.ci().unwrap_or_default();
    if least_caught <= most_alarms {
        return nothing(
            "no detector is shown to work",
            format!(
                "The best within the budget of {max_fpr}% is {name}, which \
                 {result}. Flagging at random could do as well."
            ),
        );
    }
    if !best.tied_with.is_empty() {
        return tie(ranking, max_fpr, &result);
    }
    let has_rivals =
        ranking.get(1).is_some_and(|next| next.standing == Standing::Eligible);
    let why = if has_rivals {
        "no other detector within that budget catches as many"
    } else {
        "it is the only detector that qualifies"
    };
    let setting = best
        .threshold
        .map(|threshold| {
            format!(" with its threshold set to {}", score(threshold))
        })
        .unwrap_or_default();
    Advice {
        recommended: Some(name.clone()),
        doubt: None,
        title: format!("Choose {name}, which catches {}", share_caught(best)),
        reason: format!(
            "Choose {name}{setting}: it {result} against a budget of \
             {max_fpr}%, and {why}."
        ),
    }
}

fn tie(ranking: &[Rank], max_fpr: f64, result: &str) -> Advice {
    /// A wider gap, in points, matters even though it cannot be shown.
    const CLOSE: f64 = 5.0;

    let best = &ranking[0];
    let tied = Vec::from_iter(ranking.iter().filter(|rank| {
        rank.detector == best.detector
            || best.tied_with.contains(&rank.detector)
    }));
    let names =
        and_list(&Vec::from_iter(tied.iter().map(|rank| &*rank.detector)));
    let last = tied[tied.len() - 1];
    let gap = best.detection_to_quote().unwrap_or_default()
        - last.detection_to_quote().unwrap_or_default();
    let next_step = if gap <= CLOSE {
        "Choose among them by cost or speed, or bring more attacks.".to_owned()
    } else {
        format!(
            "{} catches only {}, but it takes more independent attacks to \
             show that the gap is real.",
            last.detector,
            share_caught(last)
        )
    };
    let who = if tied.len() == 2 {
        names.clone()
    } else {
        count(tied.len(), "detector")
    };
    Advice {
        recommended: None,
        doubt: None,
        title: format!("No recommendation: {who} tie"),
        reason: format!(
            "These attacks cannot tell {names} apart. Each keeps to the \
             budget of {max_fpr}%, and {} {result}. {next_step}",
            best.detector
        ),
    }
}

fn none_qualifies(ranking: &[Rank], budget: Budget) -> Advice {
    let max_fpr = budget.max_fpr;
    let how = match budget.gate_on {
        GateOn::Rate => "",
        GateOn::Bound => " with their whole interval",
    };
    let over =
        ranking.iter().filter(|rank| rank.standing == Standing::OverBudget);
    let nearest = over.min_by(|a, b| {
        a.benign
            .share()
            .unwrap_or(1.0)
            .total_cmp(&b.benign.share().unwrap_or(1.0))
    });
    let mut reasons = Vec::from_iter(nearest.map(|rank| {
        let [low, high] = rank.benign.ci().unwrap_or_default();
        format!(
            "Of those that are not within the budget of {max_fpr}%{how}, {} \
             comes nearest, with {} false alarms ({low} to {high}%).",
            rank.detector,
            percent(rank.benign)
        )
    }));
    for (standing, fault) in [
        (Standing::MeasuresLength, "flagged harmless texts for their length"),
        (Standing::Failed, "failed"),
    ] {
        let names = Vec::from_iter(
            ranking
                .iter()
                .filter(|rank| rank.standing == standing)
                .map(|rank| &*rank.detector),
        );
        if !names.is_empty() {
            reasons.push(format!("{} {fault}.", and_list(&names)));
        }
    }
    let title = if ranking[0].standing == Standing::Failed {
        "every detector failed"
    } else {
        "no detector fits the budget"
    };
    nothing(title, reasons.join(" "))
}

fn nothing(why: &'static str, reason: String) -> Advice {
    Advice {
        doubt: Some(why),
        recommended: None,
        title: format!("No recommendation: {why}"),
        reason,
    }
}

/// Writes the figure to quote, or its range if evidence is missing.
fn share_caught(rank: &Rank) -> String {
    let share = match rank.detection_bounds.filter(|&ends| is_wide(ends)) {
        Some(ends) => range(ends),
        None => rank.detection_to_quote().map_or("n/a".into(), short_percent),
    };
    match rank.detection_unseen {
        Some(_) => format!("{share} of new attacks"),
        None => format!("{share} of attacks"),
    }
}

pub fn detection(rank: &Rank) -> String {
    rank.detection.map_or("n/a".to_owned(), short_percent)
}

/// Writes a threshold with enough digits to stay above the score that it passes.
pub fn score(threshold: f64) -> String {
    (threshold as f32).to_string()
}

pub fn and_list(names: &[&str]) -> String {
    match names {
        [others @ .., last] if !others.is_empty() => {
            format!("{} and {last}", others.join(", "))
        }
        _ => names.concat(),
    }
}
