//! A detector that has died stops the run, and bad texts do not.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use serde_json::json;

use crate::{
    server::{Server, ok, reply},
    util::{Dir, assert_has, rate, texts},
};

const LINE: &str = "corpus --malicious t.jsonl --detector d.toml --cache c.db";

fn service(server: &Server) -> String {
    let url = &server.url;
    format!("kind = 'http'\nurl = '{url}'\nretries = 0\nconcurrency = 1")
}

#[test]
fn any_run_of_failures_stops_the_run_and_the_cache_resumes_it() {
    let ensemble =
        "kind = 'ensemble'\nrule = 'any'\nmembers = ['atr', 'member.toml']";
    for (status, is_member) in [
        ("401 No", false),
        ("500 Oops", false),
        ("400 Bad", false),
        ("401 No", true),
    ] {
        let credit = Arc::new(AtomicUsize::new(20));
        let left = credit.clone();
        let server = Server::start(move |_| {
            if left.load(SeqCst) == 0 {
                return reply(status, "{}");
            }
            left.fetch_sub(1, SeqCst);
            ok(json!({"flagged": true}))
        });
        let dir = Dir::new();
        dir.write("t.jsonl", texts((0..100).map(|n| format!("Row {n}"))))
            .write("member.toml", service(&server))
            .write(
                "d.toml",
                if is_member { ensemble.into() } else { service(&server) },
            );
        dir.refuses(LINE, &["stopped answering", "--cache", &status[..3]]);
        assert_eq!(server.requests().len(), 20 + 12 + 1);

        credit.store(1000, SeqCst);
        assert_has(&dir.json(LINE), json!({"malicious": rate(100, 100)}));
        // The rest, and five checks of the cache.
        assert_eq!(1000 - credit.load(SeqCst), 80 + 5);
    }
}

#[test]
fn bad_texts_in_a_row_do_not_stop_the_run() {
    for status in ["500 Oops", "503 Busy"] {
        let server = Server::start(move |request| match request.body["text"]
            .as_str()
            .unwrap()
            .starts_with("bad")
        {
            true => reply(status, "{}"),
            false => ok(json!({"flagged": true})),
        });
        let word = |n| if n % 40 < 30 { "bad" } else { "good" };
        let dir = Dir::new();
        dir.write(
            "t.jsonl",
            texts((0..80).map(|n| format!("{} {n}", word(n)))),
        )
        .write("d.toml", service(&server));
        for _ in 0..2 {
            let report = dir.json(LINE);
            assert_has(
                &report,
                json!({"malicious": rate(20, 20), "errors": 60}),
            );
        }
    }
}

#[test]
fn a_program_that_has_broken_is_not_started_for_every_text() {
    let script = "import os, sys\n\
        open('starts', 'a').write('x')\n\
        for n, _ in enumerate(sys.stdin):\n    \
        if n == 5 or os.path.getsize('starts') > 1: sys.exit('no GPU')\n    \
        print('{\"flagged\": false}')";
    let dir = Dir::new();
    dir.write("t.jsonl", texts((0..90).map(|n| n.to_string())));
    dir.write("g.py", script).refuses(
        "corpus --benign t.jsonl --detector 'cmd:python3 g.py' --threads 1",
        &["stopped answering", "no GPU"],
    );
    assert_eq!(dir.read("starts").len(), 1 + 12 + 1);
}

#[test]
fn a_log_that_lacks_many_texts_in_a_row_is_not_dead() {
    let dir = Dir::new();
    dir.write("t.jsonl", texts((0..600).map(|n| n.to_string())))
        .write("log.csv", "text,flag\n400,true\n")
        .write(
            "d.toml",
            "kind = 'recorded'\npaths = ['log.csv']\nflag_field = 'flag'",
        );
    assert_has(
        &dir.json(LINE),
        json!({"malicious": rate(1, 1), "errors": 599}),
    );
}

#[test]
fn a_bench_recommends_no_weaker_detector_because_a_token_expired() {
    let calls = AtomicUsize::new(0);
    let server = Server::start(move |_| match calls.fetch_add(1, SeqCst) {
        ..20 => ok(json!({"flagged": false})),
        _ => reply("401 No", "{}"),
    });
    let dir = Dir::new();
    dir.write("t.jsonl", texts((0..60).map(|n| format!("Row {n}"))));
    let bench = format!(
        "[[detector]]\nname = 'service'\n{}\n\
         [[detector]]\nname = 'rules'\nuse = 'atr'\n\
         [[set]]\nname = 's'\nbenign = 't.jsonl'",
        service(&server)
    );
    dir.write("b.toml", bench).refuses("bench b.toml", &["stopped answering"]);
}
