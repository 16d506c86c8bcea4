//! `slipgauge steer`

use std::path::PathBuf;

use super::{flags, output::Status, paths::Paths, session::Session};
use crate::{
    detector::{PythonScorer, RemoteKeys, Spec},
    input::{Dataset, Inputs},
    model::{DetectorScores, Error, Sample, Scorer},
    question::steer::{Choices, Position},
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

    fn choices(&self) -> Choices {
        Choices {
            payloads: self.payloads.clone(),
            families: self.family.clone(),
            positions: self.position.clone(),
            tolerance: self.tolerance,
            word_bank: self.word_bank.clone(),
            seed: self.seed,
            max_findings: self.max_findings,
            max_notes: self.max_notes,
            max_errors: self.errors.max_errors,
        }
    }

    /// Returns the baselines that the flags give, or else the Python file's own.
    fn baselines(
        &self,
        python: Option<&PythonScorer>,
    ) -> Result<Inputs<'static, Sample>, Error> {
        let mut files =
            Dataset::of(&self.baselines, self.columns.options()).list()?;
        let mut baselines = files.by_ref().collect::<Result<Vec<_>, _>>()?;
        let unnamed = |text: &String| Sample::new("", text);
        baselines.extend(self.baseline.iter().map(unnamed));
        if let Some(python) = python {
            // This also finds out early whether the file loads.
            let built_in = python.baselines()?;
            if baselines.is_empty() {
                baselines.extend(built_in.iter().map(unnamed));
            }
        }
        Ok(Inputs::with_provenance(
            baselines.into_iter().map(Ok),
            files.provenance(),
        ))
    }
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let plan = args.choices().into_plan()?;
    let mut calls = RemoteKeys::default();
    args.calls.apply(&mut calls);
    let python = PythonScorer::open(&args.scorer, calls.timeout()?)?;
    let spec = python.is_none().then(|| args.spec()).transpose()?;
    let paths = Paths::reading(&args.baselines)
        .and_reading(&args.payloads)
        .and_reading(&args.word_bank)
        .and_reading(python.iter().map(|python| &python.path))
        .since(&args.since);
    let session = Session::start(output, spec.as_slice(), &None, paths)?;

    let baselines = args.baselines(python.as_ref())?;
    let scorer: &dyn Scorer = match &python {
        Some(python) => python,
        None => &DetectorScores(session.detector()),
    };
    let options = args.since.apply(session.options());
    session.publish(plan.run(scorer, baselines, &options)?.report)
}
