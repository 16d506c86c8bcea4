//! `slipgauge bypass`

use std::path::PathBuf;

use super::{flags, output::Status, paths::Paths, session::Session};
use crate::{input::Dataset, model::Error, question::bypass::Plan};

/// How many successful attacks went unnoticed?
#[derive(clap::Args)]
#[command(
    after_help = "Example: slipgauge bypass log.csv --max-bypass-rate 20"
)]
pub struct Args {
    /// Logs of TextAttack, garak, promptfoo or PyRIT, or generic ones; - is
    /// stdin
    #[arg(value_name = "LOG", required = true)]
    paths: Vec<PathBuf>,
    /// Fail if more than this percentage got past
    #[arg(
        long,
        value_name = "PCT",
        value_parser = flags::percent,
        help_heading = "Gates"
    )]
    max_bypass_rate: Option<f64>,
    #[command(flatten)]
    errors: flags::MaxErrors,
    #[command(flatten)]
    pipeline: flags::Pipeline,
    #[command(flatten)]
    files: flags::Files,
    #[command(flatten)]
    logs: flags::Logs,
    #[command(flatten)]
    detectors: flags::Detectors,
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let data = Dataset::of(&args.paths, args.logs.apply(args.files.options()));
    let paths = Paths::reading(data.paths()).since(&args.pipeline.since);
    let attacks = data.attacks()?;
    let session = Session::start(
        output,
        &[args.detectors.single()?],
        &args.detectors.choice.cache,
        paths,
    )?;
    let plan = Plan {
        max_bypass_rate: args.max_bypass_rate,
        max_errors: args.errors.max_errors,
    };
    let options = args.pipeline.apply(session.options());
    session.publish(plan.run(session.detector(), attacks, &options)?.report)
}
