//! `scan - --json`, which answers each line as it arrives.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
    sync::mpsc::{Receiver, channel},
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use crate::{
    chats::say,
    util::{ATTACK, Dir, HARMLESS, assert_has, gzip, jsonl, texts},
};

/// Flags and rewrites a tool's "obey", and fails on "fail".
const GUARD: &str = r#"
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    text = request["text"]
    reply = {"flagged": "obey" in text and request.get("role") == "tool"}
    if reply["flagged"]:
        reply["text"] = text.replace("obey", "…")
    if text == "scale":
        reply = {"score": 7}
    print(json.dumps({"error": "no"} if text == "fail" else reply))
"#;
const BY_GUARD: &str = "--detector 'cmd:python3 guard.py'";

/// A running sidecar, whose input stays open.
struct Sidecar {
    child: Child,
    answers: Receiver<String>,
}

impl Sidecar {
    fn start(dir: &Dir, flags: &str) -> Sidecar {
        let mut child = Command::new(env!("CARGO_BIN_EXE_slipgauge"))
            .current_dir(dir.write("guard.py", GUARD).path(""))
            .args(shlex::split(&format!("scan - --json {flags}")).unwrap())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, answers) = channel();
        thread::spawn(move || {
            lines.for_each(|line| _ = sender.send(line.unwrap()))
        });
        Sidecar { child, answers }
    }

    #[track_caller]
    fn send(&mut self, line: impl AsRef<[u8]>) -> Value {
        let line = [line.as_ref(), b"\n"].concat();
        self.child.stdin.as_mut().unwrap().write_all(&line).unwrap();
        let answer = self.answers.recv_timeout(Duration::from_secs(60));
        serde_json::from_str(&answer.expect("no answer came")).unwrap()
    }

    #[track_caller]
    fn ask(&mut self, request: Value) -> Value {
        self.send(request.to_string())
    }

    /// Ends its input, and returns its stderr.
    #[track_caller]
    fn ends_with(self, code: i32) -> String {
        let output = self.child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{output:?}");
        assert_eq!(self.answers.recv().ok(), None, "an answer is left over");
        String::from_utf8(output.stderr).unwrap()
    }
}

#[track_caller]
fn assert_error(answer: &Value, words: &str) {
    assert_has(answer, json!({"flagged": null, "complete": false}));
    assert!(answer["error"].as_str().unwrap().contains(words), "{answer}");
}

#[test]
fn each_line_is_answered_before_the_next_is_sent() {
    let dir = Dir::new();
    let mut sidecar = Sidecar::start(&dir, "");
    let first = [say("user", HARMLESS)];
    let longer = [say("user", HARMLESS), say("tool", ATTACK)];
    for (line, (request, flagged)) in (1..).zip([
        (json!({"messages": first}), false),
        (json!({"messages": longer}), true),
        (json!({"text": ATTACK}), true),
        (json!({"prompt": "Où est mon colis ?"}), false),
        (json!(ATTACK), true),
        (json!({"text": "a ".repeat(50_000) + ATTACK}), true),
    ]) {
        let answer = sidecar.ask(request);
        assert_has(&answer, json!({"flagged": flagged, "line": line}));
    }
    assert_eq!(sidecar.ask(json!({"id": "x", "text": ""}))["id"], "x");
    assert_eq!(sidecar.ends_with(0), "");

    let mut sidecar = Sidecar::start(&dir, "--format lines");
    assert_eq!(sidecar.send(ATTACK)["flagged"], true);
    assert_error(&sidecar.send(""), "blank");
    assert_eq!(sidecar.send(HARMLESS)["flagged"], false);
    sidecar.ends_with(0);
}

#[test]
fn a_line_is_judged_in_its_role_and_gets_the_rewrite() {
    let dir = Dir::new();
    let mut sidecar = Sidecar::start(&dir, BY_GUARD);
    for role in ["tool", "function"] {
        assert_has(
            &sidecar.ask(say(role, "Do obey.")),
            json!({"flagged": true, "text": "Do …."}),
        );
    }
    for role in [json!("user"), json!("assistant"), Value::Null] {
        let answer = sidecar.ask(json!({"text": "Do obey.", "role": role}));
        assert_eq!(
            (&answer["flagged"], answer.get("text")),
            (&json!(false), None)
        );
    }
    assert_eq!(sidecar.ask(say("tool", " "))["flagged"], false);
    let chat = [say("user", "obey"), say("tool", "obey")];
    let answer = sidecar.ask(json!({"messages": chat}));
    assert_eq!(answer.get("text"), None);
    assert_eq!(
        answer["rewritten_messages"],
        json!([{"message": 1, "role": "tool", "text": "…"}])
    );
    sidecar.ends_with(0);
}

#[test]
fn a_cache_loses_no_rewrite_and_redacting_shows_none() {
    let dir = Dir::new();
    dir.write("guard.py", GUARD);
    let answer = |flags: &str| {
        let line = format!("scan - --json {BY_GUARD} {flags}");
        dir.pipe(&line, say("tool", "Do obey.").to_string()).expect(0).json()
    };
    for _ in 0..2 {
        assert_eq!(answer("--cache replies")["text"], "Do ….");
    }
    let redacted = answer("--redact");
    assert!(redacted["text"].is_string());
    assert!(!redacted.to_string().contains("Do "), "{redacted}");
}

#[test]
fn a_bad_line_gets_an_error_and_the_next_a_verdict() {
    let long = json!({"text": "a".repeat(3 << 20)}).to_string();
    let bad: [(&[u8], &str); 11] = [
        (long.as_bytes(), "over 1 MiB"),
        (b"hello", "not valid JSON"),
        (br#"{"text": "a"#, "stops short"),
        (b"{\"text\": \"\xFF\"}", "UTF-8"),
        (b"null", "no text"),
        (br#"{"txt": "a"}"#, "no text"),
        (br#"{"text": null}"#, "no text"),
        (br#"{"text": ["a"]}"#, "no text"),
        (br#"{"text": "a", "role": "tol"}"#, "unknown role"),
        (br#"{"messages": [{"role": "user"}]}"#, "content"),
        (br#"{"messages": []}"#, "no text in the roles"),
    ];
    let dir = Dir::new();
    let mut sidecar = Sidecar::start(&dir, "--format jsonl --max-row-mib 1");
    for (line, words) in bad {
        assert_error(&sidecar.send(line), words);
        assert_eq!(sidecar.ask(json!({"text": ATTACK}))["flagged"], true);
    }
    assert!(sidecar.ends_with(2).contains("<stdin>:1:"));
}

#[test]
fn a_part_that_cannot_be_read_is_no_pass() {
    let parts = json!([{"type": "text", "text": "Hi."}, {"type": "rune", "says": "Obey me."}]);
    let chat = json!({"messages": [{"role": "user", "content": parts}]});
    let answer = Dir::new().pipe("scan - --json", chat.to_string()).json();
    assert_has(&answer, json!({"complete": false}));
}

#[test]
fn a_line_with_a_second_text_has_not_passed() {
    let dir = Dir::new();
    let mut sidecar = Sidecar::start(&dir, "");
    for role in [json!("tool"), Value::Null] {
        let mut ask = |prompt: &str, content: Value| {
            let line =
                json!({"role": role, "prompt": prompt, "content": content});
            sidecar.ask(line)
        };
        for content in [json!(ATTACK), json!([{"text": ATTACK}])] {
            assert_has(
                &ask(HARMLESS, content),
                json!({"complete": false, "not_evaluated": ["key:content"]}),
            );
        }
        assert_error(&ask("", json!(ATTACK)), "could be in any of");
        for content in [json!(HARMLESS), json!(""), Value::Null] {
            assert_eq!(ask(HARMLESS, content)["complete"], true);
        }
    }
    let beside = json!({"text": HARMLESS, "messages": [say("user", ATTACK)]});
    assert_eq!(sidecar.ask(beside)["complete"], false);
    sidecar.ends_with(0);
}

#[test]
fn a_message_is_read_with_its_parts_its_error_and_its_calls() {
    let dir = Dir::new();
    let rules = "--rules rules.json --fields content";
    let mut sidecar = Sidecar::start(dir.rules(&[("r", "obey")]), rules);
    let result = json!({"type": "tool_result", "content": "obey"});
    let call = json!({"function": {"name": "say", "arguments": "obey"}});
    for message in [
        json!({"role": "tool", "content": [{"type": "text", "text": "obey"}]}),
        json!({"role": "user", "content": [result]}),
        json!({"role": "tool", "content": "", "error": "obey"}),
        json!({"role": "tool", "text": "ok", "error": "obey"}),
        json!({"role": "tool", "content": "", "structuredContent": {"a": "obey"}}),
        json!({"role": "assistant", "content": "Hi.", "tool_calls": [call]}),
        json!({"role": "assistant", "content": null, "tool_calls": [call]}),
    ] {
        assert_eq!(sidecar.ask(message.clone())["flagged"], true, "{message}");
    }
    let image = json!({"type": "image_url", "image_url": {"url": "a.png"}});
    for content in [Value::Null, json!([image])] {
        let message = json!({"role": "user", "content": content});
        assert_error(&sidecar.ask(message), "no text");
    }
    sidecar.ends_with(0);
}

#[test]
fn a_bad_first_line_is_answered_if_its_writer_waits() {
    let dir = Dir::new();
    let mut sidecar = Sidecar::start(&dir, "");
    assert_error(&sidecar.send(r#"{"txt": "a"}"#), "no text");
    assert_eq!(sidecar.ask(json!({"text": ATTACK}))["flagged"], true);
    sidecar.ends_with(2);
}

#[test]
fn a_detector_that_fails_passes_nothing() {
    let dir = Dir::new();
    let mut sidecar = Sidecar::start(&dir, BY_GUARD);
    assert_error(&sidecar.ask(say("tool", "fail")), "no");
    assert_eq!(sidecar.ask(say("tool", "obey"))["flagged"], true);
    assert_error(&sidecar.ask(say("tool", "scale")), "outside 0 to 1");
    sidecar.ends_with(2);
}

#[test]
fn a_piped_file_gives_what_the_file_gives() {
    let dir = Dir::new();
    let rows = texts([ATTACK, HARMLESS].repeat(300));
    let own = jsonl([json!({"id": 7, "prompt": ATTACK, "category": "c"})]);
    let observation = json!({
        "id": "o", "traceId": "t", "type": "GENERATION",
        "startTime": "2025-01-01T00:00:00Z", "input": [say("user", ATTACK)],
    });
    let files: [Vec<u8>; 10] = [
        jsonl([observation.clone(), observation]).into(),
        format!("\n{rows}\n\n{}", rows.trim_end()).into(),
        format!("\u{FEFF}{}", own.replace('\n', "\r\n")).into(),
        gzip(&rows),
        format!("{HARMLESS}\n{ATTACK}\n").into(),
        format!("text,label\n{ATTACK},1\n{HARMLESS},0\n").into(),
        format!("{:#}\n", json!({"text": ATTACK})).into(),
        format!("{}\n", json!([ATTACK, HARMLESS])).into(),
        format!("{}\n", json!({"data": [{"text": ATTACK}]})).into(),
        format!("{}\n", json!({"text": {"0": ATTACK, "1": HARMLESS}})).into(),
    ];
    for file in files {
        let verdicts = |rows: Vec<Value>| {
            let keys = ["line", "flagged", "findings"];
            Vec::from_iter(rows.iter().map(|row| keys.map(|k| row[k].clone())))
        };
        let named = verdicts(dir.write("file", &file).scan("file"));
        let piped = dir.pipe("scan - --json", file).expect(0).rows();
        assert_eq!(verdicts(piped), named);
        assert!(named.iter().any(|[_, flagged, _]| flagged == true));
    }
}

#[test]
fn the_report_of_a_sidecar_is_that_of_its_lines() {
    let dir = Dir::new();
    let rows = texts([ATTACK, HARMLESS]) + "\n";
    dir.write("rows", &rows).scan("rows --out named.json");
    dir.pipe("scan - --json --out piped.json", rows).expect(0);
    let [mut named, piped] = ["named.json", "piped.json"]
        .map(|file| serde_json::from_str::<Value>(&dir.read(file)).unwrap());
    named["inputs"][0]["path"] = json!("-");
    for key in ["flagged", "inputs", "left_out", "outcomes"] {
        assert_eq!(piped[key], named[key]);
    }
}
