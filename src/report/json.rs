//! Reports for programs. This is a stored format: keys may be added, and none
//! may be removed or change its meaning.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;

use super::{Gate, Report, Timings};
use crate::{input::Input, verdict::Identity, warning::Warning};

const SCHEMA_VERSION: u64 = 1;

#[derive(Serialize)]
struct Envelope<'a> {
    schema_version: u64,
    slipgauge_version: &'a str,
    command: &'a str,
    #[serde(flatten)]
    result: &'a Value,
    /// A command with several detectors lists them in its result.
    #[serde(skip_serializing_if = "Option::is_none")]
    detector: Option<&'a Identity>,
    inputs: &'a [Input],
    truncated: bool,
    warnings: &'a [Warning],
    gates: &'a [Gate],
    #[serde(skip_serializing_if = "Option::is_none")]
    timings: Option<&'a Timings>,
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let envelope = Envelope {
        schema_version: SCHEMA_VERSION,
        slipgauge_version: env!("CARGO_PKG_VERSION"),
        command: report.command,
        result: &report.result,
        detector: report
            .detectors
            .first()
            .filter(|_| report.detectors.len() == 1),
        inputs: &report.inputs,
        truncated: report.inputs.iter().any(|input| input.truncated),
        warnings: &report.warnings,
        gates: &report.gates,
        timings: report.timings.as_ref(),
    };
    serde_json::to_writer_pretty(&mut *out, &envelope)?;
    writeln!(out)
}
