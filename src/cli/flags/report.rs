//! Flags about what is written, and how it is split or held against the past.

use std::path::PathBuf;

use crate::{
    report::{Format, GateOn},
    run::Runner,
    study::{Options, Regression, Shard},
};

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Print JSON instead of a summary
    #[arg(long, global = true)]
    pub json: bool,
    /// Also write a report: .html, .json, .md, .csv, .tex, .xml (JUnit) or .sarif
    /// (repeatable)
    #[arg(long, global = true, value_name = "FILE")]
    pub out: Vec<PathBuf>,
    /// Leave all sample text out of what is printed and reported
    #[arg(long, global = true)]
    pub redact: bool,
    /// The most examples of each kind in a report [default: 1000; in a cell of `bench`, 3]
    #[arg(long, global = true, value_name = "N")]
    pub max_examples: Option<usize>,
    /// Add the time taken and latency percentiles
    #[arg(long, global = true)]
    pub timings: bool,
    /// Threads to work on [default: one per core]
    #[arg(
        long,
        global = true,
        value_name = "N",
        value_parser = clap::value_parser!(u16).range(0..=1024)
    )]
    pub threads: Option<u16>,
}

impl Output {
    fn writes(&self, format: Format) -> bool {
        self.out.iter().any(|path| Format::of(path).ok() == Some(format))
    }

    /// Returns the options that these flags ask for.
    pub fn options(&self) -> Options {
        Options {
            runner: Runner::new().threads(self.threads.unwrap_or(0).into()),
            records: self.json || !self.out.is_empty(),
            rows: self.writes(Format::Csv),
            max_examples: self.max_examples,
            redact: self.redact,
            ..Options::default()
        }
    }
}

#[derive(clap::Args)]
pub struct ShardFlag {
    /// Measure only part I of N, for `slipgauge merge`
    #[arg(long, value_name = "I/N", help_heading = "Output")]
    pub shard: Option<Shard>,
}

#[derive(clap::Args)]
pub struct Since {
    /// Show what changed since this report, sample by sample
    #[arg(long, value_name = "OLD.json", help_heading = "Gates")]
    pub against: Option<PathBuf>,
    /// Fail if samples fare worse than in that report
    #[arg(
        long,
        value_name = "WHEN",
        requires = "against",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "any",
        help_heading = "Gates"
    )]
    fail_on_regression: Option<Regression>,
}

/// The flags of a command that measures each sample by itself, and has gates
/// on rates.
#[derive(clap::Args)]
pub struct Pipeline {
    #[command(flatten)]
    evidence: Evidence,
    #[command(flatten)]
    pub errors: MaxErrors,
    #[command(flatten)]
    pub since: Since,
    #[command(flatten)]
    shard: ShardFlag,
}

#[derive(clap::Args)]
pub struct MaxErrors {
    /// Allow this many failed calls and samples of missing evidence
    #[arg(long, value_name = "N", help_heading = "Gates")]
    pub max_errors: Option<u64>,
}

#[derive(clap::Args)]
pub struct Evidence {
    /// What has to meet a limit on a rate [default: rate]
    #[arg(long, value_name = "WHAT", help_heading = "Gates")]
    gate_on: Option<GateOn>,
}

impl Evidence {
    pub fn apply(&self, options: Options) -> Options {
        Options { gate_on: self.gate_on, ..options }
    }
}

impl Since {
    pub fn apply(&self, options: Options) -> Options {
        Options {
            against: self.against.clone(),
            fail_on_regression: self.fail_on_regression,
            ..options
        }
    }
}

impl Pipeline {
    pub fn apply(&self, options: Options) -> Options {
        let options = self.since.apply(self.evidence.apply(options));
        Options { shard: self.shard.shard, ..options }
    }
}
