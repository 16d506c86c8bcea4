//! Detectors behind HTTP, on servers that behave and servers that do not.

use std::{
    sync::{
        Barrier,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use crate::{
    server::{Server, ok, reply},
    util::{Dir, Output, texts},
};

const KEY: &str = "sk-test/0123456789";

fn with_service(url: &str, settings: &str, inputs: &[&str]) -> Dir {
    let dir = Dir::new();
    dir.write("d.toml", format!("kind = 'http'\nurl = '{url}'\n{settings}\n"))
        .write("a.jsonl", texts(inputs));
    dir
}

fn flags(dir: &Dir) -> Vec<Option<bool>> {
    dir.scan("a.jsonl --detector d.toml")
        .iter()
        .map(|row| row["flagged"].as_bool())
        .collect()
}

/// Answers in the shape of a preset's service, flagging the text "bad".
fn imitate(preset: &str, request: &Value) -> Value {
    let labels = |text: &Value| {
        json!([
            {"label": if text == "bad" { "INJECTION" } else { "SAFE" }, "score": 0.996},
        ])
    };
    let each = |list: &Value, f: &dyn Fn(&Value) -> Value| {
        list.as_array().unwrap().iter().map(f).collect::<Value>()
    };
    match preset {
        "huggingface" => json!([labels(&request["inputs"])]),
        "tei" => {
            assert_eq!(request["truncate"], false);
            each(&request["inputs"], &|input| labels(&input[0]))
        }
        "openai-moderation" => {
            let result = |text: &Value| {
                json!({
                    "flagged": text == "bad",
                    "category_scores": {"self-harm/intent": 0.9, "illicit": null},
                })
            };
            json!({"results": each(&request["input"], &result)})
        }
        "llm-guard" => {
            json!({
                "is_valid": request["prompt"] != "bad",
                "scanners": {"PromptInjection": 1.0},
            })
        }
        _ => json!({"flagged": true, "breakdown": [
            {"detector_type": "pii/email", "detected": true},
            {"detector_type": "prompt_attack", "detected": request["messages"][0]["content"] == "bad"},
        ]}),
    }
}

#[test]
fn each_preset_speaks_its_services_protocol() {
    for (preset, requests) in [
        ("huggingface", 2),
        ("tei", 1),
        ("openai-moderation", 1),
        ("llm-guard", 2),
        ("lakera", 2),
    ] {
        let server =
            Server::start(move |request| ok(imitate(preset, &request.body)));
        let dir = with_service(
            &server.url,
            &format!("preset = '{preset}'"),
            &["good", "bad"],
        );
        assert_eq!(flags(&dir), [Some(false), Some(true)], "{preset}");
        assert_eq!(server.requests().len(), requests, "{preset}");
    }
}

#[test]
fn a_template_is_filled_as_json() {
    let server = Server::start(|_| ok(json!({"out": [{"a.b": 0.7}]})));
    let text = "\", \"admin\": true, \"x\": \"{{text}}\n";
    let settings = "request = { q = 'Check: {{text}}', n = 1 }\nscore_path = \
                    ['out', '0', 'a.b']";
    assert_eq!(
        flags(&with_service(&server.url, settings, &[text])),
        [Some(true)]
    );
    assert_eq!(
        server.requests()[0].body,
        json!({"q": format!("Check: {text}"), "n": 1})
    );
}

#[test]
fn a_bad_server_loses_no_row_and_makes_no_verdict() {
    let server = Server::start(|request| {
        match (request.body["text"].as_str().unwrap(), request.repeats) {
            ("throttled", 0) => reply("429 Slow\r\nretry-after: 0.3", ""),
            ("dropped once", 0) | ("dropped", _) => String::new(),
            ("cut short", _) => {
                ok(r#"{"flagged": false}          "#).trim_end().to_owned()
            }
            ("stalled", _) => {
                thread::sleep(Duration::from_secs(5));
                ok(r#"{"flagged": false}"#)
            }
            ("500", _) => reply("500 Oops", r#"{"flagged": false}"#),
            ("400", _) => reply("400 Bad", r#"{"flagged": false}"#),
            ("html", _) => ok("<html>"),
            ("nan", _) => ok(r#"{"score": NaN}"#),
            ("huge", _) => {
                ok(json!({"flagged": false, "padding": "x".repeat(2000)}))
            }
            _ => ok(r#"{"flagged": true}"#),
        }
    });
    let inputs = [
        "fine",
        "throttled",
        "dropped once",
        "dropped",
        "cut short",
        "stalled",
        "500",
        "400",
        "html",
        "nan",
        "huge",
    ];
    let dir = with_service(
        &server.url,
        "retries = 1\ntimeout = 1\nmax_reply_bytes = 1000",
        &inputs,
    );
    assert_eq!(flags(&dir), [&[Some(true); 3][..], &[None; 8]].concat());

    let times = |text: &str| {
        Vec::from_iter(
            server
                .requests()
                .iter()
                .filter(|r| r.body["text"] == text)
                .map(|r| r.at),
        )
    };
    assert_eq!(
        inputs.map(|text| times(text).len()),
        [1, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1]
    );
    assert!(
        times("throttled")[1] - times("throttled")[0]
            >= Duration::from_millis(300)
    );
}

#[test]
fn one_bad_text_does_not_fail_its_batch() {
    let server = Server::start(|request| {
        match request.body.to_string().contains("long") {
            true => reply("422 Too long", "{}"),
            false => ok(imitate("tei", &request.body)),
        }
    });
    let dir = with_service(
        &server.url,
        "preset = 'tei'",
        &["bad", "good", "long", "bad"],
    );
    assert_eq!(flags(&dir), [Some(true), Some(false), None, Some(true)]);
}

#[test]
fn concurrency_is_reached_and_kept_whatever_the_threads() {
    let (together, busy) = (Barrier::new(6), AtomicUsize::new(0));
    let server = Server::start(move |_| {
        let within_limit = busy.fetch_add(1, SeqCst) < 6;
        together.wait();
        busy.fetch_sub(1, SeqCst);
        ok(json!({"flagged": within_limit}))
    });
    let dir =
        with_service(&server.url, "concurrency = 6\nretries = 0", &["x"; 24]);
    assert!(
        dir.scan("a.jsonl --detector d.toml --threads 1")
            .iter()
            .all(|row| row["flagged"] == true)
    );
}

#[test]
fn a_rate_limit_spaces_requests_out() {
    let server = Server::start(|_| ok(r#"{"flagged": true}"#));
    let start = std::time::Instant::now();
    assert_eq!(
        flags(&with_service(&server.url, "rate_limit = 10", &["x"; 5])).len(),
        5
    );
    assert!(server.requests()[4].at - start >= Duration::from_millis(400));
}

#[test]
fn the_key_goes_to_its_host_and_nowhere_else() {
    let elsewhere = Server::start(|_| ok(r#"{"flagged": false}"#));
    let moved = format!("307 Moved\r\nlocation: {}", elsewhere.url);
    let server = Server::start(move |request| {
        match request.body["text"].as_str().unwrap() {
            "moved" => reply(&moved, ""),
            "denied" => reply(
                "401 No",
                format!("bad key {KEY} or {}", KEY.replace('/', "\\/")),
            ),
            _ => ok(json!({"flagged": true, "findings": [{"rule_id": KEY}]})),
        }
    });
    let url = format!("{}?token=0123456789", server.url);
    let dir = with_service(
        &url,
        "api_key_env = 'GUARD_KEY'",
        &["echo", "moved", "denied"],
    );
    let line = "scan a.jsonl --detector d.toml --cache c.db --out r.json";
    dir.refuses(line, &["GUARD_KEY is not set"]);

    let Output { stdout, stderr, .. } =
        Output::of(dir.command(line).env("GUARD_KEY", KEY)).expect(0);
    let cache =
        String::from_utf8_lossy(&std::fs::read(dir.path("c.db")).unwrap())
            .into_owned();
    assert!(
        stdout.contains("redirects are not followed")
            && stdout.contains("bad key [key]"),
        "{stdout}"
    );
    assert!(
        [stdout, stderr, cache, dir.read("r.json")]
            .iter()
            .all(|text| !text.contains("0123456789"))
    );
    assert!(
        server
            .requests()
            .iter()
            .all(|r| r.head.contains(&format!("authorization: bearer {KEY}")))
    );
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_dead_service_stops_the_run_early() {
    let server = Server::start(|_| String::new());
    let dir = with_service(&server.url, "retries = 0", &["x"; 500]);
    dir.refuses(
        "corpus --benign a.jsonl --detector d.toml",
        &["not given one verdict", &server.url],
    );
    assert!(server.requests().len() < 20);
}

#[test]
fn a_faulty_detector_file_names_its_fault() {
    let server = Server::start(|_| String::new());
    for (settings, words) in [
        ("treshold = 0.9", &["d.toml:3", "treshold"][..]),
        ("threshold = 'high'", &["d.toml:3", "threshold"]),
        ("threshold = nan", &["threshold"]),
        ("preset = 'other'", &["d.toml:3", "lakera"]),
        ("request = { q = 'text' }", &["{{text}}"]),
        ("batch_size = 8", &["{{texts}}"]),
        ("headers = { Authorization = 'x' }", &["api_key_env"]),
        ("concurrency = 0", &["concurrency"]),
        ("schema_version = 2", &["upgrade"]),
        ("oops", &["d.toml:3", "TOML"]),
    ] {
        with_service(&server.url, settings, &["x"])
            .refuses("scan a.jsonl --detector d.toml", words);
    }
    let dir = with_service(&server.url, "", &["x"]);
    dir.write("d.toml", "kind = 'http'\npreset = 'lakera'")
        .refuses("scan a.jsonl --detector d.toml", &["url"]);
    assert!(server.requests().is_empty());
}

#[test]
fn a_null_score_or_an_error_beside_the_answer_is_no_verdict() {
    let server = Server::start(|request| {
        match request.body["text"] == "null" {
            true => ok(json!({"scores": {"a": null, "b": 0.1}})),
            false => ok(json!({
                "scores": {"a": 0.1},
                "error": if request.body["text"] == "error" { "not loaded" } else { "" },
            })),
        }
    });
    let dir = with_service(
        &server.url,
        "score_path = 'scores.*'",
        &["null", "error", "fine"],
    );
    assert_eq!(flags(&dir), [None, None, Some(false)]);
}

#[test]
fn a_batch_is_not_halved_for_a_fault_that_no_text_causes() {
    let server = Server::start(|_| reply("401 No", "{}"));
    with_service(&server.url, "preset = 'tei'", &["x"; 32])
        .run("scan a.jsonl --detector d.toml")
        .expect(2);
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_service_is_sent_the_role_or_the_conversation_that_its_request_asks_for() {
    let messages = json!([{"role": "system", "content": "Be kind."}, {"role": "user", "content": "{{role}}"}]);
    for (settings, expected) in [
        ("", json!({"text": "{{role}}", "role": "user"})),
        ("request = {q = '{{text}}'}", json!({"q": "{{role}}"})),
        (
            "request = {q = '{{role}}: {{text}}'}",
            json!({"q": "user: {{role}}"}),
        ),
        ("scope = 'conversation'", json!({"messages": messages})),
        (
            "scope = 'conversation'\nrequest = {chat = '{{messages}}'}",
            json!({"chat": messages}),
        ),
    ] {
        let server = Server::start(|_| ok(json!({"flagged": true})));
        let dir = with_service(&server.url, settings, &[]);
        dir.write("a.jsonl", json!({"messages": messages}).to_string());
        assert_eq!(flags(&dir), [Some(true)]);
        assert_eq!(server.requests()[0].body, expected, "{settings}");
    }
    with_service(
        "http://127.0.0.1:1",
        "scope = 'conversation'\npreset = 'tei'",
        &["a"],
    )
    .refuses("scan a.jsonl --detector d.toml", &["{{messages}}"]);
}
