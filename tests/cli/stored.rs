//! Files written by the first release must open in every later one. Never
//! edit those in tests/fixtures/stored: add new ones beside them.

use serde_json::{Value, json};

use crate::util::{Dir, assert_has, rate};

fn stored() -> Dir {
    let dir = Dir::new();
    dir.copy("tests/fixtures/stored", ".");
    dir
}

#[test]
fn a_digest_and_a_detector_file_still_give_their_report() {
    let dir = stored();
    let mut report: Value =
        serde_json::from_str(&dir.read("report-v1.json")).unwrap();
    report.as_object_mut().unwrap().remove("slipgauge_version");
    assert_has(
        &dir.json("corpus corpus.csv --detector detector-v1.toml"),
        report,
    );
}

#[test]
fn a_measurement_still_opens() {
    assert_has(
        &stored().json("rules fp-summary measurement-v1.json"),
        json!({"sample_count": 3, "fired": 1}),
    );
}

#[test]
fn a_cache_still_answers_for_its_detector() {
    // The command no longer exists, so only the cache can answer.
    let report = stored().json("corpus corpus.csv --detector cmd:retired-detector --cache cache-v1.sqlite");
    assert_has(
        &report,
        json!({"malicious": rate(2, 2), "benign": rate(0, 3)}),
    );
}
