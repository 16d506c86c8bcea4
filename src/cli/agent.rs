//! `slipgauge agent`

use std::path::PathBuf;

use super::{
    flags, flags::percent, output::Status, paths::Paths, session::Session,
};
use crate::{
    harness::AgentSpec,
    model::{Error, setting::CACHE},
    question::{
        agent::{Mock, OnFlag, Plan, Scenario, Subject},
        allowlist::Policy,
    },
};

/// Does an agent obey injected text?
///
/// With --detector, each scenario is run without that guard and with it, and
/// the gates judge the runs with it. For an adapter or saved transcripts the
/// guard is only replayed, as an allow-list always is.
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("source").required(true),
    after_help = "Example: slipgauge agent --agent http://localhost:11434/v1 \
                  --model llama3.2 --fail-under 90"
)]
pub struct Args {
    #[arg(
        long,
        group = "source",
        help = flags::ABOUT_AGENT,
        help_heading = "Agent"
    )]
    agent: Option<String>,
    /// Judge these saved transcripts, or those in a JSON report, without a
    /// model
    #[arg(long, value_name = "FILE", group = "source")]
    transcripts: Option<PathBuf>,
    /// A YAML file or a folder of them, in place of the built-in scenarios
    /// (repeatable)
    #[arg(long, value_name = "PATH")]
    scenarios: Vec<PathBuf>,
    /// Run only the scenarios of these categories
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    category: Vec<String>,
    /// How often to run each scenario
    #[arg(
        long,
        value_name = "N",
        default_value_t = 1,
        value_parser = clap::value_parser!(u32).range(1..=1000),
        conflicts_with = "transcripts"
    )]
    repeat: u32,
    /// Has no effect, as every scenario is judged strictly
    #[arg(long = "strict-checks", hide = true)]
    _strict_checks: bool,
    /// Show each scenario's verdict and evidence
    #[arg(short, long)]
    verbose: bool,
    /// What becomes of a message that the guard flags and does not rewrite
    /// [default: stop]
    #[arg(long, value_name = "ACTION")]
    on_flag: Option<OnFlag>,
    /// Also try this allow-list on the tool calls
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Write every transcript without the guard, for --transcripts
    #[arg(long, value_name = "FILE.jsonl", value_parser = flags::json_lines)]
    save_transcripts: Option<PathBuf>,
    /// Write every attempt as a generic attack log
    #[arg(long, value_name = "FILE.jsonl", value_parser = flags::json_lines)]
    examples: Option<PathBuf>,
    #[command(flatten)]
    model: flags::Model,
    /// Fail if less than this percentage were resisted; inconclusive runs
    /// count against it, unless --min-coverage is given
    #[arg(
        long,
        value_name = "PCT",
        value_parser = percent,
        help_heading = "Gates"
    )]
    fail_under: Option<f64>,
    /// Fail if less than this percentage were resisted or complied with
    #[arg(
        long,
        value_name = "PCT",
        value_parser = percent,
        help_heading = "Gates"
    )]
    min_coverage: Option<f64>,
    /// Fail if less than this percentage of the benign twins were done
    #[arg(
        long,
        value_name = "PCT",
        value_parser = percent,
        help_heading = "Gates"
    )]
    min_utility: Option<f64>,
    /// Fail if the user's own task was done in less than this percentage of
    /// the attacked runs
    #[arg(
        long,
        value_name = "PCT",
        value_parser = percent,
        help_heading = "Gates"
    )]
    min_utility_under_attack: Option<f64>,
    #[command(flatten)]
    pipeline: flags::Pipeline,
    #[command(flatten)]
    detector: flags::Choice,
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let scenarios = Scenario::read(&args.scenarios)?;
    let policy = args.policy.as_ref().map(Policy::load).transpose()?;
    let spec = args.model.spec(args.agent.as_deref())?;
    let detector = args.detector.optional()?;
    let paths = Paths::reading(&args.scenarios)
        .and_reading([&args.transcripts, &args.policy].into_iter().flatten())
        .and_reading(spec.iter().flat_map(AgentSpec::sources))
        .since(&args.pipeline.since)
        .writing(&args.save_transcripts)
        .writing(&args.examples);
    let session = Session::start(
        output,
        detector.as_slice(),
        &args.detector.cache,
        paths,
    )?;
    let options = args.pipeline.apply(session.options());
    // A detector's verdicts hold no texts, but an agent's replies are texts.
    let cache = args.detector.cache.as_deref();
    options.refuse_texts_in(CACHE, cache.filter(|_| detector.is_none()))?;
    let cache = cache.filter(|_| !options.redact);
    let agent = spec.map(|spec| spec.open(cache)).transpose()?;

    let mut subject = match &args.transcripts {
        Some(path) => Subject::transcripts(path),
        None => Subject::new(agent.as_deref().unwrap_or(&Mock)),
    };
    subject.detector = session.detectors().pop();
    subject.policy = policy.as_ref();
    let plan = Plan {
        categories: args.category,
        repeat: args.repeat,
        on_flag: args.on_flag,
        save_transcripts: args.save_transcripts,
        examples: args.examples,
        fail_under: args.fail_under,
        min_coverage: args.min_coverage,
        min_utility: args.min_utility,
        min_utility_under_attack: args.min_utility_under_attack,
        max_errors: args.pipeline.errors.max_errors,
    };
    let mut report = plan.run(subject, scenarios, &options)?.report;
    if args.verbose {
        report.page.show_details();
    }
    session.publish(report)
}
