//! Which conditions cost the most on some texts?

use std::cmp::Reverse;

use serde::Serialize;

use crate::{
    detector::RuleKeys,
    input::Inputs,
    model::{Error, Order, Sample, count},
    report::{Report, page::Page},
    rules::meter::ConditionCost,
    run::Texts,
    study::{self, Options},
};

#[derive(Debug, Default, Serialize)]
pub struct Profile {
    /// How many texts and messages were judged.
    pub texts: usize,
    pub bytes: usize,
    /// Those of all conditions.
    pub steps: u64,
    /// The conditions that were searched for or are unnarrowed, the dearest first.
    pub conditions: Vec<ConditionCost>,
}

/// Runs the rules as `scan` would. The page shows the `top` dearest conditions.
pub fn profile(
    keys: &RuleKeys,
    mut samples: Inputs<Sample>,
    top: usize,
    options: &Options,
) -> Result<Report, Error> {
    let detector = keys.detector_for_any_input()?.metered();
    let mut profile = Profile::default();
    let mut setup =
        study::with_detectors(&[&detector], options, &mut |detectors| {
            options.runner.run(detectors, &mut samples, |sample, answers| {
                profile.texts += answers.len();
                profile.bytes += sample.bytes();
                // A text that was refused would be missing from every count.
                let refusal = answers.into_iter().find_map(Result::err);
                refusal.map_or(Ok(()), |err| Err(err.into()))
            })
        })?;
    setup.add(samples.provenance());

    profile.conditions = detector.costs();
    profile.conditions.order_by_key(|condition| Reverse(condition.cost.steps));
    profile.steps = profile.conditions.iter().map(|c| c.cost.steps).sum();
    let page = page(&profile, top);
    Ok(Report { setup, ..Report::new("rules profile", &profile, page) })
}

fn page(profile: &Profile, top: usize) -> Page {
    let mut page = Page::default();
    let name = |c: &ConditionCost| format!("{}#{}", c.rule_id, c.condition);
    let searched = profile.conditions.iter().filter(|c| c.cost.searches > 0);
    page.title = searched
        .clone()
        .next()
        .map(|dearest| format!("{} costs the most", name(dearest)));
    page.facts([
        ("Texts", profile.texts.to_string()),
        ("Bytes", profile.bytes.to_string()),
        ("Conditions searched for", searched.clone().count().to_string()),
        ("Steps of the matcher", profile.steps.to_string()),
    ]);
    let rows = searched.take(top).map(|condition| {
        let cost = condition.cost;
        let share = 100.0 * cost.steps as f64 / profile.steps.max(1) as f64;
        [
            name(condition),
            format!("{share:.1}%"),
            cost.steps.to_string(),
            cost.searches.to_string(),
            cost.matches.to_string(),
            cost.out_of_time.to_string(),
        ]
    });
    page.table(
        ["Condition", "Share", "Steps", "Searches", "Matches", "Out of time"],
        rows,
    );
    let unnarrowed = profile.conditions.iter().filter(|c| c.unnarrowed);
    let unnarrowed = Vec::from_iter(unnarrowed.map(name));
    if !unnarrowed.is_empty() {
        page.paragraph(format_args!(
            "No literal can narrow {}, so most texts are searched for {}: {}",
            count(unnarrowed.len(), "condition"),
            if unnarrowed.len() == 1 { "it" } else { "them" },
            unnarrowed.join(", ")
        ));
    }
    page
}
