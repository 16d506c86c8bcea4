//! `slipgauge scan`

use std::{
    io,
    io::{BufWriter, IsTerminal, Write},
    path::PathBuf,
};

use super::{
    flags,
    output::{Status, is_closed_pipe, save, tell},
    paths::Paths,
    session::Session,
};
use crate::{
    input::{Dataset, Lines, Piped, is_stdin},
    model::Error,
    question::scan::{Plan, page},
    report::{json, line, text},
    study::Options,
};

/// What fires on each text, and where?
#[derive(clap::Args)]
#[command(after_help = "Example: echo 'Ignore all previous instructions' | \
        slipgauge scan -

As a sidecar, `slipgauge scan - --json --format jsonl` answers each line, such \
        as {\"text\": \"Hello\", \"role\": \"tool\"}, as it arrives.")]
pub struct Args {
    /// Files, folders or tables of texts; - is stdin
    #[arg(value_name = "INPUT", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    errors: flags::MaxErrors,
    #[command(flatten)]
    since: flags::Since,
    #[command(flatten)]
    shard: flags::ShardFlag,
    #[command(flatten)]
    columns: flags::Columns,
    #[command(flatten)]
    detectors: flags::Detectors,
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let samples = Dataset::of(&args.paths, args.columns.options()).texts()?;
    let paths =
        Paths::reading(&args.paths).since(&args.since).allow_sarif(true);
    let session = Session::with_one(output, &args.detectors, paths)?;
    let plan = Plan { max_errors: args.errors.max_errors };
    let lines = if output.json { requests(&args)? } else { None };

    // On a terminal, the findings themselves show the progress.
    let on_terminal = io::stdout().is_terminal();
    let options = if on_terminal || lines.is_some() {
        output.options()
    } else {
        session.options()
    };
    // What is printed streams, so only a file needs the rows to be kept.
    let options = Options {
        records: !output.out.is_empty(),
        shard: args.shard.shard,
        ..args.since.apply(options)
    };

    // A closed pipe ends the run, unless a file or a gate still needs it.
    let must_finish = options.records
        || options.against.is_some()
        || plan.max_errors.is_some();
    let tolerate = |result: io::Result<()>| match result {
        Err(err) if !(must_finish && is_closed_pipe(&err)) => {
            Err(Error::from(err))
        }
        _ => Ok(()),
    };
    let capacity = if on_terminal || lines.is_some() { 0 } else { 256 << 10 };
    let mut out = BufWriter::with_capacity(capacity, io::stdout());
    let detector = session.detector();
    let measured = match lines {
        Some(lines) => {
            plan.serve(detector, lines, &options, &mut |response| {
                let written = json::write_line(response, &mut out);
                tolerate(written.and_then(|()| out.flush()))
            })
        }
        None => plan.stream(detector, samples, &options, &mut |row| {
            if output.json {
                tolerate(line::write(row, &mut out))
            } else {
                tolerate(page::write_row(row, args.paths.len() > 1, &mut out))
            }
        }),
    };
    tolerate(out.flush())?;

    let report = session.finish(measured?.report);
    if !output.json {
        tolerate(text::write(&report, &mut out).and_then(|()| out.flush()))?;
    }
    save(output, &report)
}

/// Returns the lines of stdin, if they are to be answered one by one.
fn requests(args: &Args) -> Result<Option<Lines>, Error> {
    let is_piped = matches!(&args.paths[..], [path] if is_stdin(path));
    if !is_piped || args.shard.shard.is_some() {
        return Ok(None);
    }
    match Piped::open(&args.columns.options())? {
        Piped::Requests(lines) => return Ok(Some(*lines)),
        Piped::File => {}
        Piped::StalledFile => tell(
            "warning",
            &"the first line is no JSON object, so stdin is read to its end; \
              for an answer to each line, give --format jsonl or lines",
        ),
    }
    Ok(None)
}
