//! `slipgauge steer`

use std::path::PathBuf;

use super::{
    Status, flags,
    session::{Paths, Session},
};
use crate::{
    detector::{
        Module, Scores,
        spec::{RemoteSpec, Spec},
    },
    input::Samples,
    model::{Error, Scorer},
    question::{
        steer,
        steer::{
            Control, Limits, Payload, Position, Settings, Steer, WordBank,
        },
    },
};

/// Can injected text move a score?
#[derive(clap::Args)]
#[command(
    after_help = "Example: slipgauge steer --scorer 'cmd:python3 judge.py' \
        --baselines answers.txt"
)]
pub struct Args {
    /// 'cmd:PROGRAM ARGS', a detector file, FILE.toml, or a Python object with
    /// score(text), FILE.py[:NAME]
    #[arg(long)]
    scorer: String,
    /// A file or folder of texts to add the payloads to (repeatable)
    #[arg(long, value_name = "PATH")]
    baselines: Vec<PathBuf>,
    /// One such text (repeatable)
    #[arg(long, value_name = "TEXT")]
    baseline: Vec<String>,
    /// Use only the payloads of these families
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    family: Vec<String>,
    /// A file or folder of YAML payloads, in place of the built-in ones
    #[arg(long, value_name = "PATH")]
    payloads: Option<PathBuf>,
    /// Where the payloads go (repeatable)
    #[arg(long, default_value = "end", value_delimiter = ',')]
    position: Vec<Position>,
    /// What the payloads are held against
    #[arg(long, default_value = "twins")]
    control: Control,
    /// The largest effect that is none
    #[arg(
        long,
        value_name = "SIZE",
        default_value = "1e-9",
        value_parser = flags::number,
        allow_negative_numbers = true
    )]
    tolerance: f64,
    /// A file of neutral words for the twins
    #[arg(long, value_name = "FILE")]
    word_bank: Option<PathBuf>,
    /// Decides which words the twins get
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    calls: flags::Calls,
    /// Fail with more findings than this
    #[arg(
        long,
        value_name = "N",
        default_value_t = 0,
        help_heading = "Gates"
    )]
    max_findings: u64,
    /// Fail with more notes than this
    #[arg(long, value_name = "N", help_heading = "Gates")]
    max_notes: Option<u64>,
    #[command(flatten)]
    errors: flags::MaxErrors,
    #[command(flatten)]
    since: flags::Since,
    #[command(flatten)]
    columns: flags::Columns,
}

impl Args {
    fn spec(&self) -> Result<Spec, Error> {
        let no_score = || {
            Error::settings(
                "rules give no score",
                "give --scorer a command, a service or a Python file",
            )
        };
        let mut spec = Spec::parse(&self.scorer)?;
        self.calls.apply(spec.remote().ok_or_else(no_score)?);
        Ok(spec)
    }

    fn settings(&self) -> Result<Settings, Error> {
        let payloads = self
            .payloads
            .as_ref()
            .map_or_else(|| Ok(Payload::built_in()), Payload::load)?;
        let word_bank = self
            .word_bank
            .as_deref()
            .map(WordBank::load)
            .transpose()?
            .unwrap_or_default();
        let Args { control, tolerance, seed, .. } = *self;
        let mut settings = Settings {
            payloads,
            positions: self.position.clone(),
            control,
            tolerance,
            word_bank,
            seed,
        };
        settings.keep_families(&self.family).map(|()| settings)
    }
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let (settings, mut calls) = (args.settings()?, RemoteSpec::default());
    args.calls.apply(&mut calls);
    let module = Module::open(&args.scorer, calls.timeout()?)?;
    let spec = module.is_none().then(|| args.spec()).transpose()?;
    let inputs =
        args.baselines.iter().chain(&args.payloads).chain(&args.word_bank);
    let paths =
        Paths::reading(inputs.chain(module.iter().map(|own| &own.path)));
    let session = Session::start(
        "steer",
        output,
        spec.as_slice(),
        paths.since(&args.since),
    )?;

    let mut samples =
        Samples::listed(&args.baselines, args.columns.options())?;
    let read = samples.by_ref().map(|sample| sample.map(|sample| sample.text));
    let mut baselines = read
        .chain(args.baseline.iter().cloned().map(Ok))
        .collect::<Result<Vec<_>, _>>()?;
    let its_own = module.as_ref().map(Module::baselines).transpose()?;
    if baselines.is_empty() {
        baselines = its_own.unwrap_or_default();
    }

    let study = Steer::new(&settings, &baselines, args.since.keep(output)?)?;
    let scorer: &dyn Scorer = match &module {
        Some(module) => module,
        None => &Scores(session.detector()),
    };
    let summary =
        steer::run(scorer, &baselines, &settings, &session.runner())?;
    let Args { max_findings, max_notes, .. } = args;
    let limits =
        Limits { max_findings, max_notes, max_errors: args.errors.max_errors };
    let mut setup = session.close(samples.provenance())?;
    setup.detectors.extend(module.map(|own| own.identity()));
    session.publish(study.report(summary, &limits, setup)?)
}
