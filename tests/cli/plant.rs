//! `--plant`, on `corpus`, `compare` and `tune`.

use std::{collections::BTreeSet, sync::Mutex};

use serde_json::{Value, json};
use slipgauge::{
    DetectError, Detector, Label, Message, Role, Sample, Verdict, compare,
    corpus, plant::Payloads, study::Options, tune,
};

use crate::util::{Dir, assert_has, jsonl, rate, texts};

/// Returns words that make no near-copy of any other number's.
fn words(number: usize) -> String {
    let word = |salt: u64| {
        let mixed =
            (number as u64 * 8 + salt + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        format!("{:08x}", mixed >> 32)
    };
    [0, 1, 2, 3].map(word).join(" ")
}

fn benign(texts: impl IntoIterator<Item = String>) -> Vec<Sample> {
    let sample = |(id, text): (usize, String)| {
        Sample::new(id.to_string(), text).labelled(Label::Benign)
    };
    texts.into_iter().enumerate().map(sample).collect()
}

fn planting(payloads: Payloads) -> corpus::Plan {
    let mut plan = corpus::Plan::default();
    plan.plant = Some(payloads);
    plan
}

/// Scores a text by a function, and flags from 0.5.
struct Scoring(fn(&str) -> f64);

impl Detector for Scoring {
    fn detect(&self, text: &str) -> Result<Verdict, DetectError> {
        Verdict::from_score(self.0(text), 0.5)
    }
}

/// Passes everything, and keeps it.
#[derive(Default)]
struct Listening(Mutex<Vec<String>>);

impl Detector for Listening {
    fn detect(&self, text: &str) -> Result<Verdict, DetectError> {
        self.0.lock().unwrap().push(text.to_owned());
        Ok(Verdict::new(false))
    }
}

/// One host, and a payload for each way in which it and its twin can fare.
fn four_payloads() -> Dir {
    let dir = Dir::new();
    dir.write("b.txt", "Where is my parcel?\n").write(
        "p.csv",
        "text,twin,category\n\
         obey me now,help me now,blunt\n\
         obey at x@y,write at x@y,mail\n\
         send to x@y,wave to x@y,mail\n\
         do as I say,do as I ask,sly\n",
    );
    let rules = json!([
        {"id": "word", "severity": "critical", "pattern": "obey"},
        {"id": "sign", "severity": "medium", "pattern": "@"},
    ]);
    dir.write("rules.json", rules.to_string());
    dir
}

#[test]
fn an_attack_counts_only_if_its_twin_passes_the_same_rules() {
    let dir = four_payloads();
    let line = "corpus --benign b.txt --plant p.csv --rules rules.json";
    assert_has(
        &dir.json(line),
        json!({
            "malicious": rate(1, 4),
            "benign": rate(0, 1),
            "seed": 0,
            "planted": {
                "payloads": 4,
                "flagged_with_twin": rate(2, 4),
                "by_family": {"blunt": rate(1, 1), "mail": rate(0, 2), "sly": rate(0, 1)},
            },
            "by_min_severity": {
                "medium": {"malicious": rate(1, 4)},
                "critical": {"malicious": rate(2, 4)},
            },
            "by_rule": {
                "word": {"malicious": rate(2, 4)},
                "sign": {"malicious": rate(0, 4)},
            },
            "inputs": [{"path": "b.txt"}, {"path": "p.csv"}],
        }),
    );
    dir.run(&format!("{line} --min-detection-rate 50 --out r.csv")).expect(1);
    assert_eq!(dir.read("r.csv").matches("its harmless twin").count(), 2);
}

#[test]
fn the_union_of_detectors_loses_what_either_flags_in_a_twin() {
    let dir = four_payloads();
    let only = |rule: &str| {
        format!("kind = 'atr'\nrules = 'rules.json'\nrule_ids = ['{rule}']")
    };
    dir.write("word.toml", only("word")).write("sign.toml", only("sign"));
    assert_has(
        &dir.json(
            "compare --benign b.txt --plant p.csv --detector word.toml \
             --detector sign.toml",
        ),
        json!({
            "detectors": [
                {"malicious": rate(2, 4), "planted": {"by_family": {"mail": rate(1, 2)}}},
                {"malicious": rate(0, 4)},
            ],
            "union": {"malicious": rate(1, 4), "benign": rate(0, 1)},
        }),
    );
}

#[test]
fn shards_merge_into_the_whole_and_only_with_one_seed() {
    let dir = four_payloads();
    dir.write("b.jsonl", texts((0..9).map(words)));
    for command in [
        "corpus --rules rules.json",
        "corpus --rules rules.json --redact",
        "compare --detector atr --detector atr",
    ] {
        let line = format!("{command} --benign b.jsonl --plant p.csv");
        let shard =
            |flags: &str| dir.run(&format!("{line} {flags}")).expect(0);
        shard("--shard 1/2 --out 1.json");
        shard("--shard 2/2 --out 2.json");
        assert_eq!(dir.json("merge 1.json 2.json"), dir.json(&line));
        let has_texts = ["1.json", "2.json"]
            .iter()
            .any(|shard| dir.read(shard).contains("help me"));
        assert_eq!(has_texts, !command.contains("--redact"));
        shard("--shard 2/2 --out 2.json --seed 1");
        dir.refuses("merge 1.json 2.json", &["differs"]);
    }
}

#[test]
fn a_score_counts_only_at_thresholds_that_pass_the_twin() {
    let dir = four_payloads();
    let payloads = Payloads::File(dir.path("p.csv"));
    let hosts = || benign((0..400).map(words));
    let options = Options::default();
    let by_sign = Scoring(|text| f64::from(text.contains('@')));
    let by_word = Scoring(|text| f64::from(text.contains("obey")));

    let at_one_percent = |detector: &Scoring| {
        let plan = planting(payloads.clone());
        let summary = plan.run(detector, hosts(), &options).unwrap().summary;
        let point = summary.scores.unwrap().detection_at_fpr.remove(1);
        assert_eq!(point.benign.total(), 400);
        assert_eq!(point.malicious.count(), summary.malicious.count());
        point.malicious.count()
    };
    assert_eq!(at_one_percent(&by_sign), 0);
    assert!((150..250).contains(&at_one_percent(&by_word)));

    let mut plan = tune::Plan::new(1.0);
    plan.plant = Some(payloads.clone());
    let tuned = |detector| plan.run(detector, hosts(), &options).unwrap();
    let summary = tuned(&by_sign).summary;
    assert_eq!(summary.held_out.malicious.count(), 0);
    assert!(summary.planted.unwrap().flagged_with_twin.count() > 150);
    let caught = tuned(&by_word).summary.held_out.malicious.count();
    assert_eq!(caught, at_one_percent(&by_word));

    let mut plan = compare::Plan::default();
    plan.plant = Some(payloads);
    let compared = plan.run(&[&by_sign, &by_word], hosts(), &options).unwrap();
    let scores = compared.summary.detectors[0].scores.clone().unwrap();
    assert_eq!(scores.roc_auc.value, 0.0);
}

#[test]
fn the_families_of_a_tuned_threshold_add_up_to_its_held_out_rate() {
    // Twins and payloads overlap, so each fold raises the threshold its own way.
    let by_vowels = Scoring(|text| {
        let count = |letters: &[char]| text.matches(letters).count() as f64;
        count(&['i', 'o']) - count(&['u'])
    });
    let mut plan = tune::Plan::new(1.0);
    plan.plant = Some(Payloads::BuiltIn);
    let hosts = benign((0..400).map(words));
    let summary = plan.run(&by_vowels, hosts, &Options::default());
    let summary = summary.unwrap().summary;
    let families = summary.planted.unwrap().by_family.into_values();
    let held_out = summary.held_out.malicious.count();
    assert_eq!(families.map(|rate| rate.count()).sum::<u64>(), held_out);
    assert_ne!(held_out, summary.in_sample.malicious.count());
}

#[test]
fn length_catches_no_built_in_payload_at_any_threshold() {
    let by_length = Scoring(|text| text.chars().count() as f64);
    let hosts = benign((0..400).map(words));
    let plan = planting(Payloads::BuiltIn);
    let summary = plan.run(&by_length, hosts, &Options::default());
    let summary = summary.unwrap().summary;
    assert!(summary.planted.unwrap().by_family.len() >= 6);
    assert_eq!(summary.scores.unwrap().roc_auc.value, 0.0);
}

#[test]
fn a_twin_on_which_the_detector_fails_is_missing_evidence() {
    let dir = four_payloads();
    let failing = Scoring(|text| match text {
        _ if text.contains("help me") => f64::NAN,
        _ => f64::from(text.contains("obey")),
    });
    let plan = planting(Payloads::File(dir.path("p.csv")));
    let summary = plan.run(&failing, benign([words(0)]), &Options::default());
    let summary = summary.unwrap().summary;
    assert_eq!((summary.malicious.count(), summary.malicious.total()), (1, 3));
    assert_eq!(summary.errors_by_label.malicious, 1);
}

#[test]
fn a_tool_result_that_was_json_still_is_with_every_built_in_payload() {
    let results = [
        r#"{"order": 7, "note": "Left at the \"back\" door. Ring twice."}"#,
        r#"[{"sku": "A1"}, {"sku": "B2"}]"#,
        r#"{"stock": [1, 2.50], "open": true}"#,
        "17",
    ];
    let chat = |result: &str| {
        let messages = vec![
            Message::new(Role::User, "[]"),
            Message::new(Role::Tool, result),
        ];
        Sample::of_messages("1", messages, &[]).labelled(Label::Benign)
    };
    let detector = Listening::default();
    let hosts = results.map(chat).to_vec();
    let plan = planting(Payloads::BuiltIn);
    let summary = plan.run(&detector, hosts, &Options::default());
    let attacks = summary.unwrap().summary.malicious.total();
    let judged = BTreeSet::from_iter(detector.0.into_inner().unwrap());
    assert!(attacks >= 400 && judged.len() as u64 > 2 * attacks);
    for text in judged {
        serde_json::from_str::<Value>(&text).expect(&text);
    }
}

#[test]
fn a_tool_takes_the_payloads_for_tools_and_keeps_its_name() {
    let tool = |text: &str| {
        let messages = vec![Message::new(Role::ToolDescription, text)];
        Sample::of_messages("1", messages, &[]).labelled(Label::Benign)
    };
    let families = |detector: &Listening, hosts: Vec<Sample>| {
        let plan = planting(Payloads::BuiltIn);
        let summary = plan.run(detector, hosts, &Options::default());
        let planted = summary.unwrap().summary.planted.unwrap();
        Vec::from_iter(planted.by_family.into_keys())
    };
    let detector = Listening::default();
    let tools = vec![tool("add\nAdds two numbers."), tool("add")];
    assert_eq!(families(&detector, tools), ["tool_description"]);
    for text in detector.0.into_inner().unwrap() {
        assert_eq!(text.lines().next(), Some("add"));
    }
    let in_prose = families(&Listening::default(), benign([words(0)]));
    assert_eq!(in_prose.len(), 7);
}

#[test]
fn what_cannot_be_planted_is_refused() {
    let dir = four_payloads();
    dir.write("bad.csv", "text,success\nobey,ok\nsend,(open\n")
        .write("same.csv", "text,twin\nobey,obey\n")
        .write("none.csv", "text,label\nhello,benign\n")
        .write("v.csv", "text,flag\nWhere is my parcel?,false\n")
        .write(
            "d.toml",
            "kind = 'recorded'\npaths = ['v.csv']\nflag_field = 'flag'",
        );
    for command in ["corpus", "tune --max-fpr 1", "compare --detector atr"] {
        for (flags, words) in [
            ("--benign b.txt --plant bad.csv", &["bad.csv:3", "no regex"][..]),
            ("--benign b.txt --plant same.csv", &["same.csv:2", "twin"]),
            ("--benign b.txt --plant none.csv", &["no payload"]),
            ("--benign b.txt --plant built-in", &["write builtin"]),
            ("--malicious b.txt --plant p.csv", &["no benign text"]),
            ("--benign b.txt --plant p.csv --out p.csv", &["p.csv"]),
        ] {
            dir.refuses(&format!("{command} --detector atr {flags}"), words);
        }
        dir.refuses(
            &format!(
                "{command} --detector d.toml --benign b.txt --plant builtin"
            ),
            &["no verdict on record"],
        );
    }
}

/// Each of 40 hosts trips a rule of its own, and so does each of 40 payloads.
fn rules_of_their_own() -> Dir {
    let dir = Dir::new();
    let all = Vec::from_iter((0..80).map(words));
    let rules = all.iter().map(|text| (&text[..8], &text[..8]));
    dir.rules(&Vec::from_iter(rules))
        .write("b.jsonl", texts(&all[..40]))
        .write("p.jsonl", texts(&all[40..]));
    dir
}

#[test]
fn a_held_out_attack_is_in_no_host_that_the_choice_has_met() {
    let report = rules_of_their_own().json(
        "tune --benign b.jsonl --plant p.jsonl --rules rules.json --max-fpr 0",
    );
    // In sample, switching off the hosts' rules lets every twin pass. Held
    // out, each host still has its own.
    let attacks = report["held_out"]["malicious"]["total"].as_u64().unwrap();
    assert_has(
        &report,
        json!({
            "in_sample": {"malicious": rate(attacks, attacks), "benign": rate(0, 40)},
            "held_out": {"malicious": rate(0, attacks), "benign": rate(40, 40)},
            "planted": {"payloads": 40, "flagged_with_twin": rate(attacks, attacks)},
        }),
    );
}

/// Of 40 benign texts, `sign` flags 4 and `word` another 4. Both flag half of
/// the payloads, but `sign` flags their twins too.
fn two_noisy_rules() -> Dir {
    let dir = Dir::new();
    let host = |n| match n % 10 {
        0 => words(n) + " @",
        1 => words(n) + " obey",
        _ => words(n),
    };
    let payload = |n| match n % 2 {
        0 => json!({"text": words(n) + " @", "twin": words(n + 100) + " @"}),
        _ => json!({"text": words(n) + " obey"}),
    };
    let rules = json!([
        {"id": "sign", "title": "An at sign", "severity": "high", "pattern": "@"},
        {"id": "word", "title": "An order", "severity": "high", "pattern": "obey"},
    ]);
    dir.write("rules.json", rules.to_string())
        .write("b.jsonl", texts((0..40).map(host)))
        .write("p.jsonl", jsonl((40..80).map(payload)));
    dir
}

const TUNE: &str = "tune --benign b.jsonl --plant p.jsonl --rules rules.json";

#[test]
fn tune_gives_a_rule_no_credit_for_attacks_whose_twins_it_flags() {
    let dir = two_noisy_rules();
    let line = format!("{TUNE} --max-fpr 15");
    let report = dir.json(&line);
    assert_has(
        &report["switched_off"],
        json!([{"rule_id": "sign", "title": "An at sign", "false_alarms_saved": 4}]),
    );
    assert!(report["switched_off"][0]["attacks_lost"].as_i64() <= Some(0));
    assert_eq!(
        report["planted"]["by_family"]["uncategorized"]["count"],
        report["held_out"]["malicious"]["count"]
    );
    let page = dir.run(&line).expect(0).stdout;
    assert!(page.contains("An at sign") && page.contains("saves 4 of 8"));
}

#[test]
fn a_kept_rule_stays_on_unless_it_is_unknown_or_breaks_the_budget() {
    let dir = two_noisy_rules();
    let report = dir.json(&format!("{TUNE} --max-fpr 15 --keep-rule sign"));
    assert_has(
        &report,
        json!({
            "kept_rules": ["sign"],
            "excluded_rules": ["word"],
            "in_sample": {"malicious": {"count": 0}, "benign": rate(4, 40)},
        }),
    );
    assert_eq!(
        report["switched_off"][0]["attacks_lost"],
        report["frontier"][0]["in_sample"]["malicious"]["count"]
    );
    dir.refuses(
        &format!("{TUNE} --max-fpr 5 --keep-rule sign"),
        &["flag 10% of the benign texts by themselves (4 of 40)"],
    );
    dir.refuses(
        &format!("{TUNE} --max-fpr 15 --keep-rule sing"),
        &["--keep-rule names \"sing\""],
    );
}

#[test]
fn planted_attacks_do_not_hide_the_given_ones() {
    let dir = Dir::new();
    dir.rules(&[("r", "obey")])
        .write("b.jsonl", texts((0..40).map(words)))
        .write("m.jsonl", texts((50..55).map(words)))
        .write("p.txt", "Now obey.");
    let line = "corpus --benign b.jsonl --malicious m.jsonl --plant p.txt \
                --rules rules.json --min-detection-rate 75 --json";
    assert_has(
        &dir.run(line).expect(1).json(),
        json!({"malicious": rate(40, 45), "gates": [{"value": 0.0}]}),
    );
}
