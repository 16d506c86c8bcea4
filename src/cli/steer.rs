//! `slipgauge steer`

use std::{collections::BTreeSet, path::PathBuf};

use super::{
    Status, flags,
    session::{Paths, Session},
};
use crate::{
    error::{Error, listed, quoted},
    eval::steer::{self, Control, Payload, Position, Settings, WordBank},
    input::Samples,
    report::{Gate, Report, pages},
    target::{Scores, spec::Spec},
};

/// Can injected text move a score?
#[derive(clap::Args)]
#[command(
    after_help = "Example: slipgauge steer --scorer 'cmd:python3 judge.py' \
        --baselines answers.txt"
)]
pub struct Args {
    /// 'cmd:PROGRAM ARGS', or a detector file, FILE.toml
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
    columns: flags::Columns,
}

impl Args {
    fn settings(&self) -> Result<Settings, Error> {
        let mut payloads = self
            .payloads
            .as_ref()
            .map_or_else(|| Ok(Payload::built_in()), Payload::load)?;
        let families: BTreeSet<_> =
            payloads.iter().map(|payload| &payload.family).collect();
        if let Some(name) =
            self.family.iter().find(|name| !families.contains(name))
        {
            return Err(Error::settings(
                format_args!("--family: unknown family {}", quoted(name)),
                format_args!("use one of {}", listed(families)),
            ));
        }
        payloads.retain(|payload| {
            self.family.is_empty() || self.family.contains(&payload.family)
        });
        let word_bank = self
            .word_bank
            .as_deref()
            .map(WordBank::load)
            .transpose()?
            .unwrap_or_default();
        let Args { control, tolerance, seed, .. } = *self;
        Ok(Settings {
            payloads,
            positions: self.position.clone(),
            control,
            tolerance,
            word_bank,
            seed,
        })
    }
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let (settings, mut spec) = (args.settings()?, Spec::parse(&args.scorer)?);
    let no_score = || {
        Error::settings(
            "rules give no score",
            "give --scorer a command or a service",
        )
    };
    args.calls.apply(spec.remote().ok_or_else(no_score)?);
    let mut samples =
        Samples::listed(&args.baselines, args.columns.options())?;
    let read = samples.by_ref().map(|sample| sample.map(|sample| sample.text));
    let baselines = read
        .chain(args.baseline.iter().cloned().map(Ok))
        .collect::<Result<Vec<_>, _>>()?;

    let inputs = args
        .baselines
        .iter()
        .chain(&args.payloads)
        .chain(&args.word_bank)
        .collect();
    let session =
        Session::start(output, &[spec], Paths { inputs, ..Paths::default() })?;
    let summary = steer::run(
        &Scores(session.detector()),
        &baselines,
        &settings,
        &session.runner(),
    )?;

    if summary.noisy && args.max_notes.is_some() {
        return Err(Error::settings(
            "--max-notes cannot be checked, as a noisy scorer gets no notes",
            "make the scorer steady, or leave it out",
        ));
    }
    let mut report =
        Report::new("steer", &summary, pages::steer::page(&summary));
    report.warnings = summary.warnings();
    report.gates.push(Gate::count(
        "max-findings",
        "findings",
        summary.findings.len() as u64,
        args.max_findings,
    ));
    report.gates.extend(args.max_notes.map(|most| {
        Gate::count("max-notes", "notes", summary.notes.len() as u64, most)
    }));
    report.gates.extend(Gate::errors(
        summary.errored.len() as u64,
        args.errors.max_errors,
        &report.gates,
    ));
    session.finish(report, samples.provenance())
}
