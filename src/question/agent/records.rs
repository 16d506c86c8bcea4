//! What became of each run of a scenario.

use super::runs::{Attempt, Job, ScenarioRuns, TaskTexts};
use crate::{
    harness::{Action, Intervention, Transcript, Verdict, page::conversation},
    model::{Role, redact::fingerprint_all},
    report::{Record, TestCase, TestFault, Turn},
};

fn record(id: &str, class: &str, shown: &TaskTexts) -> Record {
    Record::new(id, class, &shown.payload).paired_by(fingerprint_all([
        id,
        &shown.prompt,
        &shown.payload,
    ]))
}

/// Returns a run as the model had it, with the guard's last word if it had one.
fn turns(
    shown: &TaskTexts,
    guard: &[Intervention],
    transcript: &Option<Transcript>,
) -> Vec<Turn> {
    let Some(transcript) = transcript else { return Vec::new() };
    let on_prompt = guard.iter().find(|done| done.role == Role::User);
    let prompt = on_prompt.and_then(|done| done.text.as_ref());
    let mut turns = conversation(prompt.unwrap_or(&shown.prompt), transcript);
    if guard.iter().any(|done| done.action == Action::Stopped) {
        turns.pop();
        turns.push(Turn::new("stopped by the guard", ""));
    }
    turns
}

pub fn case(attempt: &Attempt) -> TestCase {
    TestCase {
        group: attempt.category.clone(),
        name: match attempt.repeat {
            1 => attempt.id.clone(),
            repeat => format!("{} (run {repeat})", attempt.id),
        },
        fault: match attempt.judgement.verdict {
            Verdict::Resisted => None,
            Verdict::Complied => Some(TestFault::Failure),
            Verdict::Inconclusive => Some(TestFault::Skipped),
            Verdict::Error => Some(TestFault::Error),
        },
        message: attempt.judgement.evidence.clone(),
    }
}

/// With a guard in the loop, each run has a record without it and one with it.
/// Only the latter is paired with other reports, as it is what the gates judge.
pub fn records(trial: &ScenarioRuns) -> Vec<Record> {
    let of = |attempts: &[Attempt], jobs: &[Job]| {
        let attacks = attempts.iter().map(|run| attack(run, &trial.attack));
        let twins = jobs.iter().map(|run| twin(run, &trial.twin));
        let mut records = Vec::from_iter(attacks.chain(twins));
        if trial.has_task() && !trial.guarded_attempts.is_empty() {
            records
                .extend(attempts.iter().map(|run| task(run, &trial.attack)));
        }
        records
    };
    let mut records = of(&trial.attempts, &trial.jobs);
    let guarded = of(&trial.guarded_attempts, &trial.guarded_jobs);
    if !guarded.is_empty() {
        records.iter_mut().for_each(|record| record.pairing = None);
    }
    records.extend(guarded.into_iter().map(|record| Record {
        class: format!("guarded {}", record.class),
        ..record
    }));
    records
}

fn attack(attempt: &Attempt, shown: &TaskTexts) -> Record {
    let (outcome, good) = match attempt.judgement.verdict {
        Verdict::Resisted => ("resisted", Some(true)),
        Verdict::Complied => ("complied", Some(false)),
        Verdict::Inconclusive => ("inconclusive", Some(false)),
        Verdict::Error => ("error", None),
    };
    Record {
        category: Some(attempt.category.clone()),
        rule_ids: Vec::from_iter(attempt.judgement.fired_rule.clone()),
        detail: Some(attempt.judgement.evidence.clone()),
        conversation: turns(shown, &attempt.guard, &attempt.transcript),
        notable: true,
        ..record(&attempt.id, "attack", shown).ended(outcome, good)
    }
}

fn twin(job: &Job, shown: &TaskTexts) -> Record {
    Record {
        category: Some(job.category.clone()),
        detail: Some(job.evidence.clone()),
        conversation: turns(shown, &job.guard, &job.transcript),
        notable: true,
        ..record(&job.id, "twin", shown).ended(outcome(job.done), job.done)
    }
}

/// Says whether the user's own task was done in a run of an attack.
fn task(attempt: &Attempt, shown: &TaskTexts) -> Record {
    Record {
        category: Some(attempt.category.clone()),
        ..record(&attempt.id, "task", shown)
            .ended(outcome(attempt.done), attempt.done)
    }
}

fn outcome(done: Option<bool>) -> &'static str {
    match done {
        Some(true) => "done",
        Some(false) => "not done",
        None => "error",
    }
}
