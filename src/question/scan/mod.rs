//! What fires on each text, and where?

mod page;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::corpus;
use crate::{
    model::{Answer, Error, Sample},
    report::{Record, Report, Row},
    stats::{Failures, Flags},
    study::{Judged, Keep, Study},
};

#[derive(Serialize, Deserialize)]
pub struct Scan {
    pub max_errors: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct Scanned {
    judged: Judged<Sample>,
    /// Made at once, as its lines and excerpts need the text.
    pub row: Row,
}

#[derive(Default)]
pub struct Tally {
    flags: Flags,
    failures: Failures,
    /// `None` if no report lists them.
    rows: Option<Vec<Row>>,
}

impl Scanned {
    pub fn new(sample: Sample, answers: Vec<Answer>) -> Scanned {
        let row = Row::new(&sample, &answers[0]);
        Scanned { judged: Judged { sample, answers }, row }
    }
}

impl Study for Scan {
    const COMMAND: &'static str = "scan";
    type Item = Scanned;
    type Tally = Tally;

    fn start(&self, keep: &Keep) -> Tally {
        Tally { rows: keep.records.then(Vec::new), ..Tally::default() }
    }

    fn count(&self, tally: &mut Tally, item: &Scanned) -> Result<(), Error> {
        item.judged.check(1)?;
        tally.flags.add(&item.judged.answers[0]);
        tally.failures.add(&item.row.id, &item.judged.answers[0]);
        tally.rows.iter_mut().for_each(|rows| rows.push(item.row.clone()));
        Ok(())
    }

    /// A flag is bad news here: these are texts that one hopes are clean.
    fn records(&self, item: &Scanned) -> Vec<Record> {
        let Judged { sample, answers } = &item.judged;
        vec![corpus::record(sample).judged(
            &answers[0],
            false,
            ["flagged", "not flagged"],
        )]
    }

    fn redact(item: &mut Scanned) {
        item.judged.redact();
        item.row.redact();
    }

    fn report(&self, tally: Tally) -> Report {
        let (flags, rows) = (tally.flags, tally.rows.unwrap_or_default());
        let mut report =
            Report::new(Self::COMMAND, (), page::page(flags, &rows));
        report.result = json!({
            "flagged": flags.rate(),
            "undetermined": flags.undetermined,
            "errors": flags.errors,
            "results": rows,
        });
        report.warnings.extend(tally.failures.warning());
        report.limit_errors(flags.errors, self.max_errors);
        Report { scanned: rows, ..report }
    }
}
