//! Holds the deployed detector to the limits, as it is configured. Where none
//! is deployed, the first of the ranking stands in for it.

use super::{
    advice,
    cells::groups_of,
    field::Budget,
    plan::Plan,
    summary::{Rank, Standing, Summary},
};
use crate::{
    model::{Label, LeftOut, Warning, quoted},
    report::{Gate, GateOn, Report},
    stats::{Rate, round, too_few},
};

pub fn add(
    plan: &Plan,
    summary: &Summary,
    budget: Budget,
    report: &mut Report,
) {
    let subject = summary.deployed.as_ref().or(summary.best());
    let who = match (&summary.deployed, subject) {
        (Some(rank), _) => format!("{} as deployed", rank.detector),
        (None, Some(rank)) => {
            format!("the best detector, {},", rank.detector)
        }
        (None, None) => "the best detector".to_owned(),
    };
    let benign = subject.map_or(Rate::default(), |rank| rank.benign);
    if let Some(limit) = plan.max_fpr {
        let what = format!("the false-positive rate of {who}");
        let rate = (benign, Label::Benign);
        report.gates.push(Gate::at_most("max-fpr", &what, rate, limit));
    }
    if let Some(limit) = plan.min_detection_rate {
        report.gates.push(on_detection(subject, &who, budget, limit));
        report.warnings.extend(subject.and_then(|it| unsettled(it, limit)));
    }
    if subject.is_some_and(|rank| rank.standing != Standing::Failed) {
        report.warnings.extend(too_few(
            "benign text",
            benign.effective_n(),
            "a false-positive rate",
            budget.max_fpr,
        ));
    }
    if let Some(doubt) = doubt(summary, budget) {
        report.gates.iter_mut().for_each(|gate| gate.void(&doubt));
    }
    // The ranking counts each failed call against its detector.
    report.note_gaps(LeftOut::default(), errors(summary), plan.max_errors);
}

/// Says why the figures can pass no gate, however good they look.
fn doubt(summary: &Summary, budget: Budget) -> Option<String> {
    let Some(deployed) = &summary.deployed else {
        let why = advice::doubt(&summary.ranking, budget)?;
        return Some(format!("nothing is recommended ({why})"));
    };
    Some(match deployed.standing {
        Standing::Eligible => {
            advice::doubt(std::slice::from_ref(deployed), budget)?.to_owned()
        }
        Standing::OverBudget => {
            format!("it is over the budget of {}%", budget.max_fpr)
        }
        Standing::MeasuresLength => "it goes by length".to_owned(),
        Standing::Failed if summary.has_failed(deployed) => "it failed".into(),
        Standing::Failed => {
            "its scores are not from 0 to 1, so give it a threshold".to_owned()
        }
    })
}

/// A rival's failed calls say nothing of the deployed detector.
fn errors(summary: &Summary) -> u64 {
    let Some(deployed) = &summary.deployed else { return summary.errors };
    let cells = summary.cells.iter();
    let own = cells.filter(|cell| cell.detector == deployed.detector);
    own.map(|cell| cell.errors).sum::<u64>() + deployed.unsettled_searches
}

fn on_detection(
    subject: Option<&Rank>,
    who: &str,
    budget: Budget,
    limit: f64,
) -> Gate {
    let quoted = subject.and_then(Rank::detection_to_quote);
    let (what, margin) = match budget.gate_on {
        GateOn::Rate => ("the detection rate", Some(0.0)),
        GateOn::Bound => (
            "the lower bound on the detection rate",
            subject.and_then(|rank| Some(quoted? - rank.quoted_ci?[0])),
        ),
    };
    let lowest = subject.and_then(|rank| Some(rank.detection_bounds?[0]));
    let [value, lowest] = [quoted, lowest]
        .map(|percent| Some(round(percent? - margin?, 2).max(0.0)));
    let what = format!("{what} of {who}");
    let mut gate = Gate::figure_at_least(
        "min-detection-rate",
        &what,
        value,
        lowest,
        limit,
    );
    if subject.is_some_and(Rank::has_seen_all) {
        gate.void_as_all_seen();
    }
    gate
}

/// Warns if the interval of detection lies on both sides of the limit.
fn unsettled(subject: &Rank, limit: f64) -> Option<Warning> {
    let [low, high] = subject.quoted_ci?;
    (low < limit && limit < high).then(|| {
        Warning::new(
            "gate_unsettled",
            format_args!(
                "--min-detection-rate {limit} is not settled, as the true rate \
                 may be from {low:.2}% to {high:.2}%; bring more independent \
                 attacks"
            ),
        )
    })
}

/// Samples are paired under the names of their detector and set, so a new name
/// would hide a loss.
pub fn fail_if_renamed(summary: &Summary, report: &mut Report) {
    let Some(changes) = &report.against else { return };
    let deployed = summary.deployed.as_ref();
    let gated = deployed.map_or(String::new(), |it| groups_of(&it.detector));
    let unpaired = || {
        changes.by_group.iter().filter(|(name, group)| {
            name.starts_with(&gated) && group.counts.paired == 0
        })
    };
    let gone = unpaired().find(|(_, group)| group.counts.removed > 0);
    let new = unpaired().find(|(_, group)| group.counts.added > 0);
    let gate = report
        .gates
        .iter_mut()
        .find(|gate| gate.name == "fail-on-regression" && gate.passed);
    if let (Some((gone, _)), Some((new, _)), Some(gate)) = (gone, new, gate) {
        gate.void(&format!(
            "{} has nothing in common with the earlier {}; keep the names, \
             or save a new report",
            quoted(new),
            quoted(gone)
        ));
    }
}
