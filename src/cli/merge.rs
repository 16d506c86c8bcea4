//! `slipgauge merge`

use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;

use super::{
    Status, flags,
    flags::percent,
    session::{Paths, publish},
};
use crate::{
    model::Error,
    study::{Keep, Shards},
};

/// Join the JSON reports of --shard runs into the whole run's report
///
/// The gates of the shards are checked again on the whole. A gate that is
/// given here replaces theirs.
#[derive(clap::Args)]
#[command(after_help = "Example: slipgauge merge shard-*.json \
                        --max-bypass-rate 20 --out report.html")]
pub struct Args {
    /// One report for each shard, in any order
    #[arg(value_name = "REPORT.json", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    since: flags::Since,
}

#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Gates")]
struct Limits {
    /// As for `bypass`
    #[arg(long, value_name = "PCT", value_parser = percent)]
    max_bypass_rate: Option<f64>,
    /// As for `corpus`
    #[arg(long, value_name = "PCT", value_parser = percent)]
    max_fpr: Option<f64>,
    /// As for `corpus`
    #[arg(long, value_name = "PCT", value_parser = percent)]
    min_detection_rate: Option<f64>,
    /// As for `robustness`
    #[arg(long, value_name = "PCT", value_parser = percent)]
    max_evasion_rate: Option<f64>,
    /// As for `agent`
    #[arg(long, value_name = "PCT", value_parser = percent)]
    fail_under: Option<f64>,
    /// As for `agent`
    #[arg(long, value_name = "PCT", value_parser = percent)]
    min_coverage: Option<f64>,
    /// As for `agent`
    #[arg(long, value_name = "PCT", value_parser = percent)]
    min_utility: Option<f64>,
    /// As for `canary`
    #[arg(long, value_name = "PCT", value_parser = percent)]
    max_leak_rate: Option<f64>,
    /// Allow this many failed calls [default with any gate: 0]
    #[arg(long, value_name = "N")]
    max_errors: Option<u64>,
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let shards = Shards::load(&args.paths)?;
    Paths::reading(&args.paths).since(&args.since).check(
        shards.command(),
        output,
        &[],
    )?;
    let keep = Keep {
        max_examples: output.max_examples.unwrap_or(shards.max_examples()),
        ..args.since.keep(output)?
    };
    let mut limits =
        json!(args.limits).as_object().cloned().unwrap_or_default();
    limits.retain(|_, limit| !limit.is_null());
    publish(output, &shards.merge(limits, keep)?)
}
