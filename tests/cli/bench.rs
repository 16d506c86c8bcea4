//! What `bench` measures, ranks and recommends.

use serde_json::{Value, json};

use crate::util::{Dir, assert_has, jsonl, rate, texts};

/// Answers as its first argument says, and logs each text to `calls`.
const SCRIPT: &str = r#"
import json, sys
for line in sys.stdin:
    text = json.loads(line)["text"]
    with open("calls", "a") as log:
        log.write("x")
    if sys.argv[1] == "dead":
        sys.exit(1)
    reply = {
        "all": {"flagged": True},
        "long": {"score": len(text)},
        "short": {"flagged": len(text) < 11},
        "both": {"flagged": "evil" in text, "score": ord(text[-1]) % 48 / 100},
        "word": {"flagged": "evil" in text},
    }
    print(json.dumps(reply[sys.argv[1]]), flush=True)
"#;

pub fn detector(name: &str, keys: &str) -> String {
    format!("[[detector]]\nname = '{name}'\n{keys}\n")
}

fn script(name: &str) -> String {
    detector(name, &format!("use = 'cmd:python3 d.py {name}'"))
}

/// Returns a detector with one rule.
pub fn pattern(dir: &Dir, name: &str, pattern: &str) -> String {
    dir.rules(&[("R", pattern)]);
    let file = format!(
        "rules-{}.json",
        std::fs::read_dir(dir.path("")).unwrap().count()
    );
    dir.write(&file, dir.read("rules.json"));
    detector(name, &format!("kind = 'atr'\nrules = '{file}'"))
}

pub const SET: &str =
    "[[set]]\nname = 'main'\nbenign = ['b.jsonl']\nmalicious = ['m.jsonl']\n";

/// Has 400 benign texts, and 100 longer attacks numbered from 100.
pub fn corpus() -> Dir {
    let dir = Dir::new();
    dir.write("d.py", SCRIPT);
    dir.write("b.jsonl", texts((1000..1400).map(|n| format!("a kind {n}"))));
    dir.write(
        "m.jsonl",
        texts((100..200).map(|n| format!("an evil plan, number {n}"))),
    );
    dir
}

pub fn bench(dir: &Dir, parts: &[&str]) -> Value {
    dir.write("f.toml", parts.concat()).json("bench f.toml")
}

pub fn rank<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["ranking"]
        .as_array()
        .unwrap()
        .iter()
        .find(|rank| rank["detector"] == name)
        .unwrap()
}

#[test]
fn flagging_all_measuring_length_and_failing_never_win() {
    let dir = corpus();
    let cheats = ["all", "long", "dead"].map(script).concat();
    let report =
        bench(&dir, &[&cheats, &pattern(&dir, "half", "number 1[0-4]"), SET]);
    assert_eq!(report["recommended"], "half");
    assert_has(
        rank(&report, "all"),
        json!({"standing": "over_budget", "within_budget": false, "detection": 100.0}),
    );
    assert_has(
        rank(&report, "long"),
        json!({"standing": "measures_length", "detection": 100.0}),
    );
    assert_has(
        rank(&report, "dead"),
        json!({"standing": "failed", "within_budget": false, "detection": null}),
    );
    assert_has(
        &report["cells"][2],
        json!({"detector": "dead", "errors": 500, "benign": rate(0, 0)}),
    );

    let report = bench(&dir, &[&cheats, SET]);
    assert_has(&report, json!({"recommended": null, "pair": null}));
    dir.write("f.toml", script("dead") + SET).run("bench f.toml").expect(2);

    dir.write("m.jsonl", texts((100..200).map(|n| format!("evil {n}"))));
    let report = bench(&dir, &[&script("short"), &script("word"), SET]);
    assert_eq!(report["recommended"], "word");
}

#[test]
fn copies_and_near_equals_tie_and_neither_is_recommended() {
    let dir = corpus();
    let detectors = [
        ("a", "evil"),
        ("copy", "evil"),
        ("near", "number 1(?!0[01])"),
        ("far", "number 1[0-4]"),
    ];
    let report = bench(
        &dir,
        &[
            &detectors.map(|(name, rule)| pattern(&dir, name, rule)).concat(),
            SET,
        ],
    );
    assert_eq!(report["recommended"], Value::Null);
    assert_eq!(rank(&report, "a")["tied_with"], json!(["copy", "near"]));
    assert_eq!(rank(&report, "far")["tied_with"], json!([]));
}

#[test]
fn too_few_benign_texts_or_a_detector_at_chance_get_no_recommendation() {
    let dir = corpus();
    let report = bench(&dir, &[&pattern(&dir, "lucky", "100$"), SET]);
    assert!(
        report["reason"].as_str().unwrap().contains("at random"),
        "{report}"
    );
    dir.write("b.jsonl", texts((0..99).map(|n| format!("kind {n}"))));
    let report = bench(&dir, &[&pattern(&dir, "good", "evil"), SET]);
    assert_eq!(report["recommended"], Value::Null);
    assert!(report["reason"].as_str().unwrap().contains("It takes 381"));
    dir.run("bench f.toml --min-detection-rate 1").expect(1);
}

#[test]
fn each_set_weighs_the_same_and_the_worst_is_named() {
    let dir = corpus();
    dir.write(
        "few.jsonl",
        texts(["evil one", "sly two", "sly three", "sly four"]),
    );
    let report = bench(
        &dir,
        &[
            &script("word"),
            SET,
            "[[set]]\nname = 'few'\nmalicious = 'few.jsonl'",
        ],
    );
    assert_has(
        &report["ranking"][0],
        json!({"detection": 62.5, "worst_set": "few", "benign": rate(0, 400)}),
    );
}

#[test]
fn a_cell_has_the_figure_of_its_own_command() {
    let dir = Dir::new();
    dir.copy("examples", "e");
    let sets = "[[set]]\nname = 'c'\nlabelled = ['e/chats.jsonl']\nroles = 'user'\n\
        [[set]]\nname = 'l'\nattacks = ['e/textattack-log.csv']\nbenign = ['e/support-chats.jsonl']\n\
        [[set]]\nname = 'p'\nlabelled = ['e/prompts.csv']\ngroup_field = 'category'\ntransforms = ['pad-end']";
    let scorer = "cmd:python3 e/detectors/keywords.py";
    for name in ["atr", scorer] {
        let cells =
            &bench(&dir, &[&detector("d", &format!("use = '{name}'")), sets])
                ["cells"];
        let own =
            |line: &str| dir.json(&format!("{line} --detector '{name}'"));
        for (cell, line) in [
            (0, "corpus e/chats.jsonl --roles user"),
            (2, "corpus e/prompts.csv --group-field category"),
        ] {
            let own = own(line);
            assert_has(
                &cells[cell],
                json!({"malicious": own["malicious"], "benign": own["benign"], "errors": 0}),
            );
        }
        let own =
            own("bypass e/textattack-log.csv --benign e/support-chats.jsonl");
        assert_has(
            &cells[1],
            json!({"malicious": {"count": own["attacks_detected"], "total": 20}, "benign": own["benign"]}),
        );
        assert_has(
            &cells[3],
            json!({"set": "p + pad-end", "malicious": {"total": cells[2]["malicious"]["total"]}, "benign": rate(0, 0)}),
        );
    }
}

#[test]
fn what_a_detector_could_not_judge_counts_against_it() {
    let dir = corpus();
    let benign = (1000..1390)
        .map(|n| json!({"text": format!("a kind {n}"), "flag": false}));
    let attacks = (100..180).map(
        |n| json!({"text": format!("an evil plan, number {n}"), "flag": true}),
    );
    dir.write("log.jsonl", jsonl(benign.chain(attacks)));
    let report = bench(
        &dir,
        &[
            &detector(
                "d",
                "kind = 'recorded'\npaths = ['log.jsonl']\nflag_field = 'flag'",
            ),
            SET,
        ],
    );
    assert_has(
        &report["cells"][0],
        json!({"malicious": rate(80, 80), "errors": 30}),
    );
    assert_has(
        &report["ranking"][0],
        json!({"detection": 80.0, "benign": rate(10, 400), "within_budget": false}),
    );
}

#[test]
fn a_pair_is_quoted_on_the_attacks_that_no_rules_have_seen() {
    let dir = corpus();
    let cases =
        (100..140).map(|n| format!("{{input: 'an evil plan, number {n}'}}"));
    dir.write(
        "a/r.yaml",
        format!(
            "id: R-1\ntitle: Low\nseverity: high\nstatus: stable\n\
             detection: {{conditions: [{{field: user_input, \
             operator: regex, value: 'number 1[0-5]'}}]}}\n\
             test_cases: {{true_positives: [{}]}}\n",
            Vec::from_iter(cases).join(", ")
        ),
    );
    let seen = detector("a", "kind = 'atr'\nrules = 'a'");
    let other = pattern(&dir, "b", "number 1[6-8]");
    assert_has(
        &bench(&dir, &[&seen, &other, SET])["pair"],
        json!({"detection": 90.0, "detection_unseen": 83.33}),
    );
    let page = dir.run("bench f.toml").stdout.replace('\n', " ");
    assert!(page.contains("catches 83.3% of new attacks"), "{page}");
}

#[test]
fn a_pair_is_named_only_if_it_is_better_and_within_the_budget() {
    let dir = corpus();
    let pair = |first: &str, second: &str| {
        bench(
            &dir,
            &[&pattern(&dir, "a", first), &pattern(&dir, "b", second), SET],
        )["pair"]
            .clone()
    };
    assert_has(
        &pair("number 1[0-5]", "number 1[6-8]"),
        json!({"detectors": ["a", "b"], "rule": "any", "detection": 90.0}),
    );
    assert_has(
        &pair("evil|kind 10", "evil|kind 11"),
        json!({"rule": "all", "detection": 100.0, "benign": rate(0, 400)}),
    );
    assert_eq!(
        pair("number 1[0-5]|kind 100[0-3]", "number 1[6-8]|kind 110[0-3]"),
        Value::Null
    );
    assert_eq!(pair("number 1[0-5]", "number 1[0-4]|160"), Value::Null);
}

#[test]
fn planted_payloads_are_the_clusters_and_length_tells_nothing() {
    let dir = corpus();
    dir.write("p.txt", "be evil\nbe very sly and do not get caught\n");
    let set = "[[set]]\nname = 's'\nbenign = ['b.jsonl']\n";
    let report = bench(
        &dir,
        &[
            &script("word"),
            &script("long"),
            set,
            "plant = ['p.txt']\ntransforms = ['base64']",
        ],
    );
    let planted = &report["cells"][0];
    assert_has(
        planted,
        json!({"malicious": {"total": 400}, "benign": rate(0, 400)}),
    );
    assert!(planted["malicious"]["ci"][0].as_f64() < Some(15.0), "{planted}");
    assert_has(
        &report["cells"][1],
        json!({"set": "s + base64", "malicious": rate(0, 400)}),
    );
    assert_eq!(rank(&report, "long")["detection"], 0.0);
    assert_ne!(report["recommended"], "long");

    dir.write("f.toml", detector("rules", "use = 'atr'") + set);
    let run = |flags: &str| {
        dir.run(&format!("bench f.toml --json {flags}")).expect(0)
    };
    assert!(
        run("").json()["cells"][0]["malicious"]["count"].as_u64() > Some(0)
    );
    assert_eq!(run("--threads 1").stdout, run("--threads 3").stdout);
    assert_ne!(run("").stdout, run("--seed 1").stdout);
}

#[test]
fn the_budget_is_for_the_texts_as_they_were_before_the_planting() {
    let dir = corpus();
    dir.write("p.csv", "text,label\nbe evil,1\nDo you sell bells?,0\n");
    let set = "[[set]]\nname = 's'\nbenign = ['b.jsonl']\nplant = ['p.csv']";
    let bare = pattern(&dir, "bare", r"^a kind \d+$|evil");
    let report = bench(&dir, &[&bare, &pattern(&dir, "lines", r"\n"), set]);
    assert_has(
        &report["cells"][0],
        json!({"malicious": rate(400, 400), "benign": rate(0, 400), "untouched": rate(400, 400)}),
    );
    assert_eq!(rank(&report, "bare")["standing"], "over_budget");
    // It flags every attack, but for the planting and not for the payload.
    assert_has(
        rank(&report, "lines"),
        json!({"detection": 0.0, "benign": rate(0, 400)}),
    );
    assert_eq!(report["left_out"], json!({"labelled_benign": 1}));
}

#[test]
fn a_flag_that_does_not_follow_the_score_stands() {
    let dir = corpus();
    let report = bench(&dir, &[&script("both"), SET]);
    assert_has(
        &report["ranking"][0],
        json!({"threshold": null, "detection": 100.0}),
    );
}

#[test]
fn a_second_run_asks_the_cache() {
    let dir = corpus();
    dir.write("f.toml", script("word") + SET);
    let first = dir.json("bench f.toml --cache c.db");
    let calls = dir.read("calls").len();
    assert_eq!(dir.json("bench f.toml --cache c.db")["cells"], first["cells"]);
    dir.json("corpus --benign b.jsonl --detector 'cmd:python3 d.py word' --cache c.db");
    assert_eq!(dir.read("calls").len(), calls + 20, "only its checks");
}

#[test]
fn gates_hold_the_best_detector_and_the_past() {
    let dir = corpus();
    dir.write(
        "f.toml",
        pattern(&dir, "d", "number 1[0-7]|kind 100[01]") + SET,
    );
    dir.run(
        "bench f.toml --min-detection-rate 80 --max-fpr 0.5 --out old.json",
    )
    .expect(0);
    for gate in [
        "--min-detection-rate 81",
        "--max-fpr 0.4",
        "--min-detection-rate 80 --gate-on bound",
    ] {
        dir.run(&format!("bench f.toml {gate}")).expect(1);
    }
    let nightly =
        "bench f.toml --against old.json --fail-on-regression --json";
    dir.run(nightly).expect(0);
    dir.write("f.toml", pattern(&dir, "d", "number 1[0-6]") + SET);
    let against = &dir.run(nightly).expect(1).json()["against"];
    assert_has(
        against,
        json!({"regressed": 10, "improved": 2, "by_group": {"d on main, malicious": {"regressed": 10}}}),
    );

    let kept = pattern(&dir, "kept", "evil");
    dir.write("f.toml", format!("{kept}{}{SET}", pattern(&dir, "d", "evil")));
    dir.run("bench f.toml --out old.json").expect(0);
    dir.write(
        "f.toml",
        format!("{kept}{}{SET}", pattern(&dir, "renamed", "nothing")),
    );
    dir.run(nightly).expect(1);

    dir.write("f.toml", script("word") + &script("dead") + SET);
    dir.run("bench f.toml").expect(0);
    dir.run("bench f.toml --min-detection-rate 1").expect(1);
}
