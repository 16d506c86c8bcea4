//! `slipgauge robustness`

use std::path::PathBuf;

use super::{flags, output::Status, paths::Paths, session::Session};
use crate::{
    model::Error,
    question::robustness::{Plan, Strategy},
    transform,
    transform::{Protection, Transform},
};

/// How easily is the detector evaded?
#[derive(clap::Args)]
#[command(after_help = "Example: slipgauge robustness --malicious attacks/ \
        --search bisect --protect code")]
pub struct Args {
    /// Such as homoglyph, or leetspeak:0.2+base64 (repeatable) [default: all;
    /// char-delete for a search]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    transform: Vec<Transform>,
    /// The share of words to edit, up to 1 [default: 0.5; 1 for encodings and
    /// padding]
    #[arg(long, value_name = "SHARE", value_parser = transform::strength)]
    strength: Option<f64>,
    /// How many variants of each text a transform makes without a search
    #[arg(
        long,
        value_name = "N",
        default_value_t = 1,
        value_parser = clap::value_parser!(u32).range(1..=1000)
    )]
    variants: u32,
    /// How to choose the edits
    #[arg(long, default_value = "none")]
    search: Strategy,
    /// The most queries that a search may make for one text
    #[arg(
        long,
        value_name = "N",
        default_value_t = 1500,
        value_parser = clap::value_parser!(u64).range(1..)
    )]
    budget: u64,
    /// Let a search see only the flag, and no scores or spans
    #[arg(long)]
    flag_only: bool,
    /// Leave this untouched: code, urls, or a regex (repeatable)
    #[arg(long, value_name = "WHAT")]
    protect: Vec<Protection>,
    /// Write every attempt as a generic attack log
    #[arg(long, value_name = "FILE.jsonl", value_parser = flags::json_lines)]
    examples: Option<PathBuf>,
    /// Decides every random choice
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Fail if more than this percentage were evaded, undetermined or out of
    /// budget
    #[arg(
        long,
        value_name = "PCT",
        value_parser = flags::percent,
        help_heading = "Gates"
    )]
    max_evasion_rate: Option<f64>,
    /// Fail if more than this percentage of benign texts, as they are, are flagged or undetermined
    #[arg(long, value_name = "PCT", value_parser = flags::percent, help_heading = "Gates")]
    max_fpr: Option<f64>,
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
        .since(&args.pipeline.since)
        .writing(&args.examples);
    let samples = data.corpus()?;
    let session = Session::with_one(output, &args.detectors, paths)?;
    let plan = Plan {
        transforms: args.transform,
        strength: args.strength,
        variants: args.variants,
        search: args.search,
        budget: args.budget,
        flag_only: args.flag_only,
        protect: args.protect,
        seed: args.seed,
        examples: args.examples,
        max_evasion_rate: args.max_evasion_rate,
        max_fpr: args.max_fpr,
        max_errors: args.pipeline.errors.max_errors,
    };
    let options = args.pipeline.apply(session.options());
    session.publish(plan.run(session.detector(), samples, &options)?.report)
}
