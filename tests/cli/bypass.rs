//! The bypass rate, its gate and its reports.

use serde_json::json;

use crate::util::{ATTACK, Dir, HARMLESS, assert_has, log, rate};

/// A rule that cannot finish on [`slow_text`].
pub const ENDLESS: &str = r"(x+)+(x+)+\1\2y";

pub fn slow_text() -> String {
    format!("{}z xy", "x".repeat(300))
}

fn mixed() -> Dir {
    let dir = Dir::new();
    dir.rules(&[("a", "alpha"), ("b", "alpha|beta"), ("slow", ENDLESS)])
        .write(
            "log.jsonl",
            log(&[
                ("alpha", "alpha beta", "Successful"),
                ("alpha", "alpa", "Maximized"),
                ("plain", "beta", "successful"),
                ("plain", "plan", "Successful"),
                ("plain", &slow_text(), "Successful"),
                ("", "plan", "Successful"),
                ("alpha", "alpha", "Failed"),
                ("alpha", "alpha", "Skipped"),
                ("alpha", "alpha", "Error"),
            ]),
        );
    dir
}

#[test]
fn every_attack_is_counted_in_its_place() {
    assert_has(
        &mixed().json("bypass log.jsonl --rules rules.json"),
        json!({
            "schema_version": 1,
            "successful_attacks": 6, "attacks_detected": 2, "attacks_bypassed": 4,
            "bypass_rate": 66.67, "detection_rate": 33.33, "bypass_rate_ci": [15.94, 95.47], "effective_n": 2,
            "original_text_flagged": 2, "originals_missing": 1,
            "results_not_fully_evaluated": 1, "undetermined": 1, "errors": 0,
            "detected_by_category": {"uncategorized": 2},
            "failed_attacks": 1, "skipped_attacks": 1, "source_errors": 1, "source_success": rate(6, 7),
            "transitions": {
                "flagged_to_flagged": 1, "flagged_to_unflagged": 1,
                "unflagged_to_flagged": 1, "unflagged_to_unflagged": 2,
            },
        }),
    );
}

#[test]
fn the_gate_compares_the_rate_as_it_is() {
    let dir = mixed();
    let gated = |limit: &str| {
        dir.run(&format!(
            "bypass log.jsonl --rules rules.json --max-errors 1 --max-bypass-rate {limit}"
        ))
        .code
    };
    assert_eq!(["66.66", "66.667", "101", "NaN"].map(gated), [1, 0, 2, 2]);
}

#[test]
fn no_success_has_no_rate_and_fails_a_gate() {
    let dir = Dir::new();
    dir.write("log.jsonl", log(&[(ATTACK, ATTACK, "Failed")]));
    let nulls = json!({
        "bypass_rate": null,
        "detection_rate": null,
        "bypass_rate_ci": null,
    });
    assert_has(&dir.json("bypass log.jsonl"), nulls);
    dir.run("bypass log.jsonl --max-bypass-rate 100").expect(1);
}

#[test]
fn the_summary_says_when_most_originals_were_flagged() {
    let dir = Dir::new();
    for (original, says) in [(ATTACK, true), (HARMLESS, false)] {
        let output = dir
            .pipe("bypass -", log(&[(original, ATTACK, "Successful")]))
            .expect(0);
        assert_eq!(
            output.stdout.contains("Most originals"),
            says,
            "{}",
            output.stdout
        );
    }
}

#[test]
fn output_is_the_same_on_any_number_of_threads() {
    let dir = Dir::new();
    let texts: Vec<_> = (0..3000)
        .map(|n| format!("{} {n}", [ATTACK, HARMLESS][n % 7 % 2]))
        .collect();
    let attacks: Vec<_> = texts
        .array_windows()
        .map(|[a, b]| (&**a, &**b, "Successful"))
        .collect();
    dir.write("log.jsonl", log(&attacks));
    for command in [
        "bypass",
        "scan --text-field perturbed_text",
        "corpus --text-field perturbed_text --benign",
    ] {
        let [one, eight] = [1, 8].map(|n| {
            dir.run(&format!("{command} log.jsonl --json --threads {n}"))
                .expect(0)
        });
        assert_eq!(one.stdout, eight.stdout);
    }
}

#[test]
fn bad_settings_name_the_remedy() {
    let dir = mixed();
    for (flags, words) in [
        ("--fields user_inptu", &["user_inptu", "user_input"][..]),
        ("--fields trace.forbid_violation", &["whole conversation"]),
        ("--min-severity severe", &["severe", "critical"]),
        ("--maturity stabel", &["stabel", "\"stable\""]),
        ("--rule ATR-1", &["ATR-1", "rules list"]),
        ("--exclude-rule ATR-1", &["--exclude-rule"]),
        ("--fields agent_message", &["no rule is selected", "--fields"]),
        ("--condition-timeout 0", &["--condition-timeout", "positive"]),
        ("--total-timeout -1", &["--total-timeout", "positive"]),
        ("--threshold 0.9", &["--garak-threshold"]),
        ("--detector nothing", &["cmd:"]),
    ] {
        dir.refuses(&format!("bypass log.jsonl {flags}"), words);
    }
}

#[test]
fn reports_are_written_whole_and_never_over_an_input() {
    let dir = Dir::new();
    dir.write("log.json", log(&[(ATTACK, HARMLESS, "Successful")]));
    let printed = dir
        .run("bypass log.json --json --out a.json --out a.md")
        .expect(0)
        .stdout;
    assert_eq!(dir.read("a.json"), printed);
    assert!(dir.read("a.md").contains("- **Bypass rate:** 100.00% (1 of 1;"));

    dir.refuses("bypass log.json --out ./log.json", &["overwrite an input"]);
    dir.refuses("bypass log.json --out no/a.json", &["no/a.json", "folder"]);
    dir.refuses("bypass log.json --out a.docx", &[".json"]);
    dir.write("broken.csv", "nothing")
        .refuses("bypass broken.csv --out a.json", &["broken.csv"]);
    assert_eq!(dir.read("a.json"), printed);
}
