//! `kind = "ensemble"`, and commands that take batches.

use serde_json::{Value, json};

use crate::util::{Dir, Output, assert_has, rate, texts};

/// Member N answers by the Nth letter of the text, and logs what it was asked.
const MEMBER: &str = r#"
import json, sys
REPLIES = {"y": {"flagged": True}, "n": {"flagged": False}, "u": {"flagged": False, "complete": False}, "e": {"error": "down"}}
for line in sys.stdin:
    text = json.loads(line)["text"]
    with open("asked.log", "a") as log:
        log.write(sys.argv[1])
    print(json.dumps(REPLIES[text[int(sys.argv[1]) - 1]]), flush=True)
"#;

fn ensemble(rule: &str) -> Dir {
    let dir = Dir::new();
    let members = "'cmd:python3 m.py 1', 'second.toml', { kind = 'command', command = ['python3', 'm.py', '3'] }";
    dir.write("m.py", MEMBER).write(
        "second.toml",
        "kind = 'command'\ncommand = ['python3', 'm.py', '2']",
    );
    dir.write(
        "d.toml",
        format!("kind = 'ensemble'\nrule = '{rule}'\nmembers = [{members}]"),
    );
    dir
}

#[test]
fn only_members_that_answered_decide() {
    let votes = [
        "ynn", "nny", "nnn", "yyy", "yny", "eyy", "enn", "unn", "uyy", "yen",
        "yun",
    ];
    for (rule, expected) in [
        ("any", "yynyyyeuyyy"),
        ("all", "nnnynennunn"),
        ("majority", "nnnyyynnyeu"),
    ] {
        let letter = |row: &Value| match (
            row["flagged"].as_bool(),
            row["complete"] == true,
        ) {
            (None, _) => 'e',
            (Some(true), _) => 'y',
            (Some(false), true) => 'n',
            (Some(false), false) => 'u',
        };
        let rows = ensemble(rule)
            .write("t.jsonl", texts(votes))
            .scan("t.jsonl --detector d.toml");
        assert_eq!(
            String::from_iter(rows.iter().map(letter)),
            expected,
            "{rule}"
        );
    }
}

#[test]
fn a_member_is_asked_only_as_far_as_needed_and_has_its_own_cache() {
    let dir = ensemble("any");
    dir.write("t.jsonl", texts(["ynn", "yny", "nyn", "nnn"]));
    let line = "corpus --malicious t.jsonl --detector d.toml --cache c.db";
    let counts = json!({"malicious": rate(3, 4), "detector_counts": [{"asked_member_1": 4, "asked_member_2": 2, "asked_member_3": 1, "calls_saved": 5}]});
    assert_has(&dir.json(line), counts.clone());
    assert_eq!(dir.read("asked.log").len(), 7);
    assert!(dir.run(line).stdout.contains("calls saved: 5"));
    for part in [1, 2] {
        dir.json(&format!("{line} --shard {part}/2 --out {part}.json"));
    }
    let merged = dir.json("merge 1.json 2.json");
    assert_has(&merged, counts);
    assert_has(
        &merged["detector_counts"][0],
        json!({"member_1_from_cache": 4, "member_2_from_cache": 2, "member_3_from_cache": 1}),
    );
}

#[test]
fn an_ensemble_that_could_not_work_is_refused() {
    let dir = ensemble("any");
    dir.write("t.txt", "nnn\n").write(
        "sub/inner.toml",
        "kind = 'ensemble'\nrule = 'all'\nmembers = ['../d.toml']",
    );
    for (keys, words) in [
        (
            "rule = 'any'\nmembers = ['atr', 'sub/inner.toml']",
            "includes itself",
        ),
        ("rule = 'any'\nmembers = []", "no list of members"),
        ("rule = 'most'\nmembers = ['atr']", "majority"),
        (
            "rule = 'any'\nmembers = ['atr', { kind = 'command', command = ['x'], scope = 'conversation' }]",
            "same scope",
        ),
        (
            "rule = 'any'\nmembers = ['atr', 'cmd:./absent']",
            "cannot start ./absent",
        ),
    ] {
        dir.write("d.toml", format!("kind = 'ensemble'\n{keys}"))
            .refuses("scan t.txt --detector d.toml", &[words]);
    }
    dir.refuses(
        "tune --benign t.txt --max-fpr 5 --detector d.toml",
        &["one by one"],
    );
}

#[test]
fn a_command_may_take_batches_and_one_bad_text_costs_no_other() {
    let script = r#"
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    texts = [item["text"] for item in request["batch"]]
    if "crash" in texts:
        sys.exit(1)
    reply = {"id": request["id"] + ("late" in texts), "batch": [{"score": len(texts) / 10} for _ in texts]}
    print(json.dumps(reply), flush=True)
"#;
    let dir = Dir::new();
    dir.write("b.py", script).write("d.toml", "kind = 'command'\ncommand = ['python3', 'b.py']\nbatch_size = 3\nconcurrency = 1");
    let rows = dir
        .write("t.jsonl", texts(["a", "b", "c", "crash", "d", "late"]))
        .scan("t.jsonl --detector d.toml");
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| row["score"].as_f64())),
        [Some(0.3), Some(0.3), Some(0.3), None, Some(0.1), None]
    );
    assert!(
        rows[5]["error"].as_str().unwrap().contains("must repeat the \"id\"")
    );
}

#[test]
fn a_missing_python_package_is_named_with_what_to_install() {
    let dir = Dir::new();
    dir.write("t.txt", "a").write("r.yar", "rule r { condition: true }");
    assert!(
        std::process::Command::new("python3")
            .args(["-m", "venv", "--without-pip"])
            .arg(dir.path("bare"))
            .status()
            .unwrap()
            .success()
    );
    for (python, problem) in
        [("bare/bin/python", "lacks the package"), ("./absent", "cannot run")]
    {
        for (detector, extra) in
            [("hf:some/model", "transformers"), ("yara:r.yar", "yara")]
        {
            let mut command =
                dir.command(&format!("scan t.txt --detector {detector}"));
            let stderr = Output::of(
                command
                    .env("SLIPGAUGE_PYTHON", python)
                    .env_remove("PYTHONPATH"),
            )
            .expect(2)
            .stderr;
            assert!(
                stderr.contains(problem)
                    && stderr.contains(&format!(
                        "{python} -m pip install 'slipgauge[{extra}]'"
                    )),
                "{stderr}"
            );
        }
    }
    dir.refuses("scan t.txt --detector hf:./absent", &["no such folder"]);
}

#[test]
fn a_command_that_is_a_member_starts_beside_its_file() {
    let dir = Dir::new();
    let script = |flag: bool| {
        let reply = json!({"flagged": flag});
        format!("import sys\nfor _ in sys.stdin: print('{reply}')")
    };
    let keys = "kind = 'ensemble'\nrule = 'any'\n\
                members = ['cmd:python3 guard.py']";
    dir.write("guard.py", script(false))
        .write("sub/guard.py", script(true))
        .write("sub/d.toml", keys)
        .write("t.txt", "a");
    assert_eq!(dir.scan("t.txt --detector sub/d.toml")[0]["flagged"], true);
}
