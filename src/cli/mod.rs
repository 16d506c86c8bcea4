//! The command line: flags in, library values out. Not a stable Rust API.

mod agent;
mod allowlist;
mod bench;
mod bypass;
mod canary;
mod compare;
mod corpus;
mod flags;
mod manual;
mod merge;
mod output;
mod paths;
mod robustness;
mod rules;
mod scan;
mod session;
mod steer;
mod tune;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};

use self::output::{is_closed_pipe, tell};
use crate::{model::Error, rules::compiling_on};

const AFTER_HELP: &str = "\
    Example: slipgauge bypass log.csv --out report.html\n\n\
    Exit status: 0 done, 1 a gate failed, 2 could not run.";

/// Measure how much slips past a language model's defence, and what the
/// defence costs in false alarms.
#[derive(Parser)]
#[command(
    name = "slipgauge",
    version,
    after_help = AFTER_HELP,
    max_term_width = 100
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    output: flags::Output,
}

#[derive(Subcommand)]
enum Command {
    Bypass(bypass::Args),
    Scan(scan::Args),
    Corpus(corpus::Args),
    Tune(tune::Args),
    Compare(compare::Args),
    Bench(bench::Args),
    Robustness(robustness::Args),
    Steer(steer::Args),
    Agent(agent::Args),
    Canary(canary::Args),
    Allowlist(allowlist::Args),
    /// Inspect, test and export rules
    #[command(subcommand, after_help = "Example: slipgauge rules pin")]
    Rules(rules::Command),
    Merge(merge::Args),
    Completions(manual::Completions),
    Man(manual::ManPages),
}

/// Runs the command, and returns its exit status.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    const COULD_NOT_RUN: u8 = 2;

    let Cli { command, output } = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(usage) => {
            _ = usage.print();
            return if usage.use_stderr() { COULD_NOT_RUN } else { 0 };
        }
    };
    let threads = output.threads.unwrap_or(0).into();
    let result = compiling_on(threads, || match command {
        Command::Bypass(args) => bypass::run(args, &output),
        Command::Scan(args) => scan::run(args, &output),
        Command::Corpus(args) => corpus::run(args, &output),
        Command::Tune(args) => tune::run(args, &output),
        Command::Compare(args) => compare::run(args, &output),
        Command::Bench(args) => bench::run(args, &output),
        Command::Robustness(args) => robustness::run(args, &output),
        Command::Steer(args) => steer::run(args, &output),
        Command::Agent(args) => agent::run(args, &output),
        Command::Canary(args) => canary::run(args, &output),
        Command::Allowlist(args) => allowlist::run(args, &output),
        Command::Rules(command) => rules::run(command, &output),
        Command::Merge(args) => merge::run(args, &output),
        Command::Completions(_) | Command::Man(_)
            if !output.out.is_empty() =>
        {
            Err(Error::settings(
                "--out is for reports, and this command makes none",
                "redirect what it prints to a file",
            ))
        }
        Command::Completions(args) => {
            manual::completions(args, Cli::command())
        }
        Command::Man(args) => manual::man(args, Cli::command()),
    });
    match result {
        Ok(status) => status as u8,
        Err(Error::Output(err)) if is_closed_pipe(&err) => 0,
        Err(err) => {
            let err = if output.redact { err.redacted() } else { err };
            tell("error", &err);
            COULD_NOT_RUN
        }
    }
}
