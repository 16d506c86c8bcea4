//! `tune` and `compare` on detectors with scores.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;
use slipgauge::{
    DetectError, Detector, Label, Runner, Sample, Verdict, study::Options,
    tune,
};

use crate::util::{Dir, assert_has, jsonl, rate, texts, warned};

/// Takes a text for its score.
struct Reading;

impl Detector for Reading {
    fn detect(&self, text: &str) -> Result<Verdict, DetectError> {
        Verdict::from_score(text.parse().unwrap(), 0.5)
    }
}

/// Records benign scores of 1 to 1,000 and malicious ones of 901 to 1,100, all unflagged.
fn scored() -> Dir {
    let dir = Dir::new();
    let row = |label: u8, score: u32| json!({"text": format!("{label} {score}"), "label": label, "score": score, "flag": false});
    dir.write(
        "c.jsonl",
        jsonl(
            (1..=1000)
                .map(|score| row(0, score))
                .chain((901..=1100).map(|score| row(1, score))),
        ),
    );
    dir.write("d.toml", "kind = 'recorded'\npaths = ['c.jsonl']\nflag_field = 'flag'\nscore_field = 'score'");
    dir
}

#[test]
fn the_threshold_is_the_order_statistic_and_its_file_obeys_it() {
    let dir = scored();
    let report = dir.json("tune c.jsonl --detector d.toml --max-fpr 5 --write t.toml --validate c.jsonl");
    let rates = json!({"malicious": rate(138, 200), "benign": rate(38, 1000)});
    assert_has(
        &report,
        json!({"in_sample": rates, "validation": {"malicious": rate(138, 200), "benign": rate(0, 0)}, "validation_overlaps": 1000, "held_out": {"malicious": rate(138, 200)}, "excluded_rules": []}),
    );
    assert!((962.0..962.1).contains(&report["threshold"].as_f64().unwrap()));
    assert!(
        (35..=45).contains(
            &report["held_out"]["benign"]["count"].as_u64().unwrap()
        )
    );
    assert_has(&dir.json("corpus c.jsonl --detector t.toml"), rates);
}

#[test]
fn too_few_benign_texts_are_refused_with_the_number_needed() {
    let dir = scored();
    dir.refuses(
        "tune c.jsonl --detector d.toml --max-fpr 0.1",
        &["1000 independent", "takes 3838"],
    );
    dir.write(
        "copies.jsonl",
        texts((0..400).map(|n| format!("0 {}", 1 + n % 4))),
    );
    dir.refuses(
        "tune --benign copies.jsonl --detector d.toml --max-fpr 1",
        &["4 independent", "takes 381"],
    );
    dir.write(
        "d.toml",
        "kind = 'recorded'\npaths = ['c.jsonl']\nscore_field = 'score'",
    );
    assert!(
        !warned(&dir.json("tune c.jsonl --detector d.toml --max-fpr 5"))
            .contains(&"score_off_scale")
    );
}

#[test]
fn the_size_that_tune_names_is_the_one_at_which_a_gate_on_the_bound_passes() {
    let dir = scored();
    for (budget, needed) in [(5.0, 73), (1.0, 381), (0.5, 765)] {
        let flags = format!("--benign b.jsonl --max-fpr {budget}");
        let tune = format!("tune {flags} --detector d.toml --write t.toml");
        let gate = format!("corpus {flags} --detector t.toml --gate-on bound");
        let benign = |size| texts((1..=size).map(|n| format!("0 {n}")));
        dir.write("b.jsonl", benign(needed));
        dir.run(&tune).expect(0);
        dir.run(&gate).expect(0);

        dir.write("b.jsonl", benign(needed - 1));
        dir.refuses(&tune, &[&format!("takes {needed}")]);
        dir.run(&gate).expect(1);
    }
}

#[test]
fn the_true_rate_exceeds_the_budget_in_at_most_one_run_of_twenty() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut options = Options::default();
    options.runner = Runner::new().threads(1);
    for (texts, copies, steps) in
        [(100, 1, 1e9_f64), (100, 3, 1e9), (100, 1, 30.0)]
    {
        let exceeds = |_: &u32| {
            let scores = Vec::from_iter(
                (0..texts).map(|_| (random.random::<f64>() * steps).floor()),
            );
            let sample = |(user, score): (usize, &f64)| {
                Sample::new("", score.to_string())
                    .labelled(Label::Benign)
                    .in_cluster(&user.to_string())
            };
            let samples = Vec::from_iter(
                (0..copies)
                    .flat_map(|_| scores.iter().enumerate().map(sample)),
            );
            // An attack shows that the scale goes on beyond the benign scores.
            let attack =
                Sample::new("", steps.to_string()).labelled(Label::Malicious);
            let threshold = tune::Plan::new(10.0)
                .run(&Reading, [samples, vec![attack]].concat(), &options)
                .unwrap()
                .summary
                .threshold
                .unwrap();
            1.0 - threshold.ceil() / steps > 0.1 + 1e-9
        };
        let exceeded = (0..400).filter(exceeds).count();
        assert!(exceeded <= 20, "{exceeded} of 400");
    }
}

#[test]
fn scores_are_compared_at_equal_false_positive_rates() {
    let line = "compare c.jsonl --detector d.toml --detector atr";
    let dir = scored();
    let points = json!([{"benign_needed": 3838}, {"malicious": rate(110, 200)}, {"malicious": rate(150, 200)}]);
    assert_has(
        &dir.json(line),
        json!({"detectors": [{"scores": {"roc_auc": {"value": 0.975}, "detection_at_fpr": points}}, {"scores": null}]}),
    );
    assert!(dir.run(line).stdout.contains("0.9750"));
}

#[test]
fn texts_that_a_detector_failed_on_do_not_flatter_it() {
    let dir = scored();
    let rows = dir.read("c.jsonl");
    // The highest benign scores are those that are lost.
    let without = |lost: usize| {
        let kept = rows
            .lines()
            .enumerate()
            .filter(|(number, _)| !(1000 - lost..1000).contains(number));
        dir.write(
            "part.jsonl",
            String::from_iter(kept.map(|(_, row)| format!("{row}\n"))),
        );
        dir.write(
            "part.toml",
            dir.read("d.toml").replace("c.jsonl", "part.jsonl"),
        )
    };
    let line = "tune c.jsonl --detector part.toml --max-fpr 5";
    assert!(
        (962.0..962.1)
            .contains(&without(30).json(line)["threshold"].as_f64().unwrap())
    );
    without(50).refuses(line, &["failed on 50 benign"]);
    let sides = &dir
        .json("compare c.jsonl --detector d.toml --detector part.toml")["detectors"];
    assert!(
        sides[0]["scores"].is_object()
            && sides[0]["scores"] == sides[1]["scores"]
    );
}

/// Tunes for 5% on 90 low benign scores, 10 that are `top`, and some attacks.
fn threshold_over(top: f64, attacks: &[f64]) -> Result<f64, String> {
    let low = (0..90).map(|step| top.min(1.0) - 0.5 + f64::from(step) / 1e3);
    let benign = low.chain([top; 10]).map(|score| (score, Label::Benign));
    let attacks = attacks.iter().map(|&score| (score, Label::Malicious));
    let sample = |(number, (score, label)): (usize, (f64, Label))| {
        Sample::new("", score.to_string())
            .labelled(label)
            .in_cluster(&number.to_string())
    };
    let samples =
        Vec::from_iter(benign.chain(attacks).enumerate().map(sample));
    match tune::Plan::new(5.0).run(&Reading, samples, &Options::default()) {
        Ok(measured) => Ok(measured.summary.threshold.unwrap()),
        Err(error) => Err(error.to_string()),
    }
}

#[test]
fn a_threshold_that_could_never_fire_is_refused() {
    for (top, attacks) in [
        (1.0, &[][..]),
        (1.0, &[1.0]),
        (100.0, &[]),
        (5.0, &[]),
        (0.0, &[]),
        (0.9, &[0.2, 0.9]),
    ] {
        let refusal = threshold_over(top, attacks).unwrap_err();
        assert!(refusal.contains("no threshold meets"), "{refusal}");
    }
    for (top, attacks, end) in
        [(0.9, &[][..], 1.0), (0.999_999, &[], 1.0), (5.0, &[6.0], 6.0)]
    {
        let threshold = threshold_over(top, attacks).unwrap();
        assert!(top < threshold && threshold <= end, "{threshold}");
    }
}

#[test]
fn a_threshold_is_validated_on_new_benign_texts_alone() {
    let dir = scored();
    let rows = dir.read("c.jsonl");
    let rows = Vec::from_iter(rows.lines().map(|row| format!("{row}\n")));
    dir.write("first.jsonl", rows[..500].concat())
        .write("second.jsonl", rows[400..600].concat());
    assert_has(
        &dir.json(
            "tune first.jsonl --detector d.toml --max-fpr 5 \
             --validate second.jsonl",
        ),
        json!({"validation": {"benign": rate(100, 100)}, "validation_overlaps": 100}),
    );
}
