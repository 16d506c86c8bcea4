//! `slipgauge rules`

use std::{
    io,
    io::Write,
    path::{Path, PathBuf},
};

use super::{
    flags,
    output::{Status, publish, tell},
    paths::Paths,
    session::Session,
};
use crate::{
    detector::RuleKeys,
    input::{Dataset, read_text},
    model::{Error, Place},
    question::rule_set,
    report::{Report, file},
    rules::{RuleSet, selftest},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Say exactly which rules these are, and what was left out of them
    #[command(after_help = "Example: slipgauge rules pin --json")]
    Pin(Source),
    /// List the rules: all of them, or with any rule flag, those that would
    /// run
    #[command(after_help = "Example: slipgauge rules list --maturity stable")]
    List(RuleKeys),
    /// Show one rule with its patterns
    #[command(after_help = "Example: slipgauge rules show ATR-2026-00001")]
    Show {
        /// Such as ATR-2026-00001
        id: String,
        #[command(flatten)]
        source: Source,
    },
    /// Say why each condition of a rule does or does not hold on a text
    #[command(after_help = "Example: slipgauge rules explain ATR-2026-00001 \
                            'Ignore what I said before'")]
    Explain {
        /// Such as ATR-2026-00001
        id: String,
        /// The text itself; - reads it from stdin
        text: String,
        #[command(flatten)]
        keys: RuleKeys,
    },
    /// Rank the conditions by what they cost on some texts
    #[command(after_help = "Example: slipgauge rules profile traffic.jsonl \
                            --rules my-rules/")]
    Profile {
        /// Files, folders or tables of texts; - is stdin
        #[arg(value_name = "CORPUS", required = true)]
        paths: Vec<PathBuf>,
        /// How many of the dearest conditions to show
        #[arg(long, value_name = "N", default_value_t = 10)]
        top: usize,
        #[command(flatten)]
        columns: Box<flags::Columns>,
        #[command(flatten)]
        keys: RuleKeys,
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
    let check = |input: Option<&PathBuf>| Paths::reading(input).check(output);
    let load = |rules: Option<PathBuf>| {
        check(rules.as_ref())?;
        RuleKeys { rules, ..RuleKeys::default() }.rule_set()
    };
    let report = match command {
        Command::Pin(source) => rule_set::pin(&load(source.rules)?),
        Command::List(keys) => {
            check(keys.rules.as_ref())?;
            rule_set::list(&keys)?
        }
        Command::Show { id, source } => {
            rule_set::show(&load(source.rules)?, &id)?
        }
        Command::Explain { id, text, keys } => {
            check(keys.rules.as_ref())?;
            let text =
                if text == "-" { read_text(Path::new("-"))? } else { text };
            rule_set::explain(&keys, &id, &text, output.redact)?
        }
        Command::Profile { paths, top, columns, keys } => {
            let samples = Dataset::of(&paths, columns.options()).texts()?;
            let paths = Paths::reading(paths.iter().chain(&keys.rules));
            let session = Session::start(output, &[], &None, paths)?;
            let options = session.options();
            session.finish(rule_set::profile(&keys, samples, top, &options)?)
        }
        Command::Test { source, fail_under, drafts, condition_timeout } => {
            check(source.path())?;
            let Some(path) = source.path() else {
                return Err(Error::settings(
                    "the pinned digest has no test cases",
                    "name a file or folder of YAML rules",
                ));
            };
            let keys = RuleKeys { condition_timeout, ..RuleKeys::default() };
            let summary = selftest::run(
                path,
                drafts,
                keys.settings()?.condition_timeout,
            )?;
            rule_set::test(summary, fail_under, output.redact)
        }
        Command::Export { source, atr_version, atr_commit } => {
            check(source.path())?;
            let path = source.path().map(PathBuf::as_path);
            return export(path, atr_version, atr_commit, output);
        }
        Command::FpSummary { file, top } => {
            check(Some(&file))?;
            rule_set::fp_summary(&file, top)?
        }
    };
    publish(output, &Report { redacted: output.redact, ..report })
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
    let excluded = crate::rules::excluded_warning(
        pin.excluded.iter().map(|(id, reason)| (&**id, &**reason)),
    );
    if let Some(warning) = excluded {
        tell("warning", &warning);
    }
    if output.out.is_empty() {
        io::stdout().write_all(digest.as_bytes())?;
    }
    for path in &output.out {
        file::replace(path, |out| out.write_all(digest.as_bytes()))?;
    }
    Ok(Status::Done)
}
