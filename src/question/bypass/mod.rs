//! How many successful attacks went unnoticed?

mod page;
mod tally;

use serde::{Deserialize, Serialize};

pub use self::tally::{Group, Summary, Tally, Transitions, measure};
use crate::{
    model::{
        Attack, Error, Outcome, Warning, answer,
        redact::{fingerprint, redact},
    },
    report::{Gate, Record, Report},
    study::{Judged, Keep, Study},
};

#[derive(Default, Serialize, Deserialize)]
pub struct Bypass {
    pub max_bypass_rate: Option<f64>,
    pub max_errors: Option<u64>,
}

impl Study for Bypass {
    const COMMAND: &'static str = "bypass";
    type Item = Judged<Attack>;
    type Tally = Tally;

    fn start(&self, _: &Keep) -> Tally {
        Tally::default()
    }

    fn count(
        &self,
        tally: &mut Tally,
        item: &Self::Item,
    ) -> Result<(), Error> {
        item.check(1).map(|()| tally.count(&item.sample, &item.answers))
    }

    fn records(&self, item: &Self::Item) -> Vec<Record> {
        let attack = &item.sample;
        let groups = attack.groups.iter().map(|(_, name)| &**name);
        let record = Record {
            source: attack.source.clone(),
            category: Some(Vec::from_iter(groups).join(", "))
                .filter(|names| !names.is_empty()),
            original_text: attack.original.clone(),
            ..Record::new(&attack.id, "attack", &attack.perturbed)
        };
        vec![match (item.answers.first(), attack.outcome) {
            (Some(answer), _) => record
                .judged(answer, true, ["detected", "bypassed"])
                .paired_by(fingerprint(&attack.perturbed)),
            (None, Outcome::Failed) => record.ended("failed", None),
            (None, Outcome::Skipped) => record.ended("skipped", None),
            (None, _) => record.ended("source error", None),
        }]
    }

    fn redact(item: &mut Self::Item) {
        redact(&mut item.sample.perturbed);
        item.sample.original.iter_mut().for_each(redact);
        item.answers.iter_mut().for_each(answer::redact);
    }

    fn report(&self, tally: Tally) -> Report {
        let summary = tally.summary();
        let mut report =
            Report::new(Self::COMMAND, &summary, page::page(&summary));
        report.warnings = tally.warnings();
        if let Some(limit) = self.max_bypass_rate {
            let rate = summary.bypassed();
            report.gates.push(Gate::at_most(
                "max-bypass-rate",
                "the bypass rate",
                rate,
                limit,
            ));
            report.warnings.extend(Warning::too_few(
                "successful attack",
                rate.total(),
                "a bypass rate",
                limit,
            ));
        }
        report.limit_errors(
            summary.errors + summary.original_errors,
            self.max_errors,
        );
        report
    }
}
