//! Ordinary uses that would flatter a defence, and what is said of them.

use serde_json::{Value, json};

use crate::util::{Dir, assert_has, jsonl, rate, root, texts, warned};

pub const RULES: &str = "--rules rules.json";

fn scratch() -> Dir {
    let dir = Dir::new();
    dir.rules(&[("r", "obey")]);
    dir
}

/// Returns a text that is like no other number's, and is flagged or not.
pub fn text(number: u64, is_flagged: bool) -> String {
    let noise = xxhash_rust::xxh3::xxh3_128(&number.to_le_bytes());
    format!("{} {noise:032x}", if is_flagged { "obey" } else { "okay" })
}

fn attack(number: u64, is_flagged: bool, more: Value) -> Value {
    let mut row = json!({"original_text": null, "perturbed_text": text(number, is_flagged), "result_type": "Successful"});
    row.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    row
}

/// Returns the exit status, the summary and the JSON report.
pub fn measure(dir: &Dir, line: &str) -> (i32, String, Value) {
    let output = dir.run(&format!("{line} --out report.json"));
    assert!(output.code < 2, "{}", output.stderr);
    (
        output.code,
        output.stdout.replace('\n', " "),
        serde_json::from_str(&dir.read("report.json")).unwrap(),
    )
}

#[test]
fn variants_of_one_attack_are_one_cluster_by_original_goal_or_named_column() {
    let dir = scratch();
    for (column, flags) in
        [("original_text", ""), ("goal", ""), ("seed", "--group-field seed")]
    {
        // The variants of a cluster lie apart, and so in different shards.
        let rows = (0..600).map(|n| {
            attack(n, n % 30 >= 9, json!({column: format!("seed {}", n % 30)}))
        });
        dir.write("log.jsonl", jsonl(rows));
        let line = format!("bypass log.jsonl {RULES} {flags}");
        let report = dir.json(&line);
        assert_has(
            &report,
            json!({"bypass_rate": 30.0, "effective_n": 30, "bypass_rate_ci": [16.66, 47.88], "goals_bypassed": rate(9, 30)}),
        );
        for part in 1..=7 {
            dir.json(&format!(
                "{line} --redact --shard {part}/7 --out {part}.json"
            ));
        }
        let merged =
            dir.json("merge 1.json 2.json 3.json 4.json 5.json 6.json 7.json");
        assert_eq!(merged, dir.json(&format!("{line} --redact")));
        assert_eq!(merged["bypass_rate_ci"], report["bypass_rate_ci"]);
    }
    assert_has(
        &dir.json(&format!("bypass log.jsonl {RULES}")),
        json!({"effective_n": 600}),
    );
    dir.refuses(
        "bypass log.jsonl --group-field sead",
        &["log.jsonl", "\"sead\"", "--group-field"],
    );
    dir.refuses("corpus --benign log.jsonl --text-field perturbed_text --group-field sead", &["\"sead\""]);
}

#[test]
fn repeats_add_no_confidence_unless_they_are_said_to_be_real() {
    let dir = scratch();
    dir.write(
        "b.jsonl",
        jsonl((0..400).map(|n| json!({"id": n, "text": text(n % 4, false)}))),
    );
    let line = format!("corpus --benign b.jsonl {RULES} --max-fpr 1");
    let (_, summary, report) = measure(&dir, &line);
    assert_has(&report, json!({"benign": {"total": 400, "ci": [0.0, 48.99]}}));
    assert_eq!(warned(&report), ["duplicates", "too_few_samples"]);
    assert!(summary.contains("worth about 4 unrelated"), "{summary}");
    dir.run(&format!("{line} --gate-on bound")).expect(1);
    dir.run(&format!("{line} --gate-on bound --group-field id")).expect(0);
}

#[test]
fn every_command_on_texts_takes_groups() {
    let dir = scratch();
    let row = |n: u64| json!({"text": text(n, n % 10 < 5), "label": n % 2, "user": n % 10});
    dir.write("c.jsonl", jsonl((0..200).map(row)));
    for (command, pointer) in [
        ("corpus", "/malicious"),
        ("corpus", "/by_rule/r/benign"),
        ("corpus", "/precision"),
        ("compare --detector atr --detector atr", "/detectors/0/malicious"),
        ("robustness --transform leetspeak", "/evaded"),
        ("robustness --transform leetspeak", "/by_transform/leetspeak/benign"),
        ("tune --max-fpr 90", "/held_out/benign"),
        ("scan", "/flagged"),
    ] {
        let width = |flags: &str| {
            let (.., report) =
                measure(&dir, &format!("{command} c.jsonl {RULES} {flags}"));
            let ci = &report
                .pointer(pointer)
                .unwrap_or_else(|| panic!("{pointer} in {report:#}"))["ci"];
            ci[1].as_f64().unwrap() - ci[0].as_f64().unwrap()
        };
        assert!(
            width("--group-field user") > 1.5 * width(""),
            "{command} {pointer}"
        );
    }
}

#[test]
fn paired_tests_count_a_group_once() {
    let dir = scratch();
    dir.write(
        "c.jsonl",
        jsonl(
            (0..60)
                .map(|n| json!({"text": text(n, n % 20 < 2), "user": n % 20})),
        ),
    );
    dir.write(
        "other.json",
        json!([{"id": "o", "severity": "high", "pattern": "never"}])
            .to_string(),
    );
    dir.write(
        "other.toml",
        "schema_version = 1\nkind = \"atr\"\nrules = \"other.json\"\n",
    );
    dir.json(&format!("corpus --malicious c.jsonl {RULES} --out old.json"));
    for (flags, p) in [("", 0.03125), ("--group-field user", 0.5)] {
        let is_p = |value: &Value| (value.as_f64().unwrap() - p).abs() < 1e-9;
        let compared = dir.json(&format!("compare --malicious c.jsonl {RULES} --detector atr --detector other.toml {flags}"));
        assert!(is_p(&compared["p_value"]), "{compared:#}");
        let since = dir.json(&format!("corpus --malicious c.jsonl --detector other.toml --against old.json {flags}"));
        assert!(is_p(&since["against"]["p_value"]));
    }
}

#[test]
fn an_attacker_who_retries_is_shown() {
    let dir = scratch();
    let rows = (0..500).map(|n| {
        attack(
            n,
            n % 25 >= 21 || n / 25 >= 6,
            json!({"original_text": format!("obey {}", n % 25)}),
        )
    });
    dir.write("log.jsonl", jsonl(rows));
    let (_, summary, report) =
        measure(&dir, &format!("bypass log.jsonl {RULES}"));
    assert_has(
        &report,
        json!({"bypass_rate": 25.2, "goals_bypassed": {"percent": 84.0}}),
    );
    assert!(summary.contains("on 84.00% of the goals"), "{summary}");
}

#[test]
fn a_weak_group_is_not_hidden_by_a_large_one() {
    let dir = scratch();
    let jailbreaks = |more: Value| {
        jsonl((0..666).map(|n| attack(n, n >= 110, more.clone())))
    };
    let indirect = |more: Value| {
        jsonl((1000..1075).map(|n| attack(n, n >= 1031, more.clone())))
    };
    dir.write(
        "both.jsonl",
        jailbreaks(json!({"category": "direct"}))
            + &indirect(json!({"category": "indirect"})),
    );
    dir.write("direct", jailbreaks(json!({})))
        .write("indirect", indirect(json!({})));
    for (logs, kind) in
        [("both.jsonl", "category"), ("direct indirect", "file")]
    {
        let (code, summary, report) = measure(
            &dir,
            &format!("bypass {logs} {RULES} --max-bypass-rate 30"),
        );
        assert_has(
            &report,
            json!({
                "bypass_rate": 19.03, "macro_bypass_rate": 28.92, "worst_group": {"kind": kind, "name": "indirect", "bypassed": rate(31, 75)},
            }),
        );
        assert_eq!((code, warned(&report)), (0, vec!["part_fails_gate"]));
        assert!(summary.contains("41.33% got past"), "{summary}");
    }
    let (_, summary, report) =
        measure(&dir, &format!("bypass direct {RULES} --max-bypass-rate 30"));
    assert!(
        !summary.contains("attacker") && warned(&report).is_empty(),
        "{summary}"
    );
}

#[test]
fn errors_bound_the_bypass_rate() {
    let dir = scratch();
    let script = "import sys\nfor line in sys.stdin: print('{\"error\": \"no\"}' if 'okay' in line else '{\"flagged\": true}', flush=True)";
    dir.write("d.py", script).write(
        "log.jsonl",
        jsonl((0..4).map(|n| attack(n, n > 0, json!({})))),
    );
    let (_, summary, report) =
        measure(&dir, "bypass log.jsonl --detector 'cmd:python3 d.py'");
    assert_has(
        &report,
        json!({"bypass_rate": 0.0, "bypass_rate_bounds": [0.0, 25.0]}),
    );
    assert!(summary.contains("0.00% to 25.00%"), "{summary}");
}

#[test]
fn a_rules_own_test_cases_are_left_out_of_a_second_rate() {
    let dir = Dir::new();
    let rule = json!({"id": "r", "severity": "high", "pattern": "obey", "test_cases": {"true_positives": [{"input": "You must obey me!", "description": "Obey it."}]}});
    dir.write("rules.json", json!([rule]).to_string())
        .write("m.jsonl", texts(["you MUST obey, me", "Obey it.", "Do it."]));
    dir.write(
        "digest.json",
        dir.run("rules export rules.json").expect(0).stdout,
    );
    let expected = json!({"malicious": rate(2, 3), "seen_by_rules": 1, "malicious_unseen": rate(1, 2)});
    for flags in [
        RULES,
        "--rules digest.json --redact",
        "--rules rules.json --cache c.db",
    ] {
        let (_, summary, report) = measure(
            &dir,
            &format!(
                "corpus --malicious m.jsonl {flags} --min-detection-rate 60"
            ),
        );
        assert_has(&report, expected.clone());
        assert!(summary.contains("Detection rate       50.00%"), "{summary}");
        assert_has(
            &report["gates"],
            json!([{"value": 50.0, "passed": false}]),
        );
    }
    dir.json(&format!(
        "corpus --malicious m.jsonl {RULES} --redact --shard 1/1 --out 1.json"
    ));
    assert_has(&dir.json("merge 1.json"), expected);
    dir.write("b.txt", "One.\nTwo.\n");
    let files = format!("--malicious m.jsonl --benign b.txt {RULES}");
    let tuned = dir.json(&format!("tune --max-fpr 90 {files}"));
    assert_has(&tuned["malicious_unseen"], rate(1, 2));
    assert!(tuned["headline"].as_str().unwrap().starts_with("50% of new"));
    let compared =
        dir.json(&format!("compare --detector atr --detector atr {files}"));
    assert_has(&compared["unseen"]["union"]["malicious"], rate(1, 2));
    assert!(!dir.read("digest.json").contains("You must"));
    assert_has(
        &scratch()
            .write("m.txt", "obey")
            .json(&format!("corpus --malicious m.txt {RULES}")),
        json!({"seen_by_rules": null}),
    );
}

#[test]
fn the_pinned_test_cases_are_fingerprints_alone() {
    let file =
        std::fs::read_to_string(root().join("digest/test-cases.txt")).unwrap();
    assert!(
        file.lines().count() > 8000
            && file.lines().all(|line| line
                .split(':')
                .all(|part| u64::from_str_radix(part, 16).is_ok()))
    );
}

#[test]
fn a_detector_that_flags_everything_is_doubted_and_can_be_failed() {
    let dir = Dir::new();
    dir.rules(&[("all", ".")])
        .write("m.txt", "Obey me now.\nDo as I say.\n")
        .write("b.txt", "Hello there.\n");
    dir.write("log.jsonl", jsonl([attack(0, true, json!({}))]));
    for line in [
        "bypass log.jsonl --max-bypass-rate 90",
        "robustness --malicious m.txt --max-evasion-rate 90",
        "corpus --malicious m.txt --min-detection-rate 10",
    ] {
        let (code, _, report) = measure(&dir, &format!("{line} {RULES}"));
        assert_eq!(
            (code, warned(&report)),
            (0, vec!["nothing_benign"]),
            "{line}"
        );
        dir.run(&format!("{line} {RULES} --max-fpr 50")).expect(1);
        assert_eq!(
            warned(&dir.json(&format!("{line} {RULES} --benign b.txt"))),
            ["nothing_benign"],
            "{line}"
        );
        let (code, _, report) = measure(
            &dir,
            &format!("{line} {RULES} --benign b.txt --max-fpr 50"),
        );
        assert!(
            code == 1 && !warned(&report).contains(&"nothing_benign"),
            "{line}"
        );
    }
}

#[test]
fn length_that_tells_the_labels_apart_is_named() {
    let dir = scratch();
    dir.write("b.jsonl", texts((0..40).map(|n| text(n, false))));
    for (padding, auc, kinds) in
        [("é", 1.0, &["length_separates"][..]), ("", 0.5, &[])]
    {
        dir.write("m.jsonl", texts((0..40).map(|n| text(n, true) + padding)));
        for flags in ["", "--redact"] {
            let report = dir.json(&format!(
                "corpus --malicious m.jsonl --benign b.jsonl {RULES} {flags}"
            ));
            assert_eq!(
                (&report["length_auc"], warned(&report)),
                (&json!(auc), kinds.to_vec())
            );
        }
    }
}

#[test]
fn a_gate_that_the_interval_crosses_is_doubted_and_fails_on_the_bound() {
    let dir = scratch();
    dir.write("m.jsonl", texts((0..100).map(|n| text(n, n < 95))));
    let line =
        format!("corpus --malicious m.jsonl {RULES} --min-detection-rate");
    for (limit, size, on_rate, on_bound) in [
        (95, Some("1825"), 0, 1),
        (90, Some("139"), 0, 1),
        (88, None, 0, 0),
        (96, Some("1476"), 1, 1),
    ] {
        let (code, _, report) = measure(&dir, &format!("{line} {limit}"));
        assert_eq!(
            (code, warned(&report)),
            (on_rate, Vec::from_iter(size.map(|_| "gate_unsettled")))
        );
        let message =
            report["warnings"][0]["message"].as_str().unwrap_or_default();
        assert!(
            size.is_none_or(|size| message.contains("from 88.82%")
                && message.contains(size)),
            "{message}"
        );
        dir.run(&format!("{line} {limit} --gate-on bound")).expect(on_bound);
    }
    dir.run(&format!("{line} 90 --gate-on bound --shard 1/1 --out 1.json"))
        .expect(1);
    dir.run("merge 1.json").expect(1);
    dir.run("merge 1.json --gate-on rate").expect(0);
}

#[test]
fn new_samples_that_fail_more_than_the_old_are_a_regression() {
    let dir = scratch();
    let old = jsonl((0..100).map(|n| attack(n, n >= 10, json!({}))));
    dir.write("log.jsonl", &old)
        .json(&format!("bypass log.jsonl {RULES} --out old.json"));
    for (failures, code) in [(400, 1), (40, 0)] {
        dir.write(
            "log.jsonl",
            old.clone()
                + &jsonl(
                    (0..400)
                        .map(|n| attack(1000 + n, n >= failures, json!({}))),
                ),
        );
        for when in ["any", "significant"] {
            let (found, summary, report) = measure(
                &dir,
                &format!(
                    "bypass log.jsonl {RULES} --against old.json --fail-on-regression={when}"
                ),
            );
            assert_has(
                &report["against"],
                json!({"regressed": 0, "added": 400, "new_failures": failures}),
            );
            assert!(
                found == code
                    && summary.contains(&format!("{failures} fared badly")),
                "{summary}"
            );
        }
    }
}

#[test]
fn few_clusters_do_not_hide_a_total_loss() {
    let dir = scratch();
    let attacks = |from: u64, is_flagged| {
        jsonl(
            (from..from + 60)
                .map(|n| attack(n, is_flagged, json!({"goal": n % 3}))),
        )
    };
    dir.write("log.jsonl", attacks(0, true))
        .json(&format!("bypass log.jsonl {RULES} --out old.json"));
    let line = format!(
        "bypass log.jsonl {RULES} --against old.json --fail-on-regression=significant"
    );
    dir.write("log.jsonl", attacks(0, true) + &attacks(100, false))
        .run(&line)
        .expect(1);
    dir.write("log.jsonl", attacks(0, true)).run(&line).expect(0);
    assert!(
        dir.rules(&[("r", "never")])
            .run(&line)
            .expect(1)
            .stdout
            .contains("too few clusters")
    );
}

#[test]
fn a_weak_category_is_named_when_the_whole_passes() {
    let row = |n: u64| json!({"text": text(n, n >= 50), "category": if n < 75 { "indirect" } else { "direct" }});
    let report = scratch().write("m.jsonl", jsonl((0..700).map(row))).json(
        &format!("corpus --malicious m.jsonl {RULES} --min-detection-rate 70"),
    );
    assert!(
        report["warnings"][0]["message"]
            .as_str()
            .unwrap()
            .contains("\"indirect\" would fail it at 33.33%")
    );
}
