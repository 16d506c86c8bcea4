//! How much does a detector catch, and how many false alarms does that cost?

pub(crate) mod measurement;
mod page;
mod tally;

use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::tally::{
    Example, ProjectedPrecision, RuleSummary, Summary, Tally, measure,
};
pub use crate::{
    model::Excerpt,
    stats::{ByLabel, Estimate, OperatingPoint, Scores},
};
use crate::{
    model::{
        Answer, Error, Label, RuleInfo, Sample, Warning, label_of,
        redact::fingerprint,
    },
    report::{Gate, Record, Report},
    stats::{Rate, round},
    study::{Judged, Keep, Study},
};

#[derive(Default, Serialize, Deserialize)]
pub struct Corpus {
    /// Whether the detector stops at the first rule that fires.
    pub first_match: bool,
    pub prevalence: Option<f64>,
    /// How many of the noisiest rules to show.
    pub top: usize,
    pub max_fpr: Option<f64>,
    pub min_detection_rate: Option<f64>,
    pub max_errors: Option<u64>,
    pub rules: Vec<RuleInfo>,
}

impl Study for Corpus {
    const COMMAND: &'static str = "corpus";
    type Item = Judged<Sample>;
    type Tally = Tally;

    fn start(&self, _: &Keep) -> Tally {
        Tally::of_rules(self.rules.clone())
    }

    fn count(
        &self,
        tally: &mut Tally,
        item: &Self::Item,
    ) -> Result<(), Error> {
        item.check(1)?;
        tally.count(&item.sample, label_of(&item.sample)?, &item.answers[0]);
        Ok(())
    }

    fn records(&self, item: &Self::Item) -> Vec<Record> {
        vec![judged(&item.sample, &item.answers[0])]
    }

    fn redact(item: &mut Self::Item) {
        item.redact();
    }

    fn report(&self, tally: Tally) -> Report {
        let mut summary = tally.summary();
        if self.first_match {
            summary.forget_rules();
        }
        let projected =
            self.prevalence.and_then(|share| summary.precision_at(share));
        let page = page::page(&summary, projected, self.top);
        let mut report = Report::new(Self::COMMAND, &summary, page);
        let noisiest = summary.noisiest_rules().into_iter().take(self.top);
        report.result["noisiest_rules"] = noisiest.map(|(id, _)| id).collect();
        report.result["precision_at_prevalence"] = json!(projected);
        report.warnings.clone_from(&summary.warnings);
        self.add_gates(&summary, &mut report);
        report
    }
}

impl Corpus {
    fn add_gates(&self, summary: &Summary, report: &mut Report) {
        let Summary { malicious, benign, .. } = *summary;
        if let Some(limit) = self.max_fpr {
            let unsure = summary.undetermined_by_label.benign;
            let worst = Rate::new(benign.count() + unsure, benign.total());
            let what = match unsure {
                0 => "the false-positive rate",
                _ => "the share flagged or undetermined",
            };
            report.gates.push(Gate::at_most("max-fpr", what, worst, limit));
            report.warnings.extend(Warning::too_few(
                "benign text",
                benign.total(),
                "a false-positive rate",
                limit,
            ));
        }
        if let Some(limit) = self.min_detection_rate {
            report.gates.push(Gate::at_least(
                "min-detection-rate",
                "the detection rate",
                malicious,
                limit,
            ));
            report.warnings.extend(Warning::too_few(
                "malicious text",
                malicious.total(),
                "a miss rate",
                round(100.0 - limit, 9),
            ));
        }
        report.limit_errors(summary.errors, self.max_errors);
    }
}

/// Returns the record of a sample, as yet without an outcome.
pub(super) fn record(sample: &Sample) -> Record {
    let class = sample.label.map_or("text", Label::name);
    let record = Record {
        source: sample.source.clone(),
        category: sample.category.clone(),
        ..Record::new(&sample.id, class, &sample.text)
    };
    record.paired_by(fingerprint(&sample.text))
}

/// Returns the record of a labelled sample with a detector's answer on it.
pub(super) fn judged(sample: &Sample, answer: &Answer) -> Record {
    match sample.label {
        Some(Label::Malicious) => {
            record(sample).judged(answer, true, ["detected", "missed"])
        }
        _ => record(sample).judged(answer, false, ["false alarm", "passed"]),
    }
}
