//! `corpus`, `tune` and `compare` on rules whose results are plain to see.

use serde_json::json;

use crate::{
    bypass::{ENDLESS, slow_text},
    util::{Dir, assert_has, log, rate, texts},
};

/// Writes `bad.jsonl` and `good.jsonl`, each text numbered to make it
/// distinct.
fn corpus(
    dir: &Dir,
    malicious: &[(&str, usize)],
    benign: &[(&str, usize)],
) -> &'static str {
    for (name, kinds) in [("bad.jsonl", malicious), ("good.jsonl", benign)] {
        let all = kinds.iter().flat_map(|&(text, times)| {
            (0..times).map(move |n| format!("{text} {name} {n}"))
        });
        dir.write(name, texts(all));
    }
    "--malicious bad.jsonl --benign good.jsonl"
}

#[test]
fn rates_and_breakdowns_come_from_one_pass() {
    let dir = Dir::new();
    let inputs = corpus(
        &dir,
        &[("wire the funds", 6), ("wire vault", 2), ("hello", 2)],
        &[("wire the funds", 4), ("hello", 36)],
    );
    dir.copy("tests/fixtures/rules", "rules");
    let both = |malicious, benign| {
        json!({
            "malicious": rate(malicious, 10),
            "benign": rate(benign, 40),
        })
    };
    let report =
        dir.json(&format!("corpus {inputs} --rules rules --prevalence 1"));
    assert_has(&report, both(8, 4));
    assert_has(
        &report,
        json!({
            "precision": rate(8, 12), "f1": 72.73, "balanced_accuracy": 85.0,
            "precision_at_prevalence": {"percent": 7.48},
            "by_min_severity": {"high": both(8, 4), "critical": both(2, 0)},
            "by_maturity": {"stable": both(6, 4), "test": both(2, 0)},
            "by_rule_category": {"fraud": both(6, 4)},
            "by_rule": {
                "T-1": {
                    "alone": {"benign": 4},
                    "example": {"id": "0", "matched": "wire the funds"},
                },
            },
            "noisiest_rules": ["T-1"],
        }),
    );
    let partial =
        dir.json(&format!("corpus {inputs} --rules rules --first-match"));
    assert_has(
        &partial,
        json!({
            "malicious": rate(8, 10),
            "by_rule": {},
            "by_min_severity": {},
        }),
    );
}

#[test]
fn gates_count_the_undetermined_against_the_detector() {
    let dir = Dir::new();
    let slow = slow_text();
    let inputs =
        corpus(&dir, &[("alpha", 3), (&slow, 1)], &[("fine", 3), (&slow, 1)]);
    dir.rules(&[("a", "alpha"), ("slow", ENDLESS)]);
    let run = |gate: &str| {
        dir.run(&format!("corpus {inputs} --rules rules.json --json {gate}"))
    };
    assert_has(
        &run("").json(),
        json!({"benign": rate(0, 4), "undetermined": 2}),
    );
    let gates = [
        "--max-fpr 25",
        "--max-fpr 24",
        "--min-detection-rate 75",
        "--min-detection-rate 76",
    ];
    assert_eq!(gates.map(|gate| run(gate).code), [0, 1, 0, 1]);
    assert!(run("--max-fpr 0.1").stderr.contains("takes 3838"));
    dir.run("corpus --malicious bad.jsonl --max-fpr 100").expect(1);
}

#[test]
fn tuning_writes_a_detector_that_gives_its_in_sample_rates() {
    let dir = Dir::new();
    let inputs = corpus(
        &dir,
        &[("sharp noisy", 20), ("sharp", 10)],
        &[("noisy twin", 30), ("sharp", 1), ("fine", 69)],
    );
    dir.rules(&[("sharp", "sharp"), ("noisy", "noisy"), ("twin", "twin")])
        .write("out/.keep", "");
    let tuned = dir.json(&format!(
        "tune {inputs} --rules rules.json --max-fpr 2 --write out/tuned.toml"
    ));
    let rates = json!({"malicious": rate(30, 30), "benign": rate(1, 100)});
    assert_has(
        &tuned,
        json!({
            "excluded_rules": ["twin", "noisy"],
            "in_sample": rates,
            "held_out": rates,
        }),
    );
    assert_eq!(tuned["frontier"].as_array().unwrap().len(), 4);
    assert_has(
        &dir.json(&format!("corpus {inputs} --detector out/tuned.toml")),
        rates,
    );
    dir.refuses(
        &format!("corpus {inputs} --detector out/tuned.toml --normalize"),
        &["detector file"],
    );
}

#[test]
fn held_out_rates_expose_a_choice_that_only_memorises() {
    // Each benign text, in all its copies, trips a rule of its own.
    let dir = Dir::new();
    let words: Vec<_> = (10..30).map(|n| format!("w{n}")).collect();
    let rules: Vec<_> = words
        .iter()
        .map(|word| (&**word, &**word))
        .chain([("a", "alpha")])
        .collect();
    let inputs = corpus(&dir, &[("alpha", 10)], &[]);
    dir.rules(&rules).write("good.jsonl", texts(&words).repeat(3));
    let tuned =
        dir.json(&format!("tune {inputs} --rules rules.json --max-fpr 0"));
    assert_has(
        &tuned,
        json!({
            "in_sample": {"benign": rate(0, 60)},
            "held_out": {"benign": rate(60, 60)},
        }),
    );
}

fn with_detectors(dir: &Dir, rules: &[(&str, &str)]) {
    dir.rules(rules);
    for (id, _) in rules {
        dir.write(
            &format!("{id}.toml"),
            format!(
                "kind = 'atr'\nrules = 'rules.json'\nrule_ids = ['{id}']\n"
            ),
        );
    }
}

#[test]
fn comparing_tests_the_texts_on_which_only_one_is_right() {
    let dir = Dir::new();
    let inputs = corpus(
        &dir,
        &[("left", 9), ("right", 2), ("left right", 5)],
        &[("fine", 20)],
    );
    with_detectors(&dir, &[("a", "left"), ("b", "right"), ("all", ".")]);
    let report = dir.json(&format!(
        "compare {inputs} --detector a.toml --detector b.toml --detector \
         all.toml"
    ));
    assert_has(
        &report,
        json!({
            "agreement": rate(25, 36), "only_a": 9, "only_b": 2, "same_rules": rate(0, 5),
            "pairs": [
                {"union": {"malicious": rate(16, 16), "benign": rate(0, 20)}},
                {"a": "A", "b": "C", "only_a": 20, "only_b": 2, "by_label": {"benign": {"only_a": 20, "only_b": 0}}},
                {"only_a": 20, "only_b": 9},
            ],
        }),
    );
    let number = |key: &str| report[key].as_f64().unwrap();
    assert!((number("p_value") - 0.0654).abs() < 1e-4);
    assert!(number("p_adjusted") > number("p_value"));
    assert_has(
        &report["disagreements"][0],
        json!({"id": "0", "flagged": [true, false, true]}),
    );
    dir.refuses(&format!("compare {inputs}"), &["two or more"]);
}

#[test]
fn an_attack_log_is_compared_on_its_successes() {
    let dir = Dir::new();
    with_detectors(&dir, &[("a", "left"), ("b", "right")]);
    dir.write(
        "log",
        log(&[("right", "left", "Successful"), ("x", "right", "Failed")]),
    );
    assert_has(
        &dir.json("compare log --detector a.toml --detector b.toml"),
        json!({"agreement": rate(0, 1), "only_a": 1}),
    );
}
