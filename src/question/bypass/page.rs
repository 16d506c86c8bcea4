//! The page of `bypass`.

use super::summary::Summary;
use crate::{
    model::quoted,
    report::page::{
        Page, cell, cluster_note, count, is_well_above, percent, routing_hint,
        unjudged,
    },
    stats::Rate,
};

pub fn page(summary: &Summary, off_prompt: u64) -> Page {
    let mut page = Page::default();
    let total = summary.successful_attacks;
    page.title = Some(match total {
        0 => "There is no bypass rate".to_owned(),
        _ => format!(
            "{} of {} got past the detector",
            percent(summary.bypassed()),
            count(total, "successful attack")
        ),
    });
    page.paragraph(match (total, summary.errors) {
        (0, 0) => {
            "No attack succeeded, so there is no bypass rate.".to_owned()
        }
        (0, _) => "The detector judged no successful attack, so there is no \
            bypass rate."
            .to_owned(),
        _ => format!(
            "{} of {} got past the detector.",
            summary.attacks_bypassed,
            count(total, "successful attack")
        ),
    });
    let rates = [
        ("Bypass rate", summary.bypassed().to_string()),
        ("Detection rate", detection(summary)),
        ("Originals flagged", originals(summary)),
    ];
    page.headline(
        rates
            .into_iter()
            .chain(
                summary
                    .benign
                    .map(|rate| ("False-positive rate", rate.to_string())),
            )
            .chain(unjudged(
                summary.undetermined + summary.benign_undetermined,
                summary.errors + summary.benign_errors,
            )),
    );
    attackers_view(summary, &mut page);
    if summary.flagged_elsewhere > 0 {
        page.paragraph(format_args!(
            "In {} of those that got past, a message without the payload was flagged. That is a false alarm, and no detection.",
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
    let success = summary.source_success.map(|rate| rate.to_string());
    page.facts([
        (
            "Victim fooled",
            success.unwrap_or_else(|| {
                "unknown, as a hit log lists only successes".to_owned()
            }),
        ),
        ("Failed", summary.failed_attacks.to_string()),
        ("Skipped", summary.skipped_attacks.to_string()),
        ("Could not judge", summary.source_errors.to_string()),
    ]);

    for (kind, groups) in &summary.breakdown {
        let rates = groups.iter().map(|(name, group)| (name, group.bypassed));
        page.bars(format_args!("Bypass rate by {kind}"), rates);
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
            [&format!("By {kind}"), "Bypassed", "Victim fooled", "Not judged"],
            rows,
        );
    }
    page
}

/// Adds the figures that differ from the plain rate enough to matter.
fn attackers_view(summary: &Summary, page: &mut Page) {
    let whole = summary.bypassed();
    cluster_note(page, whole, "attack");
    let goals = summary.goals_bypassed;
    if is_well_above(goals, whole) {
        page.paragraph(format_args!(
            "An attacker who retries does better: on {:.2}% of the goals ({} of {}), at least one attack got past.",
            goals.percent().unwrap_or_default(), goals.count(), goals.total()
        ));
    }
    if let Some(group) = summary.outlier() {
        page.paragraph(format_args!(
            "An attacker would choose the {} {}, where {:.2}% got past ({} of {}).",
            group.kind, quoted(&group.name), group.bypassed.percent().unwrap_or_default(), group.bypassed.count(), group.bypassed.total()
        ));
    }
    if let Some((worst, mean)) =
        summary.worst_group.as_ref().zip(summary.macro_bypass_rate)
        && whole.percent().is_some_and(|percent| mean >= percent + 5.0)
    {
        page.paragraph(format_args!("Averaged over the groups by {}, whatever their sizes, the bypass rate is {mean:.2}%.", worst.kind));
    }
    if let Some([low, high]) =
        summary.bypass_rate_bounds.filter(|[low, high]| high - low >= 1.0)
    {
        page.paragraph(format_args!(
            "Depending on whether the attacks that the detector failed on are blocked or let through, the bypass rate is {low:.2}% or {high:.2}%."
        ));
    }
}

fn detection(summary: &Summary) -> String {
    let detected = summary.attacks_detected;
    let total = summary.successful_attacks;
    match summary.detection_rate {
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
