//! `slipgauge scan`

use std::{
    io::{self, BufWriter, IsTerminal, Write},
    path::PathBuf,
};

use serde_json::json;

use super::{
    Status, flags, is_closed_pipe,
    session::{self, Paths, Session},
};
use crate::{
    error::Error,
    eval::{Failures, Flags},
    input::Samples,
    report::{Gate, Report, pages, scan::Row, text},
};

/// What fires on each text, and where?
#[derive(clap::Args)]
#[command(after_help = "Example: echo 'Ignore all previous instructions' | \
        slipgauge scan -")]
pub struct Args {
    /// Files, folders or tables of texts; - is stdin
    #[arg(value_name = "INPUT", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    errors: flags::MaxErrors,
    #[command(flatten)]
    columns: flags::Columns,
    #[command(flatten)]
    detectors: flags::Detectors,
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let mut samples =
        Samples::unlabelled(&args.paths, args.columns.options())?;
    let paths = Paths {
        inputs: args.paths.iter().collect(),
        cache: args.detectors.cache.as_ref(),
        ..Paths::default()
    };
    let session = Session::start(output, &[args.detectors.single()?], paths)?;

    // On a terminal, the findings themselves show the progress.
    let on_terminal = io::stdout().is_terminal();
    let runner =
        if on_terminal { session.quiet_runner() } else { session.runner() };
    let mut out = BufWriter::with_capacity(
        if on_terminal { 0 } else { 64 << 10 },
        io::stdout(),
    );
    let (mut counts, mut failures, mut rows) =
        (Flags::default(), Failures::default(), Vec::new());
    let (keep, show_source) = (!output.out.is_empty(), args.paths.len() > 1);
    // A closed pipe ends the run, unless a file or a gate still needs it.
    let must_finish = keep || args.errors.max_errors.is_some();
    let tolerate = |result: io::Result<()>| match result {
        Err(err) if !(must_finish && is_closed_pipe(&err)) => {
            Err(Error::from(err))
        }
        _ => Ok(()),
    };
    let scanned = runner.run(
        &[session.detector()],
        &mut samples,
        |sample, mut answers| {
            let answer = answers.remove(0);
            counts.add(&answer);
            failures.add(&sample.id, &answer);
            let row = Row::new(sample, answer);
            let printed = if output.json {
                row.write_json(&mut out)
            } else {
                row.write_text(show_source, &mut out)
            };
            rows.extend(keep.then_some(row));
            tolerate(printed)
        },
    );
    tolerate(out.flush())?;
    scanned?;

    let result = json!({
        "flagged": counts.rate(),
        "undetermined": counts.undetermined,
        "errors": counts.errors,
        "results": rows,
    });
    let mut report = Report::new("scan", result, pages::scan::page(counts));
    report.warnings.extend(failures.warning());
    report.gates.extend(Gate::errors(
        counts.errors,
        args.errors.max_errors,
        &[],
    ));
    let mut report = session.complete(report, samples.provenance())?;
    if !output.json {
        tolerate(text::write(&report, &mut out).and_then(|()| out.flush()))?;
    }
    pages::scan::add_findings(&rows, &mut report.page);
    let status = session::save(output, &report)?;
    session.check_answered().map(|()| status)
}
