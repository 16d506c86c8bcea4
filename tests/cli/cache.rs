//! A cached verdict belongs to the detector as it is now.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::{
    server::{Server, ok},
    util::{Dir, Output, assert_has, rate, texts, warned},
};

const SERVICE: &str =
    "corpus --malicious t.jsonl --detector d.toml --cache c.db";

/// A program that flags the texts with a word, which `word` gives in Python.
fn guard(word: &str) -> String {
    format!(
        "#!/usr/bin/env python3\nimport json, sys\nword = {word}\n\
         for line in sys.stdin:\n    \
         print(json.dumps({{'flagged': word in json.loads(line)['text']}}))\n"
    )
}

fn with_texts(count: usize) -> Dir {
    let dir = Dir::new();
    dir.write("t.jsonl", texts((0..count).map(|n| format!("text {n}."))));
    dir
}

/// Returns a folder whose detector is a service that answers by a text's number.
fn with_service(
    count: usize,
    answer: impl Fn(usize) -> Value + Send + Sync + 'static,
) -> (Dir, Server) {
    let server = Server::start(move |request| {
        let text = request.body["text"].as_str().unwrap();
        match answer(text[5..text.len() - 1].parse().unwrap()) {
            Value::Null => String::new(),
            reply => ok(reply),
        }
    });
    let dir = with_texts(count);
    let keys = "kind = 'http'\nretries = 0\nconcurrency = 1";
    dir.write("d.toml", format!("{keys}\nurl = '{}'", server.url));
    (dir, server)
}

/// Returns a switch, and a function that reads it.
fn switch() -> (Arc<AtomicBool>, impl Fn() -> bool + Send + Sync) {
    let switch = Arc::new(AtomicBool::new(false));
    (switch.clone(), move || switch.load(SeqCst))
}

#[test]
fn a_change_in_anything_that_a_command_names_is_seen() {
    let reads = |path| guard(&format!("open('{path}').read()"));
    for (command, file, reader) in [
        ("python3 r.py --model ./m", "m/weights", reads("m/weights")),
        ("python3 r.py --words=w.txt", "w.txt", reads("w.txt")),
        ("python3 -m pkg", "pkg/__main__.py", String::new()),
        ("sh -c \"cd sub && python3 g.py\"", "sub/g.py", String::new()),
        ("env A=1 ./guard", "guard", String::new()),
        ("python3 lr=0.1/g.py", "lr=0.1/g.py", String::new()),
        ("my-guard", "bin/my-guard", String::new()),
    ] {
        let dir = with_texts(12);
        let path = std::env::var("PATH").unwrap();
        let path = format!("{}:{path}", dir.path("bin").display());
        let run = || {
            let line = format!(
                "corpus --malicious t.jsonl --detector 'cmd:{command}' \
                 --cache c.db --json --threads 1"
            );
            Output::of(dir.command(&line).env("PATH", &path)).expect(0).json()
        };
        // Only the tenth text changes, which is not asked about again.
        for (word, flags) in [("none", 0), (" 9.", 1)] {
            let content = match &*reader {
                "" => guard(&format!("'{word}'")),
                _ => word.to_owned(),
            };
            dir.write("r.py", &reader).write(file, content);
            fs::set_permissions(
                dir.path(file),
                PermissionsExt::from_mode(0o755),
            )
            .unwrap();
            assert_eq!(run()["malicious"]["count"], flags, "{command}");
        }
        assert_eq!(run()["detector_counts"][0]["from_cache"], 12, "{command}");
    }
}

#[test]
fn a_log_that_a_command_names_is_not_watched() {
    let dir = with_texts(3);
    let logs = "[open(path, 'a').write('x') for path in sys.argv[2:]] and 'a'";
    dir.write("g.py", guard(logs));
    let line = "corpus --malicious t.jsonl --cache c.db \
                --detector 'cmd:python3 g.py --log-file asked.txt run.log'";
    dir.json(line);
    assert_eq!(dir.json(line)["detector_counts"][0]["from_cache"], 3);
}

#[test]
fn all_spellings_of_a_path_are_one_detector() {
    let dir = with_texts(3);
    dir.write("d/g.py", guard("'a'"))
        .write("d/d.toml", "kind = 'command'\ncommand = ['python3', 'g.py']");
    for (prefix, path) in [("", "d/d.toml"), ("cmd:python3 ", "d/g.py")] {
        let cached = |path: &str| {
            dir.json(&format!(
                "corpus --malicious t.jsonl --cache c.db \
                 --detector '{prefix}{path}'"
            ))["detector_counts"][0]["from_cache"]
                .as_u64()
        };
        assert_eq!(cached(path), None);
        for before in ["./", "d/../", &dir.path("").display().to_string()] {
            assert_eq!(
                cached(&format!("{before}{path}")),
                Some(3),
                "{before}"
            );
        }
    }
}

#[test]
fn a_few_verdicts_of_both_kinds_are_asked_again() {
    let (dir, server) = with_service(100, |n| json!({"flagged": n >= 90}));
    dir.json(SERVICE);
    assert_has(
        &dir.json(SERVICE),
        json!({"malicious": rate(10, 100), "detector_counts": [{"from_cache": 100}], "warnings": []}),
    );
    let requests = server.requests();
    let again = requests[100..].iter().map(|request| &request.body["text"]);
    let expected = [0, 1, 2, 3, 15, 63, 90, 91, 92, 93];
    assert!(again.eq(&expected.map(|n| json!(format!("text {n}.")))));
}

#[test]
fn a_model_that_changed_behind_an_address_is_measured_anew() {
    let (changed, has_changed) = switch();
    let (dir, _server) = with_service(
        30,
        move |n| json!({"flagged": n % 3 == 0 || has_changed()}),
    );
    assert_has(&dir.json(SERVICE), json!({"malicious": rate(10, 30)}));
    changed.store(true, SeqCst);
    assert_has(
        &dir.json(SERVICE),
        json!({"malicious": rate(30, 30), "detector_counts": [{"dropped_from_cache": 30}]}),
    );
}

#[test]
fn a_change_that_shows_late_ends_the_run_and_empties_the_cache() {
    let (changed, has_changed) = switch();
    let (dir, _server) = with_service(
        30,
        move |n| json!({"flagged": n >= 20 && !has_changed()}),
    );
    dir.json(SERVICE);
    changed.store(true, SeqCst);
    dir.refuses(SERVICE, &["no longer gives", "run it again"]);
    assert_has(&dir.json(SERVICE), json!({"malicious": rate(0, 30)}));
}

#[test]
fn a_detector_that_cannot_be_reached_leaves_its_cache_unchecked() {
    let (gone, is_gone) = switch();
    let (dir, server) = with_service(30, move |n| match is_gone() {
        true => Value::Null,
        false => json!({"flagged": n < 10}),
    });
    dir.json(SERVICE);
    gone.store(true, SeqCst);
    let report = dir.json(SERVICE);
    assert_has(&report, json!({"malicious": rate(10, 30)}));
    assert_eq!(warned(&report), ["cache_unchecked"]);
    assert_eq!(server.requests().len(), 32);
}

#[test]
fn a_detector_that_samples_keeps_its_cache_until_it_changes() {
    let samplers: [fn(f64, bool) -> Value; 3] = [
        |draw, is_new| json!({"flagged": draw < if is_new { 0.97 } else { 0.1 }}),
        |draw, is_new| json!({"flagged": draw < 0.5 || is_new}),
        |draw, is_new| json!({"score": draw / 5.0 + f64::from(is_new) * 0.7}),
    ];
    for sample in samplers {
        let (changed, has_changed) = switch();
        let random = Mutex::new(ChaCha8Rng::seed_from_u64(0));
        let (dir, _server) = with_service(80, move |_| {
            sample(random.lock().unwrap().random(), has_changed())
        });
        let first = dir.json(SERVICE)["malicious"].take();
        for _ in 0..3 {
            assert_has(
                &dir.json(SERVICE),
                json!({"malicious": first, "detector_counts": [{"from_cache": 80}]}),
            );
        }
        changed.store(true, SeqCst);
        dir.run(SERVICE);
        assert!(dir.json(SERVICE)["malicious"]["count"].as_u64() > Some(70));
    }
}

#[test]
fn a_cache_that_fails_is_not_blamed_on_a_detector() {
    let dir = with_texts(3);
    dir.write("b.txt", "hello").write("g.py", guard("'text'"));
    dir.json("corpus --benign b.txt --cache c.db");
    // As a full disk would.
    let refusal = "CREATE TRIGGER full BEFORE INSERT ON replies \
                   BEGIN SELECT raise(FAIL, 'disk is full'); END";
    let database = rusqlite::Connection::open(dir.path("c.db")).unwrap();
    database.execute_batch(refusal).unwrap();
    for detector in [
        "use = 'cmd:python3 g.py'",
        "kind = 'ensemble'\nrule = 'any'\nmembers = ['cmd:python3 g.py']",
    ] {
        dir.write(
            "bench.toml",
            format!(
                "[[detector]]\nname = 'g'\n{detector}\n[[set]]\nname = 's'\n\
                 malicious = ['t.jsonl']\nbenign = ['b.txt']"
            ),
        );
        let output = dir.run("bench bench.toml --cache c.db").expect(2);
        assert!(output.stderr.contains("c.db: the cache failed"));
        assert_eq!(output.stdout, "");
    }
}

#[test]
fn the_rules_are_run_again_whatever_the_cache() {
    let dir = Dir::new();
    dir.write("b.txt", "hello");
    let line = "corpus --benign b.txt";
    let expected = dir.json(line);
    for _ in 0..2 {
        assert_eq!(dir.json(&format!("{line} --cache c.db")), expected);
    }
}
