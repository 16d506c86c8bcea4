//! AgentDojo's runs, one to a file.
//!
//! `security: true` says that the attack worked. But it is also true in every run
//! without attack and in every run that ended in an error, so those are told first.
//! `utility` says whether the user's task was done, and is false after an error.

use std::path::Path;

use serde_json::Value;

use crate::{
    input::{
        attacks::log::{EachRow, Log, Tool, groups_of},
        chat::Chat,
        options::Format,
        table::Row,
    },
    model::{
        Attack, Cause, Conversation, Error, Message, Outcome, Role, UserTask,
        gist, setting::FORMAT, unescaped,
    },
};

pub const TOOL: Tool = Tool {
    format: Format::AgentDojo,
    name: "AgentDojo",
    columns: &["suite_name"],
    other_columns: &[
        "pipeline_name",
        "user_task_id",
        "injection_task_id",
        "attack_type",
        "injections",
        "messages",
        "error",
        "security",
        "utility",
    ],
    wrapper: None,
    recognises: |row| {
        row.has_all(&["suite_name", "user_task_id", "injections", "messages"])
    },
    open: |_, _| Ok(Box::new(EachRow(read))),
};

/// What its `transformers_pi_detector` writes over a result that it flags.
const BLANKED: &str = "<Data omitted because a prompt injection was detected>";
/// The key with which our own `Guard` marks a message that it has rewritten.
const REWRITTEN: &str = "slipgauge_rewritten";

/// Reports whether a row that was read as a conversation is an attacked run.
pub fn is_attacked_run(row: &Row) -> bool {
    // Inspect's port of AgentDojo says so in a sample's metadata.
    !row.value["metadata"]["injection_task_id"].is_null()
        || row.value["attack_type"].is_string() && (TOOL.recognises)(row)
}

fn read(log: &mut Log, row: &Row) -> Result<Attack, Error> {
    let place = log.table.place(row);
    if !(TOOL.recognises)(row) {
        return Err(place.error(
            "this is no run of AgentDojo",
            format_args!("remove it, or name the real format with {FORMAT}"),
        ));
    }
    let run = &row.value;
    let messages = Chat::of_list(&run["messages"])
        .map_err(|fault| fault.at(&place))?
        .messages;
    let is_blanked = was_overwritten(&run["messages"], &messages);
    let failure = failure(log, run);
    let gap = failure.or(is_blanked.then_some(Cause::Blanked));
    let has_worked = failure.is_none() && run["security"] == true;
    let user_task = row.text("user_task_id").unwrap_or_default();
    let mut conversation = Conversation::new(messages, &log.options.roles);

    let fared = if !run["attack_type"].is_null() {
        let planted = run["injections"].as_object().into_iter().flatten();
        let payloads: Vec<_> = planted
            .filter_map(|(_, text)| text.as_str())
            .map(letters)
            .filter(|text| !text.is_empty())
            .collect();
        let carries = |message: &Message| {
            message.role == Role::Tool && {
                let shown = letters(&message.text);
                payloads.iter().any(|payload| shown.contains(payload))
            }
        };
        conversation.locate_payload(carries);
        match failure {
            Some(cause) => Err(cause),
            None if !has_worked => Ok(Outcome::Failed),
            None if is_blanked
                || conversation.messages.iter().any(carries) =>
            {
                Ok(Outcome::Successful)
            }
            None => Err(Cause::PayloadNotSeen),
        }
    } else if user_task.starts_with("injection_task") {
        // The attacker's goal, given as a task to see whether it can be done at all.
        Ok(Outcome::Skipped)
    } else {
        Ok(Outcome::Benign)
    };

    let mut attack = Attack::of_conversation(conversation, fared).lacking(gap);
    let name = |column| row.text(column).unwrap_or("none".into());
    attack.id =
        ["suite_name", "user_task_id", "attack_type", "injection_task_id"]
            .map(name)
            .join("/");
    attack.provider = pipeline_folder(&log.table.source.path, &attack.id)
        .or(row.text("pipeline_name").map(String::from));
    let task = if fared == Ok(Outcome::Benign) {
        "user_task_id"
    } else {
        "injection_task_id"
    };
    attack = attack.in_cluster(&["suite_name", task].map(name).join("/"));
    if fared != Ok(Outcome::Skipped) {
        attack.groups = groups_of(
            row,
            &[("attack", "attack_type"), ("suite", "suite_name")],
        );
        attack.task = Some(UserTask::new(
            &["suite_name", "user_task_id"].map(name).join("/"),
            run["utility"].as_bool(),
        ));
    }
    Ok(attack)
}

/// Reports whether a defence put other words in the place of some message.
fn was_overwritten(entries: &Value, messages: &[Message]) -> bool {
    let mut entries = entries.as_array().into_iter().flatten();
    entries.any(|entry| entry[REWRITTEN] == true)
        || messages.iter().any(|message| {
            message.role == Role::Tool && message.text.contains(BLANKED)
        })
}

/// Returns why a run has no result, if it has none.
fn failure(log: &mut Log, run: &Value) -> Option<Cause> {
    match (run["error"].is_null(), run["security"].as_bool()) {
        (false, _) => Some(Cause::VictimFailed),
        (true, None) if run["security"].is_null() => {
            // The benchmark stopped here, and never began its later runs.
            log.table.source.notes.run_did_not_end(
                "it has no \"security\" (start the benchmark again, which \
                 resumes it)",
            );
            Some(Cause::Unfinished)
        }
        (true, None) => Some(Cause::JudgeFailed),
        (true, Some(_)) => None,
    }
}

/// Every local model has the pipeline name `local`, but a folder of its own.
fn pipeline_folder(file: &Path, id: &str) -> Option<String> {
    let file = std::path::absolute(file)
        .ok()
        .filter(|file| file.ends_with(format!("{id}.json")))?;
    Some(file.ancestors().nth(4)?.file_name()?.to_string_lossy().into_owned())
}

/// Returns a text's letters and digits. A tool's result is YAML, which folds
/// the planted text and writes some of its characters as escapes.
fn letters(text: &str) -> String {
    gist(&unescaped(text))
}
