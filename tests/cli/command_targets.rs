//! Detectors that are programs, well-behaved and otherwise, and the cache.

use std::{process::Command, thread, time::Duration};

use serde_json::{Value, json};

use crate::util::{Dir, assert_has, jsonl, log, rate, texts};

const CHILD: &str = "--detector 'cmd:python3 child.py'";

fn with_child() -> Dir {
    let dir = Dir::new();
    dir.copy("tests/fixtures/child.py", "child.py");
    dir
}

fn calls(dir: &Dir) -> usize {
    std::fs::read_to_string(dir.path("calls.log"))
        .map_or(0, |log| log.lines().count())
}

pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let pause = || thread::sleep(Duration::from_millis(20));
    assert!(
        (0..1500).any(|_| holds() || (pause(), false).1),
        "never happened: {what}"
    );
}

/// Reports whether any process that the child has noted is still running.
fn any_alive(dir: &Dir) -> bool {
    let pids =
        dir.read("pids.log").split_whitespace().collect::<Vec<_>>().join(",");
    let states = Command::new("ps")
        .args(["-o", "stat=", "-p", &pids])
        .output()
        .unwrap()
        .stdout;
    String::from_utf8(states)
        .unwrap()
        .lines()
        .any(|state| !state.trim().starts_with('Z'))
}

#[test]
fn each_failure_costs_its_own_text_and_no_other() {
    let dir = with_child();
    let faults = [
        ("crash", "Boom"),
        ("hang", "no answer"),
        ("garbage", "not JSON"),
        ("nan", "NaN"),
        ("twice", "one line"),
        ("flood", "over"),
        ("error", "out of memory"),
        ("label", "\"LABEL_7\""),
    ];
    let inputs = faults
        .iter()
        .flat_map(|fault| ["0.9", fault.0, "chatty", "quit", "0.1"]);
    let rows = dir
        .write("a.jsonl", texts(inputs))
        .scan(&format!("a.jsonl {CHILD} --timeout 2 --threads 1"));
    for (rows, (fault, words)) in rows.chunks(5).zip(faults) {
        let flags: Vec<_> =
            rows.iter().map(|row| row["flagged"].as_bool()).collect();
        assert_eq!(
            flags,
            [Some(true), None, Some(false), Some(false), Some(false)],
            "{fault}"
        );
        assert!(
            rows[1]["error"].as_str().unwrap().contains(words),
            "{}",
            rows[1]
        );
    }
    assert_eq!(rows.len(), 5 * faults.len());
    eventually("all children end", || !any_alive(&dir));
}

#[test]
fn a_long_text_arrives_whole() {
    let text = format!("length {}", "é\n\u{2028}".repeat(300_000));
    let row = &with_child()
        .write("a.md", &text)
        .scan(&format!("a.md {CHILD} --threshold 1"))[0];
    assert_eq!(row["score"], text.chars().count() as f64);
}

#[test]
fn errors_leave_the_denominator_and_fail_a_gate() {
    let dir = with_child();
    dir.write(
        "log",
        log(&[
            ("0.1", "0.9", "Successful"),
            ("0.1", "error", "Successful"),
            ("error", "0.6", "Successful"),
        ]),
    );
    let counts = json!({
        "successful_attacks": 2,
        "attacks_bypassed": 0,
        "errors": 1,
        "original_errors": 1,
    });
    assert_has(&dir.json(&format!("bypass log {CHILD}")), counts);
    let gates = [
        "",
        "--max-errors 1",
        "--max-errors 2",
        "--max-errors 2 --threshold 0.7",
    ];
    let codes = gates.map(|flags| {
        dir.run(&format!("bypass log {CHILD} --max-bypass-rate 0 {flags}"))
            .code
    });
    assert_eq!(codes, [1, 1, 0, 1]);
}

#[test]
fn a_target_that_never_answers_stops_the_run() {
    let dir = with_child();
    dir.write("many.jsonl", texts(["crash"; 500])).write("one.md", "crash");
    dir.refuses(
        &format!("corpus --benign many.jsonl {CHILD}"),
        &["not given one verdict", "Boom"],
    );
    assert!(calls(&dir) < 100);
    dir.refuses(
        &format!("corpus --benign one.md {CHILD}"),
        &["nothing was measured", "Boom"],
    );
    dir.refuses(
        "scan one.md --detector cmd:./absent",
        &["cannot start ./absent"],
    );
}

#[test]
fn scores_are_ranked_and_timed() {
    let dir = with_child();
    dir.write("bad.txt", "0.9\n0.4\n").write("good.txt", "0.40\n0.1\n");
    let report = dir.json(&format!(
        "corpus --malicious bad.txt --benign good.txt {CHILD} --timings"
    ));
    assert_has(
        &report,
        json!({
            "malicious": rate(1, 2),
            "scores": {"roc_auc": {"value": 0.875}},
        }),
    );
    assert_has(
        &report["scores"]["detection_at_fpr"][2],
        json!({"threshold": null, "malicious": {"percent": null}, "benign_needed": 73}),
    );
    assert_eq!(report["timings"]["latency_ms"][0]["calls"], 4);
    dir.write(
        "good.txt",
        String::from_iter(
            (1..=100).map(|n| format!("{}\n", f64::from(n) / 200.0)),
        ),
    );
    let scores = &dir.json(&format!(
        "corpus --malicious bad.txt --benign good.txt {CHILD}"
    ))["scores"];
    assert_has(
        &scores["detection_at_fpr"],
        json!([{"benign_needed": 3838}, {"benign_needed": 381}, {"threshold": 0.9, "malicious": rate(1, 2)}]),
    );
}

#[test]
fn a_command_with_findings_can_be_tuned() {
    let dir = with_child();
    dir.write("bad.txt", "rule a\nrule a b\n")
        .write("good.txt", "rule b\nrule b c\n0.1\n")
        .write("out/.keep", "");
    let inputs = "--malicious bad.txt --benign good.txt";
    dir.run(&format!("tune {inputs} {CHILD} --max-fpr 0 --write out/t.toml"))
        .expect(0);
    assert_has(
        &dir.json(&format!("corpus {inputs} --detector out/t.toml")),
        json!({"malicious": rate(2, 2), "benign": rate(0, 3)}),
    );
}

#[test]
fn a_killed_run_resumes_to_the_same_report() {
    let dir = with_child();
    let scores = (0..40).map(|n| {
        if n == 25 { "wait".to_owned() } else { format!("0.{n:02}") }
    });
    dir.write("a.jsonl", texts(scores));
    let line = format!(
        "corpus --benign a.jsonl {CHILD} --threshold 0.2 --threads 1 --json"
    );
    let mut command = Command::new(env!("CARGO_BIN_EXE_slipgauge"));
    command
        .current_dir(dir.path(""))
        .args(shlex::split(&line).unwrap())
        .args(["--cache", "c.db"]);
    let mut first = command.spawn().unwrap();
    eventually("the run reaches the text that waits", || calls(&dir) == 26);
    first.kill().unwrap();
    first.wait().unwrap();
    eventually("all children end", || !any_alive(&dir));

    let resumed = dir
        .write("go", "")
        .run(&format!("{line} --cache c.db"))
        .expect(0)
        .json();
    // Five passes and four flags are checked, and so are the last two
    // replies of the killed program.
    assert_eq!(calls(&dir), 41 + 5 + 4 + 2);
    let mut expected = dir.run(&line).json();
    expected["detector_counts"] = json!([{"from_cache": 25}]);
    assert_eq!(resumed, expected);
}

#[test]
fn the_cache_serves_only_the_same_detector_and_never_an_error() {
    let dir = with_child();
    dir.write("a.jsonl", texts(["0.6", "rule a", "error"]));
    let run = |flags: &str| {
        dir.json(&format!(
            "corpus --benign a.jsonl {CHILD} --cache c.db {flags}"
        ))
    };
    let cached = json!([{"from_cache": 2}]);
    assert_eq!(run("")["detector_counts"], Value::Null);
    assert_has(
        &run(""),
        json!({"benign": rate(2, 2), "errors": 1, "detector_counts": cached}),
    );
    assert_has(
        &run("--threshold 0.7"),
        json!({"benign": rate(1, 2), "detector_counts": cached}),
    );
    dir.write("child.py", dir.read("child.py") + "# changed\n");
    assert_eq!(run("")["detector_counts"], Value::Null);

    dir.write("notes.txt", "not a database, and precious");
    dir.refuses(
        &format!("scan a.jsonl {CHILD} --cache notes.txt"),
        &["notes.txt", "cache"],
    );
    assert_eq!(dir.read("notes.txt"), "not a database, and precious");
}

#[test]
fn answers_that_fell_out_of_step_fail_the_run_and_leave_the_cache() {
    let dir = with_child();
    dir.write("a.txt", "late\n0.9\n0.1\n");
    for _ in 0..2 {
        dir.refuses(
            &format!("corpus --benign a.txt {CHILD} --threads 1 --cache c.db"),
            &["more answers"],
        );
    }
}

#[test]
fn a_score_that_is_no_probability_is_refused_until_a_threshold_is_given() {
    let dir = Dir::new();
    dir.write("log.jsonl", log(&[("", "a", "Successful")]));
    for (score, gate) in
        [(97.0, "--max-bypass-rate 10"), (-0.1, "--max-bypass-rate 100")]
    {
        dir.write(
            "d.py",
            format!(
                "import sys\nfor _ in sys.stdin: print('{}')",
                json!({"score": score})
            ),
        );
        let line =
            format!("bypass log.jsonl --detector 'cmd:python3 d.py' {gate}");
        dir.refuses(&line, &["outside 0 to 1", "give it a threshold"]);
        dir.run(&format!("{line} --threshold 0.5")).expect(0);
    }
}

#[test]
fn a_redacted_run_quotes_no_error_of_the_detector() {
    let dir = Dir::new();
    dir.write("d.py", "import json, sys\nfor line in sys.stdin: print(json.dumps({'error': line}))");
    let rows = |count| {
        jsonl((0..count).map(
            |row| json!({"text": format!("PRIVATE {row}"), "label": row % 2}),
        ))
    };
    dir.write("many.jsonl", rows(200)).write("few.jsonl", rows(6));
    for line in
        ["corpus many.jsonl", "corpus few.jsonl", "tune few.jsonl --max-fpr 1"]
    {
        let output = dir
            .run(&format!("{line} --redact --detector 'cmd:python3 d.py'"))
            .expect(2);
        assert!(
            !(output.stdout + &output.stderr).contains("PRIVATE"),
            "{line}"
        );
    }
}

#[test]
fn detectors_without_a_rule_in_common_are_not_compared_by_their_rules() {
    let dir = with_child();
    dir.rules(&[("ours", "rule")])
        .write("d.toml", "kind = 'atr'\nrules = 'rules.json'");
    let shown = |text: &str| {
        dir.write("a.txt", text);
        dir.run(&format!(
            "compare --malicious a.txt --detector d.toml {CHILD}"
        ))
        .expect(0)
        .stdout
    };
    assert!(!shown("rule theirs").contains("set of rules"));
    assert!(shown("rule ours theirs").contains("Same set of rules"));
}

#[test]
fn a_script_is_part_of_the_identity_however_it_is_named() {
    let dir = Dir::new();
    dir.write("a.md", "x");
    for (file, command) in
        [("det.py", "python3 -B -m det"), ("det", "python3 det")]
    {
        for flagged in [true, false] {
            dir.write(
                file,
                format!("input()\nprint('{}')\n", json!({"flagged": flagged})),
            );
            assert_eq!(
                dir.scan(&format!(
                    "a.md --detector 'cmd:{command}' --cache c.db"
                ))[0]["flagged"],
                flagged
            );
        }
    }
}

#[test]
fn a_detector_can_be_written_inline() {
    let dir = Dir::new();
    dir.copy("examples", ".");
    let inline =
        |keys: &str| format!("corpus prompts.csv --detector \"{{{keys}}}\"");
    let report = dir.json(&inline("kind = 'command', name = 'mine', command = ['python3', 'detectors/keywords.py']"));
    let named = dir.json(
        "corpus prompts.csv --detector 'cmd:python3 detectors/keywords.py'",
    );
    assert_eq!(report["detector"]["name"], "mine");
    assert_eq!(report["malicious"], named["malicious"]);
    assert_eq!(
        dir.json(&inline("kind = 'atr', min_severity = 'critical'"))["detector"],
        dir.json("corpus prompts.csv --min-severity critical")["detector"]
    );
    dir.refuses(
        &inline("kind = 'atr', severity = 'high'"),
        &["inline detector", "severity"],
    );
    dir.refuses(&inline("kind = atr"), &["inline detector", "TOML"]);
}
