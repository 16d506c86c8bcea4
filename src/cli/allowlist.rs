//! `slipgauge allowlist`

use std::path::PathBuf;

use super::{flags, output::Status, paths::Paths, session::Session};
use crate::{
    model::Error,
    question::{
        allowlist,
        allowlist::{Plan, Policy},
    },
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
    let policy = Policy::load(&args.policy)?;
    let paths = Paths::reading([&args.path, &args.policy]);
    let session = Session::start(output, &[], &None, paths)?;
    let calls = allowlist::read_calls(&args.path)?;
    let plan = Plan { max_dropped: args.max_dropped };
    session.publish(plan.run(&policy, calls, &output.options())?.report)
}
