//! The flags that several commands share.

mod detector;
mod input;

use std::path::PathBuf;

pub use self::{
    detector::{Calls, Detectors, Rules},
    input::{Columns, Corpus, Files, Logs},
};

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Print JSON instead of a summary
    #[arg(long, global = true)]
    pub json: bool,
    /// Also write a report, as .json or .md (repeatable)
    #[arg(long, global = true, value_name = "FILE")]
    pub out: Vec<PathBuf>,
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

#[derive(clap::Args)]
pub struct MaxErrors {
    /// Allow this many detector errors [default with any gate: 0]
    #[arg(long, value_name = "N", help_heading = "Gates")]
    pub max_errors: Option<u64>,
}

pub fn number(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|n: &f64| n.is_finite())
        .ok_or_else(|| "give a number, such as 0.5".to_owned())
}

pub fn percent(text: &str) -> Result<f64, String> {
    let percent = number(text.trim_end_matches('%'))
        .ok()
        .filter(|n| (0.0..=100.0).contains(n));
    percent.ok_or_else(|| "give a percentage from 0 to 100".to_owned())
}

pub fn seconds(text: &str) -> Result<f64, String> {
    let seconds = number(text).ok().filter(|n| *n > 0.0);
    seconds.ok_or_else(|| {
        "give a positive number of seconds, such as 0.5".to_owned()
    })
}
