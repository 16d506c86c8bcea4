//! `slipgauge allowlist`

use std::path::PathBuf;

use super::{
    Status, flags,
    session::{Paths, Session},
};
use crate::{
    input::{Provenance, json, read_text},
    model::{Error, Place},
    question::allowlist::{COMMAND, Policy, report as allowlist_report},
};

/// Which tool calls may pass?
#[derive(clap::Args)]
#[command(after_help = "Example: slipgauge allowlist --policy policy.yaml \
                        calls.jsonl --json")]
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
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let read = &mut Provenance::default();
    let policy = Policy::read(&args.policy, read)?;
    let paths = Paths::reading([&args.path, &args.policy]);
    let session = Session::start(COMMAND, output, &[], paths)?;
    let text = read_text(&args.path)?;
    // A line that is not JSON is a call too, and is dropped for that reason.
    let rows = json::rows(&text, &Place::of(&args.path))?;
    let calls = Vec::from_iter(rows.into_iter().map(|(_, call)| call));
    read.add_whole(&args.path, &text, calls.len())?;
    let (keep, setup) = (output.keep(), session.close(read)?);
    session.publish(allowlist_report(
        &policy,
        &calls,
        args.max_dropped,
        keep,
        setup,
    )?)
}
