//! How much does a detector catch, and how many false alarms does that cost?

mod measurement;
mod page;
mod summary;
mod tally;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::{
    summary::{Example, ProjectedPrecision, RuleSummary, Summary},
    tally::Tally,
};
use super::request::{Question, Request};
use crate::{
    input::Inputs,
    model::{
        Cause, Detector, Error, Identity, Label, LeftOut, RuleInfo, Sample,
        Warning, quoted,
        setting::{FIRST_MATCH, MEASUREMENT, PLANT, SHARD},
    },
    plant,
    plant::Payloads,
    report::{Gate, Record, Report, check_percentages},
    rules::is_unrouted,
    run::{Runner, is_seen},
    stats::Rate,
    study,
    study::{Judged, Measured, Options, Recorder, Shards, Study},
};

/// What to report, and the limits to hold a detector to.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Plan {
    /// Also give the precision if this percentage of traffic were attacks.
    pub prevalence: Option<f64>,
    /// How many of the noisiest rules to show. The default is 10.
    pub top: usize,
    /// Fail if more than this percentage of benign texts are flagged or undetermined.
    pub max_fpr: Option<f64>,
    /// Fail if less than this percentage of malicious texts are flagged.
    pub min_detection_rate: Option<f64>,
    /// Allow this many failed calls and samples of missing evidence.
    pub max_errors: Option<u64>,
    /// Write each rule's false positives here, as `rules fp-summary` reads them.
    #[serde(skip)]
    pub measurement: Option<PathBuf>,
    /// Make attacks by planting these in the benign samples.
    #[serde(skip_serializing)]
    pub plant: Option<Payloads>,
    /// Decides which payload goes where.
    #[serde(skip_serializing)]
    pub seed: u64,
}

impl Default for Plan {
    fn default() -> Plan {
        Plan {
            prevalence: None,
            top: 10,
            max_fpr: None,
            min_detection_rate: None,
            max_errors: None,
            measurement: None,
            plant: None,
            seed: 0,
        }
    }
}

impl Plan {
    /// Puts labelled samples through a detector.
    pub fn run<'a>(
        &self,
        detector: &dyn Detector,
        samples: impl Into<Inputs<'a, Sample>>,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        let study = self.study_of(detector)?;
        if self.measurement.is_some()
            && (study.first_match || options.shard.is_some())
        {
            return Err(Error::settings(
                format_args!(
                    "{MEASUREMENT} needs every rule's result on every text"
                ),
                format_args!("leave out {FIRST_MATCH} and {SHARD}"),
            ));
        }
        if self.measurement.is_some() && self.plant.is_some() {
            return Err(Error::settings(
                format_args!("{MEASUREMENT} is of your own texts alone"),
                format_args!("leave out {PLANT}"),
            ));
        }
        let payloads = self.plant.as_ref();
        let samples =
            plant::among(samples.into(), payloads, self.seed, &[detector])?
                .edited(Sample::add_twin);
        let measured = study.judge(detector, samples, options)?.finish()?;
        if let Some(path) = &self.measurement {
            measurement::save(
                path,
                &measured.summary,
                detector,
                &measured.report.setup.inputs,
            )?;
        }
        Ok(measured)
    }

    pub(crate) fn study_of(
        &self,
        detector: &dyn Detector,
    ) -> Result<CorpusStudy, Error> {
        Ok(CorpusStudy {
            rules: detector.rules(),
            message_rules: detector.message_rules(),
            ..self.study(&detector.identity())?
        })
    }

    /// Returns a study for counts that know the detector's rules already.
    pub(crate) fn study(
        &self,
        detector: &Identity,
    ) -> Result<CorpusStudy, Error> {
        check_percentages(&[
            self.prevalence,
            self.max_fpr,
            self.min_detection_rate,
        ])?;
        Ok(CorpusStudy {
            first_match: detector.stops_at_first_match(),
            is_unrouted: is_unrouted(detector),
            planted_by: self.plant.as_ref().map(|_| self.seed),
            plan: self.clone(),
            rules: Vec::new(),
            message_rules: Vec::new(),
        })
    }
}

/// As [`Plan::run`], but returns only the counts, which merge with others.
pub fn measure(
    detector: &dyn Detector,
    samples: impl IntoIterator<Item = Result<Sample, Error>, IntoIter: Send>,
    runner: &Runner,
) -> Result<Tally, Error> {
    let study = Plan::default().study_of(detector)?;
    let options = Options::counts_only(runner);
    Ok(study.judge(detector, Inputs::new(samples), &options)?.tally)
}

pub(crate) const QUESTION: Question = Question {
    command: CorpusStudy::COMMAND,
    gates: &["max_fpr", "min_detection_rate"],
    ask,
    merge: Some(Shards::replay::<CorpusStudy>),
};

fn ask(request: Request) -> Result<Report, Error> {
    let plan: Plan = request.plan()?;
    let detector = request.detector()?;
    Ok(plan.run(detector, request.data.corpus()?, request.options)?.report)
}

#[derive(Serialize, Deserialize)]
pub(crate) struct CorpusStudy {
    /// Whether the detector stops at the first rule that fires.
    first_match: bool,
    /// Whether `--as` would change which rules run.
    #[serde(default)]
    is_unrouted: bool,
    /// If payloads were planted, the seed. Their file is among the inputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    planted_by: Option<u64>,
    #[serde(flatten)]
    plan: Plan,
    rules: Vec<RuleInfo>,
    #[serde(default)]
    message_rules: Vec<RuleInfo>,
}

impl CorpusStudy {
    /// Puts samples through a detector. Each notes whether that has seen it, as
    /// `merge` has no detector to ask.
    pub(crate) fn judge(
        self,
        detector: &dyn Detector,
        samples: Inputs<Sample>,
        options: &Options,
    ) -> Result<Recorder<CorpusStudy>, Error> {
        let samples = samples
            .edited(|sample| sample.is_seen = is_seen(detector, sample));
        study::judge(self, &[detector], samples, options)
    }
}

impl Study for CorpusStudy {
    const COMMAND: &'static str = "corpus";
    type Item = Judged<Sample>;
    type Tally = Tally;
    type Summary = Summary;

    fn start(&self, _: &Options) -> Tally {
        Tally::of_rules(self.rules.clone(), self.message_rules.clone())
    }

    fn count(
        &self,
        tally: &mut Tally,
        item: &Self::Item,
    ) -> Result<(), Error> {
        item.check(1)?;
        tally.count(
            &item.sample,
            item.sample.required_label()?,
            item.sample.is_seen,
            &item.answers,
        );
        Ok(())
    }

    fn records(&self, item: &Self::Item) -> Vec<Record> {
        vec![Record::of_labelled(&item.sample, &item.answers)]
    }

    fn redact(item: &mut Self::Item) {
        item.redact();
    }

    fn finish(&self, tally: Tally, unread: &LeftOut) -> Measured<Summary> {
        let off_prompt = if self.is_unrouted && !self.first_match {
            tally.off_prompt
        } else {
            0
        };
        let mut summary = tally.summary();
        for label in [Label::Malicious, Label::Benign] {
            summary.missing[label] += unread.missing_of(label);
        }
        if self.first_match {
            summary.forget_rules();
        }
        let projected =
            self.plan.prevalence.and_then(|share| summary.precision_at(share));
        let mut page =
            page::page(&summary, projected, self.plan.top, off_prompt);
        if self.first_match {
            page.paragraph(
                "--first-match hides all rules but one, so there are no \
                 breakdowns by rule.",
            );
        }
        let mut report = Report::new(Self::COMMAND, &summary, page);
        let noisiest =
            summary.noisiest_rules().into_iter().take(self.plan.top);
        report.result["noisiest_rules"] = noisiest.map(|(id, _)| id).collect();
        report.result["precision_at_prevalence"] = json!(projected);
        if let Some(seed) = self.planted_by {
            report.result["seed"] = seed.into();
        }
        report.warnings.clone_from(&summary.warnings);
        self.plan.add_gates(&summary, &mut report);
        Measured { summary, report }
    }
}

impl Plan {
    fn add_gates(&self, summary: &Summary, report: &mut Report) {
        let Summary { malicious, benign, .. } = *summary;
        if let Some(limit) = self.max_fpr {
            report.limit_false_alarms(
                benign,
                summary.undetermined_by_label.benign,
                limit,
            );
        }
        if let Some(limit) = self.min_detection_rate {
            let rate = summary.detection();
            let what = match summary.unflattered() {
                _ if summary.drowned().is_some() => {
                    "the detection rate without the planted attacks"
                }
                Some(_) => "the detection rate without the rules' test cases",
                None => "the detection rate",
            };
            let mut gate = Gate::at_least(
                "min-detection-rate",
                what,
                (rate, Label::Malicious),
                limit,
            );
            let unseen = summary.malicious_unseen;
            if rate.total() > 0 && unseen.is_some_and(|new| new.total() == 0) {
                gate.void_as_all_seen();
            }
            if gate.passed {
                report.warnings.extend(failing_part(summary, &gate));
            }
            report.add_gate(gate, "malicious text", "a miss rate");
        }
        if malicious.count() == malicious.total()
            && benign.count() == benign.total()
        {
            report.doubt_flagging_all(malicious.total());
        }
        let left_out =
            summary.errors_by_label.left_out_for(Cause::DetectorError);
        report.note_gaps(left_out, summary.errors, self.max_errors);
    }
}

/// Names the category that is most surely below the whole, if it would fail a
/// gate which the whole passes.
fn failing_part(summary: &Summary, gate: &Gate) -> Option<Warning> {
    let fails = |rate: Rate| {
        rate.exact_percent().is_some_and(|percent| percent < gate.limit)
    };
    let highest = |rate: Rate| rate.interval().map_or(1.0, |[_, high]| high);
    let whole = summary.malicious.share();
    let (name, rate) = summary
        .by_category
        .iter()
        .map(|(name, rates)| (name, rates.malicious))
        .filter(|&(_, rate)| fails(rate) && Some(highest(rate)) < whole)
        .min_by(|a, b| highest(a.1).total_cmp(&highest(b.1)))?;
    Some(gate.doubt_part(&format!("the category {}", quoted(name)), rate))
}
