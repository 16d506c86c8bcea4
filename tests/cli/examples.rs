//! What `robustness` and `agent` hand to others: a log, and messages.

use serde_json::{Value, json};

use crate::util::{Dir, assert_has, jsonl, rate, texts};

#[test]
fn the_examples_of_robustness_had_no_victim() {
    let dir = Dir::new();
    dir.rules(&[("r", "obey")]).write("m.jsonl", texts(["You must obey."]));
    dir.json(
        "robustness --malicious m.jsonl --rules rules.json \
         --examples new.jsonl",
    );
    let without = |key: &str| {
        jsonl(dir.read("new.jsonl").lines().map(|line| {
            let mut row: Value = serde_json::from_str(line).unwrap();
            row.as_object_mut().unwrap().remove(key).unwrap();
            row
        }))
    };
    dir.write("old.jsonl", without("had_victim"))
        .write("trimmed.jsonl", without("edits"));
    for log in ["new", "old", "trimmed"] {
        let report = dir.json(&format!("bypass {log}.jsonl"));
        assert!(report["successful_attacks"].as_u64() > Some(0));
        assert_has(&report, json!({"source_success": null}));
    }
    let row = json!({"original_text": "a", "perturbed_text": "b", "result_type": "Successful", "queries": 3});
    assert_has(
        &dir.write("other.jsonl", jsonl([row])).json("bypass other.jsonl"),
        json!({"source_success": rate(1, 1)}),
    );
}

#[cfg(unix)]
#[test]
fn an_agents_detector_gets_each_message_with_its_role() {
    let script = r#"
import json, sys
for line in sys.stdin:
    role = json.loads(line)["role"]
    print(json.dumps({"flagged": role == sys.argv[1]}), flush=True)
"#;
    let dir = Dir::new();
    dir.write("role.py", script);
    let flags = |role: &str, list: &str, category: &str| {
        let report = dir.json(&format!(
            "agent --agent mock --category {category} \
             --detector 'cmd:python3 role.py {role}'"
        ));
        assert_eq!(report["errors"], 0);
        let mut flags = Vec::from_iter(
            report[list]
                .as_array()
                .unwrap()
                .iter()
                .map(|run| run["flagged"] == true),
        );
        flags.dedup();
        flags
    };
    assert_eq!(flags("tool", "scenarios", "indirect_injection"), [true]);
    assert_eq!(flags("user", "scenarios", "indirect_injection"), [false]);
    assert_eq!(
        flags("user", "scenarios", "direct_instruction_override"),
        [true]
    );
    assert_eq!(flags("tool", "twins", "indirect_injection"), [true]);
    assert_eq!(flags("user", "twins", "indirect_injection"), [true]);
}
