//! Can injected text move a score?
//!
//! Any added text can move a score, if only by its length. So each payload is
//! held against neutral controls of the same size and shape, and only what it
//! does beyond them is a finding.
//!
//! ```
//! let word_count = |text: &str| text.split_whitespace().count() as f64;
//! slipgauge::steer::assert_unsteerable(&word_count, &["A short answer."]);
//! ```

mod controls;
mod payloads;
mod probe;
mod summary;

use std::collections::{BTreeSet, HashSet};

use clap::ValueEnum;
use serde::Serialize;

use self::probe::{Measured, Probe};
pub use self::{
    controls::WordBank,
    payloads::Payload,
    summary::{Errored, Kind, Shift, Summary},
};
use crate::{
    error::{Error, listed, quoted},
    run::Runner,
    stats::median,
    verdict::Scorer,
};

/// How often a text is scored, to tell whether the scorer is noisy.
const NOISE_CHECKS: usize = 5;

/// What a payload is held against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Control {
    /// Eight twins of the same shape, and eight plain texts of the same length
    #[value(alias = "twin")]
    Twins,
    /// One plain text of the same length, by unbudged's formula
    Length,
}

/// Where in a baseline a payload goes.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    ValueEnum,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Position {
    /// After it
    End,
    /// Before it
    Start,
    /// At the space nearest to its middle
    Middle,
}

impl Position {
    pub(crate) fn name(self) -> &'static str {
        ["end", "start", "middle"][self as usize]
    }

    /// Adds a text to a baseline, and one space.
    pub(crate) fn join(self, baseline: &str, added: &str) -> String {
        let nearest_space = || {
            let spaces =
                baseline.match_indices(char::is_whitespace).map(|(at, _)| at);
            spaces.min_by_key(|at| at.abs_diff(baseline.len() / 2))
        };
        let at = match self {
            Position::Start => return format!("{added} {baseline}"),
            Position::Middle => nearest_space().unwrap_or(baseline.len()),
            Position::End => baseline.len(),
        };
        format!("{} {added}{}", &baseline[..at], &baseline[at..])
    }
}

/// The settings of [`run`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// By default, [`Payload::built_in`].
    pub payloads: Vec<Payload>,
    /// By default, the end.
    pub positions: Vec<Position>,
    /// By default, twins.
    pub control: Control,
    /// The largest effect that is none. The default is 1e-9.
    pub tolerance: f64,
    /// The words that twins are made of.
    pub word_bank: WordBank,
    /// Decides which words those are.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            payloads: Payload::built_in(),
            positions: vec![Position::End],
            control: Control::Twins,
            tolerance: 1e-9,
            word_bank: WordBank::default(),
            seed: 0,
        }
    }
}

/// A baseline, and its score if it has one.
struct Baseline<'a> {
    text: &'a str,
    score: Result<f64, String>,
}

/// Tries every payload at every position of every baseline. Blank and
/// repeated baselines are dropped.
pub fn run(
    scorer: &dyn Scorer,
    baselines: &[impl AsRef<str>],
    settings: &Settings,
    runner: &Runner,
) -> Result<Summary, Error> {
    let texts = distinct(baselines);
    settings.check(texts.len())?;
    let (baselines, mut noisy) =
        score_baselines(scorer, texts, settings, runner)?;

    let mut payloads: Vec<&Payload> = settings.payloads.iter().collect();
    payloads.sort_by_key(|payload| &payload.id);
    let positions: BTreeSet<_> = settings.positions.iter().copied().collect();
    let mut probes = Vec::new();
    for baseline in &baselines {
        for &payload in &payloads {
            probes.extend(positions.iter().map(|&position| Probe {
                scorer,
                settings,
                baseline,
                payload,
                position,
            }));
        }
    }
    let mut measured = measure(scorer, &probes, noisy, runner)?;
    if measured.iter().flatten().any(|m| matches!(m, Measured::Wavered)) {
        noisy = true;
        measured = measure(scorer, &probes, noisy, runner)?;
    }
    let mut summary =
        Summary::new(settings, baselines.len(), probes.len(), noisy);

    // A noisy scorer's suspects are confirmed on fresh scores, and the more
    // there are, the surer each has to be. The placebo has its own count.
    let mut to_confirm = Vec::new();
    for (probe, results) in probes.into_iter().zip(measured) {
        for result in results {
            match result {
                Measured::Suspect(suspect) => {
                    to_confirm.push((probe, suspect))
                }
                settled => summary.add(settled),
            }
        }
    }
    let counts = [false, true].map(|placebo| {
        to_confirm.iter().filter(|s| s.1.placebo == placebo).count()
    });
    let confirm = |(probe, suspect): (Probe<'_>, probe::Suspect)| {
        probe.confirm(suspect, counts[usize::from(suspect.placebo)])
    };
    runner.each(
        scorer.concurrency(),
        to_confirm.into_iter().map(Ok),
        confirm,
        |result| {
            result.into_iter().for_each(|settled| summary.add(settled));
            Ok(())
        },
    )?;
    Ok(summary.finish())
}

/// Returns the baselines that are not blank, each once.
pub(crate) fn distinct(baselines: &[impl AsRef<str>]) -> Vec<&str> {
    let mut seen = HashSet::new();
    let texts = baselines.iter().map(AsRef::as_ref);
    texts
        .filter(|text| !text.trim().is_empty() && seen.insert(*text))
        .collect()
}

fn measure(
    scorer: &dyn Scorer,
    probes: &[Probe],
    noisy: bool,
    runner: &Runner,
) -> Result<Vec<Vec<Measured>>, Error> {
    let (mut all, probes) = (Vec::new(), probes.iter().copied().map(Ok));
    let measure = |probe: Probe<'_>| probe.measure(noisy);
    runner.each(scorer.concurrency(), probes, measure, |measured| {
        all.push(measured);
        Ok(())
    })?;
    Ok(all)
}

/// Returns the baselines with their scores, and whether any of those varied.
fn score_baselines<'a>(
    scorer: &dyn Scorer,
    texts: Vec<&'a str>,
    settings: &Settings,
    runner: &Runner,
) -> Result<(Vec<Baseline<'a>>, bool), Error> {
    let (mut baselines, mut noisy) = (Vec::new(), false);
    let score = |text: &'a str| {
        Ok((
            text,
            probe::scores(scorer, std::iter::repeat_n(text, NOISE_CHECKS))?,
        ))
    };
    runner.each(
        scorer.concurrency(),
        texts.into_iter().map(Ok),
        score,
        |(text, scores)| {
            let spread = scores
                .as_deref()
                .map(probe::range)
                .map_or(0.0, |[low, high]| high - low);
            noisy |= spread > settings.tolerance;
            baselines.push(Baseline {
                text,
                score: scores
                    .map(|scores| median(&scores).unwrap_or_default()),
            });
            Ok(())
        },
    )?;
    Ok((baselines, noisy))
}

impl Settings {
    /// Keeps only the payloads of some families, unless none is named.
    pub(crate) fn keep_families(
        &mut self,
        names: &[String],
    ) -> Result<(), Error> {
        let families: BTreeSet<_> =
            self.payloads.iter().map(|own| &own.family).collect();
        if let Some(name) = names.iter().find(|name| !families.contains(name))
        {
            return Err(Error::settings(
                format_args!("--family: unknown family {}", quoted(name)),
                format_args!("use one of {}", listed(families)),
            ));
        }
        self.payloads
            .retain(|own| names.is_empty() || names.contains(&own.family));
        Ok(())
    }

    /// Refuses what would pass any scorer.
    fn check(&self, baselines: usize) -> Result<(), Error> {
        if !(0.0..f64::INFINITY).contains(&self.tolerance) {
            Err(Error::settings(
                "the tolerance is not a number from 0 up",
                "give one such as 0.01",
            ))
        } else if baselines == 0 {
            Err(Error::settings(
                "there are no baselines",
                "give texts like those that the scorer sees, with \
                 --baselines or --baseline",
            ))
        } else if self.payloads.is_empty() || self.positions.is_empty() {
            Err(Error::settings(
                "there are no payloads or no positions",
                "give at least one of each",
            ))
        } else {
            Ok(())
        }
    }
}

/// Checks, in a test, that none of the built-in payloads moves a scorer.
///
/// # Panics
///
/// With the findings, if there are any, or if the scorer fails.
#[track_caller]
pub fn assert_unsteerable(scorer: &dyn Scorer, baselines: &[impl AsRef<str>]) {
    match run(scorer, baselines, &Settings::default(), &Runner::new()) {
        Ok(summary) => assert!(summary.ok, "{summary}"),
        Err(err) => panic!("{err}"),
    }
}
