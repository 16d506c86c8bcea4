//! Reports for programs. This is a stored format: keys may be added, and none
//! may be removed or change its meaning. `docs/report.schema.json` lists them.

use std::{
    collections::BTreeMap,
    io,
    io::{BufWriter, Write},
};

use serde::Serialize;
use serde_json::{Value, value::RawValue};
use simdutf8::basic::from_utf8;

use super::{
    changes::Changes,
    contents::{Report, StoredShard, Timings},
    gate::Gate,
    hidden::is_hidden,
    located::LocatedVerdicts,
    outcomes::Outcomes,
    record::Record,
};
use crate::{
    input::Input,
    model::{Identity, Warning},
};

pub const SCHEMA_VERSION: u64 = 1;

#[derive(Serialize)]
struct Envelope<'a> {
    schema_version: u64,
    slipgauge_version: &'a str,
    command: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    headline: Option<String>,
    #[serde(flatten)]
    verbatim: &'a BTreeMap<&'a str, Box<RawValue>>,
    #[serde(flatten)]
    result: &'a Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    results: Option<&'a LocatedVerdicts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<&'a Identity>,
    /// A command with several detectors lists them in its result.
    #[serde(skip_serializing_if = "Option::is_none")]
    detector: Option<&'a Identity>,
    /// One entry for each detector, in order.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    detector_counts: &'a [BTreeMap<String, u64>],
    inputs: &'a [Input],
    left_out: BTreeMap<String, u64>,
    missing_evidence: u64,
    truncated: bool,
    redacted: bool,
    warnings: Vec<&'a Warning>,
    gates: &'a [Gate],
    #[serde(skip_serializing_if = "Option::is_none")]
    timings: Option<&'a Timings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    against: Option<&'a Changes>,
    #[serde(flatten)]
    samples: Option<Samples<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<&'a StoredShard>,
}

#[derive(Serialize)]
struct Samples<'a> {
    examples: Vec<&'a Record>,
    examples_omitted: u64,
    outcomes: &'a Outcomes,
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let setup = &report.setup;
    let envelope = Envelope {
        schema_version: SCHEMA_VERSION,
        slipgauge_version: env!("CARGO_PKG_VERSION"),
        command: report.command,
        headline: report.headline(),
        verbatim: &report.verbatim,
        result: &report.result,
        results: report.located.as_ref(),
        agent: setup.agent.as_ref(),
        detector: setup
            .detectors
            .first()
            .filter(|_| setup.detectors.len() == 1),
        detector_counts: &setup.counts,
        inputs: &setup.inputs,
        left_out: report.left_out(),
        missing_evidence: report.missing_evidence(),
        truncated: setup.inputs.iter().any(|input| input.truncated),
        redacted: report.redacted,
        warnings: report.warnings().collect(),
        gates: &report.gates,
        timings: report.timings.as_ref(),
        against: report.against.as_ref(),
        samples: report.ledger.as_ref().map(|ledger| Samples {
            examples: ledger.examples(),
            examples_omitted: ledger.omitted(),
            outcomes: &ledger.outcomes,
        }),
        shard: report.shard.as_ref(),
    };
    write_pretty(&envelope, out)
}

pub fn write_pretty(
    value: &impl Serialize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut out = BufWriter::new(Escaping(out));
    serde_json::to_writer_pretty(&mut out, value)?;
    out.write_all(b"\n")?;
    out.flush()
}

pub fn write_line(
    value: &impl Serialize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut line = Vec::with_capacity(1024);
    serde_json::to_writer(&mut line, value)?;
    line.push(b'\n');
    Escaping(out).write_all(&line)
}

/// Writes as `\u` escapes the characters beyond ASCII that act on a terminal.
/// They occur only in strings, and every write ends at a whole character.
struct Escaping<W>(W);

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.iter().copied().fold(0, u8::max) < 0x7F {
            return self.0.write_all(bytes).map(|()| bytes.len());
        }
        let mut rest = from_utf8(bytes).map_err(io::Error::other)?;
        let is_escaped = |c: char| c >= '\x7F' && is_hidden(c);
        while let Some((at, found)) = rest.match_indices(is_escaped).next() {
            self.0.write_all(&rest.as_bytes()[..at])?;
            for unit in found.encode_utf16() {
                write!(self.0, "\\u{unit:04x}")?;
            }
            rest = &rest[at + found.len()..];
        }
        self.0.write_all(rest.as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
