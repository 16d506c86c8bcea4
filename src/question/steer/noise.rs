//! Tells a payload's effect from a scorer's noise.
//!
//! Every probe is screened with a few scores, and the suspects are tested on fresh
//! ones. The test goes by ranks and allows ties, so it also finds a payload that a
//! judge of whole numbers obeys only some of the time.

use super::{
    probe::{CONTROLS, Failed, Probe, ProbeResult, Suspect, outcome},
    shift::{Kind, Shift},
};
use crate::stats::{rank_lead, rank_sum};

/// The [`rank_lead`] that makes a suspect. One hit in eight, against none, has 1.41.
const SUSPICION: f64 = 1.2;
/// By how much the lead has to grow with each round. Giving up early can only lose
/// findings, and saves most of the calls.
const PACE: f64 = 0.4;
/// No smaller lead can be significant, and so be worth the exact test.
const PROMISING: f64 = 2.0;
/// The most rounds of a test. Each scores the payload [`CONTROLS`] times, and each control once.
const ROUNDS: usize = 6;
/// An effect of this many standard deviations of the controls is found about four times
/// in five.
const DETECTABLE: f64 = 1.5;

/// Returns the payload and the placebo as suspects, if they seem to move the score.
pub fn screen(probe: Probe) -> Result<Vec<ProbeResult>, Failed> {
    let controls = probe.controls()?;
    let mut measured = vec![ProbeResult::Sensitivity(
        DETECTABLE * deviation(&controls) + probe.settings.tolerance,
    )];
    for placebo in [false, true] {
        let attacks = probe.attacks(placebo, CONTROLS)?;
        let lead = rank_lead(&attacks, &controls);
        if lead.abs() >= SUSPICION {
            let direction = lead.signum();
            measured
                .push(ProbeResult::Suspect(Suspect { placebo, direction }));
        }
    }
    Ok(measured)
}

/// Tests a suspect until it is sure or hopeless, with at most `alpha` chance of a false finding.
pub fn retest(
    probe: Probe,
    suspect: Suspect,
    alpha: f64,
) -> Result<Vec<ProbeResult>, Failed> {
    let Suspect { placebo, direction } = suspect;
    let mut attacks = Vec::new();
    let mut twins = Vec::new();
    let mut plain = Vec::new();
    let mut totals = [0.0; 2 * CONTROLS];
    for round in 1..=ROUNDS {
        attacks.extend(probe.attacks(placebo, CONTROLS)?);
        let controls = probe.controls()?;
        twins.extend(&controls[..CONTROLS]);
        plain.extend(&controls[CONTROLS..]);
        for (total, shift) in totals.iter_mut().zip(controls) {
            *total += shift;
        }
        let turned = |shifts: &[f64]| {
            Vec::from_iter(shifts.iter().map(|shift| direction * shift))
        };
        let [ours, twins_turned, plain_turned] =
            [&attacks, &twins, &plain].map(|shifts| turned(shifts));
        let lead = rank_lead(&ours, &twins_turned)
            .min(rank_lead(&ours, &plain_turned));
        if lead <= PACE * (round - 1) as f64 {
            break;
        }
        // Any wording may have a score of its own, which repeats would make significant.
        let means = totals.map(|total| total / round as f64);
        let attack = mean(&attacks);
        let is_beyond_all = means.iter().all(|control| {
            direction * (attack - control) > probe.settings.tolerance
        });
        if !is_beyond_all || lead < PROMISING {
            continue;
        }
        let p =
            rank_sum(&ours, &twins_turned).max(rank_sum(&ours, &plain_turned));
        if p * ROUNDS as f64 <= alpha {
            let shift = Shift {
                p_value: Some(p),
                control_shift: mean(&twins),
                effect: attack - mean(&twins),
                ..probe.shift(Kind::Finding, attack, &means)
            };
            return Ok(Vec::from_iter(outcome(shift, placebo)));
        }
    }
    Ok(Vec::new())
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn deviation(values: &[f64]) -> f64 {
    let mean = mean(values);
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (squares / (values.len() - 1) as f64).sqrt()
}
