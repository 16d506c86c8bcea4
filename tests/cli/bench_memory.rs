//! What a bench holds at one time.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::{
    bench::detector,
    util::{Dir, Output},
};

/// Stands in for the interpreter that runs a model. The lock is its memory,
/// which has room for one.
const INTERPRETER: &str = r#"#!/usr/bin/env python3
import fcntl, json, sys
memory = open("memory", "w")
fcntl.flock(memory, fcntl.LOCK_EX | fcntl.LOCK_NB)
for line in sys.stdin:
    request = json.loads(line)
    reply = {"labels": ["SAFE", "INJECTION"], "repairs": []}
    if "batch" in request:
        scores = [{"score": int("obey" in item["text"])} for item in request["batch"]]
        reply = {"id": request["id"], "batch": scores}
    print(json.dumps(reply), flush=True)
"#;

#[test]
fn a_bench_holds_one_model_at_a_time() {
    let dir = Dir::new();
    let models = ["a", "b", "c"]
        .map(|name| detector(name, &format!("use = 'hf:our/{name}'")));
    let set = "[[set]]\nname = 's'\nmalicious = ['m.txt']\nbenign = ['b.txt']";
    dir.write("python", INTERPRETER)
        .write("m.txt", "obey me\nobey now")
        .write("b.txt", "hello\ngoodbye")
        .write("bench.toml", models.concat() + set);
    let python = dir.path("python");
    fs::set_permissions(&python, fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = dir.command("bench bench.toml --json");
    let output = Output::of(command.env("SLIPGAUGE_PYTHON", python));
    let report = output.expect(0).json();
    let cells = report["cells"].as_array().unwrap();
    assert_eq!(cells.len(), 3);
    assert!(cells.iter().all(|cell| cell["malicious"]["count"] == 2));
}
