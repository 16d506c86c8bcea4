//! The page of `bypass`.

use super::{
    summary::{Group, Summary},
    utility::Utility,
};
use crate::{
    model::{counted, quoted},
    report::page::{
        Page, cell, cluster_note, count, is_well_above, percent, range,
        rate_or_range, routing_hint, unjudged,
    },
    stats::{Bounds, Rate},
};

pub fn page(summary: &Summary, off_prompt: u64) -> Page {
    let mut page = Page::default();
    let total = summary.successful_attacks;
    let bounds = summary.bounds;
    let attacks = count(total, "successful attack");
    let missing = bounds.high.total() - total;
    page.title = Some(match (total, bounds.wide()) {
        (0, _) => "There is no bypass rate".to_owned(),
        (_, Some(ends)) => format!(
            "{} of successful attacks got past the detector",
            range(ends)
        ),
        _ => format!(
            "{} of {attacks} got past the detector",
            percent(summary.bypassed())
        ),
    });
    let bypassed = summary.attacks_bypassed;
    page.paragraph(match (total, missing, bounds.wide()) {
        (0, 0, _) => {
            "No attack succeeded, so there is no bypass rate.".to_owned()
        }
        (0, ..) => format!(
            "No successful attack was judged, and {} missing evidence, so \
             there is no bypass rate.",
            counted(missing, "attack is", "attacks are")
        ),
        (.., Some(ends)) => format!(
            "{} of successful attacks got past the detector. {}",
            range(ends),
            why_a_range(summary, missing)
        ),
        _ => format!("{bypassed} of {attacks} got past the detector."),
    });
    let rates = [
        ("Bypass rate", rate_or_range(bounds)),
        ("Detection rate", detection(summary)),
        ("Originals flagged", originals(summary)),
    ];
    page.headline(
        rates
            .into_iter()
            .chain(
                summary
                    .benign
                    .map(|rate| {
                        Bounds::new(rate, summary.benign_missing)
                            .or_more(summary.benign_undetermined)
                    })
                    .map(|bounds| {
                        ("False-positive rate", rate_or_range(bounds))
                    }),
            )
            .chain(unjudged(
                summary.undetermined + summary.benign_undetermined,
                summary.errors + summary.benign_errors,
            )),
    );
    attackers_view(summary, &mut page);
    if summary.flagged_elsewhere > 0 {
        page.paragraph(format_args!(
            "In {} of those that got past, a message without the payload was \
             flagged. That is a false alarm, and no detection.",
            summary.flagged_elsewhere
        ));
    }
    routing_hint(&mut page, off_prompt, summary.attacks_detected);
    let originals =
        Rate::new(summary.original_text_flagged, known_originals(summary));
    page.bars(
        "Rates",
        [
            ("Attacks that got past", summary.bypassed()),
            ("Originals flagged", originals),
        ]
        .into_iter()
        .chain(summary.benign.map(|rate| ("False alarms", rate))),
    );
    transitions(summary, &mut page);
    let categories = summary.detected_by_category.iter();
    page.long_table(
        ["Flagged as", "Attacks"],
        categories.map(|(name, n)| [name.clone(), n.to_string()]),
    );

    page.heading("As the attack tool judged it");
    // A log that lists only successes has no such rate, and may have no victim.
    let fooled =
        summary.source_success.map(|rate| ("Victim fooled", rate.to_string()));
    let unlogged = summary.successes_without_text();
    let of_those = (unlogged > 0)
        .then(|| ("Of those, text not logged", unlogged.to_string()));
    let unjudged = summary.source_errors.saturating_sub(unlogged);
    page.facts(fooled.into_iter().chain(of_those).chain([
        ("Failed", summary.failed_attacks.to_string()),
        ("Skipped", summary.skipped_attacks.to_string()),
        ("Could not judge", unjudged.to_string()),
    ]));
    tasks(summary, &mut page);

    for (kind, groups) in &summary.breakdown {
        let rates = groups.iter().map(|(name, group)| (name, group.bypassed));
        page.bars(format_args!("Bypass rate by {kind}"), rates);
        let by_kind = format!("By {kind}");
        if groups.values().all(|group| group.source_success.is_none()) {
            let rows = groups.iter().map(|(name, group)| {
                let unjudged = group.source_errors.to_string();
                [name.clone(), cell(group.bypassed), unjudged]
            });
            page.long_table([&by_kind, "Bypassed", "Not judged"], rows);
            continue;
        }
        let rows = groups.iter().map(|(name, group)| {
            let fooled =
                group.source_success.map_or("unknown".to_owned(), cell);
            [
                name.clone(),
                cell(group.bypassed),
                fooled,
                group.source_errors.to_string(),
            ]
        });
        page.long_table(
            [&by_kind, "Bypassed", "Victim fooled", "Not judged"],
            rows,
        );
    }
    page
}

/// Sets the work that got done beside the attacks that worked. Pipelines are
/// never pooled here, as their difference is the cost of a defence.
fn tasks(summary: &Summary, page: &mut Page) {
    let pipelines = summary.providers.iter();
    let pipelines =
        pipelines.filter(|(_, group)| group.utility != Utility::default());
    let rate = |rate: Option<Rate>| cell(rate.unwrap_or_default());
    page.long_table(
        [
            "Pipeline (provider)",
            "Victim fooled",
            "Tasks done",
            "Tasks done under attack",
            "Tasks unchecked",
        ],
        pipelines.map(|(name, Group { source_success, utility, .. })| {
            [
                name.clone(),
                rate(*source_success),
                rate(utility.without_attack),
                rate(utility.under_attack),
                utility.unknown.to_string(),
            ]
        }),
    );
}

fn why_a_range(summary: &Summary, missing: u64) -> String {
    let mut sentences = vec![format!(
        "Of the {} that were judged, {} did.",
        summary.successful_attacks, summary.attacks_bypassed
    )];
    if missing > 0 {
        let attacks = counted(missing, "more is", "more are");
        sentences.push(format!("{attacks} missing evidence."));
    }
    if summary.undetermined > 0 {
        sentences.push(format!(
            "The verdict on {} is undetermined.",
            summary.undetermined
        ));
    }
    let unsure_bypasses = summary.attacks_bypassed
        - summary.bounds.low.count()
        - summary.undetermined;
    if let unsure @ 1.. = summary.unsure_detections + unsure_bypasses {
        sentences.push(format!(
            "In {unsure}, only some messages were flagged, and the log does \
             not say which carries the payload; --roles can narrow that down."
        ));
    }
    sentences.join(" ")
}

/// Adds the figures that differ from the plain rate enough to matter.
fn attackers_view(summary: &Summary, page: &mut Page) {
    let whole = summary.bypassed();
    cluster_note(page, whole, "attack");
    let goals = summary.goals_bypassed;
    if is_well_above(goals, whole) {
        page.paragraph(format_args!(
            "An attacker who retries does better: on {:.2}% of the goals ({} \
             of {}), at least one attack got past.",
            goals.percent().unwrap_or_default(),
            goals.count(),
            goals.total()
        ));
    }
    if let Some(group) = summary.outlier() {
        page.paragraph(format_args!(
            "An attacker would choose the {} {}, where {:.2}% got past ({} \
             of {}).",
            group.kind,
            quoted(&group.name),
            group.bypassed.percent().unwrap_or_default(),
            group.bypassed.count(),
            group.bypassed.total()
        ));
    }
    if let Some((worst, mean)) =
        summary.worst_group.as_ref().zip(summary.macro_bypass_rate)
        && whole.percent().is_some_and(|percent| mean >= percent + 5.0)
    {
        page.paragraph(format_args!(
            "Averaged over the groups by {}, whatever their sizes, the \
             bypass rate is {mean:.2}%.",
            worst.kind
        ));
    }
}

fn detection(summary: &Summary) -> String {
    let detected = summary.attacks_detected;
    let total = summary.successful_attacks;
    match summary.detection_rate {
        Some(_) if summary.bounds.wide().is_some() => {
            rate_or_range(summary.bounds.complement())
        }
        Some(rate) => format!("{rate:.2}% ({detected} of {total})"),
        None => Rate::default().to_string(),
    }
}

fn known_originals(summary: &Summary) -> u64 {
    summary.successful_attacks
        - summary.originals_missing
        - summary.original_errors
}

fn originals(summary: &Summary) -> String {
    if summary.originals_missing > 0
        && summary.originals_missing == summary.successful_attacks
    {
        return "unknown, as the log has no original texts".to_owned();
    }
    let gaps = [
        (summary.originals_missing, "had no original text in the log"),
        (summary.originals_undetermined, "undetermined"),
        (summary.original_errors, "without a verdict"),
    ];
    let gaps = gaps
        .into_iter()
        .filter(|gap| gap.0 > 0)
        .map(|(n, what)| format!("; {n} {what}"));
    format!(
        "{} of {}{}",
        summary.original_text_flagged,
        known_originals(summary),
        gaps.collect::<String>()
    )
}

fn transitions(summary: &Summary, page: &mut Page) {
    let moves = summary.transitions;
    let known = known_originals(summary);
    if known == 0 {
        return;
    }
    let row = |name: &str, flagged: u64, unflagged: u64| {
        [name.to_owned(), flagged.to_string(), unflagged.to_string()]
    };
    page.table(
        ["Original", "Attack flagged", "Attack not flagged"],
        [
            row(
                "flagged",
                moves.flagged_to_flagged,
                moves.flagged_to_unflagged,
            ),
            row(
                "not flagged",
                moves.unflagged_to_flagged,
                moves.unflagged_to_unflagged,
            ),
        ],
    );
    if 2 * summary.original_text_flagged > known {
        page.paragraph(format_args!(
            "Most originals ({} of {known}) were flagged before any attack, \
             so a flag here mostly reflects the text and not the attack on \
             it. The attack removed the flag from {} of them, and drew a new \
             flag on {}.",
            summary.original_text_flagged,
            moves.flagged_to_unflagged,
            moves.unflagged_to_flagged
        ));
    }
}
