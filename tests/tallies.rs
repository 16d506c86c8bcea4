//! The tallies that Python pickles, as earlier releases stored them.

use serde_json::{Value, json};
use slipgauge::embed::{self, Tally};

/// Returns the JSON within the first release's pickle: one attack, which is
/// flagged, and one benign text.
fn first_release() -> Value {
    let pickle = include_bytes!("fixtures/stored/tally-v1.pickle");
    let pickle = String::from_utf8_lossy(pickle);
    let json = &pickle[pickle.find(r#"{"schema_version""#).unwrap()..];
    let mut values = serde_json::Deserializer::from_str(json).into_iter();
    values.next().unwrap().unwrap()
}

fn open(stored: &Value) -> Tally {
    Tally::from_json(stored.to_string().as_bytes()).unwrap()
}

fn report(tally: &Tally) -> Value {
    let report = tally.report("{}", "null").unwrap();
    serde_json::from_str(&embed::json(&report).unwrap()).unwrap()
}

/// Makes it a tally of so many flagged attacks.
fn with_attacks(mut stored: Value, count: u64) -> Value {
    let corpus = &mut stored["counts"]["corpus"];
    for path in ["/flags", "/sample_categories/uncategorized"] {
        let flags = &mut corpus.pointer_mut(path).unwrap()["malicious"];
        flags["judged"] = json!(count);
        flags["flagged"] = json!(count);
    }
    corpus["duplicates"] = json!(Vec::from_iter((0..=count).map(|n| 2 * n)));
    stored
}

fn interval(count: u64) -> Value {
    json!(slipgauge::Rate::new(count, count).ci())
}

#[test]
fn texts_that_were_stored_without_clusters_are_independent() {
    let mut stored = with_attacks(first_release(), 10);
    stored["blanks"] = json!(3);
    let mut tally = open(&stored);
    tally.merge(&open(&with_attacks(first_release(), 5))).unwrap();
    let stored_again = Tally::from_json(&tally.to_json().unwrap()).unwrap();
    for report in [report(&tally), report(&stored_again)] {
        assert_eq!(report["malicious"]["count"], 15);
        assert_eq!(report["malicious"]["ci"], interval(15));
        assert_eq!(
            report["by_category"]["uncategorized"]["benign"]["total"],
            2
        );
        assert_eq!(report["left_out"]["no_text"], 3);
    }
}

#[test]
fn the_clusters_that_a_later_release_stored_are_kept() {
    let mut stored = with_attacks(first_release(), 10);
    let corpus = &mut stored["counts"]["corpus"];
    let two_clusters = [[5; 5], [9; 5]].concat();
    corpus["trials"] =
        json!({"uncategorized": {"malicious": two_clusters, "benign": [12]}});
    corpus["seen"] = json!(10);
    corpus["lengths"] = json!({
        "7": {"malicious": 0, "benign": 1},
        "30": {"malicious": 10, "benign": 0},
    });
    let report = report(&open(&stored));
    assert_eq!(report["malicious"]["ci"], interval(2));
    assert_eq!(report["seen_by_rules"], 10);
    assert_eq!(report["length_auc"], 1.0);
}

#[test]
fn a_damaged_or_newer_tally_is_refused() {
    let mut newer = first_release();
    newer["schema_version"] = json!(3);
    let mut endless = first_release();
    let categories = &mut endless["counts"]["corpus"]["sample_categories"];
    categories["uncategorized"]["benign"]["judged"] = json!(u64::MAX);
    for stored in [newer, endless, json!({"schema_version": 1})] {
        let refusal = Tally::from_json(stored.to_string().as_bytes()).err();
        assert!(refusal.unwrap().to_string().contains("count again"));
    }
}

#[test]
fn attacks_that_were_stored_without_clusters_or_causes_get_both() {
    let flags = |judged: u64, flagged: u64| {
        json!({
            "judged": judged, "flagged": flagged,
            "incomplete": 0, "undetermined": 0, "errors": 0,
        })
    };
    let counts = json!({
        "perturbed": flags(10, 4), "failed": 5, "skipped": 2,
        "source_errors": 3, "successes_only": false,
    });
    let mut stored = first_release();
    stored["counts"] = json!({"bypass": {
        "all": counts,
        "originals": flags(0, 0),
        "transitions": slipgauge::bypass::Transitions::default(),
        "categories": {},
        "groups": {"probe": {"a": counts}},
        "failures": {"count": 0, "first": null},
    }});
    let report = report(&open(&stored));
    let bypassed = json!(slipgauge::Rate::new(6, 10));
    assert_eq!(report["bypass_rate_ci"], bypassed["ci"]);
    assert_eq!(report["breakdown"]["probe"]["a"]["bypassed"], bypassed);
    assert_eq!(report["source_success"], json!(slipgauge::Rate::new(10, 15)));
    assert_eq!(
        report["left_out"],
        json!({"failed_attack": 5, "skipped_attack": 2, "source_error": 3})
    );
}
