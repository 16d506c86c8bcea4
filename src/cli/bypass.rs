//! `slipgauge bypass`

use std::path::PathBuf;

use super::{
    Status, flags,
    session::{Paths, Session},
};
use crate::{
    input::Attacks,
    model::Error,
    question::bypass::Bypass,
    study::{Recorder, Study},
};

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
    let mut attacks =
        Attacks::open(&args.paths, args.logs.apply(args.files.options()))?;
    let paths = Paths::reading(&args.paths)
        .cached_by(&args.detectors.choice)
        .since(&args.pipeline.since);
    let session = Session::start(
        Bypass::COMMAND,
        output,
        &[args.detectors.single()?],
        paths,
    )?;
    let study = Bypass {
        max_bypass_rate: args.max_bypass_rate,
        max_errors: args.errors.max_errors,
    };
    let mut recorder = Recorder::new(study, args.pipeline.keep(output)?)?;
    recorder.judge(&session.detectors(), &mut attacks, &session.runner())?;
    session.finish(recorder, attacks.provenance())
}
