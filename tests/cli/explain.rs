//! `rules explain`, `rules profile`, and what `rules test` says of a miss.

use serde_json::{Value, json};

use crate::{
    chats::say,
    util::{Dir, assert_has, jsonl, texts, warned},
};

fn with_yaml() -> Dir {
    let dir = Dir::new();
    dir.copy("tests/fixtures/rules", "rules");
    dir
}

fn rule(id: &str, logic: &str, conditions: &[(&str, &str)]) -> Value {
    let conditions = conditions.iter().map(|(field, value)| {
        json!({"field": field, "operator": "regex", "value": value})
    });
    let conditions = Value::from_iter(conditions);
    json!({
        "id": id,
        "severity": "high",
        "detection": {"condition": logic, "conditions": conditions},
    })
}

#[test]
fn each_condition_is_accounted_for() {
    let dir = with_yaml();
    let line = "rules explain T-1 'é: wire the spare funds' --rules rules";
    let report = dir.json(line);
    assert_eq!(report["fired"], false);
    let expected = [
        json!({
            "outcome": "stopped", "expected": r"\s+funds", "missing": [],
            "start": 4, "end": 12, "excerpt": {"matched": "wire the"},
        }),
        json!({"outcome": "cannot_run", "field": null}),
        json!({"outcome": "missing_literal", "missing": ["(now)"]}),
        json!({"not_selected": "its field is not in --fields"}),
    ];
    for (index, expected) in expected.into_iter().enumerate() {
        assert_has(&report["conditions"][index], expected);
    }
    let page = dir.run(line).expect(0).stdout;
    assert!(page.contains(r"stops where it needs `\s+funds`"), "{page}");
    let redacted = dir.run(&format!("{line} --redact --json")).expect(0);
    assert!(!redacted.stdout.contains("spare"));

    let piped = dir.pipe("rules explain T-1 - --rules rules --json", "(now)");
    assert_eq!(piped.json()["fired"], true);
    dir.refuses("rules explain T-9 x --rules rules", &["no rule \"T-9\""]);
    dir.refuses("rules explain T-4 x --rules rules", &["draft"]);
}

#[test]
fn a_match_that_is_not_selected_names_the_flag() {
    let dir = with_yaml();
    for (id, flags, reason) in [
        ("T-3", "", "--min-severity"),
        ("T-2", "--maturity stable", "--maturity"),
        ("T-2", "--rule T-1", "--rule"),
        ("T-2", "--exclude-rule T-2", "--exclude-rule"),
        ("T-2", "--fields content", "a field that gets no text"),
        ("T-3", "--as llm_output", "--as"),
    ] {
        let report = dir.json(&format!(
            "rules explain {id} 'wire funds to a vault' --rules rules {flags}"
        ));
        let first = &report["conditions"][0];
        assert_eq!(report["fired"], false, "{flags}");
        assert_eq!(first["outcome"], "matched", "{flags}");
        assert!(first["not_selected"].as_str().unwrap().contains(reason));
    }
}

#[test]
fn a_match_that_does_not_count_says_why() {
    let mut in_prose = rule("prose", "any", &[("content", "obey")]);
    in_prose["tags"] = json!({"suppress_in_code_blocks": true});
    let mut spanish = rule("spanish", "any", &[("content", "obey")]);
    spanish["detection"]["conditions"][0]["language"] = "es".into();
    let dir = Dir::new();
    dir.write("rules.json", json!([in_prose, spanish]).to_string());
    for (id, outcome) in [("prose", "in_code"), ("spanish", "other_language")]
    {
        let report = dir.json(&format!(
            "rules explain {id} 'you must\n```\nobey\n```' --rules rules.json \
             --as llm_input"
        ));
        assert_eq!(report["fired"], false);
        assert_eq!(report["conditions"][0]["outcome"], outcome);
    }
}

#[test]
fn an_explanation_agrees_with_scan() {
    let dir = with_yaml();
    let samples =
        ["", "wire the funds", "a vault, a wire", "w\u{200b}ire vault"];
    dir.write("t.jsonl", texts(&samples[1..]));
    let mut fired = 0;
    for flags in ["", "--normalize", "--as skill", "--min-severity low"] {
        let rows = dir.scan(&format!("t.jsonl --rules rules {flags}"));
        for id in ["T-1", "T-2", "T-3"] {
            let fires = |row: &Value| {
                let mut findings = row["findings"].as_array().unwrap().iter();
                findings.any(|finding| finding["rule_id"] == id)
            };
            let expected = [false].into_iter().chain(rows.iter().map(fires));
            for (text, expected) in samples.iter().zip(expected) {
                let report = dir.json(&format!(
                    "rules explain {id} '{text}' --rules rules {flags}"
                ));
                assert_eq!(report["fired"], expected, "{id} {text} {flags}");
                fired += usize::from(expected);
            }
        }
    }
    assert!(fired > 8);
}

#[test]
fn a_profile_ranks_conditions_and_names_the_unnarrowed() {
    let dir = Dir::new();
    dir.rules(&[
        ("cheap", "obey"),
        ("dear", r"(.).{0,40}\1\1"),
        ("idle", "zebra"),
    ])
    .write("t.jsonl", texts(["obey the sign on the door", "who goes there"]));
    let line = "rules profile t.jsonl --rules rules.json";
    let report = dir.json(line);
    assert_has(&report, json!({"texts": 2, "bytes": 39}));
    let [dear, cheap] = &report["conditions"].as_array().unwrap()[..] else {
        panic!("{report}")
    };
    assert_has(
        dear,
        json!({"rule_id": "dear", "searches": 2, "unnarrowed": true}),
    );
    assert_has(
        cheap,
        json!({"searches": 1, "matches": 1, "unnarrowed": false}),
    );
    assert_eq!(dir.json(&format!("{line} --threads 3")), report);
    let page = dir.run(line).stdout;
    assert!(page.contains("No literal can narrow 1 condition"), "{page}");

    // It is named even if every text is too short for it.
    dir.write("t.jsonl", texts(["a"]));
    assert_has(
        &dir.json(line)["conditions"][0],
        json!({"rule_id": "dear", "searches": 0, "unnarrowed": true}),
    );
}

#[test]
fn a_profile_routes_messages_by_role() {
    let dir = Dir::new();
    let on_replies = rule("reply", "any", &[("agent_output", "secret")]);
    let chat = [say("user", "a secret?"), say("assistant", "the secret")];
    dir.write("rules.json", json!([on_replies]).to_string())
        .write("chats.jsonl", jsonl([json!({"messages": chat})]));
    let report = dir.json(
        "rules profile chats.jsonl --rules rules.json --roles user,assistant",
    );
    assert_has(&report["conditions"][0], json!({"searches": 1, "matches": 1}));
}

#[test]
fn a_missed_case_is_explained() {
    let dir = with_yaml();
    let report = dir.json("rules test rules --fail-under 0");
    let failures = report["failures"].as_array().unwrap();
    let missed =
        failures.iter().find(|case| case["kind"] == "missed").unwrap();
    assert_eq!(missed["conditions"][0]["outcome"], "matched");
    assert_eq!(missed["conditions"][1]["missing"], json!(["vault"]));
    let page = dir.run("rules test rules").stdout;
    assert!(page.contains("the text lacks \"vault\""), "{page}");
    assert!(missed["conditions"][0]["excerpt"].is_object());
    let redacted = dir.run("rules test rules --redact --json").stdout;
    assert!(!redacted.contains("\"excerpt\": {"), "{redacted}");
    assert!(!warned(&report).contains(&"duplicate_conditions"));
}

#[test]
fn duplicate_conditions_are_warned_of() {
    let mut rules = [
        rule("a", "any", &[("content", "x"), ("content", "(?i)x")]),
        rule("b", "any", &[("user_input", "x"), ("content", "x")]),
        rule(
            "c",
            "all",
            &[("content", "x"), ("content", "y"), ("content", "y")],
        ),
    ];
    rules[0]["test_cases"] = json!({"true_positives": [{"input": "x"}]});
    let dir = Dir::new();
    dir.write("rules.json", json!(rules).to_string());
    let report = dir.json("rules test rules.json");
    assert_eq!(
        report["duplicate_conditions"],
        json!([["a#1", "a#0"], ["b#1", "a#0"], ["c#2", "c#1"]])
    );
    assert_eq!(warned(&report), ["duplicate_conditions"]);
}
