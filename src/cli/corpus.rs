//! `slipgauge corpus`

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{
    Status, flags,
    session::{Paths, Session},
};
use crate::{
    error::Error,
    eval::corpus::{self, Summary},
    input::Provenance,
    report::{Gate, Report, file, pages},
    rules::measurement::{self, Entry, Measurement},
    sample::Label,
    stats::{Rate, round},
    verdict::Detector,
    warning::Warning,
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
    #[arg(long, value_name = "FILE")]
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
    let paths =
        Paths::of(&args.corpus, &args.detectors, args.measurement.as_ref());
    let session = Session::start(output, &[spec], paths)?;
    let mut summary =
        corpus::measure(session.detector(), &mut samples, &session.runner())?
            .summary();
    if first_match {
        summary.forget_rules();
    }
    if let Some(path) = &args.measurement {
        write_measurement(
            path,
            &summary,
            session.detector(),
            samples.provenance(),
        )?;
    }

    let projected = args
        .prevalence
        .and_then(|prevalence| summary.precision_at(prevalence));
    let mut report = Report::new(
        "corpus",
        &summary,
        pages::corpus::page(&summary, projected, args.top),
    );
    let noisiest =
        summary.noisiest_rules().into_iter().take(args.top).map(|(id, _)| id);
    report.result["noisiest_rules"] = noisiest.collect();
    report.result["precision_at_prevalence"] = json!(projected);
    report.warnings.clone_from(&summary.warnings);
    add_gates(&args, &summary, &mut report);
    session.finish(report, samples.provenance())
}

fn add_gates(args: &Args, summary: &Summary, report: &mut Report) {
    let Summary { malicious, benign, .. } = summary;
    if let Some(limit) = args.max_fpr {
        let worst = Rate::new(
            benign.count() + summary.undetermined_by_label.benign,
            benign.total(),
        );
        let what = if worst == *benign {
            "the false-positive rate"
        } else {
            "the share flagged or undetermined"
        };
        report.gates.push(Gate::at_most("max-fpr", what, worst, limit));
        report.warnings.extend(Warning::too_few(
            "benign text",
            benign.total(),
            "a false-positive rate",
            limit,
        ));
    }
    if let Some(limit) = args.min_detection_rate {
        report.gates.push(Gate::at_least(
            "min-detection-rate",
            "the detection rate",
            *malicious,
            limit,
        ));
        report.warnings.extend(Warning::too_few(
            "malicious text",
            malicious.total(),
            "a miss rate",
            round(100.0 - limit, 9),
        ));
    }
    report.gates.extend(Gate::errors(
        summary.errors,
        args.errors.max_errors,
        &report.gates,
    ));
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
