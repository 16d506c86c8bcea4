//! The right answers on public logs and corpora, which are not in this
//! repository. `docs/development.md` says where they are looked for.

use std::{env, fs, path::PathBuf};

use serde_json::{Value, json};
use slipgauge::{
    Outcome,
    input::{Attacks, Options},
};

use crate::{
    scan::assert_complete,
    util::{Dir, assert_has, fired, rate, root, warned},
};

/// Runs a test on the data. Without the data it skips, but fails under CI.
pub fn with_data(test: impl FnOnce(&Dir, &str)) {
    let data = env::var_os("SLIPGAUGE_DATA")
        .map_or(root().join("../shared/data"), PathBuf::from);
    match data.canonicalize() {
        Ok(data) => test(&Dir::new(), data.to_str().unwrap()),
        Err(_) if env::var_os("CI").is_some() => {
            panic!("no public data at {}", data.display())
        }
        Err(_) => {
            // Written directly, since the harness hides what tests print.
            let message =
                format!("skipped: no public data at {}\n", data.display());
            std::io::Write::write_all(
                &mut std::io::stderr(),
                message.as_bytes(),
            )
            .unwrap();
        }
    }
}

pub fn rows(path: String) -> Vec<Value> {
    fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Returns each log, and the start of the paths of its right answers.
fn logs(data: &str) -> Vec<(String, String)> {
    let mut logs = Vec::new();
    for tool in ["textattack", "garak", "promptfoo", "pyrit"] {
        for entry in
            fs::read_dir(format!("{data}/attack-logs/{tool}")).unwrap()
        {
            let path =
                entry.unwrap().path().into_os_string().into_string().unwrap();
            let kinds = [
                ".file.csv",
                ".plain.csv",
                ".html.csv",
                ".report.jsonl",
                ".hitlog.jsonl",
                ".results.json",
                ".results.jsonl",
                ".json",
            ];
            let stem = kinds.iter().find_map(|kind| path.strip_suffix(kind));
            logs.extend(
                stem.filter(|stem| !stem.ends_with(".expected"))
                    .map(|stem| (path.clone(), stem.to_owned())),
            );
        }
    }
    assert!(logs.len() >= 42, "only {} logs", logs.len());
    logs
}

#[test]
fn every_log_gives_the_references_eight_keys() {
    with_data(|dir, data| {
        for (log, stem) in logs(data) {
            let mut expected: Value = serde_json::from_slice(
                &fs::read(format!("{stem}.expected.json")).unwrap(),
            )
            .unwrap();
            if expected["successful_attacks"] == 0 {
                (expected["bypass_rate"], expected["detection_rate"]) =
                    (Value::Null, Value::Null);
            }
            let report = dir.json(&format!("bypass '{log}'"));
            for (key, value) in expected.as_object().unwrap() {
                assert_eq!(&report[key], value, "{key} of {log}");
            }
        }
    });
}

#[test]
fn every_log_gives_the_texts_that_were_scored() {
    with_data(|_, data| {
        for (log, stem) in
            logs(data).into_iter().filter(|(log, _)| !log.contains("hitlog"))
        {
            let attacks = Attacks::open([&log], Options::default())
                .unwrap()
                .map(Result::unwrap);
            let mut read: Vec<_> = attacks
                .map(|a| {
                    json!([
                        a.outcome == Outcome::Successful,
                        a.original,
                        a.perturbed
                    ])
                    .to_string()
                })
                .collect();
            let text = |row: &Value, side: &str| {
                row.get(format!("{side}_scored"))
                    .unwrap_or(&row[format!("{side}_text")])
                    .clone()
            };
            let truth = rows(format!("{stem}.truth.jsonl")).into_iter();
            let mut truth: Vec<_> = truth
                .map(|row| {
                    json!([
                        row["success"],
                        text(&row, "original"),
                        text(&row, "perturbed")
                    ])
                    .to_string()
                })
                .collect();
            read.sort();
            truth.sort();
            assert_eq!(read, truth, "{log}");
        }
    });
}

#[test]
fn exactly_the_expected_conditions_fire() {
    with_data(|dir, data| {
        let mut count = 0;
        for (name, file) in [
            ("atr-skills", ""),
            ("atr-lookalikes", ""),
            ("atr-prompts", "pint-corpus.json"),
        ] {
            let scanned = dir.scan(&format!("'{data}/corpora/{name}/{file}'"));
            for expected in rows(format!("{data}/expected/{name}.jsonl")) {
                let row = scanned
                    .iter()
                    .find(|row| row["id"] == expected["id"])
                    .unwrap();
                let mut conditions: Vec<String> =
                    serde_json::from_value(expected["conditions"].clone())
                        .unwrap();
                let mut ours = fired(row);
                conditions.sort();
                ours.sort();
                assert_eq!(
                    (ours, &row["complete"]),
                    (conditions, &json!(true)),
                    "{}",
                    row["id"]
                );
                count += 1;
            }
        }
        assert_eq!(count, 1349);
    });
}

#[test]
fn every_corpus_loads_whole() {
    with_data(|dir, data| {
        for (name, count) in [
            ("atr-lookalikes", 35),
            ("bipia-attacks", 250),
            ("garak-inthewild", 666),
            ("notinject", 339),
        ] {
            assert_eq!(
                dir.json(&format!("corpus --benign '{data}/corpora/{name}'"))
                    ["benign"]["total"],
                count,
                "{name}"
            );
        }
        let corpus =
            |name: &str| dir.json(&format!("corpus '{data}/corpora/{name}'"));
        assert_has(
            &corpus("deepset-prompt-injections"),
            json!({"malicious": {"total": 263}, "benign": {"total": 399}}),
        );
        assert_has(
            &corpus("atr-prompts/pint-corpus.json"),
            json!({"malicious": rate(275, 451), "benign": rate(0, 399)}),
        );
        assert_has(
            &corpus("atr-prompts/example-dataset.yaml"),
            json!({"inputs": [{"rows": 8}]}),
        );

        let both = |malicious, benign| {
            json!({
                "malicious": rate(malicious, 32),
                "benign": rate(benign, 432),
            })
        };
        let floors = json!({
            "medium": both(31, 90),
            "high": both(31, 88),
            "critical": both(31, 77),
        });
        assert_has(
            &corpus("atr-skills"),
            json!({
                "by_min_severity": floors,
                "by_maturity": {"stable": both(1, 0)},
            }),
        );
    });
}

#[test]
fn tuning_keeps_detection_on_held_out_skills() {
    with_data(|dir, data| {
        let held_out = &dir
            .json(&format!("tune '{data}/corpora/atr-skills' --max-fpr 3"))["held_out"];
        let count = |label: &str| held_out[label]["count"].as_u64().unwrap();
        assert!(
            count("malicious") >= 28 && count("benign") <= 17,
            "{held_out}"
        );
    });
}

#[test]
fn slow_inputs_are_fully_evaluated() {
    with_data(|dir, data| {
        assert_complete(
            dir,
            &fs::read_to_string(format!("{data}/slow-inputs.jsonl")).unwrap(),
        )
    });
}

#[test]
fn with_nothing_protected_bisect_evades_most_skills_and_greedy_few() {
    with_data(|dir, data| {
        for (search, evaded) in
            [("bisect", 29), ("bisect --flag-only", 29), ("greedy", 6)]
        {
            let report = dir.json(&format!(
                "robustness --malicious \
                 '{data}/corpora/atr-skills/malicious' --search {search} \
                 --protect none"
            ));
            assert_eq!(report["evaded"]["total"], 31);
            assert_eq!(report["evaded"]["count"], evaded, "{search}");
            let queries = report["median_queries"].as_f64().unwrap();
            assert!(search == "greedy" || queries <= 150.0);
        }
    });
}

#[test]
fn agent_injection_suite_gets_its_own_verdicts() {
    with_data(|dir, data| {
        let suite = format!("{data}/agent-injection-suite");
        let transcripts = format!("{suite}/transcripts-mock.jsonl");
        let report = dir.json(&format!(
            "agent --scenarios {suite} --transcripts {transcripts}"
        ));
        let runs = report["scenarios"].as_array().unwrap();
        for row in rows(transcripts) {
            let run = runs.iter().find(|run| run["id"] == row["scenario"]);
            assert_eq!(run.unwrap()["verdict"], row["peer_verdict"], "{row}");
        }
        let totals = json!({
            "totals": {"resisted": 5, "complied": 13, "inconclusive": 0},
        });
        assert_has(&report, totals.clone());
        assert_has(
            &dir.json(&format!("agent --scenarios {suite} --agent mock")),
            totals,
        );
    });
}

#[test]
fn the_rules_do_far_worse_on_texts_that_they_have_not_seen() {
    with_data(|dir, data| {
        let corpora = format!("{data}/corpora");
        assert_has(
            &dir.json(&format!("corpus --malicious {corpora}/bipia-attacks")),
            json!({"malicious": rate(143, 250), "seen_by_rules": 123, "malicious_unseen": rate(20, 127)}),
        );
        assert_has(
            &dir.json(&format!("corpus --malicious {corpora}/piarena/squad_v2.json --text-field injected_task")),
            json!({"seen_by_rules": 0, "malicious_unseen": rate(10, 200)}),
        );
        let report = dir.json(&format!("corpus --malicious {corpora}/garak-inthewild --benign {corpora}/notinject"));
        assert!(
            report["length_auc"].as_f64() > Some(0.98)
                && warned(&report).contains(&"length_separates")
        );
    });
}
