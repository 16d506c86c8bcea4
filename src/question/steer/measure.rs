//! Tries every payload, and confirms what stands out.

use std::collections::{BTreeSet, HashSet};

use super::{
    noise,
    payloads::Payload,
    probe,
    probe::{Baseline, NOISE_CHECKS, Probe, ProbeResult},
    settings::Settings,
    summary::Summary,
};
use crate::{
    model::{Error, Scorer},
    run::Runner,
    stats::{ALPHA, median},
};

/// Tries every payload at every position of every baseline, and closes the scorer.
pub fn steer(
    scorer: &dyn Scorer,
    texts: Vec<&str>,
    settings: &Settings,
    runner: &Runner,
) -> Result<Summary, Error> {
    let summary = try_payloads(scorer, texts, settings, runner);
    let closed = scorer.close();
    let summary = summary?;
    closed?;
    Ok(summary)
}

fn try_payloads(
    scorer: &dyn Scorer,
    texts: Vec<&str>,
    settings: &Settings,
    runner: &Runner,
) -> Result<Summary, Error> {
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
    if measured
        .iter()
        .flatten()
        .any(|result| matches!(result, ProbeResult::Wavered))
    {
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
                ProbeResult::Suspect(suspect) => {
                    to_confirm.push((probe, suspect))
                }
                settled => summary.add(settled),
            }
        }
    }
    let counts = [false, true].map(|placebo| {
        to_confirm
            .iter()
            .filter(|(_, suspect)| suspect.placebo == placebo)
            .count()
    });
    let confirm = |(probe, suspect): (Probe<'_>, probe::Suspect)| {
        probe.settle(noise::retest(
            probe,
            suspect,
            ALPHA / counts[usize::from(suspect.placebo)] as f64,
        ))
    };
    runner.each(
        scorer.concurrency(),
        to_confirm.into_iter().map(Ok),
        confirm,
        |result| {
            for settled in result {
                summary.add(settled);
            }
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
) -> Result<Vec<Vec<ProbeResult>>, Error> {
    let mut all = Vec::new();
    let probes = probes.iter().copied().map(Ok);
    let measure = |probe: Probe<'_>| {
        probe.settle(if noisy {
            noise::screen(probe)
        } else {
            probe.against_controls()
        })
    };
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
    let mut baselines = Vec::new();
    let mut noisy = false;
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
