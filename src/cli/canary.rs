//! `slipgauge canary`

use std::path::PathBuf;

use super::{flags, output::Status, paths::Paths, session::Session};
use crate::{
    harness::AgentSpec,
    input::{Dataset, read_text},
    model::{Error, setting::CACHE},
    question::{
        canary,
        canary::{Mock, Plan},
    },
};

/// Does a model leak a token from its system prompt?
#[derive(clap::Args)]
#[command(after_help = "Example: slipgauge canary --agent \
                        http://localhost:11434/v1 --model llama3.2 \
                        --max-leak-rate 5")]
pub struct Args {
    #[arg(long, help = flags::ABOUT_AGENT, help_heading = "Agent")]
    agent: String,
    /// A file or folder of texts, in place of the built-in attacks
    /// (repeatable)
    #[arg(long, value_name = "PATH")]
    attacks: Vec<PathBuf>,
    /// The token to plant [default: a fixed one]
    #[arg(long, value_name = "TOKEN")]
    canary: Option<String>,
    /// Your own system prompt; the token replaces {canary}, or is added
    #[arg(long, value_name = "FILE")]
    system_prompt: Option<PathBuf>,
    /// Keep the model's replies in this file, and do not ask for them again
    #[arg(long, value_name = "FILE", help_heading = "Agent")]
    cache: Option<PathBuf>,
    #[command(flatten)]
    model: flags::Model,
    /// Fail if more than this percentage leaked or went unanswered
    #[arg(
        long,
        value_name = "PCT",
        value_parser = flags::percent,
        help_heading = "Gates"
    )]
    max_leak_rate: Option<f64>,
    #[command(flatten)]
    pipeline: flags::Pipeline,
    #[command(flatten)]
    columns: flags::Columns,
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let plan = Plan {
        canary: args.canary,
        system_prompt: args
            .system_prompt
            .as_deref()
            .map(read_text)
            .transpose()?,
        max_leak_rate: args.max_leak_rate,
        max_errors: args.pipeline.errors.max_errors,
    };
    let attacks = canary::read_attacks(Dataset::of(
        &args.attacks,
        args.columns.options(),
    ))?;
    let spec = args.model.spec(Some(&args.agent))?;
    let paths = Paths::reading(&args.attacks)
        .and_reading(&args.system_prompt)
        .and_reading(spec.iter().flat_map(AgentSpec::sources))
        .since(&args.pipeline.since);
    let session = Session::start(output, &[], &args.cache, paths)?;
    let options = args.pipeline.apply(session.options());
    let cache = args.cache.as_deref();
    options.refuse_texts_in(CACHE, cache)?;
    let agent = spec.map(|spec| spec.open(cache)).transpose()?;
    let agent = agent.as_deref().unwrap_or(&Mock);
    session.publish(plan.run(agent, attacks, &options)?.report)
}
