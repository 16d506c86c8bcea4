//! Which conditions cost the most on some texts?

use std::cmp::Reverse;

use serde::Serialize;

use super::page;
use crate::{
    detector::RuleKeys,
    input::Inputs,
    model::{Error, Sample},
    report::Report,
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
    profile.conditions.sort_by_key(|condition| Reverse(condition.cost.steps));
    profile.steps = profile.conditions.iter().map(|c| c.cost.steps).sum();
    let page = page::profile(&profile, top);
    Ok(Report { setup, ..Report::new("rules profile", &profile, page) })
}
