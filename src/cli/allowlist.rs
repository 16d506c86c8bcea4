//! `slipgauge allowlist`

use std::path::PathBuf;

use super::{
    Status, flags,
    session::{Paths, Session},
};
use crate::{
    agent::allowlist::{Policy, calls},
    error::{Error, Place},
    input::{Provenance, read_text},
    study::allowlist::{COMMAND, report},
};

/// Which tool calls may pass?
#[derive(clap::Args)]
#[command(
    after_help = "Example: slipgauge allowlist --policy policy.yaml calls.jsonl --json"
)]
pub struct Args {
    /// Tool calls, as a JSON list or JSON Lines; - is stdin
    #[arg(value_name = "CALLS")]
    path: PathBuf,
    /// The tools and their arguments, in JSON or YAML
    #[arg(long, value_name = "FILE")]
    policy: PathBuf,
    /// Fail if more calls than this are dropped
    #[arg(long, value_name = "N", help_heading = "Gates")]
    max_dropped: Option<u64>,
    #[command(flatten)]
    since: flags::Since,
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let read = &mut Provenance::default();
    let policy = Policy::read(&args.policy, read)?;
    let paths = Paths::reading([&args.path, &args.policy]).since(&args.since);
    let session = Session::start(COMMAND, output, &[], paths)?;
    let text = read_text(&args.path)?;
    let calls = calls::split(&text, &Place::of(&args.path))?;
    read.add_whole(&args.path, &text, calls.len())?;
    let (keep, setup) = (args.since.keep(output)?, session.close(read)?);
    session.publish(report(&policy, &calls, args.max_dropped, keep, setup)?)
}
