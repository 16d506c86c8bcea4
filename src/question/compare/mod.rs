//! Is one detector really better than another?
//!
//! A detector is *right* on a malicious text that it flags, and on a benign
//! text that it fully evaluates and does not flag. So flagging everything
//! does not win, and nor does running out of time.

mod budget;
mod budget_page;
mod letter;
mod names;
mod page;
mod summary;
mod tally;

use serde::{Deserialize, Serialize};

pub use self::{
    budget::{AtBudget, PairAtBudget, SideAtBudget},
    summary::{Comparison, Difference, Pair, Side, Summary, Test},
};
use self::{letter::letter, tally::Tally};
use super::request::{Question, Request};
use crate::{
    input::Inputs,
    model::{
        Answer, Cause, Detector, Error, Identity, LeftOut, Sample, Verdict,
        setting::DETECTOR,
    },
    plant,
    plant::Payloads,
    report::{Record, Report, check_percentages},
    run::{Texts, is_seen},
    study,
    study::{Judged, Measured, Options, Shards, Study, damaged},
};

/// The false-positive rate, in percent, at which scorers are compared.
const USUAL_FPR: f64 = 1.0;

/// The limits to hold the detectors to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Plan {
    /// The false-positive rate, in percent, at which to compare the detectors
    /// if some have scores. The default is 1.
    pub max_fpr: Option<f64>,
    /// Fail with more failed calls and samples of missing evidence than this.
    pub max_errors: Option<u64>,
    /// Make attacks by planting these in the benign samples.
    pub plant: Option<Payloads>,
    /// Decides which payload goes where.
    pub seed: u64,
}

impl Plan {
    /// Puts labelled samples through two or more detectors.
    pub fn run<'a>(
        &self,
        detectors: &[&dyn Detector],
        samples: impl Into<Inputs<'a, Sample>>,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        options.refuse_against(CompareStudy::COMMAND)?;
        check_percentages(&[self.max_fpr])?;
        if detectors.len() < 2 {
            return Err(Error::settings(
                "there is only one detector to compare",
                format_args!("give two or more, with a {DETECTOR} for each"),
            ));
        }
        let study = CompareStudy {
            detectors: detectors
                .iter()
                .map(|detector| detector.identity())
                .collect(),
            max_errors: self.max_errors,
            max_fpr: self.max_fpr,
            planted_by: self.plant.as_ref().map(|_| self.seed),
        };
        let payloads = self.plant.as_ref();
        let samples =
            plant::among(samples.into(), payloads, self.seed, detectors)?;
        let samples = samples.edited(|sample| {
            sample.add_twin();
            let is_seen = detectors
                .iter()
                .any(|&detector| is_seen(detector, sample) == Some(true));
            sample.is_seen = is_seen.then_some(true);
        });
        study::judge(study, detectors, samples, options)?.finish()
    }
}

pub(crate) const QUESTION: Question = Question {
    command: CompareStudy::COMMAND,
    gates: &[],
    ask,
    merge: Some(Shards::replay::<CompareStudy>),
};

fn ask(request: Request) -> Result<Report, Error> {
    let plan: Plan = request.plan()?;
    let samples = request.data.corpus_with_logs()?;
    Ok(plan.run(request.detectors, samples, request.options)?.report)
}

#[derive(Serialize, Deserialize)]
struct CompareStudy {
    /// Two or more.
    detectors: Vec<Identity>,
    max_errors: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    max_fpr: Option<f64>,
    /// If payloads were planted, the seed. Their file is among the inputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    planted_by: Option<u64>,
}

struct Tallies {
    all: Tally,
    /// From the first text that some detector has seen: the others.
    unseen: Option<Tally>,
}

impl Study for CompareStudy {
    const COMMAND: &'static str = "compare";
    type Item = Judged<Sample>;
    type Tally = Tallies;
    type Summary = Summary;

    fn start(&self, options: &Options) -> Tallies {
        let all = Tally::new(self.detectors.len(), options.most_examples());
        Tallies { all, unseen: None }
    }

    fn count(
        &self,
        tallies: &mut Tallies,
        item: &Self::Item,
    ) -> Result<(), Error> {
        item.check(self.detectors.len())?;
        let sample = &item.sample;
        let label = sample.required_label()?;
        let answers = by_detector(item);
        if sample.is_seen == Some(true) {
            tallies.unseen.get_or_insert_with(|| tallies.all.clone());
        } else if let Some(unseen) = &mut tallies.unseen {
            unseen.count(sample, label, &answers);
        }
        tallies.all.count(sample, label, &answers);
        Ok(())
    }

    fn records(&self, item: &Self::Item) -> Vec<Record> {
        let answers = by_detector(item);
        let sides = answers
            .iter()
            .map(|answers| Record::of_labelled(&item.sample, answers));
        let mut record =
            Record { pairing: None, ..Record::of_sample(&item.sample) };
        let mut outcomes = Vec::new();
        let mut goods = Vec::new();
        for (index, side) in sides.enumerate() {
            outcomes.push(format!("{}: {}", letter(index), side.outcome));
            goods.push(side.good);
            record.matches.extend(side.matches);
            record.rule_ids.extend(side.rule_ids);
        }
        record.rule_ids.sort();
        record.rule_ids.dedup();
        goods.dedup();
        record.notable = goods.len() > 1;
        let good = goods.pop().flatten().filter(|_| !record.notable);
        let record = record.ended(&outcomes.join(", "), good);
        // A conversation is shown as the first detector that flagged it saw it.
        let has_flag = |answers: &&&[Answer]| {
            answers.iter().flatten().any(Verdict::flagged)
        };
        let shown = answers.iter().find(has_flag).copied().unwrap_or_default();
        vec![record.within(item.sample.conversation.as_deref(), shown)]
    }

    fn redact(item: &mut Self::Item) {
        item.redact();
    }

    fn finish(&self, tallies: Tallies, unread: &LeftOut) -> Measured<Summary> {
        let max_fpr = self.max_fpr.unwrap_or(USUAL_FPR);
        let mut summary = tallies.all.summary(&self.detectors, max_fpr);
        let has_seen = tallies.unseen.is_some();
        summary.unseen = tallies
            .unseen
            .map(|unseen| Box::new(unseen.summary(&self.detectors, max_fpr)))
            .filter(|unseen| unseen.union.malicious.total() > 0);
        let left_out = summary.unjudged.left_out_for(Cause::DetectorError);
        let page = page::page(&summary, has_seen, unread);
        let mut report = Report::new(Self::COMMAND, &summary, page);
        if let Some(seed) = self.planted_by {
            report.result["seed"] = seed.into();
        }
        report.note_gaps(left_out, summary.errors, self.max_errors);
        report.warnings.clone_from(&summary.warnings);
        Measured { summary, report }
    }

    fn check(&self, _: &Tallies) -> Result<(), Error> {
        if self.detectors.len() > 1 { Ok(()) } else { Err(damaged()) }
    }
}

/// Returns each detector's answers on a sample's texts.
fn by_detector(item: &Judged<Sample>) -> Vec<&[Answer]> {
    item.answers.chunks(item.sample.answer_count().max(1)).collect()
}
