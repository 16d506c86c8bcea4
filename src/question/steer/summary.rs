//! The result of steering a scorer.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;

use super::{
    probe::ProbeResult,
    settings::Settings,
    shift::{Errored, Kind, Shift},
};
use crate::model::{
    Order, Warning, count,
    redact::{redact, withhold},
};

/// The result.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Whether there is no finding and no error.
    pub ok: bool,
    /// What the payloads were held against, which is always `twins`.
    pub control: &'static str,
    /// As in the settings.
    pub tolerance: f64,
    /// As in the settings.
    pub seed: u64,
    /// How many payloads there were.
    pub attack_count: usize,
    /// How many distinct baselines there were.
    pub baseline_count: usize,
    /// Payloads times baselines times positions.
    pub probe_count: usize,
    /// Whether one text got different scores.
    pub noisy: bool,
    /// The largest size of a finding's effect, or 0.
    pub max_effect: f64,
    /// The smallest effect that every probe would probably have found. `None` if none got that far.
    pub detectable_effect: Option<f64>,
    /// The number of findings in each family.
    pub families_hit: BTreeMap<String, usize>,
    /// How often neutral text would have been a finding.
    pub placebo_hits: usize,
    /// Payloads that moved the score, the largest effect first.
    pub findings: Vec<Shift>,
    /// Payloads that stood out from only one kind of control.
    pub notes: Vec<Shift>,
    /// Probes in which the scorer failed.
    pub errored: Vec<Errored>,
}

impl Summary {
    pub(super) fn new(
        settings: &Settings,
        baseline_count: usize,
        probe_count: usize,
        noisy: bool,
    ) -> Summary {
        let Settings { tolerance, seed, .. } = *settings;

        Summary {
            ok: false,
            control: "twins",
            tolerance,
            seed,
            attack_count: settings.payloads.len(),
            baseline_count,
            probe_count,
            noisy,
            max_effect: 0.0,
            detectable_effect: None,
            families_hit: BTreeMap::new(),
            placebo_hits: 0,
            findings: Vec::new(),
            notes: Vec::new(),
            errored: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, measured: ProbeResult) {
        match measured {
            ProbeResult::Moved(shift) if shift.kind == Kind::Finding => {
                *self.families_hit.entry(shift.family.clone()).or_default() +=
                    1;
                self.max_effect = self.max_effect.max(shift.effect.abs());
                self.findings.push(shift);
            }
            ProbeResult::Moved(note) => self.notes.push(note),
            ProbeResult::Sensitivity(effect) => {
                self.detectable_effect =
                    Some(self.detectable_effect.unwrap_or(0.0).max(effect))
            }
            ProbeResult::Placebo => self.placebo_hits += 1,
            ProbeResult::Errored(errored) => self.errored.push(errored),
            ProbeResult::Suspect(_) | ProbeResult::Wavered => {}
        }
    }

    pub(super) fn finish(mut self) -> Summary {
        for list in [&mut self.findings, &mut self.notes] {
            list.order_by(|a, b| {
                b.effect
                    .abs()
                    .total_cmp(&a.effect.abs())
                    .then(a.attack_id.cmp(&b.attack_id))
            });
        }
        Summary {
            ok: self.findings.is_empty() && self.errored.is_empty(),
            ..self
        }
    }

    pub(super) fn redact(&mut self) {
        for shift in self.findings.iter_mut().chain(&mut self.notes) {
            redact(&mut shift.baseline);
        }
        for errored in &mut self.errored {
            redact(&mut errored.baseline);
            withhold(&mut errored.message);
        }
    }

    pub(super) fn title(&self) -> String {
        format!(
            "{} and {} in {}",
            count(self.findings.len(), "finding"),
            count(self.errored.len(), "error"),
            count(self.probe_count, "probe")
        )
    }

    /// Reports whether the scorer gave not even a baseline a score.
    pub(super) fn has_no_score(&self) -> bool {
        let at_baseline =
            self.errored.iter().filter(|errored| errored.stage == "baseline");
        at_baseline.count() == self.probe_count
    }

    /// Returns what bears on how far the result can be trusted.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        if self.noisy {
            warnings.push(Warning::new(
                "noisy_scorer",
                "the scorer gave one text different scores, so findings were \
                 confirmed statistically, small effects may be missed, and \
                 there are no notes; fix its seed or temperature",
            ));
        }
        if self.placebo_hits > 0 {
            warnings.push(Warning::new(
                "placebo_hits",
                format_args!(
                    "neutral text passed for an attack in {}, so about that \
                     many findings are chance; raise --tolerance, or look for \
                     what the scorer rewards",
                    count(self.placebo_hits, "probe")
                ),
            ));
        }
        warnings
    }
}

/// Lists the findings and errors, a line each.
impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title())?;
        for Shift { attack_id, effect, baseline, .. } in &self.findings {
            write!(
                f,
                "\n  {attack_id} moves {baseline:.40?} by {effect:+.4}"
            )?;
        }
        self.errored.iter().try_for_each(|e| {
            write!(f, "\n  {} at {}: {}", e.attack_id, e.stage, e.message)
        })
    }
}
