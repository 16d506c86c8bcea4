//! `slipgauge compare`

use super::{flags, output::Status, paths::Paths, session::Session};
use crate::{model::Error, question::compare::Plan, study::Options};

/// Is one detector really better than another?
///
/// Give --detector two or more times. The inputs are those of `corpus`. An
/// attack log may stand among the labelled files: its successful attacks are
/// then malicious texts.
#[derive(clap::Args)]
#[command(
    after_help = "Example: slipgauge compare labelled.csv --detector atr \
        --detector 'cmd:python3 mine.py'"
)]
pub struct Args {
    /// The false-positive rate at which to compare detectors that give scores
    /// [default: 1]
    #[arg(long, value_name = "PCT", value_parser = flags::percent)]
    max_fpr: Option<f64>,
    #[command(flatten)]
    plant: flags::Plant,
    /// Decides which payload goes where
    #[arg(long, default_value_t = 0, requires = "plant")]
    seed: u64,
    #[command(flatten)]
    shard: flags::ShardFlag,
    #[command(flatten)]
    errors: flags::MaxErrors,
    #[command(flatten)]
    corpus: flags::Corpus<{ flags::LABELS | flags::LOGS }>,
    #[command(flatten)]
    detectors: flags::Detectors,
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let data = args.corpus.dataset();
    let paths = Paths::reading(data.paths()).and_reading(args.plant.path());
    let session = Session::start(
        output,
        &args.detectors.all()?,
        &args.detectors.choice.cache,
        paths,
    )?;
    let plan = Plan {
        max_fpr: args.max_fpr,
        max_errors: args.errors.max_errors,
        plant: args.plant.plant,
        seed: args.seed,
    };
    let options = Options { shard: args.shard.shard, ..session.options() };
    let samples = data.corpus_with_logs()?;
    session.publish(plan.run(&session.detectors(), samples, &options)?.report)
}
