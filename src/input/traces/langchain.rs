//! LangChain's runs, as its tracers and LangSmith write them.

use serde_json::Value;

use super::span::{
    Kind, Span, decoded, id_at, take, take_list, text_at, time_at,
};

/// A run's own `session_id` is that of its project.
const THREAD: [&str; 3] = ["thread_id", "session_id", "conversation_id"];

pub fn holds(row: &Value) -> bool {
    let is_run = |row: &Value| {
        row["run_type"].is_string()
            && ["inputs", "dotted_order", "trace_id"]
                .iter()
                .any(|key| row.get(key).is_some())
    };
    is_run(row) || is_run(&row["runs"][0])
}

pub fn open(row: Value, spans: &mut Vec<Span>) {
    open_within(row, None, spans);
}

/// Adds a run, and those that it holds. It may lie in the trace `around`.
fn open_within(mut run: Value, around: Option<&str>, spans: &mut Vec<Span>) {
    let inner = take_list(&mut run, &["child_runs", "runs"]);
    let id = id_at(&run, &["id"]);
    let parent = id_at(&run, &["parent_run_id"]);
    let trace = id_at(&run, &["trace_id"])
        .or(around.map(str::to_owned))
        .or(parent.clone())
        .or(id.clone());
    if let Some(kind) = run["run_type"].as_str().map(Kind::named) {
        let conversation = id_at(&decoded(&run["extra"])["metadata"], &THREAD);
        take(&mut run, &["session_id"]);
        spans.push(Span {
            kind,
            trace: trace.clone(),
            id,
            is_root: parent.is_none() && around.is_none(),
            parent,
            conversation,
            start: time_at(&run, &["start_time"]),
            end: time_at(&run, &["end_time"]),
            error: text_at(&run, &["error"]),
            input: take(&mut run, &["inputs"]),
            output: take(&mut run, &["outputs"]),
            attributes: run,
            ..Span::default()
        });
    }
    for run in inner {
        open_within(run, trace.as_deref(), spans);
    }
}
