//! Brings the shards and tallies of earlier releases up to date, as they are read.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    model::{Cause, Conversation, Warning},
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
        "outdated_verdicts" => Some("some verdicts are outdated"),
        _ => None,
    }
}

/// Reads one sample of a shard, with its answers.
pub fn item<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    if !text.contains("\"earlier_turns\"") {
        return serde_json::from_str(text);
    }
    let mut item: Value = serde_json::from_str(text)?;
    join_turns(&mut item);
    serde_json::from_value(item)
}

/// An attack of several turns was once its last turn, with the others beside
/// it. Each detector's answers had the last turn first, too.
fn join_turns(item: &mut Value) -> Option<()> {
    let sample = item.get_mut("sample")?.as_object_mut()?;
    let mut turns: Vec<String> =
        serde_json::from_value(sample.remove("earlier_turns")?).ok()?;
    let last = match sample.get_mut("text") {
        Some(text) => std::mem::replace(text, json!("")),
        None => sample.get("perturbed")?.clone(),
    };
    turns.push(last.as_str()?.to_owned());
    let count = turns.len();
    let conversation = json!(Conversation::of_turns(turns));
    sample.insert("conversation".to_owned(), conversation);
    let answers = item.get_mut("answers")?.as_array_mut()?;
    for of_one_detector in answers.chunks_exact_mut(count) {
        of_one_detector.rotate_left(1);
    }
    Some(())
}
