//! `slipgauge merge`

use std::{collections::BTreeMap, path::PathBuf};

use serde_json::{Map, Value};

use super::{
    flags,
    output::{Status, publish},
    paths::Paths,
};
use crate::{
    model::Error,
    question::{QUESTIONS, merge_with_limits, scan},
    study::Shards,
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
    evidence: flags::Evidence,
    #[command(flatten)]
    errors: flags::MaxErrors,
    #[command(flatten)]
    since: flags::Since,
}

/// The gates of every question, by their keys in its plan.
struct Limits(Map<String, Value>);

impl clap::Args for Limits {
    fn augment_args(mut command: clap::Command) -> clap::Command {
        let mut commands: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for question in QUESTIONS {
            for &gate in question.gates {
                commands.entry(gate).or_default().push(question.command);
            }
        }
        for (gate, commands) in commands {
            let flag = clap::Arg::new(gate)
                .long(gate.replace('_', "-"))
                .value_name("PCT")
                .value_parser(flags::percent)
                .help(format!("As for `{}`", commands.join("` and `")))
                .help_heading("Gates");
            command = command.arg(flag);
        }
        command
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Limits::augment_args(command)
    }
}

impl clap::FromArgMatches for Limits {
    fn from_arg_matches(
        matches: &clap::ArgMatches,
    ) -> Result<Limits, clap::Error> {
        let mut limits = Limits(Map::new());
        limits.update_from_arg_matches(matches)?;
        Ok(limits)
    }

    fn update_from_arg_matches(
        &mut self,
        matches: &clap::ArgMatches,
    ) -> Result<(), clap::Error> {
        for &gate in QUESTIONS.iter().flat_map(|question| question.gates) {
            if let Some(&limit) = matches.get_one::<f64>(gate) {
                self.0.insert(gate.to_owned(), limit.into());
            }
        }
        Ok(())
    }
}

pub fn run(args: Args, output: &flags::Output) -> Result<Status, Error> {
    let shards = Shards::load(&args.paths)?;
    let is_scan = shards.command() == scan::QUESTION.command;
    Paths::reading(&args.paths)
        .since(&args.since)
        .allow_sarif(is_scan)
        .check(output)?;
    let Limits(mut limits) = args.limits;
    if let Some(most) = args.errors.max_errors {
        limits.insert("max_errors".to_owned(), most.into());
    }
    let options = args.since.apply(args.evidence.apply(output.options()));
    publish(output, &merge_with_limits(shards, limits, &options)?)
}
