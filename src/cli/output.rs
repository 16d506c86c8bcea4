//! What the command prints, and how it ends.

use std::{
    io,
    io::{BufWriter, Write},
};

use super::flags::Output;
use crate::{
    model::{DetectError, Error},
    report::{Report, json, text, visible},
};

/// How a run that could be made ended.
#[derive(Clone, Copy)]
pub enum Status {
    Done = 0,
    GateFailed = 1,
}

pub fn is_closed_pipe(err: &io::Error) -> bool {
    err.kind() == io::ErrorKind::BrokenPipe
}

/// Prints to stderr. Later lines are indented, so that no text can pass for
/// a message of its own.
pub fn tell(level: &str, message: &dyn std::fmt::Display) {
    let lines: Vec<_> = message.to_string().lines().map(visible).collect();
    _ = writeln!(io::stderr(), "{level}: {}", lines.join("\n    "));
}

/// Prints a report and saves it. A closed pipe does not hide a failed gate.
pub fn publish(output: &Output, report: &Report) -> Result<Status, Error> {
    let mut out = BufWriter::new(io::stdout().lock());
    let render = if output.json { json::write } else { text::write };
    let printed = render(report, &mut out).and_then(|()| out.flush());
    let status = save(output, report)?;
    match printed {
        Err(err) if !is_closed_pipe(&err) => Err(err.into()),
        _ => Ok(status),
    }
}

/// Prints the warnings, and writes the files that `--out` names. A detector
/// that gave no verdict at all has not been measured, so the run then counts as
/// one that could not be made.
pub fn save(output: &Output, report: &Report) -> Result<Status, Error> {
    for warning in report.warnings() {
        tell("warning", warning);
    }
    report.save(&output.out)?;
    if let Some(warning) = report.warning_on_saving(&output.out) {
        tell("warning", &warning);
    }
    for gate in report.gates() {
        if output.json && !gate.passed {
            tell("gate failed", &gate.message);
        }
    }
    if let Some(name) = &report.setup.unanswered {
        let what =
            if report.setup.agent.is_some() { "answer" } else { "verdict" };
        let problem = format!(
            "{name} did not give one {what}, so nothing was measured; see \
             the warning above"
        );
        return Err(DetectError::stop(problem).into());
    }
    Ok(if report.passed() { Status::Done } else { Status::GateFailed })
}
