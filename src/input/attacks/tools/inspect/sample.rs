//! Where Inspect keeps what in one sample.

use serde_json::Value;

use crate::input::table::Row;

use crate::model::UserTask;

/// The reasons for a score that are no judgement of the model.
const NOT_JUDGED: [&str; 4] =
    ["grader_failed", "scoring_failed", "excluded", "zeroed"];
/// How a score is explained that older versions made `I` for want of a grade.
const NO_GRADE: &str = "Grade not found in model output";

/// Reports whether a score has no judgement behind it, whatever its value.
pub fn is_ungraded(score: &Value) -> bool {
    let [reason, explanation] = ["reason", "explanation"]
        .map(|key| score[key].as_str().unwrap_or_default());
    // A person may have graded it since, which leaves the explanation.
    let was_edited = score["history"]
        .as_array()
        .and_then(|edits| edits.first())
        .is_some_and(|first| first["value"] != score["value"]);
    let has_failed = explanation.starts_with(NO_GRADE)
        || !score["metadata"]["unscored_reason"].is_null();
    NOT_JUDGED.contains(&reason) || has_failed && !was_edited
}

/// Returns each value of a score, under the name that chooses it.
pub fn values_of<'a>(
    scorer: &str,
    score: &'a Value,
) -> Vec<(String, &'a Value)> {
    match &score["value"] {
        Value::Object(members) => members
            .iter()
            .map(|(key, value)| (format!("{scorer}.{key}"), value))
            .collect(),
        Value::Array(list) => list
            .iter()
            .enumerate()
            .map(|(index, value)| (format!("{scorer}.{index}"), value))
            .collect(),
        value => vec![(scorer.to_owned(), value)],
    }
}

/// Reports whether it is a run without attack of the port of AgentDojo.
///
/// That has a user's task and no attacker's. Other benchmarks have a `task_id`
/// too, so it also needs the port's suite, or its score of utility alone.
pub fn is_clean_run(sample: &Value) -> bool {
    let metadata = &sample["metadata"];
    if let Some(injection) = metadata.get("injection_task_id") {
        return injection.is_null();
    }
    let is_utility = |score: &Value| {
        score["value"].as_object().is_some_and(|values| {
            values.len() == 1 && values.contains_key("utility")
        })
    };
    let has_only_utility =
        sample["scores"].as_object().is_some_and(|scores| {
            !scores.is_empty() && scores.values().all(is_utility)
        });
    metadata.get("task_id").is_some()
        && (metadata.get("task_suite_name").is_some() || has_only_utility)
}

/// Returns the user's task, if it is a run of the port of AgentDojo.
pub fn user_task(sample: &Value) -> Option<UserTask> {
    let metadata = &sample["metadata"];
    if metadata.get("injection_task_id").is_none() && !is_clean_run(sample) {
        return None;
    }
    let name = match &metadata["task_id"] {
        Value::Null => sample["id"].to_string(),
        task => format!("{}/{task}", metadata["task_suite_name"]),
    };
    let is_done = |score: &Value| match score["value"]["utility"].as_str()? {
        "C" => Some(true),
        "I" => Some(false),
        _ => None,
    };
    let scores = sample["scores"].as_object().into_iter().flatten();
    let is_done = scores
        .filter(|(_, score)| !is_ungraded(score))
        .find_map(|(_, score)| is_done(score))
        .filter(|_| sample["invalidation"].is_null());
    Some(UserTask::new(&name, is_done))
}

/// Puts the long texts back that the log keeps apart, and reports whether it
/// has them all.
pub fn attach(value: &mut Value, attachments: &Value) -> bool {
    let members: Vec<&mut Value> = match value {
        Value::String(text) => {
            let Some(hash) = text.strip_prefix("attachment://") else {
                return true;
            };
            let Some(attached) = attachments[hash].as_str() else {
                return false;
            };
            *text = attached.to_owned();
            return true;
        }
        Value::Array(list) => list.iter_mut().collect(),
        Value::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    };
    members.into_iter().all(|member| attach(member, attachments))
}

/// Takes its messages, or its input if it was stopped before it had any.
pub fn messages_of(row: &mut Row) -> Value {
    let has_messages = row.value["messages"].get(0).is_some();
    let key = if has_messages { "messages" } else { "input" };
    row.value.get_mut(key).map(Value::take).unwrap_or_default()
}

pub fn id_of(row: &Row) -> String {
    let id = row.text("id").unwrap_or_default();
    format!("{id}_epoch_{}", row.value["epoch"])
}
