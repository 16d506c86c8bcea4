//! `slipgauge rules`

use std::{
    io,
    io::Write,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use super::{
    Status, flags,
    session::{Paths, publish},
    tell,
};
use crate::{
    detector::spec::RuleSpec,
    model::{Detector, Error, Place, Warning, quoted, redact::redact},
    question::rule_set::page as pages,
    report::{Gate, Report, file},
    rules::{Rule, RuleSet, measurement::Measurement, selftest},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Say exactly which rules these are, and what was left out of them
    #[command(after_help = "Example: slipgauge rules pin --json")]
    Pin(Source),
    /// List the rules: all of them, or with any rule flag, those that would
    /// run
    #[command(after_help = "Example: slipgauge rules list --maturity stable")]
    List(flags::Rules),
    /// Show one rule with its patterns
    #[command(after_help = "Example: slipgauge rules show ATR-2026-00001")]
    Show {
        /// Such as ATR-2026-00001
        id: String,
        #[command(flatten)]
        source: Source,
    },
    /// Run the test cases in YAML rules; fails if any does not pass
    #[command(after_help = "Example: slipgauge rules test my-rules/")]
    Test {
        #[command(flatten)]
        source: Operand,
        /// Fail only if less than this percentage of the cases pass
        #[arg(
            long,
            value_name = "PCT",
            default_value_t = 100.0,
            value_parser = flags::percent
        )]
        fail_under: f64,
        /// Test draft rules too
        #[arg(long)]
        drafts: bool,
        /// CPU time for one condition [default: 0.05]
        #[arg(long, value_name = "SECONDS", value_parser = flags::seconds)]
        condition_timeout: Option<f64>,
    },
    /// Make a digest, and print it or write it to --out
    #[command(after_help = "Example: slipgauge rules export my-rules/ --out \
                            digest.json")]
    Export {
        #[command(flatten)]
        source: Operand,
        /// The version to record
        #[arg(long, value_name = "VERSION")]
        atr_version: Option<String>,
        /// The commit to record
        #[arg(long, value_name = "COMMIT")]
        atr_commit: Option<String>,
    },
    /// Sum up ATR's benign-fp-measurement.json, or a file from `corpus
    /// --measurement`
    #[command(
        after_help = "Example: slipgauge rules fp-summary measurement.json"
    )]
    FpSummary {
        /// The measurement
        file: PathBuf,
        /// How many of the worst rules to show
        #[arg(long, value_name = "N", default_value_t = 10)]
        top: usize,
    },
}

#[derive(clap::Args)]
pub struct Source {
    /// A digest, a JSON list of rules, or a file or folder of ATR YAML
    /// [default: the pinned rules]
    #[arg(long, value_name = "PATH")]
    rules: Option<PathBuf>,
}

/// Rules that are the command's object, and so need no flag.
#[derive(clap::Args)]
pub struct Operand {
    /// A file or folder of rules; the same as --rules
    #[arg(conflicts_with = "rules")]
    path: Option<PathBuf>,
    #[command(flatten)]
    source: Source,
}

impl Operand {
    fn path(&self) -> Option<&PathBuf> {
        self.path.as_ref().or(self.source.rules.as_ref())
    }
}

pub fn run(command: Command, output: &flags::Output) -> Result<Status, Error> {
    let check = |input: Option<&PathBuf>| {
        Paths::reading(input).check("rules", output, &[])
    };
    let load = |rules: Option<PathBuf>| {
        check(rules.as_ref())?;
        RuleSpec { rules, ..RuleSpec::default() }.rule_set()
    };
    let report = match command {
        Command::Pin(source) => {
            let pin = load(source.rules)?.pin();
            Report::new("rules pin", &pin, pages::pin(&pin))
        }
        Command::List(flags) => {
            let spec = flags.spec();
            check(spec.rules.as_ref())?;
            list(&spec)?
        }
        Command::Show { id, source } => show(&load(source.rules)?, &id)?,
        Command::Test { source, fail_under, drafts, condition_timeout } => {
            check(source.path())?;
            let no_path = || {
                Error::settings(
                    "the pinned digest has no test cases",
                    "name a file or folder of YAML rules",
                )
            };
            let timeout =
                RuleSpec { condition_timeout, ..RuleSpec::default() }
                    .settings()?
                    .condition_timeout;
            let mut summary = selftest::run(
                source.path().ok_or_else(no_path)?,
                drafts,
                timeout,
            )?;
            let cases = summary.failures.iter_mut().filter(|_| output.redact);
            cases.flat_map(|case| case.texts.values_mut()).for_each(redact);
            let mut report =
                Report::new("rules test", &summary, pages::test(&summary));
            report.gates.push(Gate::at_least(
                "fail-under",
                "the share of cases passed",
                summary.passed,
                fail_under,
            ));
            report
        }
        Command::Export { source, atr_version, atr_commit } => {
            check(source.path())?;
            return export(
                source.path().map(|path| &**path),
                atr_version,
                atr_commit,
                output,
            );
        }
        Command::FpSummary { file, top } => {
            check(Some(&file))?;
            let summary = Measurement::load(&file)?.summary(top);
            Report::new(
                "rules fp-summary",
                &summary,
                pages::fp_summary(&summary),
            )
        }
    };
    publish(output, &Report { redacted: output.redact, ..report })
}

fn list(spec: &RuleSpec) -> Result<Report, Error> {
    let report = |rules: &[(&Rule, usize)]| {
        let entry = |(rule, selected): &(&Rule, usize)| {
            let Rule {
                id, title, category, severity, maturity, logic, ..
            } = rule;
            json!({
                "id": id, "title": title, "category": category,
                "severity": severity, "maturity": maturity, "logic": logic,
                "condition_count": selected,
            })
        };
        let entries: Value = rules.iter().map(entry).collect();
        Report::new(
            "rules list",
            json!({"rules": entries}),
            pages::list(rules),
        )
    };
    if *spec == (RuleSpec { rules: spec.rules.clone(), ..RuleSpec::default() })
    {
        let set = spec.rule_set()?;
        return Ok(report(&Vec::from_iter(
            set.rules().iter().map(|rule| (rule, rule.conditions.len())),
        )));
    }
    let detector = spec.build()?;
    let mut report = report(&Vec::from_iter(detector.selected()));
    report.setup.detectors.push(detector.identity());
    Ok(report)
}

fn show(set: &RuleSet, id: &str) -> Result<Report, Error> {
    let pin = set.pin();
    let is_own = |key: &String| {
        key.strip_prefix(id)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('#'))
    };
    let excluded: Vec<_> =
        pin.excluded.into_iter().filter(|(key, _)| is_own(key)).collect();
    let Some(rule) = set.rules().iter().find(|rule| rule.id == id) else {
        let problem = match pin
            .skipped
            .get(id)
            .or(excluded.first().map(|(_, reason)| reason))
        {
            Some(reason) => format!("the rule {id} does not run ({reason})"),
            None => format!("there is no rule {}", quoted(id)),
        };
        return Err(Error::settings(
            problem,
            "`slipgauge rules list` shows the ids",
        ));
    };
    let mut report =
        Report::new("rules show", rule, pages::show(rule, &excluded));
    report.result["excluded"] = excluded.into_iter().collect();
    Ok(report)
}

fn export(
    path: Option<&Path>,
    version: Option<String>,
    commit: Option<String>,
    output: &flags::Output,
) -> Result<Status, Error> {
    if let Some(path) =
        output.out.iter().find(|path| crate::input::extension(path) != "json")
    {
        return Err(
            Place::of(path).error("a digest is JSON", "end the name in .json")
        );
    }
    let (digest, pin) = RuleSet::export(path, version, commit)?;
    let excluded = Warning::excluded_rules(
        pin.excluded.iter().map(|(id, reason)| (&**id, &**reason)),
    );
    excluded.iter().for_each(|warning| tell("warning", warning));
    if output.out.is_empty() {
        io::stdout().write_all(digest.as_bytes())?;
    }
    for path in &output.out {
        file::replace(path, |out| out.write_all(digest.as_bytes()))?;
    }
    Ok(Status::Done)
}
