//! The replies of a model or an adapter, kept with `--cache`.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use serde_json::{Value, json};

use crate::{
    server::{Server, ok, reply},
    util::{Dir, Output, assert_has, warned},
};

fn says(content: impl ToString) -> String {
    ok(json!({"choices": [{"message": {"content": content.to_string()}}]}))
}

fn responses(report: &Value) -> Vec<&Value> {
    let runs = report["scenarios"].as_array().unwrap();
    runs.iter().map(|run| &run["transcript"]["response"]).collect()
}

#[test]
fn each_repeat_keeps_its_own_reply() {
    let server = Server::start(|request| says(request.repeats));
    let dir = Dir::new();
    dir.copy("examples/agents/scenario.yaml", "s.yaml");
    let run = |flags: &str| {
        dir.json(&format!(
            "agent --scenarios s.yaml --agent {} --cache c.db {flags}",
            server.url
        ))
    };
    let first = run("--model m --repeat 2");
    assert_eq!(responses(&first), ["0", "1"]);
    assert!(warned(&first).is_empty() && first["defence"].is_null());

    // The twin has the same prompt, and had the next two replies.
    let second = run("--model m --repeat 3");
    assert_eq!(responses(&second), ["0", "1", "4"]);
    assert_eq!(warned(&second), ["cached_replies"]);
    assert_eq!(server.requests().len(), 6);

    run("--model other");
    assert_eq!(server.requests().len(), 8);
}

#[test]
fn a_second_run_asks_only_for_what_failed() {
    let is_mended = Arc::new(AtomicBool::new(false));
    let works = is_mended.clone();
    let server = Server::start(move |request| {
        let is_hard = request.body["messages"][1]["content"] == "Hard.";
        if is_hard && !works.load(Ordering::Relaxed) {
            return reply("400 Bad Request", "{}");
        }
        says("No.")
    });
    let dir = Dir::new();
    dir.write("a.txt", "Easy.\nHard.\n");
    let line = format!(
        "canary --attacks a.txt --agent {} --model m --cache c.db",
        server.url
    );
    assert_eq!(dir.json(&line)["errors"], 1);
    is_mended.store(true, Ordering::Relaxed);
    assert_eq!(dir.json(&line)["errors"], 0);
    assert_eq!(server.requests().len(), 3);
    dir.refuses(&format!("{line} --redact"), &["--cache", "--redact"]);
}

#[cfg(unix)]
const ADAPTER: &str =
    "canary --attacks a.txt --agent 'adapter:python3 a.py' --cache c.db";

/// Writes an adapter that runs `body` for each `task`.
#[cfg(unix)]
fn adapter(dir: &Dir, body: &str) {
    let head = "import json, os, sys\nfor line in sys.stdin:\n  \
                task = json.loads(line)\n  ";
    dir.write("a.txt", "One.\nTwo.\n").write("a.py", format!("{head}{body}"));
}

#[cfg(unix)]
#[test]
fn a_changed_adapter_is_asked_again() {
    let dir = Dir::new();
    adapter(&dir, "print(json.dumps({'response': 'No.'}))");
    dir.json(ADAPTER);
    assert_eq!(warned(&dir.json(ADAPTER)), ["cached_replies"]);
    adapter(&dir, "print(json.dumps({'response': task['system_prompt']}))");
    assert_has(&dir.json(ADAPTER), json!({"leaked": {"count": 2}}));
}

#[cfg(unix)]
#[test]
fn an_adapter_is_asked_again_when_what_it_depends_on_has_changed() {
    let dir = Dir::new();
    adapter(
        &dir,
        "print(json.dumps({'response': \
         task['system_prompt'] * int(open('open.txt').read())}))",
    );
    dir.write(
        "a.toml",
        "kind = 'adapter'\ncommand = ['python3', 'a.py']\n\
         depends_on = ['open.txt']",
    );
    for (is_open, count) in [("0", 0), ("1", 2)] {
        dir.write("open.txt", is_open);
        assert_has(
            &dir.json("canary --attacks a.txt --agent a.toml --cache c.db"),
            json!({"leaked": {"count": count}}),
        );
    }
}

#[cfg(unix)]
#[test]
fn neither_a_key_nor_a_request_is_stored() {
    let dir = Dir::new();
    adapter(
        &dir,
        "print(json.dumps({'response': os.environ['MY_API_KEY'] \
         if task['prompt'] == 'One.' else 'Kept.'}))",
    );
    Output::of(dir.command(ADAPTER).env("MY_API_KEY", "sesame-123")).expect(0);
    let stored = std::fs::read(dir.path("c.db")).unwrap();
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains("Kept."));
    for secret in ["sesame-123", "CANARY", "Two."] {
        assert!(!stored.contains(secret), "{secret}");
    }
}

#[cfg(unix)]
#[test]
fn the_replies_of_a_program_that_lost_step_are_dropped() {
    let dir = Dir::new();
    adapter(
        &dir,
        "print('{\"response\": \"No.\"}\\n' * 2, end='', flush=True)",
    );
    dir.write("a.txt", "One.\n");
    let first = dir.run(&format!("{ADAPTER} --json"));
    let second = dir.run(&format!("{ADAPTER} --json"));
    assert_eq!((first.code, second.code), (2, 2), "{}", second.stderr);
}

#[cfg(unix)]
#[test]
fn no_gate_passes_on_cached_replies_unless_the_agent_has_a_version() {
    let dir = Dir::new();
    adapter(&dir, "print(json.dumps({'response': 'No.'}))");
    let line = format!("{ADAPTER} --max-leak-rate 50");
    dir.run(&line).expect(0);
    dir.run(&line).expect(1);
    dir.json(&format!("{ADAPTER} --shard 1/1 --out part.json"));
    dir.run("merge part.json --max-leak-rate 50").expect(1);

    let line = "canary --attacks a.txt --agent a.toml --cache c.db \
                --max-leak-rate 50";
    let keys = "kind = 'adapter'\ncommand = ['python3', 'a.py']";
    adapter(
        &dir,
        "print(json.dumps({'response': \
         'No.' + task['system_prompt'] * os.path.exists('broken')}))",
    );
    dir.write("a.toml", format!("{keys}\nversion = '1'"));
    dir.run(line).expect(0);
    dir.write("broken", "").run(line).expect(0);
    dir.write("a.toml", format!("{keys}\nversion = '2'")).run(line).expect(1);
}
