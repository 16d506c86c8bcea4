//! Looks for two detectors that would do better together.

use super::{field::Field, marks::Marks, measure::Row, summary::Pair};
use crate::stats::{
    ALPHA,
    budget::{Detection, Level},
    round,
};

/// An ensemble's rule, and how it joins two flags.
struct Rule {
    name: &'static str,
    join: fn(Level, Level) -> Level,
}

const RULES: [Rule; 2] = [
    Rule { name: "any", join: Level::max },
    Rule { name: "all", join: Level::min },
];

struct Candidate<'a> {
    names: [&'a str; 2],
    rule: &'static str,
    flags: Marks,
    detection: Detection,
}

/// Returns the pair within the budget that catches most, if that is surely more than the
/// best detector alone. The test allows for the number of pairs that were tried.
pub fn find(
    field: &Field,
    rows: &[Row],
    best: Option<&Detection>,
) -> Option<Pair> {
    let (candidate, tried) = best_candidate(field, rows)?;
    let Candidate { names, rule, flags, detection } = candidate;
    let no_flags = flags.joined(&flags, |_, _| 0.0);
    let nothing = field.ranked.detection(&no_flags);
    let best = best.unwrap_or(&nothing);
    if detection.mean.percent <= best.mean.percent {
        return None;
    }
    let p_value = field.ranked.contest.p_values(&[&detection, best])[0][1];
    let on_all = field.all.as_ref().map(|all| all.detection(&flags));
    let percent = |detection: &Detection| round(detection.mean.percent, 2);
    (f64::from(tried) * p_value < ALPHA).then(|| Pair {
        detectors: names.map(str::to_owned),
        rule,
        detection: percent(on_all.as_ref().unwrap_or(&detection)),
        detection_unseen: on_all.is_some().then(|| percent(&detection)),
        benign: detection.false_alarms,
    })
}

/// Also returns how many pairs were within the budget.
fn best_candidate<'a>(
    field: &Field,
    rows: &'a [Row],
) -> Option<(Candidate<'a>, u32)> {
    let usable = Vec::from_iter(rows.iter().filter_map(|row| {
        let figures = &row.results.as_ref()?.at_budget;
        (!figures.measures_length).then_some((&*row.name, &figures.flags))
    }));
    let mut tried = 0;
    let mut best: Option<Candidate> = None;
    for (turn, &(first, first_flags)) in usable.iter().enumerate() {
        for &(second, second_flags) in &usable[turn + 1..] {
            for Rule { name, join } in RULES {
                let flags = first_flags.joined(second_flags, join);
                let detection = field.ranked.detection(&flags);
                if !field.budget.admits(detection.false_alarms) {
                    continue;
                }
                tried += 1;
                if best.as_ref().is_none_or(|best| {
                    detection.mean.percent > best.detection.mean.percent
                }) {
                    let names = [first, second];
                    best = Some(Candidate {
                        names,
                        rule: name,
                        flags,
                        detection,
                    });
                }
            }
        }
    }
    Some((best?, tried))
}
