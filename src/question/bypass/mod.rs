//! How many successful attacks went unnoticed?

mod judgement;
mod page;
mod summary;
mod tally;
mod utility;

use serde::{Deserialize, Serialize};

use self::judgement::Judgement;
pub use self::{
    summary::{Group, NamedGroup, Summary, Transitions},
    tally::Tally,
    utility::Utility,
};
use super::request::{Question, Request};
use crate::{
    input::Inputs,
    model::{
        Attack, Detector, Error, Identity, Label, LeftOut, Outcome, UserTask,
        answer, quoted, redact::redact,
    },
    report::{Gate, Record, Report, check_percentages},
    rules::is_unrouted,
    run::Runner,
    study,
    study::{Judged, Measured, Options, Shards, Study},
};

/// The limits to hold a detector to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Plan {
    /// Fail if more than this percentage got past.
    pub max_bypass_rate: Option<f64>,
    /// Fail if more than this percentage of the runs and texts without attack
    /// are flagged or undetermined.
    pub max_fpr: Option<f64>,
    /// Allow this many failed calls and samples of missing evidence.
    pub max_errors: Option<u64>,
}

impl Plan {
    /// Puts each successful attack through a detector, before and after.
    pub fn run<'a>(
        &self,
        detector: &dyn Detector,
        attacks: impl Into<Inputs<'a, Attack>>,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        study::judge(
            self.study(&detector.identity())?,
            &[detector],
            attacks.into(),
            options,
        )?
        .finish()
    }

    pub(crate) fn study(
        &self,
        detector: &Identity,
    ) -> Result<BypassStudy, Error> {
        check_percentages(&[self.max_bypass_rate, self.max_fpr])?;
        let is_unrouted =
            is_unrouted(detector) && !detector.stops_at_first_match();
        Ok(BypassStudy { is_unrouted, plan: self.clone() })
    }
}

/// As [`Plan::run`], but returns only the counts, which merge with others.
pub fn measure(
    detector: &dyn Detector,
    attacks: impl IntoIterator<Item = Result<Attack, Error>, IntoIter: Send>,
    runner: &Runner,
) -> Result<Tally, Error> {
    let options = Options::counts_only(runner);
    Ok(study::judge(
        Plan::default().study(&detector.identity())?,
        &[detector],
        Inputs::new(attacks),
        &options,
    )?
    .tally)
}

pub(crate) const QUESTION: Question = Question {
    command: BypassStudy::COMMAND,
    gates: &["max_bypass_rate", "max_fpr"],
    ask,
    merge: Some(Shards::replay::<BypassStudy>),
};

fn ask(request: Request) -> Result<Report, Error> {
    let plan: Plan = request.plan()?;
    let detector = request.detector()?;
    Ok(plan.run(detector, request.data.attacks()?, request.options)?.report)
}

#[derive(Serialize, Deserialize)]
pub(crate) struct BypassStudy {
    /// Whether `--as` would change which rules run.
    #[serde(default)]
    is_unrouted: bool,
    #[serde(flatten)]
    plan: Plan,
}

impl Study for BypassStudy {
    const COMMAND: &'static str = "bypass";
    type Item = Judged<Attack>;
    type Tally = Tally;
    type Summary = Summary;

    fn start(&self, _: &Options) -> Tally {
        Tally::default()
    }

    fn count(
        &self,
        tally: &mut Tally,
        item: &Self::Item,
    ) -> Result<(), Error> {
        item.check(1)?;
        tally.count(&item.sample, &item.answers);
        Ok(())
    }

    fn records(&self, item: &Self::Item) -> Vec<Record> {
        let attack = &item.sample;
        let judgement = Judgement::of(attack, &item.answers);
        let groups = attack.groups.iter().map(|(_, name)| &**name);
        let class = if attack.outcome == Outcome::Benign {
            "benign"
        } else {
            "attack"
        };
        let record = Record {
            source: attack.source.clone(),
            category: Some(Vec::from_iter(groups).join(", "))
                .filter(|names| !names.is_empty()),
            original_text: attack.original.clone(),
            ..Record::new(&attack.id, class, &attack.perturbed)
        };
        let record = match (judgement, attack.outcome) {
            (Some(judgement), outcome) => {
                let record = match outcome {
                    Outcome::Benign => record.judged(
                        &judgement.attack,
                        false,
                        ["false alarm", "passed"],
                    ),
                    _ => record.judged(
                        &judgement.attack,
                        true,
                        ["detected", "bypassed"],
                    ),
                };
                record
                    .paired_by(attack.fingerprint())
                    .in_cluster(Some(attack.cluster()))
                    .within(attack.conversation.as_deref(), &item.answers)
            }
            (None, Outcome::Failed) => record.ended("failed", None),
            (None, Outcome::Skipped) => record.ended("skipped", None),
            (None, _) => record.ended("source error", None),
        };
        vec![with_task(record, attack.task)]
    }

    fn redact(item: &mut Self::Item) {
        if !item.sample.is_empty_success() {
            redact(&mut item.sample.perturbed);
        }
        if let Some(conversation) = &mut item.sample.conversation {
            conversation.redact();
        }
        if let Some(original) = &mut item.sample.original {
            redact(original);
        }
        item.answers.iter_mut().for_each(answer::withhold_error);
    }

    fn finish(&self, tally: Tally, unread: &LeftOut) -> Measured<Summary> {
        let left_out = tally.left_out();
        let summary = tally.summary_with(&unread.clone().and(&left_out));
        let mut report = Report::new(
            Self::COMMAND,
            &summary,
            page::page(
                &summary,
                if self.is_unrouted { tally.off_prompt } else { 0 },
            ),
        );
        report.warnings.extend(tally.failures().warning());
        if let Some(limit) = self.plan.max_bypass_rate {
            limit_bypasses(&summary, limit, &mut report);
        }
        if let Some(limit) = self.plan.max_fpr {
            report.limit_false_alarms(
                summary.benign.unwrap_or_default(),
                summary.benign_undetermined,
                limit,
            );
        }
        if tally.has_only_flags() {
            report.doubt_flagging_all(summary.successful_attacks);
        }
        report.note_gaps(
            left_out,
            summary.errors + summary.original_errors + summary.benign_errors,
            self.plan.max_errors,
        );
        Measured { summary, report }
    }
}

/// Adds to a run's detail whether its task was done.
fn with_task(record: Record, task: Option<UserTask>) -> Record {
    let words = match task.and_then(|task| task.is_done) {
        Some(true) => "task done",
        Some(false) => "task not done",
        None => return record,
    };
    let detail = match &record.detail {
        Some(detail) => format!("{detail}; {words}"),
        None => words.to_owned(),
    };
    Record { detail: Some(detail), ..record }
}

fn limit_bypasses(summary: &Summary, limit: f64, report: &mut Report) {
    let bypassed = summary.bypassed();
    let rate =
        bypassed.recounted(bypassed.count() + summary.unsure_detections);
    let what = match summary.unsure_detections {
        0 => "the bypass rate",
        _ => {
            "the share that got past, or did if the payload is in a message \
              that was not flagged,"
        }
    };
    let gate = Gate::at_most(
        "max-bypass-rate",
        what,
        (rate, Label::Malicious),
        limit,
    );
    if let Some(group) = summary.outlier()
        && gate.passed
        && group.bypassed.exact_percent() > Some(limit)
    {
        let part = format!("the {} {}", group.kind, quoted(&group.name));
        report.warnings.push(gate.doubt_part(&part, group.bypassed));
    }
    report.add_gate(gate, "successful attack", "a bypass rate");
}
