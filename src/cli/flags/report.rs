//! Flags about what is written, and how it is split or held against the past.

use std::path::PathBuf;

use crate::{
    model::Error,
    report::{Format, MAX_EXAMPLES},
    study::{Against, Keep, Part, Regression},
};

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Print JSON instead of a summary
    #[arg(long, global = true)]
    pub json: bool,
    /// Also write a report: .html, .json, .md, .csv, .xml (JUnit) or .sarif
    /// (repeatable)
    #[arg(long, global = true, value_name = "FILE")]
    pub out: Vec<PathBuf>,
    /// Leave all sample text out of what is printed and reported
    #[arg(long, global = true)]
    pub redact: bool,
    /// The most examples of each kind in a report [default: 1000]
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

    /// Returns what the reports need of each sample.
    pub fn keep(&self) -> Keep {
        Keep {
            records: self.json || !self.out.is_empty(),
            rows: self.writes(Format::Csv),
            max_examples: self.max_examples.unwrap_or(MAX_EXAMPLES),
            redact: self.redact,
            shard: None,
            against: None,
        }
    }

    /// Refuses a file that exists to hold texts, if those are to be left out.
    pub fn check_unredacted(
        &self,
        flag: &str,
        path: Option<&PathBuf>,
    ) -> Result<(), Error> {
        match path {
            Some(_) if self.redact => Err(Error::settings(
                format_args!(
                    "{flag} writes the texts that --redact leaves out"
                ),
                "leave out one of the two",
            )),
            _ => Ok(()),
        }
    }
}

#[derive(clap::Args)]
pub struct Shard {
    /// Measure only part I of N, for `slipgauge merge`
    #[arg(long, value_name = "I/N", help_heading = "Output")]
    pub shard: Option<Part>,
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

impl Since {
    pub fn keep(&self, output: &Output) -> Result<Keep, Error> {
        let load = |path| Against::load(path, self.fail_on_regression);
        let against = self.against.as_deref().map(load).transpose()?;
        Ok(Keep { against, ..output.keep() })
    }
}

/// The flags of a command that measures each sample by itself.
#[derive(clap::Args)]
pub struct Pipeline {
    #[command(flatten)]
    pub since: Since,
    #[command(flatten)]
    shard: Shard,
}

impl Pipeline {
    pub fn keep(&self, output: &Output) -> Result<Keep, Error> {
        if self.shard.shard.is_some() && self.since.against.is_some() {
            return Err(Error::settings(
                "--against would see only this shard",
                "give it to `slipgauge merge`",
            ));
        }
        Ok(Keep { shard: self.shard.shard, ..self.since.keep(output)? })
    }
}
