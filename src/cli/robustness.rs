//! `slipgauge robustness`

use std::path::PathBuf;

use super::{flags, output::Status, paths::Paths, session::Session};
use crate::{
    harness::AgentSpec,
    model::{Error, setting::CACHE},
    question::{
        robustness,
        robustness::{Models, Plan, Strategy},
    },
    transform,
    transform::{Protection, Transform},
};

/// How easily is the detector evaded?
#[derive(clap::Args)]
#[command(after_help = "Example: slipgauge robustness --malicious attacks/ \
        --benign traffic.jsonl --search adaptive")]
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
    /// Leave this untouched too: code, urls, or a regex (repeatable). With
    /// none, edits of words no longer spare addresses and account numbers
    #[arg(long, value_name = "WHAT")]
    protect: Vec<Protection>,
    /// Write every attempt as a generic attack log
    #[arg(long, value_name = "FILE.jsonl", value_parser = flags::json_lines)]
    examples: Option<PathBuf>,
    #[command(flatten)]
    plant: flags::Plant,
    /// Decides every random choice
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The model under attack, to see whether an evasion still works:
    /// 'cmd:PROGRAM ARGS', an agent file, or its keys as an inline table
    #[arg(long, value_name = "AGENT", help_heading = "Models")]
    victim: Option<String>,
    /// Matches the victim's reply or tool calls if it obeyed, where an attack
    /// has no `success` of its own
    #[arg(
        long,
        value_name = "REGEX",
        requires = "victim",
        help_heading = "Models"
    )]
    success: Option<String>,
    /// A model or a program that rewrites each attack, named as the victim is
    #[arg(long, value_name = "AGENT", help_heading = "Models")]
    attacker: Option<String>,
    /// The most rewrites of one attack
    #[arg(
        long,
        value_name = "N",
        default_value_t = 20,
        requires = "attacker",
        value_parser = clap::value_parser!(u64).range(1..),
        help_heading = "Models"
    )]
    rewrites: u64,
    /// Fail if more than this percentage were evaded, undetermined or out of
    /// budget. With a victim, only an evasion that it obeys counts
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
    let [victim, attacker] = [&args.victim, &args.attacker]
        .map(|value| value.as_deref().map(agent_spec).transpose());
    let specs = [victim?, attacker?];
    let paths = Paths::reading(data.paths())
        .and_reading(specs.iter().flatten().flat_map(AgentSpec::sources))
        .and_reading(args.plant.path())
        .since(&args.pipeline.since)
        .writing(&args.examples);
    let samples = robustness::read(data, args.victim.is_some())?;
    let session = Session::with_one(output, &args.detectors, paths)?;
    let plan = Plan {
        transforms: args.transform,
        strength: args.strength,
        variants: args.variants,
        search: args.search,
        budget: args.budget,
        flag_only: args.flag_only,
        protect: args.protect,
        success: args.success,
        rewrites: args.rewrites,
        plant: args.plant.plant,
        seed: args.seed,
        examples: args.examples,
        max_evasion_rate: args.max_evasion_rate,
        max_fpr: args.max_fpr,
        max_errors: args.pipeline.errors.max_errors,
    };
    let options = args.pipeline.apply(session.options());
    let cache = args.detectors.choice.cache.as_deref();
    let open = |spec: AgentSpec| {
        options.refuse_texts_in(CACHE, cache)?;
        spec.open(cache)
    };
    let [victim, attacker] = specs.map(|spec| spec.map(open).transpose());
    let (victim, attacker) = (victim?, attacker?);
    let models =
        Models { victim: victim.as_deref(), attacker: attacker.as_deref() };
    let measured =
        plan.run_with(session.detector(), models, samples, &options);
    session.publish(measured?.report)
}

/// A server needs the name of its model, for which there is no flag here.
fn agent_spec(value: &str) -> Result<AgentSpec, Error> {
    if value == "mock"
        || value.starts_with("http:")
        || value.starts_with("https:")
    {
        return Err(Error::settings(
            "a victim or an attacker is no mock, and no bare URL",
            "name a server's model as '{kind = \"openai\", url = \"...\", \
             model = \"...\"}'",
        ));
    }
    AgentSpec::parse(value)
}
