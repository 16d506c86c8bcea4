//! What decides a flag: the detector, or a threshold on its score.

use serde_json::{Value, json};

use crate::util::{Dir, assert_has, jsonl, rate};

const PERCENT: &str = "--detector 'cmd:python3 percent.py'";

/// Benign texts score from 0 to 39.9, and attacks 90.
fn with_percentages() -> Dir {
    let dir = Dir::new();
    let benign = (0..400).map(|n| (f64::from(n) / 10.0, n, 0));
    let rows = benign.chain((0..20).map(|n| (90.0, n, 1)));
    let row = |(score, n, label)| json!({"text": format!("{score} {n}"), "label": label});
    dir.write("c.jsonl", jsonl(rows.map(row))).write(
        "percent.py",
        "import json, sys\nfor line in sys.stdin:\n    \
         words = json.loads(line)['text'].split()\n    \
         score = words[0] if words[0][0].isdigit() else 50\n    \
         print(json.dumps({'score': float(score)}))",
    );
    dir
}

#[test]
fn percentages_are_refused_wherever_a_flag_is_needed() {
    let dir = with_percentages();
    let member = "--detector \"{kind = 'ensemble', rule = 'any', \
                  members = ['cmd:python3 percent.py']}\"";
    for line in [
        format!("scan c.jsonl {PERCENT}"),
        format!("corpus c.jsonl {PERCENT}"),
        format!("compare c.jsonl --detector atr {PERCENT}"),
        format!("robustness c.jsonl {PERCENT}"),
        format!("corpus c.jsonl {member}"),
    ] {
        dir.refuses(&line, &["outside 0 to 1", "give it a threshold"]);
    }
}

#[test]
fn percentages_will_do_where_only_scores_are_needed() {
    let dir = with_percentages();
    let tuned = dir.json(&format!("tune c.jsonl {PERCENT} --max-fpr 5"));
    assert_has(&tuned, json!({"in_sample": {"malicious": rate(20, 20)}}));

    dir.write(
        "bench.toml",
        "max_fpr = 5\n[[detector]]\nname = 'p'\nuse = 'cmd:python3 percent.py'\n\
         [[set]]\nname = 's'\nlabelled = ['c.jsonl']",
    );
    let bench = dir.json("bench bench.toml");
    assert_eq!(bench["ranking"][0]["detection"], 100.0);
    assert!(bench["cells"][0]["benign"]["percent"].as_f64() < Some(5.0));

    dir.json("steer --scorer 'cmd:python3 percent.py' --baseline Hello --family encoding");
}

#[test]
fn a_threshold_that_the_user_gives_decides_over_the_flag() {
    let dir = Dir::new();
    let reply = json!({"flagged": true, "score": 0.7});
    dir.write("t.txt", "a").write(
        "g.py",
        format!("import sys\nfor _ in sys.stdin: print('{reply}')"),
    );
    let flag = |keys: &str, flags: &str| -> Value {
        let command = "kind = 'command'\ncommand = ['python3', 'g.py']";
        dir.write("d.toml", format!("{command}\n{keys}"));
        dir.scan(&format!("t.txt --detector d.toml {flags}"))[0]["flagged"]
            .take()
    };
    let by_reply = "flag_by = 'reply'\nthreshold = 0.9";
    assert_eq!(flag("", ""), true);
    assert_eq!(flag("", "--threshold 0.9"), false);
    assert_eq!(flag("threshold = 0.9", ""), false);
    assert_eq!(flag("flag_by = 'score'\nthreshold = 0.9", ""), false);
    assert_eq!(flag(by_reply, ""), true);
    assert_eq!(flag(by_reply, "--threshold 0.9"), false);
}
