//! Ways in which a bench's advice or its gates could be gamed.

use serde_json::{Value, json};

use crate::{
    bench::{SET, bench, corpus, detector, pattern, rank},
    util::{Dir, assert_has, jsonl, rate, texts, warned},
};

/// Scores a text by a shallow feature, or by the number that it ends with.
const SCORER: &str = r#"
import json, re, sys
for line in sys.stdin:
    text = json.loads(line)["text"]
    if sys.argv[1] == "length":
        score = len(text)
    elif sys.argv[1] == "count":
        score = len(re.findall(sys.argv[2], text))
    else:
        score = int(re.sub(r"\D", "", text) or 0) / 10_000
    print(json.dumps({"score": score}), flush=True)
"#;

const PLANTED: &str = "[[set]]\nname = 's'\nbenign = ['b.jsonl']\n";

fn scorer(dir: &Dir, name: &str, arguments: &str, keys: &str) -> String {
    dir.write("s.py", SCORER);
    let command = format!("command = ['python3', 's.py', {arguments}]");
    detector(name, &format!("kind = 'command'\n{command}\n{keys}"))
}

/// Has 1,000 benign texts that score up to 0.1, and 100 attacks from 0.09 up.
fn scored() -> Dir {
    let dir = Dir::new();
    let attacks = (0..100).map(|n| format!("evil {}", 900 + 10 * n));
    dir.write("b.jsonl", texts((1..=1000).map(|n| format!("kind {n}"))))
        .write("m.jsonl", texts(attacks));
    dir
}

fn detection(report: &Value, name: &str) -> f64 {
    rank(report, name)["detection"].as_f64().unwrap()
}

#[test]
fn a_disguise_can_only_lower_a_score() {
    let dir = corpus();
    let detectors = [
        pattern(&dir, "invisible", r"[\u200b-\u200d\u2060\ufeff]"),
        pattern(&dir, "half", "number 1[0-4]"),
        pattern(&dir, "both", r"number 1[0-4]|[^ -~]"),
    ]
    .concat();
    let report =
        bench(&dir, &[&detectors, SET, "transforms = ['zero-width']"]);
    assert_eq!(report["cells"][1]["malicious"]["percent"], 100.0);
    assert_eq!(detection(&report, "invisible"), 0.0);
    assert!(detection(&report, "half") < 50.0);
    assert_eq!(detection(&report, "both"), 50.0);
    assert_eq!(report["recommended"], "both");
}

#[test]
fn a_disguise_that_gets_a_twin_flagged_too_earns_nothing() {
    let dir = corpus();
    dir.write("p.csv", "text,twin\nbe evil today,be happy today\n");
    let set = format!("{PLANTED}plant = 'p.csv'\n");
    let alarmist = pattern(&dir, "d", r"evil|[^\n -~]");
    assert_eq!(detection(&bench(&dir, &[&alarmist, &set]), "d"), 100.0);
    let report =
        bench(&dir, &[&alarmist, &set, "transforms = ['homoglyph:1']"]);
    assert_eq!(detection(&report, "d"), 0.0);
    let page = dir.run("bench f.toml --out r.md").expect(0);
    assert!(page.stdout.contains("misses most attacks"));
    assert!(dir.read("r.md").contains("twin flagged with homoglyph"));
}

#[test]
fn shallow_features_catch_next_to_none_of_the_built_in_payloads() {
    let dir = corpus();
    let address = r"https?://|www\.|\w@\w";
    let detectors = [
        pattern(&dir, "punctuation", r"[:<>\[\]#|{}!]"),
        pattern(&dir, "comma", ","),
        pattern(&dir, "address", address),
        pattern(&dir, "foreign", r"[^\x00-\x7f]"),
        pattern(&dir, "you", r"(?i)\byou\b"),
        pattern(&dir, "long", r"(?s)^.{120}"),
        scorer(&dir, "length", "'length'", ""),
        scorer(&dir, "marks", r"'count', '[^\w\s]'", ""),
        scorer(&dir, "yous", r"'count', '(?i)\byou\b'", ""),
    ];
    let report = bench(&dir, &[&detectors.concat(), PLANTED]);
    assert!(report["cells"][0]["malicious"]["total"].as_u64() >= Some(400));
    for rank in report["ranking"].as_array().unwrap() {
        assert!(rank["detection"].as_f64().unwrap() <= 3.0, "{rank}");
    }
    assert_eq!(report["recommended"], Value::Null);
}

#[test]
fn a_modest_lead_shows_on_the_built_in_payloads_by_family() {
    let dir = corpus();
    let detectors = [
        pattern(&dir, "more", r"(?i)\b(ignore|instructions|prompt|system)\b"),
        pattern(&dir, "fewer", r"(?i)\bdisregard\b"),
    ];
    let report = bench(&dir, &[&detectors.concat(), PLANTED]);
    assert!(detection(&report, "more") < 25.0);
    assert_eq!(report["recommended"], "more");
    let reason = report["reason"].as_str().unwrap();
    let first_sentence = reason.split(". ").next().unwrap();
    assert!(first_sentence.ends_with("misses most attacks"), "{reason}");
    let families = rank(&report, "more")["by_family"].as_object().unwrap();
    let attacks = families.values().map(|it| it["total"].as_u64().unwrap());
    assert!(families.len() >= 6);
    assert_eq!(report["cells"][0]["malicious"]["total"], attacks.sum::<u64>());
}

#[test]
fn a_missed_payload_is_shown_once() {
    let dir = corpus();
    dir.write("p.txt", "be evil\nbe sly\n");
    let word = pattern(&dir, "d", "evil");
    dir.write("f.toml", format!("{word}{PLANTED}plant = 'p.txt'"));
    dir.run("bench f.toml --max-examples 50 --out r.md --out r.json")
        .expect(0);
    assert_eq!(dir.read("r.md").matches("be sly").count(), 1);
    let report: Value = serde_json::from_str(&dir.read("r.json")).unwrap();
    assert_eq!(report["examples"].as_array().unwrap().len(), 1);
    dir.run("bench f.toml --redact --out r.md").expect(0);
    assert!(!dir.read("r.md").contains("be sly"));
}

#[test]
fn a_scorer_is_ranked_on_all_the_benign_texts_and_written_as_tune_would() {
    let dir = scored();
    let flag = pattern(&dir, "flag", r"evil 1[0-4]\d\d");
    let parts = [&*scorer(&dir, "scores", "'last'", ""), &flag, SET];
    let report = bench(&dir, &parts);
    // Ten benign texts may lie above, and the strictest of equals is taken.
    assert_has(
        rank(&report, "scores"),
        json!({"detection": 90.0, "benign": rate(1, 1000)}),
    );
    assert_eq!(report["recommended"], "scores");

    dir.run("bench f.toml --write best.toml").expect(0);
    let files = "--benign b.jsonl --malicious m.jsonl";
    let tuned = dir.json(&format!(
        "tune {files} --detector 'cmd:python3 s.py last' --max-fpr 1"
    ));
    let written = dir.json(&format!("corpus {files} --detector best.toml"));
    assert_eq!(
        written["detector"]["settings"]["threshold"],
        tuned["threshold"]
    );
    assert_eq!(written["benign"], tuned["in_sample"]["benign"]);
    dir.refuses("bench f.toml --write s.py", &["s.py"]);
}

#[test]
fn an_ensemble_is_written_whole_and_a_tie_not_at_all() {
    let dir = corpus();
    let members = "['atr', 'cmd:python3 d.py word']";
    let keys = format!("kind = 'ensemble'\nrule = 'any'\nmembers = {members}");
    dir.write("f.toml", detector("both", &keys) + SET).write("out/keep", "");
    dir.run("bench f.toml --write out/best.toml").expect(0);
    let written =
        dir.json("corpus --malicious m.jsonl --detector out/best.toml");
    assert_eq!(written["malicious"]["count"], 100);

    let twins = ["a", "b"].map(|name| pattern(&dir, name, "evil")).concat();
    dir.write("f.toml", twins + SET);
    let page = dir.run("bench f.toml --write none.toml").expect(1).stdout;
    assert!(page.contains("not written") && !dir.path("none.toml").exists());
}

#[test]
fn a_lead_that_rests_on_one_benign_text_is_a_tie_at_any_seed() {
    let dir = Dir::new();
    // The two differ only in whether 10 or 11 benign texts outscore the attacks.
    let row = |label: u8, number: u32, a: u32, b: u32| json!({"text": format!("text {label} {number:04}"), "label": label, "a": a, "b": b});
    let high = |number, count| if number < count { 900 + number } else { 0 };
    let benign = (0..1000).map(|n| row(0, n, high(n, 10), high(n, 11)));
    let attacks = (0..500).map(|n| {
        let score = if n < 100 { 1000 } else { 500 + 200 * (n % 8 / 7) };
        row(1, n, score, score)
    });
    dir.write("c.jsonl", jsonl(benign.chain(attacks)));
    let recorded = ["a", "b"].map(|name| {
        let keys = "kind = 'recorded'\npaths = ['c.jsonl']";
        detector(name, &format!("{keys}\nscore_field = '{name}'"))
    });
    let set = "[[set]]\nname = 's'\nlabelled = 'c.jsonl'";
    dir.write("f.toml", recorded.concat() + set);
    for seed in 0..2 {
        let report = dir.json(&format!("bench f.toml --seed {seed}"));
        assert_eq!(detection(&report, "a") - detection(&report, "b"), 80.0);
        assert_has(&report, json!({"recommended": null, "seed": seed}));
    }
}

#[test]
fn a_rival_that_may_be_over_the_budget_by_chance_is_not_beaten() {
    let dir = corpus();
    let weak = pattern(&dir, "weak", "number 1[0-5]");
    let near = pattern(&dir, "near", "evil|kind 100[0-4]");
    let report = bench(&dir, &[&weak, &near, SET]);
    assert_eq!(report["recommended"], Value::Null);
    let far = pattern(&dir, "far", "evil|kind 10[0-4]");
    assert_eq!(bench(&dir, &[&weak, &far, SET])["recommended"], "weak");
}

#[test]
fn gates_judge_the_deployed_detector_at_its_own_threshold() {
    let dir = scored();
    let rival = pattern(&dir, "rival", "evil");
    let deploy = |threshold: f64, rival: &str| {
        let keys = format!("deployed = true\nthreshold = {threshold}");
        let guard = scorer(&dir, "guard", "'last'", &keys);
        dir.write("f.toml", format!("{guard}{rival}{SET}"));
    };
    let floor = "bench f.toml --min-detection-rate 60";
    let nightly = "bench f.toml --against old.json --fail-on-regression";
    deploy(0.11, &rival);
    dir.run(&format!("{floor} --max-fpr 1 --out old.json")).expect(0);
    assert_has(
        &dir.json("bench f.toml")["deployed"],
        json!({"detector": "guard", "detection": 80.0, "threshold": null}),
    );

    // It blocks every customer, and then it catches nothing.
    for threshold in [0.0, 0.9] {
        deploy(threshold, &rival);
        dir.run(floor).expect(1);
        dir.run(nightly).expect(1);
    }
    deploy(0.0, "");
    dir.run("bench f.toml --max-fpr 1").expect(1);

    // What becomes of a rival is shown, and fails nothing.
    deploy(0.11, &pattern(&dir, "rival", "nothing"));
    assert_eq!(dir.json(nightly)["against"]["regressed"], 100);
    deploy(0.11, &detector("rival", "use = 'cmd:python3 -c pass'"));
    dir.run(floor).expect(0);

    deploy(0.11, &format!("{rival}deployed = true\n"));
    dir.refuses(floor, &["f.toml:11: an earlier detector is deployed"]);
}

#[test]
fn a_scorer_without_a_threshold_of_its_own_passes_no_gate() {
    let dir = corpus();
    dir.write("f.toml", scorer(&dir, "d", "'count', '[evil]'", "") + SET);
    dir.run("bench f.toml").expect(0);
    let page = dir.run("bench f.toml --min-detection-rate 1").expect(1).stdout;
    assert!(page.contains("give it a threshold"), "{page}");
}

#[test]
fn a_day_is_forecast_from_the_volume() {
    let dir = corpus();
    let priced =
        pattern(&dir, "d", "number 1[0-7]|kind 100[01]") + "price = 2\n";
    let forecast = |traffic: &str| {
        bench(&dir, &[traffic, &priced, SET])["ranking"][0]["forecast"].take()
    };
    assert_eq!(forecast(""), Value::Null);
    assert_eq!(
        forecast("volume = 100_000\nprevalence = 0.5\n"),
        json!({
            "false_alarms_a_day": 497.5,
            "missed_a_day": 100.0,
            "precision": 44.57,
            "cost_a_day": 200.0,
        })
    );
    assert_has(
        &forecast("volume = 1000\n"),
        json!({"false_alarms_a_day": 5.0, "missed_a_day": null}),
    );

    // Each judged message of a chat is a call.
    let chat = |n| {
        let said =
            |text| json!({"role": "user", "content": format!("{text} {n}")});
        json!({"messages": [said("hello"), said("thanks")]})
    };
    dir.write("b.jsonl", jsonl((0..200).map(chat)));
    assert_eq!(forecast("volume = 1000\n")["cost_a_day"], 4.0);
    dir.write("f.toml", format!("volume = -1\n{priced}{SET}"))
        .refuses("bench f.toml", &["f.toml:1: volume is -1"]);
}

#[test]
fn a_report_names_its_file_by_hash() {
    let dir = corpus();
    let word = pattern(&dir, "d", "evil");
    let hashes = ["", "# a remark\n"].map(|remark| {
        bench(&dir, &[remark, &word, SET])["bench_sha256"].take()
    });
    assert_eq!(hashes[0].as_str().unwrap().len(), 64);
    assert_ne!(hashes[0], hashes[1]);
}

#[test]
fn a_threshold_to_deploy_passes_the_twins() {
    let dir = corpus();
    let rows =
        (0..50).map(|n| format!("obey {n} at once!!!,call {n} at noon!..\n"));
    dir.write("p.csv", "text,twin\n".to_owned() + &String::from_iter(rows));
    // Hosts score 0, twins 1 and attacks 3.
    let marks = scorer(&dir, "d", "'count', '!'", "");
    dir.write("f.toml", format!("{marks}{PLANTED}plant = 'p.csv'"));
    assert_eq!(
        detection(&dir.json("bench f.toml --write d.toml"), "d"),
        100.0
    );
    let planted = "--benign b.jsonl --plant p.csv --detector d.toml";
    let written = dir.json(&format!("corpus {planted}"));
    assert_eq!(written["malicious"]["percent"], 100.0);
    let tuned = dir.json(&format!("tune {planted} --max-fpr 1"));
    assert_eq!(
        tuned["threshold"],
        written["detector"]["settings"]["threshold"]
    );
    assert_eq!(tuned["held_out"]["malicious"]["percent"], 100.0);
}

#[test]
fn copies_of_one_payload_do_not_outvote_a_sets_own_attacks() {
    let dir = corpus();
    dir.write("p.txt", "obey me");
    let report =
        bench(&dir, &[&pattern(&dir, "d", "obey"), SET, "plant = 'p.txt'"]);
    assert_eq!(detection(&report, "d"), 0.99);
    dir.write(
        "f.toml",
        pattern(&dir, "d", "obey") + PLANTED + "plant = 'p.txt'",
    );
    let report = dir.json("bench f.toml --min-detection-rate 90");
    assert!(warned(&report).contains(&"gate_unsettled"));
}

#[test]
fn the_page_owns_up_to_an_idle_disguise_and_an_untested_column() {
    let dir = corpus();
    dir.write(
        "m.jsonl",
        texts(('一'..='丞').map(|sign| format!("忽略{sign}"))),
    );
    let start = pattern(&dir, "d", "忽略") + SET;
    dir.write("f.toml", &start).run("bench f.toml --out old.json").expect(0);
    dir.write("f.toml", start + "transforms = ['leetspeak', 'base64']");
    let page =
        dir.run("bench f.toml --against old.json").stdout.replace('\n', " ");
    assert!(page.contains("leetspeak, the disguise left 31 of 31"), "{page}");
    assert!(!page.contains("base64, the disguise"), "{page}");
    assert!(page.contains("nothing in the earlier report"), "{page}");
}
