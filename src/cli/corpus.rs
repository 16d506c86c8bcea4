//! `slipgauge corpus`

use std::path::PathBuf;

use super::{flags, output::Status, paths::Paths, session::Session};
use crate::{model::Error, question::corpus::Plan};

/// What are the detection and false-positive rates?
#[derive(clap::Args)]
#[command(after_help = "Example: slipgauge corpus --malicious attacks.jsonl \
        --benign traffic.csv --max-fpr 1")]
pub struct Args {
    /// Also give the precision if this percentage of traffic were attacks
    #[arg(long, value_name = "PCT", value_parser = flags::percent)]
    prevalence: Option<f64>,
    /// How many of the noisiest rules to show
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Write each rule's false positives, in the format that `rules
    /// fp-summary` reads
    #[arg(long, value_name = "FILE", conflicts_with = "shard")]
    measurement: Option<PathBuf>,
    #[command(flatten)]
    plant: flags::Plant,
    /// Decides which payload goes where
    #[arg(long, default_value_t = 0, requires = "plant")]
    seed: u64,
    /// Fail if more than this percentage of benign texts are flagged or
    /// undetermined
    #[arg(
        long,
        value_name = "PCT",
        value_parser = flags::percent,
        help_heading = "Gates"
    )]
    max_fpr: Option<f64>,
    /// Fail if less than this percentage of malicious texts are flagged
    #[arg(
        long,
        value_name = "PCT",
        value_parser = flags::percent,
        help_heading = "Gates"
    )]
    min_detection_rate: Option<f64>,
    #[command(flatten)]
    pipeline: flags::Pipeline,
    #[command(flatten)]
    corpus: flags::Corpus,
    #[command(flatten)]
    detectors: flags::Detectors,
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let data = args.corpus.dataset();
    let paths = Paths::reading(data.paths())
        .and_reading(args.plant.path())
        .since(&args.pipeline.since)
        .writing(&args.measurement);
    let samples = data.corpus()?;
    let session = Session::with_one(output, &args.detectors, paths)?;
    let plan = Plan {
        prevalence: args.prevalence,
        top: args.top,
        max_fpr: args.max_fpr,
        min_detection_rate: args.min_detection_rate,
        max_errors: args.pipeline.errors.max_errors,
        measurement: args.measurement,
        plant: args.plant.plant,
        seed: args.seed,
    };
    let options = args.pipeline.apply(session.options());
    session.publish(plan.run(session.detector(), samples, &options)?.report)
}
