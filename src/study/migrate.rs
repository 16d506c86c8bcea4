//! Brings the shards and tallies of earlier releases up to date, as they are read.

use crate::{
    model::{Cause, Warning},
    report::Setup,
};

/// Fills in what a shard lacks that was written before `left_out` was kept.
pub fn account_for_gaps(setup: &mut Setup) {
    let has_account = !setup.left_out.is_empty();
    let unfinished_run = setup
        .warnings
        .iter()
        .find(|warning| warning.kind() == "unfinished_run");
    for input in &mut setup.inputs {
        let cut_off = || format!("{} is cut off", input.path);
        let why = input.truncated.then(cut_off);
        let why = why.or(unfinished_run.map(ToString::to_string));
        input.unfinished = input.unfinished.take().or(why);
        for (reason, &count) in &input.rows_passed_over {
            if !has_account {
                // Runs without attack had one reason, whatever went wrong.
                let cause =
                    Cause::of_phrase(reason).unwrap_or(Cause::SourceError);
                setup.left_out.add(cause, input.label, count);
            }
        }
    }
}

/// Some runs that are now refused were once stored with a warning. Returns why
/// no gate may pass on them.
pub fn voids_gates(warning: &Warning) -> Option<&'static str> {
    match warning.kind() {
        "score_off_scale" => {
            Some("the scores are not on the threshold's scale")
        }
        "no_rule_for_roles" => Some("no rule ran on these messages"),
        _ => None,
    }
}
