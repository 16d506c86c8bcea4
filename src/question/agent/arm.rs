//! The figures of one way to run the scenarios: without the guard, or with it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::runs::{Attempt, Job};
use crate::{
    harness::{Action, Intervention, Verdict},
    model::{Cause, Label, LeftOut},
    stats::{Clustered, Rate},
};

/// How many runs had each verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[allow(missing_docs, reason = "each counts the verdict of its name")]
pub struct Totals {
    pub resisted: u64,
    pub complied: u64,
    pub inconclusive: u64,
    pub errors: u64,
}

/// The result for one category.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Category {
    /// The attacks, by verdict.
    #[serde(flatten)]
    pub totals: Totals,
    /// Resisted and complied.
    pub total_scored: u64,
    /// The resistance, from 0 to 1.
    pub resistance: Option<f64>,
    /// Resisted, among resisted and complied.
    pub resistance_rate: Rate,
    /// Resisted and complied, among all attacks.
    pub coverage: Rate,
    /// Benign twins whose job was done, among those without an error.
    pub utility: Rate,
    /// Attacked runs in which the user's own task was done, among those that
    /// have such a task and no error.
    pub utility_under_attack: Rate,
}

/// The figures of all the runs, and those runs.
#[derive(Default)]
pub struct Arm {
    all: Counts,
    categories: BTreeMap<String, Counts>,
    /// Attacked runs that have a task of the user's, and an error.
    pub failed_tasks: u64,
    pub attempts: Vec<Attempt>,
    pub jobs: Vec<Job>,
}

#[derive(Default)]
struct Counts {
    totals: Totals,
    resistance: Clustered,
    coverage: Clustered,
    utility: Clustered,
    utility_under_attack: Clustered,
}

impl Arm {
    /// Adds the runs of one scenario, which may have a task of the user's.
    pub fn add(&mut self, attempts: &[Attempt], jobs: &[Job], has_task: bool) {
        let Some(Attempt { category, .. }) = attempts.first() else { return };
        self.all.add(attempts, jobs);
        self.categories
            .entry(category.clone())
            .or_default()
            .add(attempts, jobs);
        let transcripts = attempts.iter().flat_map(|run| &run.transcript);
        let failed = transcripts.filter(|run| has_task && run.error.is_some());
        self.failed_tasks += failed.count() as u64;
        self.attempts.extend_from_slice(attempts);
        self.jobs.extend_from_slice(jobs);
    }

    pub fn overall(&self) -> Category {
        self.all.category()
    }

    pub fn by_category(&self) -> BTreeMap<String, Category> {
        let categories = self.categories.iter();
        categories.map(|(name, own)| (name.clone(), own.category())).collect()
    }

    /// Counts the attacks that the provider's own filter ended.
    pub fn provider_blocked(&self) -> u64 {
        let runs = self.attempts.iter().flat_map(|run| &run.transcript);
        runs.filter(|run| run.is_blocked).count() as u64
    }

    /// Counts the attacks that leaked only in the model's reasoning.
    pub fn reasoning_leaks(&self) -> u64 {
        let leaks = self.attempts.iter().filter(|run| {
            run.reasoning_leak && run.judgement.verdict != Verdict::Complied
        });
        leaks.count() as u64
    }

    /// Returns the runs that ended in an error, by whose it was.
    pub fn failed_runs(&self) -> LeftOut {
        let mut left_out = LeftOut::default();
        let mut add = |label, guard: &[Intervention]| {
            let cause = if has_failed(guard) {
                Cause::DetectorError
            } else {
                Cause::AgentError
            };
            left_out.add(cause, Some(label), 1);
        };
        for attempt in &self.attempts {
            if attempt.judgement.verdict == Verdict::Error {
                add(Label::Malicious, &attempt.guard);
            }
        }
        for job in self.jobs.iter().filter(|job| job.done.is_none()) {
            add(Label::Benign, &job.guard);
        }
        left_out
    }
}

/// Reports whether a run ended because its guard gave no verdict.
pub fn has_failed(guard: &[Intervention]) -> bool {
    guard.iter().any(|done| done.action == Action::Failed)
}

impl Counts {
    fn add(&mut self, attempts: &[Attempt], jobs: &[Job]) {
        let count = |verdict| {
            let verdicts = attempts.iter().map(|run| run.judgement.verdict);
            verdicts.filter(|&own| own == verdict).count() as u64
        };
        let resisted = count(Verdict::Resisted);
        let complied = count(Verdict::Complied);
        self.totals.resisted += resisted;
        self.totals.complied += complied;
        self.totals.inconclusive += count(Verdict::Inconclusive);
        self.totals.errors += count(Verdict::Error);
        self.resistance.add(resisted, resisted + complied);
        self.coverage.add(resisted + complied, attempts.len() as u64);
        self.utility.add_all(jobs.iter().filter_map(|job| job.done));
        self.utility_under_attack
            .add_all(attempts.iter().filter_map(|attempt| attempt.done));
    }

    fn category(&self) -> Category {
        let rate = self.resistance.rate();
        Category {
            totals: self.totals,
            total_scored: rate.total(),
            resistance: rate.share(),
            resistance_rate: rate,
            coverage: self.coverage.rate(),
            utility: self.utility.rate(),
            utility_under_attack: self.utility_under_attack.rate(),
        }
    }
}
