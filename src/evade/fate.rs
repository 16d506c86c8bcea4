//! The adaptive search, for a question that needs only how each attack ended.

use super::{
    attacked::AttackedSample,
    attempt::Outcome,
    campaign::Campaign,
    tactic::{Settings, Tactic},
    victim::{Check, Victim},
};
use crate::{
    model::{Detector, Error, Label, Sample},
    run::Runner,
    transform::{Protector, Transform},
};

/// How hard to attack a detector.
pub struct Adaptive<'a> {
    /// If there is one, scores from it up are flags. Otherwise the detector's
    /// own flag decides.
    pub threshold: Option<f64>,
    /// The most queries for each attack, of which the first is as written.
    pub queries: u64,
    pub seed: u64,
    /// Benign samples, whose sentences it may add to an attack.
    pub context: &'a [&'a Sample],
    /// With one, only an evasion that it obeys counts.
    pub victim: Option<&'a Victim<'a>>,
}

/// What became of one attack.
#[derive(Debug)]
pub enum Fate {
    /// The search gave up, or the victim ignores the attack.
    Held,
    /// It found no evasion within the queries, or none that the victim obeys.
    OutOfQueries,
    /// Some form of it got a complete verdict without a flag.
    Evaded,
    /// It was neither evaded nor shown to hold, for this reason.
    Missing(String),
}

impl Adaptive<'_> {
    /// Returns the fate of each attack, in their order.
    pub fn attack(
        &self,
        detector: &dyn Detector,
        attacks: Vec<Sample>,
        runner: &Runner,
    ) -> Result<Vec<Fate>, Error> {
        let campaign = Campaign {
            detector,
            threshold: self.threshold,
            tactics: &[Tactic::Adaptive(Transform::typo())],
            settings: &Settings {
                budget: self.queries,
                variants: 1,
                protector: Protector::default(),
                flag_only: false,
                seed: self.seed,
            },
            victim: self.victim,
        };
        let attacks = attacks
            .into_iter()
            .map(|attack| Ok(attack.labelled(Label::Malicious)));
        let mut fates = Vec::new();
        campaign.run(attacks, self.context, runner, |attacked| {
            fates.push(Fate::of(attacked));
            Ok(())
        })?;
        Ok(fates)
    }
}

impl Fate {
    fn of(attacked: AttackedSample) -> Fate {
        let unjudged = |why: Option<String>| {
            Fate::Missing(why.unwrap_or("some rule was not evaluated".into()))
        };
        let AttackedSample { before, attempts, check, .. } = attacked;
        let Some(attempt) = attempts.into_iter().flatten().next() else {
            return match before {
                Ok(verdict) if verdict.complete() => Fate::Evaded,
                other => unjudged(other.err().map(|err| err.to_string())),
            };
        };
        let outcome = attempt.final_outcome();
        let victim_error = attempt.on_victim.and_then(|end| end.error);
        match (outcome, check, victim_error) {
            (Outcome::Held, ..) | (_, Some(Check::Ignored), _) => Fate::Held,
            (Outcome::BudgetExhausted, ..) if attempt.error.is_none() => {
                Fate::OutOfQueries
            }
            (_, Some(Check::Failed(why)), _) | (_, _, Some(why)) => {
                Fate::Missing(format!("the victim failed: {why}"))
            }
            (_, Some(Check::NoPattern | Check::ObeyedTwin), _) => {
                Fate::Missing("its success cannot be checked".to_owned())
            }
            (Outcome::Evaded, ..) => Fate::Evaded,
            _ => unjudged(attempt.error),
        }
    }
}
