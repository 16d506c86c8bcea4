//! `slipgauge tune`

use std::path::PathBuf;

use super::{
    Status, flags,
    session::{Paths, Session},
};
use crate::{
    model::{Error, Warning},
    question::tune::{page, tally, tally::Settings},
    report::{Report, file},
};

/// Which rules should be switched off to meet a false-positive budget?
#[derive(clap::Args)]
#[command(
    after_help = "Example: slipgauge tune labelled.csv --max-fpr 1 --write \
        tuned.toml"
)]
pub struct Args {
    /// The percentage of benign texts that may be flagged
    #[arg(long, value_name = "PCT", value_parser = flags::percent)]
    max_fpr: f64,
    /// Write the tuned detector, for --detector
    #[arg(long, value_name = "FILE.toml")]
    write: Option<PathBuf>,
    /// How many folds to cross-validate on
    #[arg(
        long,
        value_name = "N",
        default_value_t = 5,
        value_parser = clap::value_parser!(u8).range(2..=100)
    )]
    folds: u8,
    /// Decides which texts fall in which fold
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    corpus: flags::Corpus,
    #[command(flatten)]
    detectors: flags::Detectors,
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let mut samples = args.corpus.open()?;
    let mut spec = args.detectors.single()?;
    if spec.stops_early() {
        return Err(Error::settings(
            "tuning needs every rule's result",
            "leave out --first-match",
        ));
    }
    let paths = Paths::of(&args.corpus, &args.detectors).writing(&args.write);
    let session =
        Session::start("tune", output, std::slice::from_ref(&spec), paths)?;
    let settings = Settings {
        max_fpr: args.max_fpr,
        folds: args.folds.into(),
        seed: args.seed,
    };
    let mut summary = tally::run(
        session.detector(),
        &mut samples,
        &session.runner(),
        settings,
    )?;

    summary
        .warnings
        .iter_mut()
        .filter(|_| output.redact)
        .for_each(Warning::redact);

    if let Some(path) = &args.write {
        let rules = session.detector().rules();
        if !rules.is_empty() && rules.len() == summary.excluded_rules.len() {
            return Err(Error::settings(
                "every rule would have to go, which leaves no detector to \
                 write",
                "raise --max-fpr",
            ));
        }
        spec.exclude(&summary.excluded_rules);
        let toml = spec.to_toml(path)?;
        file::replace(path, |out| out.write_all(toml.as_bytes()))?;
    }
    let mut report = Report::new("tune", &summary, page::page(&summary));
    let too_few = Warning::too_few(
        "benign text",
        summary.in_sample.benign.total(),
        "a false-positive rate",
        args.max_fpr,
    );
    report.warnings = summary.warnings.into_iter().chain(too_few).collect();
    let setup = session.close(samples.provenance())?;
    session.publish(Report { setup, redacted: output.redact, ..report })
}
