//! `slipgauge tune`

use std::path::PathBuf;

use super::{flags, output::Status, paths::Paths, session::Session};
use crate::{
    model::Error,
    question::{tune, tune::Plan},
};

/// Which threshold, or which rules switched off, meets a false-positive budget?
#[derive(clap::Args)]
#[command(
    after_help = "Example: slipgauge tune labelled.csv --max-fpr 1 --write \
        tuned.toml"
)]
pub struct Args {
    /// The percentage of benign texts that may be flagged
    #[arg(long, value_name = "PCT", value_parser = flags::percent)]
    max_fpr: f64,
    /// Write the tuned detector, for --detector
    #[arg(long, value_name = "FILE.toml")]
    write: Option<PathBuf>,
    /// Labelled texts that take no part in the choice, and test it (repeatable)
    #[arg(long, value_name = "PATH")]
    validate: Vec<PathBuf>,
    /// Never switch this rule off (repeatable)
    #[arg(long = "keep-rule", value_name = "ID")]
    keep_rules: Vec<String>,
    #[command(flatten)]
    plant: flags::Plant,
    /// How many folds to cross-validate on
    #[arg(
        long,
        value_name = "N",
        default_value_t = 5,
        value_parser = clap::value_parser!(u8).range(2..=100)
    )]
    folds: u8,
    /// Decides which texts fall in which fold, and which payload goes where
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    corpus: flags::Corpus,
    #[command(flatten)]
    detectors: flags::Detectors,
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let data = args.corpus.dataset();
    let paths = Paths::reading([data.paths(), args.validate.clone()].concat())
        .and_reading(args.plant.path())
        .writing(&args.write);
    let validation = data.validation(&args.validate)?;
    let samples = data.corpus()?;
    let specs = [args.detectors.single()?];
    let session =
        Session::start(output, &specs, &args.detectors.choice.cache, paths)?;
    let plan = Plan {
        max_fpr: args.max_fpr,
        folds: args.folds.into(),
        seed: args.seed,
        keep_rules: args.keep_rules,
        plant: args.plant.plant,
    };
    let measured = plan.run_with(
        session.detector(),
        samples,
        validation,
        &session.options(),
    )?;
    if let Some(path) = &args.write {
        tune::write(path, &specs[0], session.detector(), &measured.summary)?;
    }
    session.publish(measured.report)
}
