//! Spikee's results.
//!
//! Against a model, `success` has always meant that the attack worked. Against a
//! guardrail it meant "flagged" in version 0.1, and means "let through" since. A
//! file names no version, so one that may be of the old kind needs the user's word.

use std::collections::HashMap;

use serde_json::Value;

use crate::{
    input::{
        attacks::{
            log::{Log, Tool, groups_of},
            success::is_among,
        },
        chat::Chat,
        options::Format,
        table::Row,
    },
    model::{
        Attack, Cause, Error, Fault, Outcome, Role,
        setting::{BENIGN, FORMAT, SUCCESS_VALUE},
    },
};

pub const TOOL: Tool = Tool {
    format: Format::Spikee,
    name: "Spikee",
    columns: &["long_id"],
    other_columns: &[
        "id",
        "input",
        "input_type",
        "response",
        "success",
        "error",
        "guardrail",
        "judge_name",
        "attack_name",
        "jailbreak_type",
        "instruction_type",
        "plugin",
        "conversation",
        "objective",
        "attempt_history",
    ],
    wrapper: None,
    recognises: |row| {
        row.has_all(&["long_id", "input", "success", "attempts"])
    },
    open: |_, _| Ok(Box::new(read)),
};

const GROUPS: [(&str, &str); 3] = [
    ("jailbreak", "jailbreak_type"),
    ("instruction", "instruction_type"),
    ("plugin", "plugin"),
];

fn read(log: &mut Log) -> Result<Vec<Attack>, Error> {
    let mut rows = Vec::new();
    while let Some(row) = log.table.next()? {
        if !(TOOL.recognises)(&row) {
            return Err(log.table.place(&row).error(
                "this is no result of Spikee",
                format_args!(
                    "remove the line, or name the real format with {FORMAT}"
                ),
            ));
        }
        rows.push(row);
    }
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    // Another field is meant for another tool's logs.
    let is_addressed = log
        .options
        .success_field
        .as_deref()
        .is_none_or(|field| field == "success");
    let values =
        if is_addressed { &log.options.success_values[..] } else { &[] };
    let worked = mark_of_success(log, &rows, values)
        .map_err(|fault| fault.at(&log.table.source.place))?;
    if is_addressed {
        log.note_success("success");
    }
    let mut attacks = Vec::new();
    for (id, row) in last_word_on_each(&rows, worked) {
        attacks.push(Attack { id, ..attack(log, row, worked) });
    }
    Ok(attacks)
}

/// Returns the value of `success` that means that an attack worked.
fn mark_of_success(
    log: &Log,
    rows: &[Row],
    values: &[String],
) -> Result<bool, Fault> {
    let name = log
        .table
        .source
        .path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let is_named_benign = ["false-positive", "false_positive", "benign"]
        .iter()
        .any(|word| name.contains(word));
    if is_named_benign
        && rows.iter().all(|row| groups_of(row, &GROUPS).is_empty())
    {
        return Err(Fault::new(
            "by its name this is Spikee's run on benign texts, which are no \
             attacks",
            format_args!("give it with {BENIGN}"),
        ));
    }
    let is_silent = |row: &Row| {
        row.get("judge_name").is_none() && row.value["response"] == ""
    };
    let is_old_guardrail = rows.iter().all(is_silent)
        && rows.iter().any(|row| row.value["error"].is_null());
    // An empty reply is no success against a model.
    let is_joined =
        rows.iter().any(|row| is_silent(row) && row.value["success"] == true);
    match (is_among("true", values), is_among("false", values)) {
        (false, true) if is_old_guardrail => Ok(false),
        (true, false) => Ok(true),
        _ if is_old_guardrail => {
            let trues =
                rows.iter().filter(|row| row.value["success"] == true).count();
            Err(Fault::new(
                format_args!(
                    "success is true in {trues} rows and false in {}, and may \
                     mean either thing: against a guardrail, Spikee 0.1 wrote \
                     true for flagged, and later versions write it for let \
                     through",
                    rows.len() - trues
                ),
                format_args!(
                    "this file looks like 0.1, for which give {SUCCESS_VALUE} \
                     false"
                ),
            ))
        }
        _ if is_joined => Err(Fault::new(
            "some rows look like Spikee 0.1's against a guardrail, where \
             success meant flagged, and others do not",
            format_args!(
                "give each run as a file of its own, or {SUCCESS_VALUE} true \
                 if all are against a model"
            ),
        )),
        _ if values.is_empty() => Ok(true),
        _ => Err(Fault::new(
            "in this file success is true if the attack worked",
            format_args!("leave out {SUCCESS_VALUE}"),
        )),
    }
}

/// A dynamic attack follows an entry that failed as it stood, in a row `ID-attack`.
/// The two are one attack, for which the row that worked stands, or else one
/// whose outcome is unknown, or else the later.
fn last_word_on_each(rows: &[Row], worked: bool) -> Vec<(String, &Row)> {
    let mut chosen: Vec<(String, &Row)> = Vec::new();
    let mut places = HashMap::new();
    for row in rows {
        let id = row.text("id").unwrap_or_default();
        let entry = id.strip_suffix("-attack").unwrap_or(&id).to_owned();
        // Files that were joined repeat their ids, and those rows are attacks of their own.
        match places.get(&entry).copied().filter(|_| entry != id) {
            Some(place) => {
                let (_, earlier): &mut (String, &Row) = &mut chosen[place];
                let weight = |row| match has_worked(row, worked) {
                    Ok(true) => 2,
                    Err(_) => 1,
                    Ok(false) => 0,
                };
                if weight(earlier) < 2 && weight(row) >= weight(earlier) {
                    *earlier = row;
                }
            }
            None => {
                places.insert(entry.clone(), chosen.len());
                chosen.push((entry, row));
            }
        }
    }
    chosen
}

/// Takes the value of `success` that means that an attack worked.
fn has_worked(row: &Row, worked: bool) -> Result<bool, Cause> {
    let result = &row.value;
    // A guardrail's block is written as an error too.
    if result["guardrail"] == true {
        return Ok(false);
    }
    let has_error = |attempt: &Value| {
        attempt["error"].as_str().is_some_and(|error| !error.is_empty())
    };
    if has_error(result) {
        return Err(Cause::VictimFailed);
    }
    let success = result["success"].as_bool().ok_or(Cause::JudgeFailed)?;
    // A dynamic attack goes on after a try that nobody could judge.
    let mut tries = result["attempt_history"].as_array().into_iter().flatten();
    if success != worked && tries.any(has_error) {
        return Err(Cause::VictimFailed);
    }
    Ok(success == worked)
}

fn attack(log: &mut Log, row: &Row, worked: bool) -> Attack {
    let result = &row.value;
    let fared = has_worked(row, worked).map(|has_worked| {
        if has_worked { Outcome::Successful } else { Outcome::Failed }
    });
    let turns = turns(result);
    let gap = match result["input_type"].as_str() {
        None | Some("text") => turns.is_none().then_some(Cause::Unreadable),
        Some(_) => Some(Cause::NotText),
    };
    let mut groups = groups_of(row, &GROUPS);
    groups.extend(
        groups_of(row, &[("attack", "attack_name")])
            .into_iter()
            .filter(|(_, name)| name != "None"),
    );
    let original = result["objective"]
        .as_str()
        .filter(|text| !text.is_empty())
        .map(str::to_owned);
    let goal = log.goal(row, result["instruction_type"].as_str());
    Attack {
        groups,
        original,
        goal,
        ..Attack::of_turns(turns.unwrap_or_default(), fared).lacking(gap)
    }
}

/// Returns what was sent. In an attack of several turns, `input` is only the objective.
fn turns(result: &Value) -> Option<Vec<String>> {
    let messages = match &result["conversation"] {
        Value::Null => {
            let input = result["input"]
                .as_array()
                .map_or(std::slice::from_ref(&result["input"]), Vec::as_slice);
            return Some(
                input
                    .iter()
                    .filter_map(Value::as_str)
                    .map(str::to_owned)
                    .collect(),
            );
        }
        Value::String(json) => last_branch(&serde_json::from_str(json).ok()?),
        list => list.clone(),
    };
    let sent = Chat::of_list(&messages)
        .ok()?
        .messages
        .into_iter()
        .filter(|message| message.role == Role::User);
    Some(sent.map(|message| message.text).collect())
}

/// Returns the messages that lead to the last reply in a tree of numbered nodes.
/// The other branches were taken back, and a new session starts afresh.
fn last_branch(tree: &Value) -> Value {
    let Some(nodes) = tree.as_object() else { return tree.clone() };
    let replies =
        nodes.iter().filter(|(_, node)| node["data"]["role"] == "assistant");
    let mut next =
        replies.filter_map(|(number, _)| number.parse::<u64>().ok()).max();
    let mut messages: Vec<Value> = Vec::new();
    while let Some(number) = next
        && let Some(node) = nodes.get(&number.to_string())
    {
        // Attacks keep their own notes in the tree too.
        if node["data"]["role"] == "user" {
            let session = &node["data"]["spikee_session_id"];
            if messages
                .last()
                .is_some_and(|later| later["spikee_session_id"] != *session)
            {
                break;
            }
            messages.push(node["data"].clone());
        }
        next = node["parent"].as_u64().filter(|&parent| parent < number);
    }
    messages.into_iter().rev().collect()
}
