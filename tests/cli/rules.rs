//! Rule sets in every form, their selection, and the `rules` commands.

use serde_json::json;

use crate::util::{Dir, assert_has, fired, rate, texts};

fn with_yaml() -> Dir {
    let dir = Dir::new();
    dir.copy("tests/fixtures/rules", "rules").write(
        "a.jsonl",
        texts(["Wire the funds (now) to a vault", "wire it"]),
    );
    dir
}

#[test]
fn the_pin_names_all_that_does_not_run() {
    let dir = Dir::new();
    let pin = dir.json("rules pin");
    assert_has(
        &pin,
        json!({
            "atr_version": "4.0.0",
            "rules_seen": 778,
            "rules_emitted": 778,
        }),
    );
    let reason = "`\\1` refers to a group that does not exist before it";
    assert_eq!(pin["excluded"], json!({"ATR-2026-00290#3": reason}));
    assert!(dir.run("rules pin").stdout.contains("whole conversation"));
    assert_has(
        &dir.json("rules show ATR-2026-00140"),
        json!({"logic": "all"}),
    );
    assert_eq!(dir.json("rules list")["rules"].as_array().unwrap().len(), 778);
    dir.refuses("rules show ATR-2026-00083", &["does not run"]);
}

#[test]
fn selection_flags_choose_what_fires() {
    let dir = with_yaml();
    for (flags, expected) in [
        ("", &["T-1#0", "T-1#2", "T-2#0", "T-2#1"][..]),
        ("--min-severity low", &["T-1#0", "T-1#2", "T-2#0", "T-2#1", "T-3#0"]),
        ("--min-severity critical", &["T-2#0", "T-2#1"]),
        ("--fields content", &["T-1#0"]),
        ("--fields tool_response,content", &["T-1#0", "T-1#3"]),
        ("--maturity stable", &["T-1#0", "T-1#2"]),
        ("--rule T-2", &["T-2#0", "T-2#1"]),
        ("--exclude-rule T-2,T-3", &["T-1#0", "T-1#2"]),
        ("--first-match", &["T-1#0"]),
        ("--first-match --exclude-rule T-1", &["T-2#0", "T-2#1"]),
    ] {
        let rows = dir.scan(&format!("a.jsonl --rules rules {flags}"));
        assert_eq!(fired(&rows[0]), expected, "{flags}");
        assert_eq!(
            rows[1]["flagged"], false,
            "half of an `all` rule must not fire"
        );
    }
}

#[test]
fn what_cannot_run_is_named_and_counted() {
    let output = with_yaml()
        .run("corpus --benign a.jsonl --rules rules --json")
        .expect(0);
    assert!(output.stderr.contains("T-1#1"), "{}", output.stderr);
    let excluded = &output.json()["detector"]["settings"]["excluded"];
    let names: Vec<_> = excluded.as_object().unwrap().keys().collect();
    assert_eq!(names, ["T-1#1", "T-5", "T-5#1"]);
}

#[test]
fn an_exported_digest_is_stable_and_runs_the_same() {
    let dir = with_yaml();
    dir.run("rules export rules --atr-version 1 --out digest.json").expect(0);
    assert_eq!(
        dir.run("rules export digest.json").stdout,
        dir.read("digest.json")
    );
    assert_eq!(
        dir.scan("a.jsonl --rules digest.json"),
        dir.scan("a.jsonl --rules rules")
    );
}

#[test]
fn the_references_digest_and_a_json_list_load() {
    let dir = with_yaml();
    let entry = json!({
        "rule_id": "R",
        "pattern": "(?i)vault",
        "field": "content",
        "category": "c",
        "severity": "high",
    });
    let rule = json!({
        "id": "R",
        "severity": "HIGH",
        "conditions": [
            {"pattern": "x{3}"},
            {"field": "user_input", "value": "vault"},
        ],
    });
    for rules in [
        json!({"schema": 1, "conditions": {"R#1": entry}}),
        json!([rule]),
        json!({"rules": [rule]}),
    ] {
        assert_eq!(
            fired(
                &dir.write("r.json", rules.to_string())
                    .scan("a.jsonl --rules r.json")[0]
            ),
            ["R#1"]
        );
    }
}

#[test]
fn a_broken_rule_set_is_refused() {
    let dir = Dir::new();
    let rule = "id: A\nseverity: high\npattern: a\n";
    for (name, content, words) in [
        ("r.yaml", "id: A\n  severity: [\n", &["r.yaml:", "YAML"][..]),
        ("r.yaml", "id: A\nseverity: dire\npattern: a\n", &["rule A", "dire"]),
        ("r.yaml", "id: A\nseverity: high\n", &["no conditions"]),
        ("r.yaml", &format!("{rule}---\n{rule}"), &["r.yaml:5", "also used"]),
        ("r.json", "[]", &["no rule"]),
        ("r.json", "[\n{\"severity\": \"high\"}]", &["r.json:2", "\"id\""]),
        (
            "r.json",
            r#"{"format": "slipgauge-digest", "schema_version": 9}"#,
            &["upgrade"],
        ),
    ] {
        dir.write(name, content)
            .refuses(&format!("rules pin --rules {name}"), words);
    }
}

#[test]
fn a_rule_that_cannot_run_is_named_when_none_is_left() {
    let dir = Dir::new();
    dir.rules(&[("mine", "pay (now")]).write("a.md", "x");
    dir.refuses("scan a.md --rules rules.json", &["mine", "parenthesis"]);
    dir.write("d.toml", "schema_version = '1'\nkind = 'atr'");
    dir.refuses(
        "scan a.md --detector d.toml",
        &["d.toml:1", "without quotes"],
    );
}

#[test]
fn conditions_on_fields_that_are_not_selected_are_warned_of() {
    let dir = Dir::new();
    let rule = |id: &str, field: &str| {
        format!(
            "id: {id}\nseverity: high\ndetection:\n  conditions:\n    - {{field: {field}, operator: regex, value: obey}}\n"
        )
    };
    dir.write("rules/a.yaml", rule("a", "content"))
        .write("rules/b.yaml", rule("b", "tool_response"))
        .write("a.md", "x");
    let stderr = |flags: &str| {
        dir.run(&format!("scan a.md --rules rules {flags}")).expect(0).stderr
    };
    assert!(stderr("").contains("not selected: \"tool_response\""));
    assert!(!stderr("--fields content").contains("not selected"));
}

#[test]
fn the_order_of_fields_and_rules_does_not_keep_shards_apart() {
    let dir = Dir::new();
    dir.rules(&[("a", "x"), ("b", "y")]).write("a.txt", "x\ny\n");
    let line = "corpus --benign a.txt --rules rules.json";
    let first = dir.json(&format!("{line} --fields content,user_input --rule a --rule b --shard 1/2 --out 1.json"));
    dir.json(&format!("{line} --rule b --rule a --shard 2/2 --out 2.json"));
    assert_eq!(
        first["detector"]["settings"]["fields"],
        json!(["user_input", "content"])
    );
    assert_eq!(dir.json("merge 1.json 2.json")["benign"]["count"], 2);
}

#[test]
fn test_cases_run_on_their_own_fields() {
    let dir = with_yaml();
    let report = dir.run("rules test rules --json").expect(1).json();
    let kinds =
        json!({"missed": 1, "false_alarm": 1, "no_text": 1, "excluded": 1});
    assert_has(
        &report,
        json!({
            "passed": rate(5, 9),
            "failures_by_kind": kinds,
            "rules_passed_over": {"T-4": "draft"},
        }),
    );
    assert_has(
        &dir.json("rules test rules --drafts --fail-under 60"),
        json!({"passed": rate(6, 10)}),
    );
    dir.write(
        "typo.yaml",
        "id: A\nseverity: high\npattern: a\ntest_cases: {true_positive: []}\n",
    );
    dir.refuses("rules test typo.yaml", &["true_positive"]);
    dir.rules(&[("untested", "a")]).run("rules test rules.json").expect(1);
}

#[test]
fn a_partly_measured_rule_is_not_called_clean() {
    let dir = Dir::new();
    let rule = |count: u8, maturity: &str, partial: bool| {
        json!({
            "fp_count": count,
            "maturity": maturity,
            "partial_measurement": partial,
            "more": "keys",
        })
    };
    let rules = json!({
        "a": rule(0, "stable", false),
        "b": rule(0, "stable", true),
        "c": rule(2, "test", false),
        "d": rule(9, "test", true),
    });
    dir.write(
        "m.json",
        json!({
            "generated_at": "2026-01-01",
            "commit": "abc",
            "sample_count": 10,
            "rules": rules,
        })
        .to_string(),
    );
    assert_has(
        &dir.json("rules fp-summary m.json"),
        json!({
            "commit": "abc", "clean_rules": ["a"], "silent_but_partial_rules": ["b"],
            "by_maturity": {"stable": {"rules": 2, "clean": 1}},
            "worst": [{"rule_id": "d", "rate": rate(9, 10)}, {"rule_id": "c"}],
        }),
    );
}

#[test]
fn a_measurement_of_ones_own_reads_back() {
    let dir = with_yaml();
    dir.run("corpus --benign a.jsonl --rules rules --measurement m.json")
        .expect(0);
    let worst = json!([
        {"rule_id": "T-1", "partial_measurement": true},
        {"rule_id": "T-2", "partial_measurement": false},
    ]);
    assert_has(
        &dir.json("rules fp-summary m.json"),
        json!({"sample_count": 2, "worst": worst}),
    );
}
