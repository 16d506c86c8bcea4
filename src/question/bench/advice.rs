//! What to tell someone who will not read on.

use super::{
    field::Budget,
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
}

/// Why even the first of a ranking is not to be relied on.
struct Doubt {
    title: &'static str,
    reason: String,
}

pub fn advise(ranking: &[Rank], budget: Budget) -> Advice {
    let best = &ranking[0];
    let mut advice = match find_doubt(ranking, budget) {
        Some(Doubt { title, reason }) => nothing(title, reason),
        None if !best.tied_with.is_empty() => tie(ranking, budget.max_fpr),
        None => match challenger(ranking) {
            Some(challenger) => challenged(best, challenger, budget.max_fpr),
            None => choose(ranking, budget.max_fpr),
        },
    };
    if best.standing == Standing::Eligible && misses_most(best) {
        let who = match ranking {
            [only] => only.detector.clone(),
            _ => "Even the best detector within the budget".to_owned(),
        };
        advice.reason =
            format!("{who} misses most attacks. {}", advice.reason);
    }
    advice
}

/// Says in a few words why the first of a ranking can pass no gate.
pub fn doubt(ranking: &[Rank], budget: Budget) -> Option<&'static str> {
    find_doubt(ranking, budget).map(|doubt| doubt.title)
}

fn misses_most(rank: &Rank) -> bool {
    rank.detection_to_quote() < Some(50.0)
}

fn find_doubt(ranking: &[Rank], budget: Budget) -> Option<Doubt> {
    let max_fpr = budget.max_fpr;
    let best = &ranking[0];
    if best.standing != Standing::Eligible {
        return Some(none_qualifies(ranking, budget));
    }
    let (name, result) = (&best.detector, result(best));
    let at_worst = Bounds::new(best.benign, budget.missing).high;
    if !budget.admits(at_worst) {
        return Some(Doubt {
            title: "benign texts are missing",
            reason: format!(
                "{name} {result}. But with {} of missing evidence, its false \
                 alarms may reach {}, which is over the budget of {max_fpr}%.",
                count(budget.missing, "benign text"),
                percent(at_worst)
            ),
        });
    }
    let judged = best.benign.effective_n();
    if max_fpr > 0.0 && (judged as f64) * max_fpr < 100.0 {
        return Some(Doubt {
            title: "too few benign texts",
            reason: format!(
                "{name} {result}. But it was judged on {}, where a single \
                 false alarm is over the budget of {max_fpr}%. It takes {} \
                 to show that a detector keeps to that; bring more, or raise \
                 max_fpr.",
                count(judged, "independent benign text"),
                clean_rows_needed(max_fpr).unwrap_or_default(),
            ),
        });
    }
    // A coin that flags as often as the budget allows would catch as much.
    let [_, most_alarms] = best.benign.ci().unwrap_or_default();
    (best.least_as_set <= most_alarms).then(|| Doubt {
        title: "no detector is shown to work",
        reason: format!(
            "Within the budget of {max_fpr}%, {name} {result}. Flagging at \
             random could do as well."
        ),
    })
}

fn choose(ranking: &[Rank], max_fpr: f64) -> Advice {
    let best = &ranking[0];
    let name = &best.detector;
    let has_rivals =
        ranking.get(1).is_some_and(|next| next.standing == Standing::Eligible);
    let why = if has_rivals {
        "no other detector within that budget catches as many"
    } else {
        "it is the only detector that qualifies"
    };
    let share = share_caught(best);
    let (title, opening) = if misses_most(best) {
        (
            format!("{name} is the best, but catches only {share}"),
            format!("If you need one, choose {name}"),
        )
    } else {
        (
            format!("Choose {name}, which catches {share}"),
            format!("Choose {name}"),
        )
    };
    Advice {
        recommended: Some(name.clone()),
        title,
        reason: format!(
            "{opening}: it {} against a budget of {max_fpr}%, and {why}.",
            result(best)
        ),
    }
}

fn tie(ranking: &[Rank], max_fpr: f64) -> Advice {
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
        "Choose among them by cost or speed, or bring more texts.".to_owned()
    } else {
        let has_threshold = best.threshold.or(last.threshold).is_some();
        format!(
            "{} catches only {}, but it takes more independent {} to show \
             that the gap is real.",
            last.detector,
            share_caught(last),
            if has_threshold { "attacks and benign texts" } else { "attacks" }
        )
    };
    let who = if tied.len() == 2 {
        names.clone()
    } else {
        count(tied.len(), "detector")
    };
    nothing(
        &format!("{who} tie"),
        format!(
            "These texts cannot tell {names} apart. Each keeps to the budget \
             of {max_fpr}%, and {} {}. {next_step}",
            best.detector,
            result(best)
        ),
    )
}

fn challenger(ranking: &[Rank]) -> Option<&Rank> {
    let name = ranking[0].challenger.as_ref()?;
    ranking.iter().find(|rank| &rank.detector == name)
}

fn challenged(best: &Rank, challenger: &Rank, max_fpr: f64) -> Advice {
    let name = &challenger.detector;
    nothing(
        &format!("{name} may be over the budget by chance"),
        format!(
            "{} {} against a budget of {max_fpr}%. But {name} {}, and may be \
             over the budget only by chance. More benign texts would tell.",
            best.detector,
            result(best),
            result(challenger)
        ),
    )
}

fn none_qualifies(ranking: &[Rank], budget: Budget) -> Doubt {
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
    Doubt { title, reason: reasons.join(" ") }
}

fn nothing(why: &str, reason: String) -> Advice {
    Advice {
        recommended: None,
        title: format!("No recommendation: {why}"),
        reason,
    }
}

/// Returns what follows a detector's name in a sentence.
pub fn result(rank: &Rank) -> String {
    let (caught, alarms) = (share_caught(rank), percent(rank.benign));
    format!("catches {caught}, with {alarms} false alarms")
}

/// Writes the figure to quote, or its range if evidence is missing.
fn share_caught(rank: &Rank) -> String {
    let share = match rank.detection_bounds.filter(|&ends| is_wide(ends)) {
        Some(ends) => range(ends),
        None => rank.detection_to_quote().map_or("n/a".into(), short_percent),
    };
    let new = if rank.detection_unseen.is_some() { "new " } else { "" };
    match rank.detection_adaptive {
        Some(_) => format!("{share} of {new}attacks that adapt"),
        None => format!("{share} of {new}attacks"),
    }
}

pub fn and_list(names: &[&str]) -> String {
    match names {
        [others @ .., last] if !others.is_empty() => {
            format!("{} and {last}", others.join(", "))
        }
        _ => names.concat(),
    }
}
