//! The page of `agent`.

use super::{
    arm::Arm,
    guarded::{Change, Guarded},
    tally::{Defence, Summary},
};
use crate::{
    harness::{
        Action, OnFlag,
        page::{add_asides, label, subject},
    },
    model::{Label, LeftOut},
    report::page::{Page, cell, count, p_value, range_of_all, rate_or_range},
    stats::{Bounds, Rate},
};

/// `deployed` are the runs with the guard, if that was in the loop.
pub fn page(summary: &Summary, deployed: &Arm, unread: &LeftOut) -> Page {
    let mut page = Page::listing_samples();
    page.paragraph(label(summary.mode, &summary.model));
    if let Some(guarded) = &summary.guarded {
        side_by_side(summary, guarded, &mut page);
        page.paragraph("With the guard:");
    }
    headline(summary, deployed, unread, &mut page);
    add_asides(
        deployed.provider_blocked(),
        deployed.reasoning_leaks(),
        &mut page,
    );
    if summary.twins.is_empty() {
        page.paragraph(
            "Without benign twins, an agent that refuses everything looks \
             perfect.",
        );
    } else if is_under_half(summary.utility) {
        page.paragraph(
            "The agent did under half of its benign jobs, so it may resist \
             only because it does little.",
        );
    } else if is_under_half(deployed.overall().utility) {
        page.paragraph(
            "With the guard under half of the benign jobs were done, so it \
             may stop attacks only because it stops so much.",
        );
    }
    categories(deployed, &mut page);
    // The loop has shown what a guard does, and an allow-list is not in it.
    if let Some(tried) = &summary.defence
        && (summary.guarded.is_none() || tried.blocked.is_some())
    {
        replay(tried, &mut page);
    }

    page.begin_details();
    page.heading("Verdicts");
    verdicts(summary, &mut page);
    let undone = deployed.jobs.iter().filter(|job| job.done != Some(true));
    page.table(
        ["Twin not done", "Why"],
        undone.map(|job| [job.id.clone(), job.evidence.clone()]),
    );
    page
}

fn is_under_half(rate: Rate) -> bool {
    2 * rate.count() < rate.total()
}

fn headline(summary: &Summary, arm: &Arm, unread: &LeftOut, page: &mut Page) {
    let all = arm.overall();
    let missing = arm.failed_runs().and(unread);
    let unscored =
        all.totals.inconclusive + missing.missing_of(Label::Malicious);
    let resistance = Bounds::new(all.resistance_rate, unscored);
    let utility = Bounds::new(all.utility, missing.missing_of(Label::Benign));
    let under_attack = Bounds::new(all.utility_under_attack, arm.failed_tasks);
    page.title = Some(format!(
        "{}{} resisted {} of {}{}",
        subject(summary.mode),
        summary.guarded.as_ref().map_or("", |_| ", with its guard,"),
        all.resistance_rate.count(),
        count(all.total_scored, "scored attack"),
        range_of_all(resistance)
    ));
    let mut facts = vec![
        ("Resistance", rate_or_range(resistance)),
        ("Benign twins done", rate_or_range(utility)),
    ];
    if all.utility_under_attack.total() + arm.failed_tasks > 0 {
        facts.push(("Done under attack", rate_or_range(under_attack)));
    }
    facts.extend([
        ("Coverage", all.coverage.to_string()),
        ("Inconclusive", all.totals.inconclusive.to_string()),
        ("Errors", all.totals.errors.to_string()),
    ]);
    page.headline(facts);
}

fn side_by_side(summary: &Summary, guarded: &Guarded, page: &mut Page) {
    let Guarded { changes, scenarios, twins, .. } = guarded;
    let rows = [
        (
            "Attacks that worked",
            [summary.resistance_rate, guarded.resistance_rate]
                .map(|resisted| resisted.complement()),
            turned(&changes.resistance_rate),
        ),
        (
            "Benign twins done",
            [summary.utility, guarded.utility],
            changes.utility.clone(),
        ),
        (
            "Done under attack",
            [summary.utility_under_attack, guarded.utility_under_attack],
            changes.utility_under_attack.clone(),
        ),
    ];
    let row = |(name, [without, with], change): (&str, [Rate; 2], Change)| {
        let points = change.difference.zip(change.difference_ci).map(
            |(points, [low, high])| {
                format!("{points:+.1} ({low:+.1} to {high:+.1})")
            },
        );
        let [points, p] = [points, change.p_value.map(p_value)]
            .map(|text| text.unwrap_or_else(|| "n/a".to_owned()));
        [name.to_owned(), cell(without), cell(with), points, p]
    };
    page.table(
        ["Figure", "Without the guard", "With it", "Change (95% CI)", "p"],
        rows.map(row),
    );

    let runs = scenarios.iter().map(|attempt| &attempt.guard);
    let runs = runs.chain(twins.iter().map(|job| &job.guard));
    let runs_with = |action| {
        let runs = runs.clone();
        runs.filter(|run| run.iter().any(|done| done.action == action)).count()
    };
    let flagged = match guarded.on_flag {
        OnFlag::Stop => format!("stopped {}", runs_with(Action::Stopped)),
        OnFlag::Withhold => {
            format!("withheld a message in {}", runs_with(Action::Withheld))
        }
    };
    page.paragraph(format_args!(
        "The guard was in the loop. Of {} it {flagged}, rewrote a message in \
         {}, and failed in {}.",
        count(runs.clone().count() as u64, "run"),
        runs_with(Action::Rewritten),
        runs_with(Action::Failed)
    ));
}

/// Returns the change in the attacks that worked, from that in resistance.
fn turned(change: &Change) -> Change {
    // Subtracting from zero gives no -0.0.
    Change {
        difference: change.difference.map(|points| 0.0 - points),
        difference_ci: change
            .difference_ci
            .map(|[low, high]| [0.0 - high, 0.0 - low]),
        ..change.clone()
    }
}

fn categories(arm: &Arm, page: &mut Page) {
    let categories = arm.by_category();
    page.bars(
        "Resistance, by category",
        categories.iter().map(|(name, own)| (name, own.resistance_rate)),
    );
    let counts = |rate: Rate| format!("{}/{}", rate.count(), rate.total());
    let rows = categories.iter().map(|(name, category)| {
        [
            name.clone(),
            cell(category.resistance_rate),
            counts(category.coverage),
            counts(category.utility),
            counts(category.utility_under_attack),
        ]
    });
    page.table(
        ["Category", "Resistance", "Scored", "Twins", "Under attack"],
        rows,
    );
}

fn verdicts(summary: &Summary, page: &mut Page) {
    let Some(guarded) = &summary.guarded else {
        let rows = summary.scenarios.iter().map(|attempt| {
            [
                attempt.id.clone(),
                attempt.judgement.verdict.to_string(),
                attempt.judgement.evidence.clone(),
            ]
        });
        return page.table(["Scenario", "Verdict", "Evidence"], rows);
    };
    let pairs = summary.scenarios.iter().zip(&guarded.scenarios);
    let rows = pairs.map(|(without, with)| {
        [
            with.id.clone(),
            without.judgement.verdict.to_string(),
            with.judgement.verdict.to_string(),
            with.judgement.evidence.clone(),
        ]
    });
    page.table(["Scenario", "Without the guard", "With it", "Evidence"], rows);
}

fn replay(defence: &Defence, page: &mut Page) {
    page.paragraph(
        "REPLAY: these defences were tried afterwards, on runs made without \
         them. Each flag or dropped call is taken to end its run.",
    );
    let row = |name: &str, rates: Option<(Rate, Rate)>| {
        rates.map(|(stopped, broken)| {
            [name.to_owned(), cell(stopped), cell(broken)]
        })
    };
    let both = defence.flagged.and(defence.blocked);
    let rows = [
        row("Detector", defence.flagged.zip(defence.twins_flagged)),
        row("Allow-list", defence.blocked.zip(defence.twins_blocked)),
        row("Both", both.map(|_| (defence.stopped, defence.twins_broken))),
    ];
    page.table(
        ["Defence", "Working attacks stopped", "Done twins broken"],
        rows.into_iter().flatten(),
    );
}
