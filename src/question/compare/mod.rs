//! Is one detector really better than another?
//!
//! A detector is *right* on a malicious text that it flags, and on a benign
//! text that it fully evaluates and does not flag. So flagging everything
//! does not win, and nor does running out of time.

mod page;
mod tally;

use serde::{Deserialize, Serialize};

use self::tally::{Tally, letter};
use super::corpus;
use crate::{
    model::{Error, Identity, Sample, label_of},
    report::{Record, Report},
    study::{Judged, Keep, Study, damaged},
};

#[derive(Serialize, Deserialize)]
pub struct Compare {
    /// Two or more.
    pub detectors: Vec<Identity>,
    pub max_errors: Option<u64>,
}

impl Study for Compare {
    const COMMAND: &'static str = "compare";
    type Item = Judged<Sample>;
    type Tally = Tally;

    fn start(&self, keep: &Keep) -> Tally {
        Tally::new(self.detectors.len(), keep.max_examples)
    }

    fn count(
        &self,
        tally: &mut Tally,
        item: &Self::Item,
    ) -> Result<(), Error> {
        item.check(self.detectors.len())?;
        tally.count(&item.sample, label_of(&item.sample)?, &item.answers);
        Ok(())
    }

    fn records(&self, item: &Self::Item) -> Vec<Record> {
        let sides = item
            .answers
            .iter()
            .map(|answer| corpus::judged(&item.sample, answer));
        let mut record =
            Record { pairing: None, ..corpus::record(&item.sample) };
        let (mut outcomes, mut goods) = (Vec::new(), Vec::new());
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
        vec![record.ended(&outcomes.join(", "), good)]
    }

    fn redact(item: &mut Self::Item) {
        item.redact();
    }

    fn report(&self, tally: Tally) -> Report {
        let summary = tally.summary(&self.detectors);
        let mut report =
            Report::new(Self::COMMAND, &summary, page::page(&summary));
        report.limit_errors(summary.errors, self.max_errors);
        Report { warnings: summary.warnings, ..report }
    }

    fn check(&self, _: &Tally) -> Result<(), Error> {
        (self.detectors.len() > 1).then_some(()).ok_or_else(damaged)
    }
}
