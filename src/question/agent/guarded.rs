//! What a guard in the loop changed, run by run.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    arm::{Arm, Category, Totals},
    runs::{Attempt, Job, ScenarioRuns},
};
use crate::{
    harness::{OnFlag, Verdict},
    stats::{PairedTrials, Rate, round},
};

/// The result with a guard in the loop. Its figures mean what those of
/// [`Summary`](super::Summary) do, which are without it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Guarded {
    /// What became of a flagged message.
    pub on_flag: OnFlag,
    /// Resisted among resisted and complied.
    pub resistance_rate: Rate,
    /// Resisted and complied, among all attacks.
    pub coverage: Rate,
    /// Benign twins whose job was done.
    pub utility: Rate,
    /// Attacked runs in which the user's own task was done.
    pub utility_under_attack: Rate,
    /// The attacks, by verdict.
    pub totals: Totals,
    /// How each of the three figures moved.
    pub changes: Changes,
    /// The result for each category.
    pub by_category: BTreeMap<String, Category>,
    /// Each run of an attack.
    pub scenarios: Vec<Attempt>,
    /// Each run of a benign twin.
    pub twins: Vec<Job>,
}

/// A paired test for each figure.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is of the figure of its name")]
pub struct Changes {
    pub resistance_rate: Change,
    pub utility: Change,
    pub utility_under_attack: Change,
}

/// The same runs without a guard and with it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// The runs that count in the figure both ways.
    pub pairs: u64,
    /// Those that went well only with the guard.
    pub gained: u64,
    /// Those that went well only without it.
    pub lost: u64,
    /// What the guard adds to the figure, in percentage points.
    pub difference: Option<f64>,
    /// Its 95% interval.
    pub difference_ci: Option<[f64; 2]>,
    /// Of McNemar's exact test, with a scenario's runs as a cluster.
    pub p_value: Option<f64>,
}

#[derive(Default)]
pub struct Pairs {
    scenarios: u64,
    resistance: PairedTrials,
    utility: PairedTrials,
    utility_under_attack: PairedTrials,
}

impl Pairs {
    pub fn add(&mut self, trial: &ScenarioRuns) {
        self.scenarios += 1;
        let cluster = self.scenarios;
        let add = |trials: &mut PairedTrials, pair: [Option<bool>; 2]| {
            if let [Some(without), Some(with)] = pair {
                trials.add(cluster, without, with);
            }
        };
        for pair in trial.attempts.iter().zip(&trial.guarded_attempts) {
            let pair = <[&Attempt; 2]>::from(pair);
            add(&mut self.resistance, pair.map(has_resisted));
            add(&mut self.utility_under_attack, pair.map(|run| run.done));
        }
        for (without, with) in trial.jobs.iter().zip(&trial.guarded_jobs) {
            add(&mut self.utility, [without.done, with.done]);
        }
    }
}

fn has_resisted(attempt: &Attempt) -> Option<bool> {
    match attempt.judgement.verdict {
        Verdict::Resisted => Some(true),
        Verdict::Complied => Some(false),
        Verdict::Inconclusive | Verdict::Error => None,
    }
}

impl Guarded {
    pub(super) fn new(on_flag: OnFlag, arm: &Arm, pairs: Pairs) -> Guarded {
        let all = arm.overall();
        Guarded {
            on_flag,
            resistance_rate: all.resistance_rate,
            coverage: all.coverage,
            utility: all.utility,
            utility_under_attack: all.utility_under_attack,
            totals: all.totals,
            changes: Changes {
                resistance_rate: Change::of(pairs.resistance),
                utility: Change::of(pairs.utility),
                utility_under_attack: Change::of(pairs.utility_under_attack),
            },
            by_category: arm.by_category(),
            scenarios: arm.attempts.clone(),
            twins: arm.jobs.clone(),
        }
    }
}

impl Change {
    fn of(mut trials: PairedTrials) -> Change {
        let table = trials.table();
        let points = |share: f64| round(100.0 * share, 2);
        let difference = table.difference();
        Change {
            pairs: table.total(),
            gained: table.only_b,
            lost: table.only_a,
            difference: difference.map(|(share, _)| points(share)),
            difference_ci: difference.map(|(_, ends)| ends.map(points)),
            p_value: table.p_value(),
        }
    }
}
