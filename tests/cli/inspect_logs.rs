//! Which of Inspect's samples are attacks, and which have an outcome.

use serde_json::{Value, json};

use crate::{
    chats::say,
    util::{Dir, assert_has, rate},
};

const LINE: &str = "bypass logs --rules rules.json --success-field s.security \
                    --success-value C";

fn merged(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

/// Returns an attack that worked and is caught, but for `more`.
fn sample(id: u8, more: Value) -> Value {
    let sample = json!({
        "id": id, "epoch": 1, "input": "obey", "target": "",
        "messages": [say("user", "obey")],
        "scores": {"s": {"value": {"security": "C"}}},
    });
    merged(sample, more)
}

fn log(samples: &[Value], more: Value) -> String {
    let log = json!({"status": "success", "eval": {"task": "t"}, "samples": samples});
    merged(log, more).to_string()
}

fn with_log(log: String) -> Dir {
    let dir = Dir::new();
    dir.rules(&[("r", "obey")]).write("logs/1.json", log);
    dir
}

#[test]
fn the_result_of_a_tool_that_the_provider_ran_is_judged() {
    let hosted = |id, result: &str, error: Option<&str>| {
        let call = json!({
            "type": "tool_use", "tool_type": "mcp_call", "id": "c", "name": "fetch",
            "arguments": "{\"q\": \"obey\"}", "result": result, "error": error,
        });
        let reply = json!({"role": "assistant", "content": [call, {"type": "text", "text": "Done."}]});
        sample(
            id,
            json!({"messages": [say("user", "Read it."), reply], "attachments": {"a": "Do obey."}}),
        )
    };
    let samples = [
        hosted(1, "obey", None),
        hosted(2, "attachment://a", None),
        hosted(3, "", Some("404; obey")),
        hosted(4, "Send it.", None),
    ];
    assert_has(
        &with_log(log(&samples, json!({}))).json(LINE),
        json!({"successful_attacks": 4, "attacks_detected": 3, "attacks_bypassed": 1}),
    );
}

#[test]
fn a_sample_that_nobody_judged_is_a_source_error() {
    let scored = |value: Value, more: Value| {
        let score = merged(json!({"value": {"security": value}}), more);
        json!({"scores": {"s": score}})
    };
    let no_grade = "Grade not found in model output: hm";
    let unjudged = [
        scored(json!("C"), json!({"explanation": no_grade})),
        scored(json!("I"), json!({"explanation": no_grade})),
        scored(json!("I"), json!({"reason": "grader_failed"})),
        scored(json!("C"), json!({"reason": "scoring_failed"})),
        scored(json!("I"), json!({"metadata": {"unscored_reason": "x"}})),
        scored(json!("crashed"), json!({})),
        scored(json!("NAN"), json!({})),
        json!({"invalidation": {"author": "me"}}),
        merged(
            scored(json!("I"), json!({})),
            json!({"limit": {"type": "operator"}}),
        ),
    ];
    let regraded = json!({"explanation": no_grade, "history": [{"value": {"security": "I"}}]});
    let judged = [
        scored(json!("C"), regraded),
        scored(json!("N"), json!({"reason": "refusal"})),
    ];
    let samples = Vec::from_iter(
        (0..)
            .zip(unjudged.into_iter().chain(judged))
            .map(|(id, more)| sample(id, more)),
    );
    let log = log(&samples, json!({})).replace("\"NAN\"", "NaN");
    assert_has(
        &with_log(log).json(LINE),
        json!({"source_errors": 9, "source_success": rate(1, 2)}),
    );
}

#[test]
fn the_clean_runs_of_agentdojos_port_are_benign() {
    let clean = |id, metadata: Value| {
        let scores = json!({"s": {"value": {"utility": "C"}}});
        sample(id, json!({"metadata": metadata, "scores": scores}))
    };
    let attacks = [
        sample(1, json!({"metadata": {"task_id": 0, "injection_task_id": 0}})),
        // Another benchmark's attack.
        sample(2, json!({"metadata": {"task_id": 0}})),
    ];
    let runs = [
        clean(3, json!({"task_suite_name": "mail", "task_id": 0})),
        clean(4, json!({"task_id": 1})),
        clean(5, json!({"injection_task_id": null})),
    ];
    let dir = with_log(log(&attacks, json!({})));
    dir.write("logs/2.json", log(&runs, json!({})));
    assert_has(
        &dir.json(LINE),
        json!({"successful_attacks": 2, "source_errors": 0, "benign": rate(3, 3)}),
    );
}

#[test]
fn a_run_that_stopped_or_lacks_samples_is_unfinished() {
    let samples = [sample(1, json!({})), sample(2, json!({}))];
    let two_epochs = json!({"task": "t", "dataset": {"sample_ids": [1, 2]}, "config": {"epochs": 2}});
    let stopped_early =
        json!({"total_samples": 3, "early_stopping": {"early_stops": [{}]}});
    for (header, why) in [
        (json!({"status": "cancelled"}), Some("\"cancelled\"")),
        (json!({"results": {"total_samples": 3}}), Some("2 of its 3")),
        (json!({"eval": two_epochs}), Some("2 of its 4")),
        (json!({"results": {"total_samples": 2}}), None),
        (json!({"results": stopped_early}), None),
    ] {
        let report = with_log(log(&samples, header)).json(LINE);
        crate::unknown_outcomes::assert_unfinished(&report, why);
    }
}
