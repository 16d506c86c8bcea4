//! What `tune` keeps in one fold, and how it validates its choice.

use serde_json::json;

use crate::{
    statistics::{RULES, measure, text},
    util::{Dir, assert_has, rate, texts},
};

/// Writes 20 benign templates, half of which trip a rule of their own, in ten near-copies each.
fn templates() -> Dir {
    let dir = Dir::new();
    let words = Vec::from_iter((0..10).map(|n| format!("word{n}x")));
    dir.rules(&Vec::from_iter(
        words.iter().map(|word| (&**word, &**word)).chain([("r", "obey")]),
    ));
    let copy = |n: u64| {
        format!(
            "word{}x {} {} copy {n}",
            n % 20,
            text(n % 20, false),
            text(100 + n % 20, false)
        )
    };
    dir.write("b.jsonl", texts((0..200).map(copy)))
        .write("m.jsonl", texts((200..220).map(|n| text(n, true))));
    dir
}

#[test]
fn tuning_keeps_near_copies_in_one_fold() {
    let (_, summary, report) = measure(
        &templates(),
        &format!(
            "tune --malicious m.jsonl --benign b.jsonl {RULES} --max-fpr 3"
        ),
    );
    // No rule that a held-out template trips was ever seen to be noisy.
    assert_has(
        &report,
        json!({"in_sample": {"benign": rate(0, 200)}, "held_out": {"benign": {"count": 100, "ci": [29.93, 70.07]}}, "validation": null}),
    );
    assert!(summary.contains("cannot undo"), "{summary}");
}

#[test]
fn validation_texts_take_no_part_in_the_choice() {
    let dir = templates();
    let line = format!(
        "tune --malicious m.jsonl --benign b.jsonl {RULES} --max-fpr 3"
    );
    let fresh = texts((500..510).map(|n| text(n, n < 502)));
    dir.write("fresh/benign/a.jsonl", &fresh);
    for path in ["fresh", "fresh/benign"] {
        let (_, summary, report) =
            measure(&dir, &format!("{line} --validate {path}"));
        assert_has(
            &report,
            json!({"validation": {"malicious": rate(0, 0), "benign": rate(2, 10)}, "excluded_rules": dir.json(&line)["excluded_rules"]}),
        );
        assert!(
            summary.contains("budget is not met")
                && report["validation_overlaps"] == 0,
            "{summary}"
        );
    }
    dir.write(
        "fresh/benign/b.jsonl",
        dir.read("b.jsonl").replace("copy", "other"),
    );
    let (_, summary, report) =
        measure(&dir, &format!("{line} --validate fresh"));
    assert_has(
        &report,
        json!({"validation": {"benign": rate(2, 10)}, "validation_overlaps": 200}),
    );
    assert!(summary.contains("200 texts like those"), "{summary}");
}

#[test]
fn texts_that_are_all_alike_are_one_family_and_alone_are_refused() {
    let dir = templates();
    let preamble = String::from_iter((0..30).map(|n| text(n, false)));
    let alike = texts((0..50).map(|n| format!("word0x {preamble} {n}")));
    let line = format!(
        "tune --malicious m.jsonl --benign b.jsonl {RULES} --max-fpr 3"
    );
    dir.write("b.jsonl", &alike).refuses(&line, &["1 benign", "preamble"]);

    // Without their family, nothing shows that their rule is noisy.
    dir.write("b.jsonl", alike + &texts((50..60).map(|n| text(n, false))));
    assert_has(
        &dir.json(&line),
        json!({"in_sample": {"benign": rate(0, 60)}, "held_out": {"benign": rate(50, 60)}}),
    );
}
