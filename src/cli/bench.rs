//! `slipgauge bench`

use std::path::PathBuf;

use super::{flags, output::Status, paths::Paths, session::Session};
use crate::{
    model::Error,
    question::bench::{Bench, Plan},
    study::Options,
};

/// Which defence should we deploy?
///
/// Runs every detector of a file on every set of texts in it, and ranks them at one budget of
/// false alarms. This is a whole file; it plants attacks in your own benign texts, as
/// any file without attacks does:
///
///   max_fpr = 1.0
///
///   [[detector]]
///   name = "rules"
///   use = "atr"
///
///   [[set]]
///   name = "support chats"
///   benign = ["chats.jsonl"]
///   plant = true
#[derive(clap::Args)]
#[command(
    verbatim_doc_comment,
    after_help = "Example: slipgauge bench bench.toml --cache verdicts.db --out bench.html"
)]
pub struct Args {
    /// The detectors, the sets and the budget
    #[arg(value_name = "FILE.toml")]
    file: PathBuf,
    /// Decides where payloads go, and how texts are disguised
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Keep verdicts in this file, so that a later or a killed run does not ask for them again
    #[arg(long, value_name = "FILE")]
    cache: Option<PathBuf>,
    /// Write the recommended detector, for --detector, and fail if there is none
    #[arg(long, value_name = "FILE.toml")]
    write: Option<PathBuf>,
    /// Take this budget in place of the file's, and fail if the deployed detector, or else the best, is over it
    #[arg(long, value_name = "PCT", value_parser = flags::percent, help_heading = "Gates")]
    max_fpr: Option<f64>,
    /// Fail unless that detector is within the budget, and catches this percentage as a mean over the sets
    #[arg(long, value_name = "PCT", value_parser = flags::percent, help_heading = "Gates")]
    min_detection_rate: Option<f64>,
    #[command(flatten)]
    evidence: flags::Evidence,
    #[command(flatten)]
    errors: flags::MaxErrors,
    #[command(flatten)]
    since: flags::Since,
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let bench = Bench::read(&args.file)?;
    let paths = Paths::reading(bench.sources())
        .since(&args.since)
        .writing(&args.cache)
        .writing(&args.write);
    let session = Session::start(output, &[], &None, paths)?;
    let plan = Plan {
        max_fpr: args.max_fpr,
        min_detection_rate: args.min_detection_rate,
        max_errors: args.errors.max_errors,
        seed: args.seed,
        cache: args.cache,
        write: args.write,
        timings: output.timings,
    };
    let options = args.since.apply(args.evidence.apply(session.options()));
    // Its CSV has a row for each cell.
    let options = Options { rows: false, ..options };
    session.publish(plan.run(&bench, &options)?.report)
}
