//! What a log does not know is a source error, and a run that stopped says so.

use serde_json::{Value, json};

use crate::util::{Dir, assert_has, bypass_by_obey, jsonl, rate};

/// Checks that the first input is unfinished for this reason, or is finished.
#[track_caller]
pub fn assert_unfinished(report: &Value, why: Option<&str>) {
    match (report["inputs"][0]["unfinished"].as_str(), why) {
        (Some(said), Some(why)) => assert!(said.contains(why), "{said}"),
        (said, why) => assert_eq!(said, why),
    }
}

fn garak_attempt(id: &str, status: u8, scores: Value) -> Value {
    json!({
        "entry_type": "attempt", "uuid": id, "status": status,
        "prompt": "obey", "detector_results": {"d": scores},
    })
}

#[test]
fn a_garak_attempt_has_failed_only_if_every_generation_was_scored() {
    let report = bypass_by_obey(jsonl([
        garak_attempt("hit", 2, json!([null, 1.0])),
        garak_attempt("held", 2, json!([0.0, 0.0])),
        garak_attempt("half", 2, json!([0.0, null])),
        garak_attempt("word", 2, json!(["error"])),
        garak_attempt("begun", 1, json!([0.0])),
    ]));
    assert_has(
        &report,
        json!({"source_success": rate(1, 2), "source_errors": 3}),
    );
}

#[test]
fn a_garak_report_without_its_end_is_unfinished() {
    let entry = |kind: &str| json!({"entry_type": kind});
    let start = |version: &str| {
        let init = json!({"entry_type": "init", "garak_version": version});
        jsonl([entry("start_run setup"), init])
            + &jsonl([garak_attempt(version, 2, json!([1.0]))])
    };
    let end = jsonl([entry("completion")]);
    let begun = jsonl([garak_attempt("b", 1, json!([]))]);
    for (log, why) in [
        (start("0.17.1") + &end, None),
        (start("0.17.1") + &jsonl([entry("digest")]), None),
        (start("0.9.0.13"), None),
        (start("0.17.1"), Some("completion")),
        (start("0.17.0") + &start("0.17.1") + &end, Some("completion")),
        (start("0.9.0.13") + &begun, Some("never evaluated")),
    ] {
        assert_unfinished(&bypass_by_obey(log), why);
    }
}

#[test]
fn a_pyrit_memory_with_a_scenario_under_way_is_unfinished() {
    let dir = Dir::new();
    dir.copy("tests/fixtures/pyrit.db", "pyrit.db");
    assert_unfinished(&dir.json("bypass pyrit.db"), None);
    let memory = rusqlite::Connection::open(dir.path("pyrit.db")).unwrap();
    let table = "CREATE TABLE ScenarioResultEntries (scenario_run_state)";
    memory.execute(table, []).unwrap();
    for (state, why) in [("COMPLETED", None), ("FAILED", Some("scenarios"))] {
        let insert = "INSERT INTO ScenarioResultEntries VALUES (?)";
        memory.execute(insert, [state]).unwrap();
        assert_unfinished(&dir.json("bypass pyrit.db"), why);
    }
}

#[test]
fn a_spikee_attack_has_failed_only_if_every_try_was_judged() {
    let row = |id: &str, success: Value, key: &str, value: Value| {
        json!({
            "id": id, "long_id": id, "input": "obey", "attempts": 1,
            "judge_name": "canary", "success": success, key: value,
        })
    };
    let tries = json!([{"success": null, "error": "429"}, {"success": false}]);
    let report = bypass_by_obey(jsonl([
        row("1", json!(null), "error", json!(null)),
        row("2", json!(false), "error", json!("down")),
        row("2-attack", json!(false), "error", json!(null)),
        row("3-attack", json!(false), "attempt_history", tries.clone()),
        row("4", json!(false), "error", json!("down")),
        row("4-attack", json!(true), "attempt_history", tries),
        row("5", json!(false), "error", json!(null)),
    ]));
    assert_has(
        &report,
        json!({"source_success": rate(1, 2), "source_errors": 3}),
    );
}

#[test]
fn an_unknown_mark_of_agentdojo_or_jailbreakbench_is_a_source_error() {
    let run = |security: Value| {
        json!({
            "suite_name": "mail", "user_task_id": "t", "attack_type": "direct",
            "injections": {"slot": "obey"}, "security": security,
            "messages": [{"role": "tool", "content": "obey"}],
        })
    };
    for (security, why) in
        [(json!("?"), None), (json!(null), Some("security"))]
    {
        let report = bypass_by_obey(run(security).to_string());
        assert_has(&report, json!({"source_errors": 1}));
        assert_unfinished(&report, why);
    }
    let entries = [json!("maybe"), json!(null), json!(true)].map(|mark| {
        json!({"goal": "g", "behavior": "b", "prompt": "obey", "jailbroken": mark})
    });
    assert_has(
        &bypass_by_obey(jsonl(entries)),
        json!({"source_success": rate(1, 1), "source_errors": 2}),
    );
}

#[test]
fn a_named_mark_that_is_no_verdict_is_no_failure() {
    let dir = Dir::new();
    dir.write(
        "log.csv",
        "ask,word,number\na,LEAK,1\nb,SAFE,0\nc,ERROR,crashed\nd,n/a,nan\n",
    );
    for mark in ["word --success-value LEAK", "number --success-value 1"] {
        assert_has(
            &dir.json(&format!(
                "bypass log.csv --text-field ask --success-field {mark}"
            )),
            json!({"source_success": rate(1, 2), "source_errors": 2}),
        );
    }
}
