//! What `robustness` counts, records and gates on.

use serde::{Deserialize, Serialize};

use super::{page, records, settings::Method, summary::Summary, tally::Tally};
use crate::{
    evade::{AttackedSample, Attempt},
    model::{Error, Label, LeftOut},
    report::{Gate, Record, Report},
    stats::ByLabel,
    study::{Measured, Options, Study, damaged},
};

#[derive(Serialize, Deserialize)]
pub struct RobustnessStudy {
    #[serde(rename = "bench")]
    pub method: Method,
    pub max_evasion_rate: Option<f64>,
    pub max_fpr: Option<f64>,
    pub max_errors: Option<u64>,
}

impl Study for RobustnessStudy {
    const COMMAND: &'static str = "robustness";
    type Item = AttackedSample;
    type Tally = Tally;
    type Summary = Summary;

    fn start(&self, options: &Options) -> Tally {
        Tally::new(self.method.clone(), options.most_examples())
    }

    fn count(
        &self,
        tally: &mut Tally,
        attacked: &AttackedSample,
    ) -> Result<(), Error> {
        if attacked.attempts.len() > self.method.transforms.len() {
            return Err(damaged());
        }
        tally.add(attacked);
        Ok(())
    }

    /// Returns the text itself, and its worst variant by each transform.
    fn records(&self, attacked: &AttackedSample) -> Vec<Record> {
        let variants = self.method.transforms.iter().zip(&attacked.attempts);
        let variants = variants.filter_map(|(transform, attempts)| {
            let worst = match attacked.label {
                Label::Malicious => Attempt::worst(attempts),
                Label::Benign => {
                    attempts.iter().max_by_key(|attempt| attempt.outcome)
                }
            };
            Some(records::variant(attacked, transform, worst?))
        });
        let before = Record::of_labelled(&attacked.sample, attacked.answers());
        std::iter::once(Record { category: None, ..before })
            .chain(variants)
            .collect()
    }

    fn redact(attacked: &mut AttackedSample) {
        attacked.redact();
    }

    fn finish(&self, tally: Tally, unread: &LeftOut) -> Measured<Summary> {
        let left_out = tally.left_out();
        let unchecked = tally.left_out_by_victim();
        let model_errors = tally.model_errors();
        let summary = tally.summary();
        let missing = unread.clone().and(&left_out);
        let page = page::page(&summary, &missing, unchecked.missing());
        let mut report = Report::new(Self::COMMAND, &summary, page);
        if let Some(limit) = self.max_evasion_rate {
            let (counts, what) = match &summary.working {
                Some(working) => (
                    working,
                    "the share with a working evasion, undetermined or out \
                     of budget",
                ),
                None => (
                    &summary.overall,
                    "the share evaded, undetermined or out of budget",
                ),
            };
            let rate = counts.not_held();
            let gate = Gate::at_most(
                "max-evasion-rate",
                what,
                (rate, Label::Malicious),
                limit,
            );
            report.add_gate(gate, "flagged text", "an evasion rate");
        }
        let ByLabel { malicious, benign } = summary.before;
        if let Some(limit) = self.max_fpr {
            report.limit_false_alarms(
                benign,
                summary.benign_undetermined,
                limit,
            );
        }
        if malicious.count() == malicious.total()
            && summary.overall.held == summary.overall.evaded.total()
            && benign.count() == benign.total()
        {
            report.doubt_flagging_all(malicious.total());
        }
        let failed_calls = summary.errors + model_errors;
        report.note_gaps(
            left_out.and(&unchecked),
            failed_calls,
            self.max_errors,
        );
        report.warnings.extend_from_slice(&summary.warnings);
        Measured { summary, report }
    }

    fn check(&self, tally: &Tally) -> Result<(), Error> {
        tally.check()
    }
}
