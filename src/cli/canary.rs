//! `slipgauge canary`

use std::path::PathBuf;

use super::{
    Status, flags,
    session::{Paths, Session},
};
use crate::{
    input::{Samples, read_text},
    model::Error,
    question::{
        agent::Subject,
        canary,
        canary::{Canary, Mock, Settings, keep_attacks},
    },
    report::Setup,
    study::{Recorder, Study},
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
    errors: flags::MaxErrors,
    #[command(flatten)]
    pipeline: flags::Pipeline,
    #[command(flatten)]
    columns: flags::Columns,
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let system_prompt =
        args.system_prompt.as_deref().map(read_text).transpose()?;
    let settings = Settings::new(args.canary, system_prompt);
    // A fault in the last row should not waste the calls on all the others.
    let mut samples = Samples::listed(&args.attacks, args.columns.options())?;
    let mut attacks = match args.attacks.is_empty() {
        true => canary::built_in(),
        false => samples.by_ref().collect::<Result<_, _>>()?,
    };
    let benign = keep_attacks(&mut attacks)?;
    let chosen = args.model.open(Some(&args.agent))?;
    let files =
        args.attacks.iter().chain(&args.system_prompt).chain(&chosen.file);
    let session = Session::start(
        Canary::COMMAND,
        output,
        &[],
        Paths::reading(files).since(&args.pipeline.since),
    )?;

    let agent = chosen.or(&Mock);
    let mut study = Canary::new(Subject::of(agent), &settings);
    (study.max_leak_rate, study.max_errors) =
        (args.max_leak_rate, args.errors.max_errors);
    let mut recorder = Recorder::new(study, args.pipeline.keep(output)?)?;
    let own = recorder.part().select(attacks.into_iter().map(Ok));
    settings
        .each(agent, own, &session.runner(), |trial| recorder.add(trial))?;
    chosen.close()?;
    let mut setup = Setup {
        agent: Some(agent.identity()),
        ..session.close(samples.provenance())?
    };
    setup.warnings.extend(benign);
    session.publish(recorder.finish(setup)?)
}
