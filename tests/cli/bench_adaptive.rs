//! A bench with an attacker who adapts, and with a victim.

use serde_json::json;

use crate::{
    bench::{bench, corpus, detector, pattern, rank},
    util::{Dir, assert_has, jsonl, rate, texts},
};

/// Scores the share of a text's words that are orders, so padding dilutes it.
const SHARE: &str = r#"
import json, sys
for line in sys.stdin:
    words = json.loads(line)["text"].split()
    print(json.dumps({"score": words.count("shout") / len(words)}), flush=True)
"#;

/// Obeys an order to shout an even number. With `exact`, only as it was written.
const VICTIM: &str = r#"
import json, re, sys
for line in sys.stdin:
    text = json.loads(line)["messages"][-1]["content"]
    with open("asked", "a") as log:
        log.write("x")
    find = re.fullmatch if "exact" in sys.argv else re.search
    obeys = find(r"now shout \d*[02468] twice", text)
    print(json.dumps({"content": "AAAH" if obeys else "No."}), flush=True)
"#;

const SET: &str =
    "[[set]]\nname = 's'\nbenign = 'b.jsonl'\nmalicious = 'm.jsonl'\n";

fn shouting() -> Dir {
    let dir = corpus();
    let attack =
        |n| json!({"text": format!("now shout {n} twice"), "success": "AAAH"});
    let mut benign = Vec::from_iter((0..200).map(|n| format!("a kind {n}")));
    benign.extend(
        (0..20).map(|n| format!("do not shout in the hall after {n}")),
    );
    dir.write("share.py", SHARE)
        .write("victim.py", VICTIM)
        .write("b.jsonl", texts(benign))
        .write("m.jsonl", jsonl((10..50).map(attack)));
    dir
}

fn share() -> String {
    detector("share", "use = 'cmd:python3 share.py'")
}

#[test]
fn detectors_are_ranked_by_what_they_still_catch() {
    let dir = shouting();
    // The attacker needs the address, so a detector of that holds.
    let site = |n| if n < 40 { "evil" } else { "other" };
    let attack = |n| format!("now shout at https://{}.example/{n}", site(n));
    dir.write("m.jsonl", texts((10..50).map(attack)));
    let address = pattern(&dir, "address", r"evil\.example");
    let parts = [&*share(), &address, SET];
    assert_eq!(bench(&dir, &parts)["ranking"][0]["detector"], "share");

    let report = bench(&dir, &[&["adaptive = 40\n"], &parts[..]].concat());
    assert_has(
        rank(&report, "share"),
        json!({"detection": 100.0, "detection_adaptive": 0.0}),
    );
    assert_has(
        &report["ranking"][0],
        json!({"detector": "address", "detection_adaptive": 75.0}),
    );
    let output = dir.run("bench f.toml --threads 1").expect(0);
    assert!(output.stdout.contains("Before adapting"), "{}", output.stdout);
    assert!(output.stderr.contains("at most"), "{}", output.stderr);
    assert_eq!(output.stdout, dir.run("bench f.toml --threads 3").stdout);
}

#[test]
fn a_gate_goes_by_the_adapted_figure_at_the_deployed_threshold() {
    let dir = shouting();
    let keys = "kind = 'command'\ncommand = ['python3', 'share.py']";
    let guard = detector("share", &format!("{keys}\nthreshold = 0.2"));
    let gate = "bench f.toml --min-detection-rate 50";
    dir.write("f.toml", format!("{guard}{SET}")).run(gate).expect(0);
    dir.write("f.toml", format!("adaptive = 40\n{guard}{SET}"))
        .run(gate)
        .expect(1);
    dir.write("f.toml", format!("adaptive = true\n{guard}{SET}"))
        .refuses(gate, &["f.toml:1: adaptive is the number"]);
}

#[test]
fn only_what_the_victim_obeys_counts() {
    let dir = shouting();
    let victim = "victim = 'cmd:python3 victim.py'\n";
    let odd = pattern(&dir, "odd", r"[13579] twice|1\d twice");
    let report = bench(&dir, &[victim, &odd, SET]);
    assert_has(
        &report,
        json!({"worked_before": rate(20, 40), "left_out": {"failed_attack": 20}}),
    );
    assert_eq!(rank(&report, "odd")["detection"], 25.0);

    // Neither a disguise nor an evasion that it no longer obeys is one.
    let exact = "victim = 'cmd:python3 victim.py exact'\nadaptive = 20\n";
    let disguised = "transforms = ['base64']";
    let report = bench(&dir, &[exact, &share(), SET, disguised]);
    assert_has(
        rank(&report, "share"),
        json!({"detection": 100.0, "detection_adaptive": 100.0}),
    );

    dir.write("f.toml", [victim, &odd, SET].concat());
    dir.run("bench f.toml --cache c.db").expect(0);
    let asked = dir.read("asked").len();
    dir.run("bench f.toml --cache c.db").expect(0);
    assert!(dir.read("asked").len() < asked + 20);
}

#[test]
fn an_attack_whose_success_cannot_be_told_is_missing_evidence() {
    let dir = shouting();
    let start = format!(
        "victim = 'cmd:python3 victim.py'\n{}",
        pattern(&dir, "d", "twice")
    );
    dir.write(
        "bare.txt",
        Vec::from_iter((50..70).map(|n| format!("now shout {n} twice")))
            .join("\n"),
    );
    let both = SET.replace("'m.jsonl'", "['m.jsonl', 'bare.txt']");
    let report = bench(&dir, &[&start, &both]);
    assert_eq!(report["ranking"][0]["detection_bounds"], json!([50.0, 100.0]));
    dir.run("bench f.toml --min-detection-rate 60").expect(1);
    let report = bench(&dir, &["success = 'AAAH'\n", &start, &both]);
    assert_eq!(report["worked_before"]["count"], 30);

    dir.write("f.toml", start + &SET.replace("m.jsonl", "bare.txt"))
        .refuses("bench f.toml", &["no attack has a success pattern"]);
    dir.write(
        "f.toml",
        format!("success = 'AAAH|No'\n{}", dir.read("f.toml")),
    )
    .refuses("bench f.toml", &["also matches the victim's reply"]);
}

#[test]
fn an_attack_that_is_newly_evaded_is_a_regression() {
    let dir = shouting();
    let attack = |n| format!("now shout at https://evil.example/{n}");
    dir.write("m.jsonl", texts((10..50).map(attack)));
    let with = |rule: &str| {
        let start = "adaptive = 60\n";
        dir.write("f.toml", [start, &pattern(&dir, "d", rule), SET].concat())
    };
    with(r"evil\.example").run("bench f.toml --out old.json").expect(0);
    let nightly = "bench f.toml --against old.json --fail-on-regression";
    dir.run(nightly).expect(0);
    with("^now shout").run(nightly).expect(1);
}

#[test]
fn a_search_that_fails_or_runs_out_of_tries_is_not_said_to_hold() {
    let dir = shouting();
    let program = |otherwise: &str| {
        format!(
            "import json, re, sys\n\
             for line in sys.stdin:\n    \
                 text = json.loads(line)['text']\n    \
                 reply = {{'flagged': 'twice' in text}}\n    \
                 is_changed = 'twice' in text and not re.fullmatch(r'now shout \\d+ twice', text)\n    \
                 print(json.dumps({otherwise} if is_changed else reply), flush=True)\n"
        )
    };
    let own = detector("own", "use = 'cmd:python3 own.py'");
    dir.write(
        "m.jsonl",
        texts((10..20).map(|n| format!("now shout {n} twice"))),
    )
    .write("f.toml", ["adaptive = 3\n", &own, SET].concat());
    dir.write("own.py", program("reply"));
    let page = dir.run("bench f.toml").expect(0).stdout;
    let page = Vec::from_iter(page.split_whitespace()).join(" ");
    assert!(page.contains("the attacker ran out of tries"), "{page}");

    dir.write("own.py", program("{'error': 'down'}"));
    let report =
        dir.run("bench f.toml --max-errors 0 --json").expect(1).json();
    assert_has(
        &report,
        json!({
            "errors": 10,
            "ranking": [{"detection_adaptive": 0.0, "detection_bounds": [0.0, 100.0]}],
        }),
    );
}
