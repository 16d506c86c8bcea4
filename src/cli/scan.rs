//! `slipgauge scan`

use std::{
    io,
    io::{BufWriter, IsTerminal, Write},
    path::PathBuf,
};

use super::{
    Status, flags, is_closed_pipe, session,
    session::{Paths, Session},
};
use crate::{
    input::Samples,
    model::Error,
    question::scan::{Scan, Scanned},
    report::{json, text},
    study::{Keep, Recorder, Study},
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
    pipeline: flags::Pipeline,
    #[command(flatten)]
    columns: flags::Columns,
    #[command(flatten)]
    detectors: flags::Detectors,
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let mut samples =
        Samples::unlabelled(&args.paths, args.columns.options())?;
    let paths = Paths::reading(&args.paths)
        .cached_by(&args.detectors.choice)
        .since(&args.pipeline.since);
    let session = Session::start(
        Scan::COMMAND,
        output,
        &[args.detectors.single()?],
        paths,
    )?;
    // What is printed streams, so only a file needs the rows to be kept.
    let keep = Keep {
        records: !output.out.is_empty(),
        ..args.pipeline.keep(output)?
    };
    // A closed pipe ends the run, unless a file or a gate still needs it.
    let max_errors = args.errors.max_errors;
    let must_finish =
        keep.records || keep.against.is_some() || max_errors.is_some();
    let mut recorder = Recorder::new(Scan { max_errors }, keep)?;

    // On a terminal, the findings themselves show the progress.
    let on_terminal = io::stdout().is_terminal();
    let runner =
        if on_terminal { session.quiet_runner() } else { session.runner() };
    let mut out = BufWriter::with_capacity(
        if on_terminal { 0 } else { 64 << 10 },
        io::stdout(),
    );
    let tolerate = |result: io::Result<()>| match result {
        Err(err) if !(must_finish && is_closed_pipe(&err)) => {
            Err(Error::from(err))
        }
        _ => Ok(()),
    };
    let own = recorder.part().select(&mut samples);
    let scanned = runner.run(&session.detectors(), own, |sample, answers| {
        let mut item = Scanned::new(sample, answers);
        recorder.screen(&mut item);
        tolerate(match output.json {
            true => json::write_line(&item.row, &mut out),
            false => item.row.write_text(args.paths.len() > 1, &mut out),
        })?;
        recorder.add(item)
    });
    tolerate(out.flush())?;
    scanned?;

    let report =
        session.timed(recorder.finish(session.close(samples.provenance())?)?);
    if !output.json {
        tolerate(text::write(&report, &mut out).and_then(|()| out.flush()))?;
    }
    let status = session::save(output, &report)?;
    session.check_answered().map(|()| status)
}
