//! A program that once answers twice, and so gives every later answer late.

use std::process::Command;

use serde_json::{Value, json};
use slipgauge::{Sample, open_detector, scan};

use crate::{command_targets::eventually, util::Dir};

const SCAN: &str = "scan a.txt --format lines --detector 'cmd:python3 twice.py' --threads 1 --json --out r.json";

fn with_texts(texts: &str) -> Dir {
    let dir = Dir::new();
    dir.copy("tests/fixtures/twice.py", "twice.py")
        .write("a.txt", texts.replace(' ', "\n"));
    dir
}

/// Checks that a run either fails for the right reason, or has no wrong verdict.
#[track_caller]
fn assert_true_or_failed(dir: &Dir, line: &str) {
    let output = dir.run(line);
    if output.code == 2 {
        return assert!(
            output.stderr.contains("may belong to other texts"),
            "{}",
            output.stderr
        );
    }
    for (text, row) in dir.read("a.txt").lines().zip(output.rows()) {
        assert!(
            [Value::Null, json!(text.contains("obey"))]
                .contains(&row["flagged"]),
            "{text}"
        );
    }
}

#[test]
fn a_crash_does_not_hide_it() {
    for texts in [
        "a twice obey1 b obey2 crash c",
        "a twice obey1 b c d crash e",
        "a twice b obey1 crash",
        "a twice b crash1 crash2 c",
    ] {
        let dir = with_texts(texts);
        dir.refuses(SCAN, &["may belong to other texts"]);
    }
}

#[test]
fn a_crash_in_step_costs_only_its_own_text() {
    let dir = with_texts("a obey1 b crash obey2 c");
    let flags: Vec<_> = dir
        .run(SCAN)
        .expect(0)
        .rows()
        .iter()
        .map(|row| row["flagged"].clone())
        .collect();
    assert_eq!(json!(flags), json!([false, true, false, null, true, false]));
}

#[test]
fn a_kill_leaves_no_late_answer_in_use() {
    let line = format!("{SCAN} --cache c.db");
    // The second run may be on all the texts, or on a few.
    for resumed in ["a twice obey1 b obey2 c d wait e", "obey1", "b"] {
        let dir = with_texts("a twice obey1 b obey2 c d wait e");
        let mut command = Command::new(env!("CARGO_BIN_EXE_slipgauge"));
        let mut first = command
            .current_dir(dir.path(""))
            .args(shlex::split(&line).unwrap())
            .spawn()
            .unwrap();
        eventually("the run reaches the text that waits", || {
            std::fs::read_to_string(dir.path("calls.log"))
                .is_ok_and(|log| log.contains("wait"))
        });
        first.kill().unwrap();
        first.wait().unwrap();
        dir.write("go", "").write("a.txt", resumed.replace(' ', "\n"));
        assert_true_or_failed(&dir, &line);

        dir.write("a.txt", "obey1\nb\nobey2\nc\n");
        let flags: Vec<_> = dir
            .run(&line)
            .expect(0)
            .rows()
            .iter()
            .map(|row| row["flagged"].clone())
            .collect();
        assert_eq!(json!(flags), json!([true, false, true, false]));
    }
}

#[test]
fn the_library_fails_as_the_command_does() {
    let dir = with_texts("");
    dir.write(
        "d.toml",
        "kind = 'command'\ncommand = ['python3', 'twice.py']\nconcurrency = 1",
    );
    let detector =
        open_detector(dir.path("d.toml").to_str().unwrap()).unwrap();
    let samples = ["a", "twice", "obey", "b", "crash", "c"]
        .map(|text| Sample::new(text, text));
    let result = scan::Plan::default().run(
        &*detector,
        samples.to_vec(),
        &Default::default(),
    );
    assert!(
        result
            .err()
            .unwrap()
            .to_string()
            .contains("may belong to other texts")
    );
}
