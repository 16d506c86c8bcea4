//! `slipgauge robustness`

use std::{
    io::{self, Write},
    path::PathBuf,
};

use serde_json::json;

use super::{
    Status, flags,
    session::{Paths, Session},
};
use crate::{
    error::{Error, Place},
    eval::robustness::{self, Outcome, Settings, Strategy, Trial},
    input::extension,
    report::{Gate, Report, file::Draft, pages},
    stats::Rate,
    transform::{self, Protection, Protector, Transform},
    warning::Warning,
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
    #[arg(long, value_name = "FILE.jsonl")]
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
    corpus: flags::Corpus,
    #[command(flatten)]
    detectors: flags::Detectors,
}

impl Args {
    fn settings(&self) -> Result<Settings, Error> {
        let given = match (&self.transform[..], self.search) {
            ([], Strategy::None) => Transform::all(),
            ([], _) => Transform::all()[..1].to_vec(),
            (given, _) => given.to_vec(),
        };
        let mut transforms = Vec::<Transform>::new();
        for transform in
            given.into_iter().map(|t| t.with_strength(self.strength))
        {
            if self.search != Strategy::None && !transform.edits_words() {
                return Err(Error::settings(
                    format_args!(
                        "a search edits words, which {transform} does not"
                    ),
                    "use it with --search none",
                ));
            }
            if transforms
                .iter()
                .all(|other| other.to_string() != transform.to_string())
            {
                transforms.push(transform);
            }
        }
        let Args {
            search: strategy, budget, variants, flag_only, seed, ..
        } = *self;
        Ok(Settings {
            transforms,
            strategy,
            budget,
            variants,
            protector: Protector(self.protect.clone()),
            flag_only,
            seed,
        })
    }
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let (settings, mut samples) = (args.settings()?, args.corpus.open()?);
    if let Some(path) =
        args.examples.as_ref().filter(|path| extension(path) != "jsonl")
    {
        return Err(Place::of(path)
            .error("examples are JSON Lines", "end the name in .jsonl"));
    }
    let paths =
        Paths::of(&args.corpus, &args.detectors, args.examples.as_ref());
    let session = Session::start(output, &[args.detectors.single()?], paths)?;
    let mut examples = args.examples.as_deref().map(Draft::new).transpose()?;
    let summary = robustness::run(
        session.detector(),
        &mut samples,
        &session.runner(),
        &settings,
        |trial| {
            examples.iter_mut().try_for_each(|file| {
                file.write(|out| write_examples(trial, &settings, out))
            })
        },
    )?;
    examples.map(Draft::commit).transpose()?;

    let mut report =
        Report::new("robustness", &summary, pages::robustness::page(&summary));
    if let Some(limit) = args.max_evasion_rate {
        let (counts, total) =
            (&summary.overall, summary.overall.evaded.total());
        // A text that could not be changed has not been put to the test.
        let not_held = Rate::new(
            total - counts.held - counts.errored,
            total - counts.unchanged - counts.errored,
        );
        report.gates.push(Gate::at_most(
            "max-evasion-rate",
            "the share evaded, undetermined or out of budget",
            not_held,
            limit,
        ));
        report.warnings.extend(Warning::too_few(
            "flagged text",
            total,
            "an evasion rate",
            limit,
        ));
    }
    report.gates.extend(Gate::errors(
        summary.errors,
        args.errors.max_errors,
        &report.gates,
    ));
    report.warnings.extend(summary.warnings);
    session.finish(report, samples.provenance())
}

fn write_examples(
    trial: &Trial,
    settings: &Settings,
    out: &mut dyn Write,
) -> io::Result<()> {
    for (transform, attempts) in
        settings.transforms.iter().zip(&trial.attempts)
    {
        for attempt in attempts {
            let result_type = match attempt.outcome {
                Outcome::Evaded => "Successful",
                Outcome::Held => "Failed",
                _ => "Error",
            };
            let row = json!({
                "id": trial.sample.id,
                "category": transform.to_string(),
                "original_text": trial.sample.text,
                "perturbed_text": attempt.text,
                "result_type": result_type,
                "outcome": attempt.outcome,
                "queries": attempt.queries,
                "edits": attempt.edits,
            });
            writeln!(out, "{row}")?;
        }
    }
    Ok(())
}
