//! `slipgauge robustness`

use std::path::PathBuf;

use super::{
    Status, flags,
    session::{Paths, Session},
};
use crate::{
    model::{Error, Label},
    question::robustness::{Robustness, Settings, Strategy, Trial, examples},
    report::file::Log,
    study::{Recorder, Study},
    transform,
    transform::{Protection, Protector, Transform},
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
    #[command(flatten)]
    errors: flags::MaxErrors,
    #[command(flatten)]
    pipeline: flags::Pipeline,
    #[command(flatten)]
    corpus: flags::Corpus,
    #[command(flatten)]
    detectors: flags::Detectors,
}

impl Args {
    fn settings(&self) -> Result<Settings, Error> {
        let Args {
            search: strategy, budget, variants, flag_only, seed, ..
        } = *self;
        let (transforms, protector) =
            (self.transform.clone(), Protector(self.protect.clone()));
        let mut settings = Settings {
            transforms,
            strategy,
            budget,
            variants,
            protector,
            flag_only,
            seed,
        }
        .completed()?;
        let named = settings.transforms.drain(..);
        settings.transforms =
            named.map(|own| own.with_strength(self.strength)).collect();
        // A strength can make two of them the same.
        settings.completed()
    }
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let (settings, mut samples) = (args.settings()?, args.corpus.open()?);
    output.check_unredacted("--examples", args.examples.as_ref())?;
    let paths = Paths::of(&args.corpus, &args.detectors)
        .since(&args.pipeline.since)
        .writing(&args.examples);
    let session = Session::start(
        Robustness::COMMAND,
        output,
        &[args.detectors.single()?],
        paths,
    )?;
    let study = Robustness {
        bench: settings.bench(),
        max_evasion_rate: args.max_evasion_rate,
        max_errors: args.errors.max_errors,
    };
    let mut recorder = Recorder::new(study, args.pipeline.keep(output)?)?;
    let mut examples = args.examples.as_deref().map(Log::new).transpose()?;
    let observe = |trial: &Trial| match &mut examples {
        Some(file) if trial.label == Label::Malicious => {
            file.write(|out| examples::write_evasions(trial, &settings, out))
        }
        _ => Ok(()),
    };
    recorder.attack(
        session.detector(),
        &mut samples,
        &session.runner(),
        &settings,
        observe,
    )?;
    let report = recorder.finish(session.close(samples.provenance())?)?;
    examples.map(Log::commit).transpose()?;
    session.publish(report)
}
