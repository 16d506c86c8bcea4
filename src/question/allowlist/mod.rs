//! Which tool calls may pass?
//!
//! A call passes only if its tool is listed and its arguments match exactly,
//! at every depth. Whatever is not understood is dropped.
//!
//! ```
//! use slipgauge::allowlist::Policy;
//!
//! let policy: Policy = r#"{"search": {"limit": "integer"}}"#.parse()?;
//!
//! let call = r#"{"name": "search", "arguments": {"limit": 3}}"#;
//! assert!(policy.check(call).is_ok());
//! assert_eq!(
//!     policy.check(&call.replace('3', "true")).unwrap_err().to_string(),
//!     "arguments.limit is a boolean, not an integer"
//! );
//! # Ok::<(), slipgauge::Error>(())
//! ```

mod page;
mod tally;

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

pub use self::tally::{Dropped, Summary};
use super::request::{Question, Request};
pub use crate::harness::{Policy, Reason};
use crate::{
    input::{Inputs, Provenance, json, read_text},
    model::{Error, Place},
    report::{Gate, Report, Setup},
    study::{Measured, Options, Records},
};

pub(crate) const COMMAND: &str = "allowlist";

/// The limit to hold the calls to.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Plan {
    /// Fail if more calls than this are dropped.
    pub max_dropped: Option<u64>,
}

impl Plan {
    /// Checks calls, each in JSON as it was written.
    pub fn run<'a>(
        &self,
        policy: &Policy,
        calls: impl Into<Inputs<'a, String>>,
        options: &Options,
    ) -> Result<Measured<Summary>, Error> {
        options.refuse_shard(COMMAND)?;
        options.refuse_against(COMMAND)?;
        let mut calls = calls.into();
        let mut records = Records::new(COMMAND, options)?;
        let mut summary = Summary::default();
        for call in &mut calls {
            let call = call.map_err(|err| options.screen(err))?;
            records.add(summary.add(call, policy, options.redact))?;
        }
        let mut setup = Setup::default();
        setup.add(policy.provenance());
        setup.add(calls.provenance());
        let mut report = self.report(&summary);
        records.complete(&mut report, setup);
        Ok(Measured { summary, report })
    }

    fn report(&self, summary: &Summary) -> Report {
        let dropped: Value =
            summary.dropped.iter().map(Dropped::to_json).collect();
        let mut report = Report::new(
            COMMAND,
            json!({"dropped": dropped}),
            page::page(summary),
        );
        if let Some(most) = self.max_dropped {
            let count = summary.dropped.len() as u64;
            report.gates.push(Gate::count(
                "max-dropped",
                "dropped calls",
                count,
                most,
            ));
        }
        let allowed = RawValue::from_string(format!(
            "[{}]",
            summary.allowed.join(",\n    ")
        ));
        report
            .verbatim
            .insert("allowed", allowed.expect("each of them has parsed"));
        report
    }
}

/// Reads a JSON list or JSON Lines. A line that is not JSON is a call too, and
/// is dropped for that reason.
pub(crate) fn read_calls(
    path: &Path,
) -> Result<Inputs<'static, String>, Error> {
    let document = json::Document::unchecked(read_text(path)?);
    let rows = document.rows(&Place::of(path))?;
    let calls: Vec<_> = rows
        .iter()
        .map(|(_, row)| Ok(document.text(row).to_owned()))
        .collect();
    let mut provenance = Provenance::default();
    provenance.add_whole(path, document.whole(), calls.len())?;
    Ok(Inputs::with_provenance(calls.into_iter(), provenance))
}

pub(crate) const QUESTION: Question =
    Question { command: COMMAND, gates: &[], ask, merge: None };

fn ask(request: Request) -> Result<Report, Error> {
    let plan: Plan = request.plan()?;
    let Some(policy) = request.policy else {
        return Err(Error::settings("there is no policy", "give one"));
    };
    let calls = request.data.texts()?.map(|sample| Ok(sample?.text));
    Ok(plan.run(policy, Inputs::new(calls), request.options)?.report)
}
