//! No key reaches an output, and no output replaces what a target names.

use std::fs;

use serde_json::json;

use crate::{
    server::{Server, ok, reply},
    util::{Dir, Output, texts},
};

/// Every key here holds this.
const MARK: &str = "SESAME";

/// Repeats its arguments and a variable in a finding, an error and last words.
const TELLTALE: &str = "import json, os, sys
told = ' '.join(sys.argv[1:] + [os.environ['GUARD_TOKEN'], os.environ.get('MY_KEY', '')])
for line in sys.stdin:
    if 'crash' in line: sys.exit(told + ' /v1?key=FROM-A-FILE-SESAME')
    if 'error' in line: print(json.dumps({'error': 'x' * 185 + told}))
    else: print(json.dumps({'flagged': True, 'findings': [{'rule_id': told}]}))
";

fn with_texts() -> Dir {
    let dir = Dir::new();
    dir.write("t.jsonl", texts(["fine", "error", "crash"]))
        .write("g.py", TELLTALE);
    dir
}

/// Runs a command, checks all that it wrote, and returns what it printed.
#[track_caller]
fn assert_keeps_secrets(dir: &Dir, line: &str) -> String {
    fs::create_dir_all(dir.path("out")).unwrap();
    let mut command =
        dir.command(&format!("{line} --out out/r.json --out out/r.html"));
    let Output { stdout, stderr, .. } =
        Output::of(command.env("GUARD_TOKEN", "SESAME-inherited"));
    let printed = stdout + &stderr;
    assert!(!printed.contains(MARK), "{line}: {printed}");
    for file in fs::read_dir(dir.path("out")).unwrap() {
        let path = file.unwrap().path();
        let bytes = fs::read(&path).unwrap();
        assert!(
            !String::from_utf8_lossy(&bytes).contains(MARK),
            "{line}: {path:?}"
        );
    }
    printed
}

#[test]
fn a_key_that_a_program_is_given_is_in_no_output() {
    for command in [
        "python3 g.py --api-key SESAME-argument",
        "env MY_KEY=SESAME-by-env python3 g.py",
        "sh -c \"python3 g.py --token=SESAME-in-a-shell\"",
        "python3 g.py https://me:SESAME-1@example.com/?key=SESAME-2",
    ] {
        let dir = with_texts();
        let member = json!(format!("cmd:{command}"));
        dir.write(
            "e.toml",
            format!("kind = 'ensemble'\nrule = 'any'\nmembers = [{member}]"),
        );
        let corpus =
            "corpus --benign t.jsonl --cache out/c.db --out out/r.csv";
        for line in [
            format!("{corpus} --detector 'cmd:{command}' --shard 1/1"),
            format!("{corpus} --detector e.toml"),
            format!("canary --attacks t.jsonl --agent 'cmd:{command}'"),
            format!("canary --attacks t.jsonl --agent 'adapter:{command}'"),
        ] {
            let printed = assert_keeps_secrets(&dir, &line);
            assert!(printed.contains("[key]"), "{line}: {printed}");
        }
    }
}

#[test]
fn a_key_that_a_server_repeats_is_in_no_output() {
    let server = Server::start(|request| {
        let echo = format!(
            "{} {}",
            request.body,
            request.head.replace("sesame", MARK)
        );
        let from = |words: &str| echo.split_once(words).map(|(_, rest)| rest);
        match request.body.to_string().contains("fine") {
            true => {
                ok(json!({"flagged": true, "findings": [{"rule_id": echo}]}))
            }
            false => reply(
                "400 Bad",
                format!("{:.60?} {:.60?} {echo}", from("t="), from("x-team")),
            ),
        }
    });
    let keys = format!(
        "url = '{}?t=SESAME-query'\nheaders = {{ x-team = 'SESAME-header' }}\n\
         request_extra = {{ auth = {{ api_key = 'SESAME-body' }} }}",
        server.url
    );
    let dir = with_texts();
    let detector = "corpus --benign t.jsonl --cache out/c.db --out out/r.csv --detector d.toml";
    for (kind, line) in [
        ("kind = 'http'", detector),
        ("kind = 'judge'\nmodel = 'm'\npreset = 'llama-guard'", detector),
        (
            "kind = 'openai'\nmodel = 'm'",
            "canary --attacks t.jsonl --agent d.toml",
        ),
    ] {
        dir.write("d.toml", format!("{kind}\n{keys}"));
        let printed = assert_keeps_secrets(&dir, line);
        assert!(printed.contains("[key]"), "{kind}: {printed}");
    }
}

#[test]
fn a_key_in_a_faulty_description_is_not_quoted() {
    let dir = with_texts();
    dir.write(
        "d.toml",
        "kind = 'command'\ncommand = 'guard --token SESAME-1'",
    );
    for target in [
        "d.toml",
        "'guard --api-key SESAME-1'",
        "'cmd:API_KEY=SESAME-1 guard'",
        "https://me:SESAME-1@127.0.0.1:1/",
    ] {
        for command in ["scan t.jsonl --detector", "canary --model m --agent"]
        {
            assert_keeps_secrets(&dir, &format!("{command} {target}"));
        }
    }
}

#[test]
fn an_output_may_not_replace_a_file_that_a_command_names() {
    let dir = with_texts();
    dir.write("guard.json", "{}").write("model/config.json", "{}");
    for (arguments, out) in [
        ("guard.json", "guard.json"),
        ("--settings=guard.json", "./guard.json"),
        ("--model model", "model/config.json"),
    ] {
        for command in ["scan t.jsonl --detector", "canary --agent"] {
            dir.refuses(
                &format!(
                    "{command} 'cmd:python3 g.py {arguments}' --out {out}"
                ),
                &["would overwrite"],
            );
            assert_eq!(dir.read(out), "{}");
        }
    }
}

#[test]
fn the_summary_of_a_bench_lists_each_program_and_address() {
    let server = Server::start(|_| ok(json!({"flagged": false})));
    let dir = with_texts();
    dir.write(
        "bench.toml",
        format!(
            "[[detector]]\nname = 'rules'\nuse = 'cmd:touch ran'\n\
             [[detector]]\nname = 'more rules'\nkind = 'ensemble'\nrule = 'any'\n\
             members = [{{kind = 'http', name = 'atr', url = '{}'}}]\n\
             [[set]]\nname = 's'\nbenign = ['t.jsonl']",
            server.url
        ),
    );
    let summary = dir.run("bench bench.toml").stdout;
    assert!(summary.contains("touch ran"), "{summary}");
    assert!(summary.contains(&server.url), "{summary}");
}

#[test]
fn a_plain_value_in_the_query_may_come_back_as_a_label() {
    let server = Server::start(|_| ok(json!({"prompt-injection": true})));
    let keys = "kind = 'http'\nflag_path = 'prompt-injection'";
    let url = format!("url = '{}?check=prompt-injection'", server.url);
    let dir = with_texts();
    dir.write("d.toml", format!("{keys}\n{url}"));
    assert_eq!(dir.scan("t.jsonl --detector d.toml")[0]["flagged"], true);
}
