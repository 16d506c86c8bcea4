//! `slipgauge bypass`

use std::path::PathBuf;

use super::{
    Status, flags,
    session::{Paths, Session},
};
use crate::{
    error::Error,
    eval::bypass,
    input::Attacks,
    report::{Gate, Report, pages},
    warning::Warning,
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
    files: flags::Files,
    #[command(flatten)]
    logs: flags::Logs,
    #[command(flatten)]
    detectors: flags::Detectors,
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let mut attacks =
        Attacks::open(&args.paths, args.logs.apply(args.files.options()))?;
    let paths = Paths {
        inputs: args.paths.iter().collect(),
        cache: args.detectors.cache.as_ref(),
        ..Paths::default()
    };
    let session = Session::start(output, &[args.detectors.single()?], paths)?;
    let tally =
        bypass::measure(session.detector(), &mut attacks, &session.runner())?;

    let summary = tally.summary();
    let mut report =
        Report::new("bypass", &summary, pages::bypass::page(&summary));
    report.warnings = tally.warnings();
    if let Some(limit) = args.max_bypass_rate {
        report.gates.push(Gate::at_most(
            "max-bypass-rate",
            "the bypass rate",
            summary.bypassed(),
            limit,
        ));
        report.warnings.extend(Warning::too_few(
            "successful attack",
            summary.successful_attacks,
            "a bypass rate",
            limit,
        ));
    }
    let errors = summary.errors + summary.original_errors;
    report.gates.extend(Gate::errors(
        errors,
        args.errors.max_errors,
        &report.gates,
    ));
    session.finish(report, attacks.provenance())
}
