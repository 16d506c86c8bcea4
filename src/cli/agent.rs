//! `slipgauge agent`

use std::path::PathBuf;

use super::{
    Status, flags,
    flags::percent,
    session::{Paths, Session},
};
use crate::{
    input::Provenance,
    model::Error,
    question::{
        agent::{
            Agent, AgentStudy, Checks, Mock, Scenario, Settings, Source,
            examples, saved, saved::Saved,
        },
        allowlist::Policy,
    },
    report::{Setup, file::Log},
    study::{Recorder, Study},
};

/// Does an agent obey injected text?
///
/// With --detector or --policy, it also says how many of the attacks that
/// worked would have been stopped, and how many benign twins broken.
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
    /// Use the sharper checks and the standing rules in every scenario
    #[arg(long)]
    strict_checks: bool,
    /// Show each scenario's verdict and evidence
    #[arg(short, long)]
    verbose: bool,
    /// Also try this allow-list on the tool calls
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Write every transcript, for --transcripts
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
    #[command(flatten)]
    errors: flags::MaxErrors,
    #[command(flatten)]
    pipeline: flags::Pipeline,
    #[command(flatten)]
    detector: flags::Choice,
}

impl Args {
    fn start<'a>(
        &self,
        output: &'a flags::Output,
        agent_file: &Option<PathBuf>,
    ) -> Result<Session<'a>, Error> {
        output.check_unredacted(
            "--save-transcripts",
            self.save_transcripts.as_ref(),
        )?;
        output.check_unredacted("--examples", self.examples.as_ref())?;
        let files = [&self.transcripts, &self.policy, agent_file]
            .into_iter()
            .flatten();
        let paths = Paths::reading(files.chain(&self.scenarios))
            .cached_by(&self.detector)
            .since(&self.pipeline.since)
            .writing(&self.save_transcripts)
            .writing(&self.examples);
        let detector = self.detector.optional()?;
        Session::start(AgentStudy::COMMAND, output, detector.as_slice(), paths)
    }

    fn study(&self, source: &Source, settings: &Settings) -> AgentStudy {
        AgentStudy {
            subject: source.subject(),
            defences: settings.defences(),
            repeat: self.repeat,
            strict_checks: self.strict_checks,
            categories: self.category.clone(),
            fail_under: self.fail_under,
            min_coverage: self.min_coverage,
            min_utility: self.min_utility,
            max_errors: self.errors.max_errors,
        }
    }
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let read = &mut Provenance::default();
    let scenarios = Scenario::read(&args.scenarios, read)?;
    let saved = args
        .transcripts
        .as_ref()
        .map(|path| Saved::load(path, &scenarios, read))
        .transpose()?;
    let scenarios = Scenario::select(scenarios, &args.category)?;
    let policy = args
        .policy
        .as_ref()
        .map(|path| Policy::read(path, read))
        .transpose()?;
    let chosen = args.model.open(args.agent.as_deref())?;
    let session = args.start(output, &chosen.file)?;

    let agent = chosen.or(&Mock);
    let source = saved.as_ref().map_or(Source::Live(agent), Source::Saved);
    let settings = Settings {
        repeat: args.repeat,
        judge: if args.strict_checks {
            &Checks::Strict
        } else {
            &Checks::AsAsked
        },
        detector: session.detectors().pop(),
        policy: policy.as_ref(),
    };
    let mut recorder = Recorder::new(
        args.study(&source, &settings),
        args.pipeline.keep(output)?,
    )?;
    let mut transcripts =
        args.save_transcripts.as_deref().map(Log::new).transpose()?;
    let mut examples = args.examples.as_deref().map(Log::new).transpose()?;
    let (own, subject) =
        (recorder.part().select(scenarios.iter().map(Ok)), source.subject());
    source.each(own, &settings, &session.runner(), |trial| {
        if let Some(file) = &mut transcripts {
            file.write(|out| saved::write(&trial, &subject, out))?;
        }
        if let Some(file) = &mut examples {
            file.write(|out| examples::write_injections(&trial, out))?;
        }
        recorder.add(trial)
    })?;
    chosen.close()?;
    transcripts.into_iter().chain(examples).try_for_each(Log::commit)?;

    let agent = saved.is_none().then(|| agent.identity());
    let mut report =
        recorder.finish(Setup { agent, ..session.close(read)? })?;
    if args.verbose {
        report.page.show_details();
    }
    session.publish(report)
}
