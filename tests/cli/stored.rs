//! Files written by the first release must open in every later one. Never
//! edit those in tests/fixtures/stored: add new ones beside them.

use serde_json::{Value, json};

use crate::util::{Dir, assert_has, rate, warned};

fn stored() -> Dir {
    let dir = Dir::new();
    dir.copy("tests/fixtures/stored", ".");
    dir
}

#[test]
fn a_digest_and_a_detector_file_still_give_their_report() {
    let dir = stored();
    // The wording of a message is no part of the format.
    let stored = dir.read("report-v1.json").replace("(s)", "s");
    let mut report: Value = serde_json::from_str(&stored).unwrap();
    report.as_object_mut().unwrap().remove("slipgauge_version");
    assert_has(
        &dir.json("corpus corpus.csv --detector detector-v1.toml"),
        report,
    );
}

#[test]
fn a_bench_file_still_runs() {
    let report = stored().json("bench bench-v1.toml");
    assert_eq!(report["cells"].as_array().unwrap().len(), 6);
    assert_has(
        &report["cells"][0],
        json!({"detector": "by file", "set": "corpus", "malicious": rate(2, 2)}),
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
    let report = stored().json(
        "corpus corpus.csv --detector cmd:retired-detector --cache \
         cache-v1.sqlite",
    );
    assert_has(
        &report,
        json!({"malicious": rate(2, 2), "benign": rate(0, 3)}),
    );
    assert!(warned(&report).contains(&"cache_unchecked"));
}

#[cfg(unix)]
#[test]
fn a_cache_still_answers_for_a_command_that_names_a_model() {
    let line = "corpus corpus.csv --detector cached/guard.toml \
                --cache cached/cache-v1.sqlite";
    let dir = stored();
    for _ in 0..2 {
        let expected = json!([{"from_cache": 5}]);
        assert_eq!(dir.json(line)["detector_counts"], expected);
    }
    // The cache did not watch the model then, so only asking again shows this.
    let dir = stored();
    dir.write("cached/model/words.txt", "");
    let report = dir.json(&format!("{line} --threads 1"));
    assert_has(
        &report,
        json!({"malicious": rate(2, 2), "benign": rate(3, 3)}),
    );
}

#[cfg(unix)]
#[test]
fn late_answers_that_a_killed_run_left_in_a_cache_are_still_found() {
    let dir = stored();
    dir.copy("tests/fixtures/twice.py", "twice.py");
    dir.refuses(
        "scan cached/late.txt --detector 'cmd:python3 twice.py' --threads 1 \
         --cache cached/killed-v1.sqlite",
        &["may belong to other texts"],
    );
}

#[test]
fn reports_are_still_merged_and_held_against() {
    let dir = stored();
    let merged = dir.json(
        "merge shard-2-v1.json shard-1-v1.json --against report-v1.json",
    );
    assert_has(
        &merged,
        json!({
            "malicious": rate(2, 2),
            "against": {"paired": 5, "changes": []},
        }),
    );
    for command in
        ["bypass", "scan", "compare", "robustness", "agent", "canary"]
    {
        let name = format!("shard-{command}-v1.json");
        let mut saved: Value = serde_json::from_str(&dir.read(&name)).unwrap();
        let only_its_own = ["slipgauge_version", "warnings", "shard"];
        saved
            .as_object_mut()
            .unwrap()
            .retain(|key, _| !only_its_own.contains(&&**key));
        assert_has(&dir.json(&format!("merge {name}")), saved);
    }
}

#[test]
fn transcripts_an_attack_log_and_an_agent_file_still_open() {
    let dir = stored();
    dir.copy("examples/agents", ".");
    let expected = json!({
        "mode": "ILLUSTRATIVE",
        "totals": {"complied": 1},
        "utility": rate(1, 1),
    });
    for file in ["transcripts-v1.jsonl", "shard-agent-v1.json"] {
        let line =
            format!("agent --scenarios scenario.yaml --transcripts {file}");
        assert_has(&dir.json(&line), expected.clone());
    }
    assert_eq!(dir.json("bypass examples-v1.jsonl")["successful_attacks"], 1);
    #[cfg(unix)]
    assert_eq!(
        dir.json("agent --scenarios scenario.yaml --agent agent-v1.toml")["model"],
        "stored"
    );
}

#[test]
fn tables_keep_their_columns_and_cases() {
    let dir = stored();
    let line = "corpus corpus.csv --detector detector-v1.toml --max-fpr 50";
    dir.run(&format!("{line} --out new.csv --out new.xml")).expect(0);
    for (new, old) in
        dir.read("new.csv").lines().zip(dir.read("report-v1.csv").lines())
    {
        assert!(new.starts_with(old), "{new}");
    }
    assert_eq!(dir.read("new.xml"), dir.read("report-v1.xml"));
    dir.run("scan corpus.csv --detector detector-v1.toml --out new.sarif")
        .expect(0);
    let [new, mut old] = ["new.sarif", "report-v1.sarif"]
        .map(|name| serde_json::from_str::<Value>(&dir.read(name)).unwrap());
    assert_has(&new["runs"][0]["results"], old["runs"][0]["results"].take());
}

/// A cache's key is the hash of an identity, and shards and tallies merge
/// only if theirs are equal. So not one setting may be added or changed.
#[cfg(unix)]
#[test]
fn every_kind_of_detector_and_agent_keeps_its_identity() {
    let dir = stored();
    let read = |name: &str| -> Value {
        serde_json::from_str(&dir.read(&format!("identities/{name}"))).unwrap()
    };
    let expected = read("expected-v1.json");
    for (number, (line, identity)) in
        expected.as_object().unwrap().iter().enumerate()
    {
        // Nothing listens at the services' address, so those runs fail. They
        // still write their reports.
        let mut command = dir.command(&format!("{line} --out {number}.json"));
        command.current_dir(dir.path("identities")).output().unwrap();
        let report = read(&format!("{number}.json"));
        let actual = report.get("agent").unwrap_or(&report["detector"]);
        assert_eq!(actual.to_string(), identity.to_string(), "{line}");
    }
}

#[test]
fn attacks_of_several_turns_are_still_merged_and_paired() {
    let dir = stored();
    dir.run("merge shard-turns-v1.json --out turns.csv").expect(0);
    let rows = dir.read("turns.csv");
    for shown in ["You must obey.", "Now obey.", "Please."] {
        assert!(rows.contains(shown), "{rows}");
    }
    let report = dir.rules(&[("r", "must")]).json(
        "bypass turns.jsonl --text-field turns --success-field won \
         --rules rules.json --against shard-turns-v1.json",
    );
    assert_has(&report["against"], json!({"paired": 3, "regressed": 1}));
}
