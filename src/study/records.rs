//! The records of a run's samples, as far as they are wanted.

use super::{against::Against, migrate, options::Options};
use crate::{
    model::{
        Error, Warning,
        setting::{AGAINST, FAIL_ON_REGRESSION},
    },
    report::{GateOn, Ledger, Record, Report, Setup},
};

pub struct Records {
    pub ledger: Ledger,
    is_kept: bool,
    is_redacted: bool,
    max_examples: usize,
    gate_on: GateOn,
    against: Option<Against>,
}

impl Records {
    pub fn new(command: &str, options: &Options) -> Result<Records, Error> {
        let against = match &options.against {
            Some(_) if options.shard.is_some() => {
                return Err(Error::settings(
                    format_args!("{AGAINST} would see only this shard"),
                    "give it to `slipgauge merge`",
                ));
            }
            Some(path) => {
                let against = Against::load(path, options.fail_on_regression)?;
                against.check(command)?;
                Some(against)
            }
            None if options.fail_on_regression.is_some() => {
                return Err(Error::settings(
                    format_args!(
                        "{FAIL_ON_REGRESSION} has no report to go by"
                    ),
                    format_args!("name one with {AGAINST}"),
                ));
            }
            None => None,
        };
        Ok(Records {
            ledger: Ledger::new(options.most_examples(), options.rows),
            is_kept: options.records,
            is_redacted: options.redact,
            max_examples: options.most_examples(),
            gate_on: options.gate_on.unwrap_or_default(),
            against,
        })
    }

    /// Reports whether anything would come of making a record.
    pub fn are_wanted(&self) -> bool {
        self.is_kept || self.against.is_some()
    }

    /// As [`Against::gate_only`].
    pub fn gate_only(&mut self, prefix: &str) {
        if let Some(against) = &mut self.against {
            against.gate_only(prefix);
        }
    }

    pub fn add(&mut self, record: Record) -> Result<(), Error> {
        if let Some(against) = &mut self.against {
            against.add(&record);
        }
        Ok(self.ledger.add(record)?)
    }

    /// Adds to a question's own report all that every report has.
    pub fn complete(self, report: &mut Report, setup: Setup) {
        if let Some(against) = self.against {
            let (changes, gate) =
                against.finish(self.max_examples, report.missing_with(&setup));
            report.against = Some(changes);
            report.gates.extend(gate);
        }
        report.ledger = self.is_kept.then_some(self.ledger);
        report.redacted = self.is_redacted;
        let mut warnings = setup.warnings.iter().chain(&report.warnings);
        if let Some(reason) = warnings.find_map(voids_gates) {
            report.gates.iter_mut().for_each(|gate| gate.void(reason));
        }
        report.settle(setup, self.gate_on);
    }
}

/// Returns why no gate may pass on a run that has this warning, if none may.
fn voids_gates(warning: &Warning) -> Option<&'static str> {
    match warning.kind() {
        "cached_replies" => {
            Some("it rests on cached replies of an agent that has no version")
        }
        _ => migrate::voids_gates(warning),
    }
}
