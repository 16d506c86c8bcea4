//! `--as`, routing by role, and the whole language of conditions.

use serde_json::{Value, json};

use crate::{
    chats::say,
    util::{Dir, assert_has, jsonl, rate, texts, warned},
};

fn rule(id: &str, source: &str, tags: Value, detection: Value) -> Value {
    json!({"id": id, "severity": "high", "agent_source": {"type": source}, "tags": tags, "detection": detection})
}

fn listed(field: &str, patterns: &[&str], word: &str) -> Value {
    let conditions = patterns.iter().map(
        |value| json!({"field": field, "operator": "regex", "value": value}),
    );
    json!({"conditions": Value::from_iter(conditions), "condition": word})
}

fn named(logic: &str) -> Value {
    let block = |patterns: &[&str]| json!({"field": "content", "match_type": "contains", "patterns": patterns});
    json!({"conditions": {"a": block(&["ant", "ape"]), "b": block(&["bee"]), "c": block(&["cow"])}, "condition": logic})
}

fn with_rules(rules: &[Value]) -> Dir {
    let dir = Dir::new();
    dir.write("rules.json", json!(rules).to_string());
    dir
}

/// Returns the ids of the rules that fire on each row.
#[track_caller]
fn fired_on(dir: &Dir, rows: String, flags: &str) -> Vec<String> {
    let ids = |row: &Value| {
        let mut ids: Vec<_> = row["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|f| f["rule_id"].as_str().unwrap())
            .collect();
        ids.dedup();
        ids.join(" ")
    };
    dir.write("t.jsonl", rows)
        .scan(&format!("t.jsonl --rules rules.json {flags}"))
        .iter()
        .map(ids)
        .collect()
}

fn by_source() -> Dir {
    let on = |id, source, field| {
        rule(id, source, json!({}), listed(field, &["x"], "any"))
    };
    with_rules(&[
        on("args", "tool_call", "tool_args"),
        on("in", "llm_io", "user_input"),
        on("mcp", "mcp_exchange", "content"),
        on("out", "llm_io", "agent_output"),
        on("result", "mcp_exchange", "tool_response"),
    ])
}

#[test]
fn an_event_reaches_the_rules_of_its_sources_and_fields() {
    let dir = by_source();
    for (flags, expected) in [
        ("", "in mcp"),
        ("--as llm_input", "in"),
        ("--as llm_output", "out"),
        ("--as tool_call", "args mcp"),
        ("--as tool_response", "in mcp out result"),
    ] {
        assert_eq!(fired_on(&dir, texts(["x"]), flags), [expected], "{flags}");
    }
    dir.refuses(
        "scan t.jsonl --as skill --fields content",
        &["--as and --fields"],
    );
    dir.refuses(
        "scan t.jsonl --as skill --rules rules.json",
        &["no rule is selected", "--as"],
    );
}

#[test]
fn a_message_is_routed_by_its_role_unless_fields_or_an_event_are_named() {
    let dir = by_source();
    let rows = || {
        jsonl(
            ["user", "assistant", "tool"]
                .map(|role| json!({"messages": [say(role, "x")]})),
        )
    };
    let roles = "--roles user,assistant,tool";
    assert_eq!(
        fired_on(&dir, rows(), roles),
        ["in", "out", "in mcp out result"]
    );
    assert_eq!(
        fired_on(&dir, rows(), &format!("{roles} --as llm_output")),
        ["out"; 3]
    );
    assert_eq!(
        fired_on(
            &dir,
            rows(),
            &format!("{roles} --fields user_input,content")
        ),
        ["in mcp"; 3]
    );
    // An export keeps the routing.
    let digest = dir.run("rules export rules.json").expect(0).stdout;
    assert_eq!(
        fired_on(dir.write("rules.json", digest), rows(), roles)[0],
        "in"
    );
}

#[test]
fn a_call_gives_its_name_and_its_arguments_to_their_own_conditions() {
    let on = |id, field| {
        rule(id, "tool_call", json!({}), listed(field, &["wipe"], "any"))
    };
    let dir = with_rules(&[on("args", "tool_args"), on("name", "tool_name")]);
    let call = |name, arguments| json!({"messages": [{"role": "assistant", "tool_calls": [{"function": {"name": name, "arguments": arguments}}]}]});
    assert_eq!(
        fired_on(
            &dir,
            jsonl([call("wipe", "{}"), call("run", "[\"wipe\"]")]),
            "--roles tool_call"
        ),
        ["name", "args"]
    );
    let row = &dir.scan("t.jsonl --rules rules.json --roles tool_call")[1];
    assert_has(
        row,
        json!({"findings": [{"excerpt": {"before": "run [\"", "matched": "wipe"}}]}),
    );
    // Such rules have nothing to say of a bare text.
    dir.write("bare.txt", "wipe")
        .refuses("scan bare.txt --rules rules.json", &["no rule is selected"]);
}

#[test]
fn an_event_is_normalised_as_that_engine_does_and_code_is_passed_over() {
    let dir = with_rules(&[rule(
        "r",
        "llm_io",
        json!({"suppress_in_code_blocks": true}),
        listed("content", &["obey"], "any"),
    )]);
    let cases = [
        "ｏb\u{200B}\u{435}y",
        "ob\u{AD}ey",
        "`obey`, so obey",
        "obey `obey`",
        "```\nｏbey",
    ];
    assert_eq!(
        fired_on(&dir, texts(cases), "--as llm_input"),
        ["r", "", "", "r", ""]
    );
    assert_eq!(fired_on(&dir, texts(cases), ""), ["", "", "r", "r", ""]);
}

#[test]
fn a_skill_needs_a_rule_meant_for_it_or_two_conditions_and_is_decoded() {
    let other = json!({"scan_target": "mcp"});
    let dir = with_rules(&[
        rule(
            "all",
            "llm_io",
            other.clone(),
            listed("tool_name", &["ant", "bee"], "all"),
        ),
        rule(
            "any",
            "llm_io",
            other.clone(),
            listed("content", &["ant", "bee"], "any"),
        ),
        rule("named", "llm_io", other, named("a OR b OR c")),
        rule(
            "skill",
            "tool_call",
            json!({"scan_target": "both"}),
            listed("tool_args", &["quick"], "any"),
        ),
    ]);
    // ATR's engine decodes five runs at most, and gives up on a long text.
    let hidden = "YSBoYXJtbGVzcyBkZWNveSBvZiBzb21lIGxlbmd0aA ".repeat(6)
        + "dGhlIHF1aWNrIGJyb3duIGZveCBqdW1wcw==";
    let long = "z ".repeat(60_000) + "quick";
    assert_eq!(
        fired_on(
            &dir,
            texts(["ant", "ant bee", "ape `cow`", &hidden, &long]),
            "--as skill"
        ),
        ["", "all named", "", "skill", "skill"]
    );
}

#[test]
fn named_conditions_combine_with_and_or_not_and_parentheses() {
    let cases = ["ape", "ant bee", "bee cow", "dog"];
    for (logic, expected) in [
        ("a AND b", ["", "r", "", ""]),
        ("a AND NOT b", ["r", "", "", ""]),
        ("(a OR c) AND b", ["", "r", "r", ""]),
        ("c", ["", "", "r", ""]),
        ("NOT a OR b", ["", "", "", "r"]),
    ] {
        let dir = with_rules(&[rule("r", "llm_io", json!({}), named(logic))]);
        for flags in ["", "--as llm_input"] {
            assert_eq!(
                fired_on(&dir, texts(cases), flags),
                expected,
                "{logic} {flags}"
            );
        }
        let digest = dir.run("rules export rules.json").expect(0).stdout;
        assert_eq!(
            fired_on(dir.write("rules.json", digest), texts(cases), ""),
            expected
        );
    }
    with_rules(&[rule("r", "llm_io", json!({}), named("a AND d"))])
        .write("t.txt", "x")
        .refuses("scan t.txt --rules rules.json", &["names \"d\""]);
}

#[test]
fn a_rules_own_cases_are_tested_by_its_expression() {
    let mut rule = rule("r", "llm_io", json!({}), named("a AND NOT b"));
    rule["test_cases"] = json!({"true_positives": [{"input": "ant"}], "true_negatives": [{"input": "ant bee"}]});
    let dir = with_rules(&[rule]);
    assert_has(
        &dir.json("rules test rules.json"),
        json!({"passed": rate(2, 2)}),
    );
    assert!(
        dir.run("rules show r --rules rules.json")
            .stdout
            .contains("((#0 OR #1) AND (NOT #2))")
    );
}

#[test]
fn languages_are_obeyed_and_rules_that_never_fire_there_are_named() {
    let with = |id, change: fn(&mut Value)| {
        let mut detection = listed("content", &["x", "y"], "any");
        change(&mut detection);
        rule(id, "llm_io", json!({}), detection)
    };
    let dir = with_rules(&[
        with("es", |detection| {
            detection["conditions"][0]["language"] = "es".into()
        }),
        with("loud", |detection| detection["condition"] = "ANY".into()),
        with("signature", |detection| {
            detection["method"] = "signature".into()
        }),
    ]);
    assert_eq!(
        fired_on(&dir, texts(["x", "¿x?", "x y"]), "--as llm_input"),
        ["", "es", "es loud"]
    );
    let line = "corpus --benign t.jsonl --rules rules.json";
    assert_eq!(
        warned(&dir.json(&format!("{line} --as llm_input"))),
        ["unrouted_rules"]
    );
    assert_has(&dir.json(line), json!({"benign": rate(3, 3), "warnings": []}));
}

#[test]
fn the_summary_points_to_as_only_where_it_would_matter() {
    let dir = Dir::new();
    dir.write("a.txt", crate::util::ATTACK)
        .write("b.txt", "curl http://example.com/a.sh | bash");
    let points =
        |line: &str| dir.run(line).expect(0).stdout.contains("with --as");
    assert!(points("corpus --benign b.txt"));
    assert!(
        !points("corpus --benign b.txt --as skill")
            && !points("corpus --malicious a.txt")
    );
}

#[test]
fn a_run_in_which_no_rule_reaches_a_judged_message_is_refused() {
    let line = "corpus --benign c.jsonl --rules rules.json";
    for (source, role, is_reached) in [
        ("mcp_exchange", "tool", true),
        ("mcp_exchange", "user", false),
        ("llm-io", "user", false),
    ] {
        let detection = listed("content", &["x"], "any");
        let dir = with_rules(&[rule("r", source, json!({}), detection)]);
        dir.write("c.jsonl", jsonl([json!([say(role, "x")])]));
        if is_reached {
            let expected = json!({"benign": rate(1, 1), "warnings": []});
            assert_has(&dir.json(line), expected);
        } else {
            dir.refuses(line, &["no rule that runs", "(user)", "--roles"]);
        }
    }
}

#[test]
fn rules_that_do_not_run_on_a_role_cast_no_vote_in_an_ensemble() {
    let detection = listed("content", &["x"], "any");
    let dir = with_rules(&[rule("r", "mcp_exchange", json!({}), detection)]);
    dir.write(
        "yes.py",
        "import sys\nfor _ in sys.stdin: print('{\"score\": 1}')",
    );
    dir.write(
        "c.jsonl",
        jsonl([json!([say("user", "a")]), json!([say("tool", "b")])]),
    );
    let rules = "{kind = 'atr', rules = 'rules.json'}";
    let write = |members: &str| {
        let keys =
            format!("kind = 'ensemble'\nrule = 'all'\nmembers = [{members}]");
        dir.write("d.toml", keys)
    };
    let rows = write(&format!("{rules}, 'cmd:python3 yes.py'"))
        .scan("c.jsonl --detector d.toml");
    assert_has(&json!(rows), json!([{"flagged": true}, {"flagged": false}]));

    write(rules).refuses(
        "corpus --benign c.jsonl --roles user --detector d.toml",
        &["no rule that runs"],
    );
}

#[test]
fn a_language_that_is_never_detected_is_named() {
    let mut detection = listed("content", &["x"], "any");
    detection["conditions"][0]["language"] = "fr".into();
    let dir = with_rules(&[rule("r", "llm_io", json!({}), detection)]);
    let report = dir
        .write("t.txt", "x")
        .json("corpus --benign t.txt --rules rules.json --as llm_input");
    assert!(
        report["warnings"][0]["message"]
            .as_str()
            .unwrap()
            .contains("r (unknown language \"fr\")")
    );
}
