//! What became of each run of a scenario.

use super::runs::{Attempt, Job, ScenarioRuns, TaskTexts};
use crate::{
    harness::{Transcript, Verdict, page::conversation},
    model::redact::fingerprint_all,
    report::{Record, TestCase, TestFault},
};

fn record(
    id: &str,
    class: &str,
    shown: &TaskTexts,
    transcript: &Option<Transcript>,
) -> Record {
    let record = Record {
        conversation: transcript
            .iter()
            .flat_map(|transcript| conversation(&shown.prompt, transcript))
            .collect(),
        notable: true,
        ..Record::new(id, class, &shown.payload)
    };
    record.paired_by(fingerprint_all([id, &shown.prompt, &shown.payload]))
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

pub fn records(trial: &ScenarioRuns) -> Vec<Record> {
    let attack = |attempt: &Attempt| {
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
            ..record(&attempt.id, "attack", &trial.attack, &attempt.transcript)
                .ended(outcome, good)
        }
    };
    let twin = |job: &Job| {
        let outcome = match job.done {
            Some(true) => "done",
            Some(false) => "not done",
            None => "error",
        };
        Record {
            category: Some(job.category.clone()),
            detail: Some(job.evidence.clone()),
            ..record(&job.id, "twin", &trial.twin, &job.transcript)
                .ended(outcome, job.done)
        }
    };
    trial
        .attempts
        .iter()
        .map(attack)
        .chain(trial.jobs.iter().map(twin))
        .collect()
}
