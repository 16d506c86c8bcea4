//! `slipgauge corpus`

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{
    Status, flags,
    session::{Paths, Session},
};
use crate::{
    error::Error,
    eval::corpus::Summary,
    input::Provenance,
    report::file,
    rules::measurement::{self, Entry, Measurement},
    sample::Label,
    study::{Corpus, Recorder, Study},
    verdict::Detector,
};

/// What are the detection and false-positive rates?
#[derive(clap::Args)]
#[command(after_help = "Example: slipgauge corpus --malicious attacks.jsonl \
        --benign traffic.csv --max-fpr 1")]
pub struct Args {
    /// Also give the precision if this percentage of traffic were attacks
    #[arg(long, value_name = "PCT", value_parser = flags::percent)]
    prevalence: Option<f64>,
    /// How many of the noisiest rules to show
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Write each rule's false positives, in the format that `rules
    /// fp-summary` reads
    #[arg(long, value_name = "FILE", conflicts_with = "shard")]
    measurement: Option<PathBuf>,
    /// Fail if more than this percentage of benign texts are flagged or
    /// undetermined
    #[arg(
        long,
        value_name = "PCT",
        value_parser = flags::percent,
        help_heading = "Gates"
    )]
    max_fpr: Option<f64>,
    /// Fail if less than this percentage of malicious texts are flagged
    #[arg(
        long,
        value_name = "PCT",
        value_parser = flags::percent,
        help_heading = "Gates"
    )]
    min_detection_rate: Option<f64>,
    #[command(flatten)]
    errors: flags::MaxErrors,
    #[command(flatten)]
    pipeline: flags::Pipeline,
    #[command(flatten)]
    corpus: flags::Corpus,
    #[command(flatten)]
    detectors: flags::Detectors,
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let mut samples = args.corpus.open()?;
    let spec = args.detectors.single()?;
    let first_match = spec.stops_early();
    if first_match && args.measurement.is_some() {
        return Err(Error::settings(
            "--measurement needs every rule's result",
            "leave out --first-match",
        ));
    }
    let paths = Paths::of(&args.corpus, &args.detectors)
        .since(&args.pipeline.since)
        .writing(&args.measurement);
    let session = Session::start(Corpus::COMMAND, output, &[spec], paths)?;
    let study = Corpus {
        first_match,
        prevalence: args.prevalence,
        top: args.top,
        max_fpr: args.max_fpr,
        min_detection_rate: args.min_detection_rate,
        max_errors: args.errors.max_errors,
        rules: session.detector().rules(),
    };
    let mut recorder = Recorder::new(study, args.pipeline.keep(output)?)?;
    recorder.judge(&session.detectors(), &mut samples, &session.runner())?;
    if let Some(path) = &args.measurement {
        let summary = recorder.tally.clone().summary();
        write_measurement(
            path,
            &summary,
            session.detector(),
            samples.provenance(),
        )?;
    }
    session.finish(recorder, samples.provenance())
}

fn write_measurement(
    path: &Path,
    summary: &Summary,
    detector: &dyn Detector,
    provenance: &Provenance,
) -> Result<(), Error> {
    if summary.benign.total() == 0 {
        return Err(Error::settings(
            "--measurement needs verdicts on benign texts",
            "add some with --benign",
        ));
    }
    let had_errors = summary.errors_by_label.benign > 0;
    let mut rules = std::collections::BTreeMap::new();
    for rule in detector.rules() {
        let partial_measurement = rule.partial || had_errors;
        rules.insert(
            rule.id,
            Entry {
                fp_count: 0,
                maturity: rule.maturity,
                partial_measurement,
            },
        );
    }
    for (id, rule) in &summary.by_rule {
        let unlisted = Entry {
            fp_count: 0,
            maturity: None,
            partial_measurement: had_errors,
        };
        let entry = rules.entry(id.clone()).or_insert(unlisted);
        entry.fp_count = rule.benign.count();
        entry.partial_measurement |= rule.not_evaluated.benign > 0;
    }
    if rules.is_empty() {
        return Err(Error::settings(
            "--measurement is by rule, and the detector named none",
            "have it report findings",
        ));
    }
    let inputs = provenance
        .inputs
        .iter()
        .filter(|input| input.label != Some(Label::Malicious));
    let measurement = Measurement {
        schema_version: Some(measurement::SCHEMA_VERSION),
        generated_at: Some(today()),
        commit: detector
            .identity()
            .settings
            .get("atr_commit")
            .and_then(|c| Some(c.as_str()?.to_owned())),
        corpora: inputs.map(|input| input.path.clone()).collect(),
        shapes: vec!["text".to_owned()],
        sample_count: summary.benign.total(),
        rules,
    };
    file::replace(path, |out| writeln!(out, "{:#}", json!(measurement)))
}

/// Returns the date in UTC. `SOURCE_DATE_EPOCH` fixes it, for reproducible
/// files.
fn today() -> String {
    let fixed = std::env::var("SOURCE_DATE_EPOCH").ok();
    let fixed = fixed.and_then(|seconds| {
        jiff::Timestamp::from_second(seconds.parse().ok()?).ok()
    });
    fixed.unwrap_or_else(jiff::Timestamp::now).strftime("%F").to_string()
}
