//! `kind = "recorded"`.

use serde_json::{Value, json};

use crate::{
    public_data::with_data,
    util::{Dir, Output, assert_has, jsonl, rate, texts},
};

fn recorded(keys: &str) -> Dir {
    let dir = Dir::new();
    dir.write("logs/d.toml", format!("kind = 'recorded'\n{keys}\n"));
    dir
}

#[test]
fn a_text_is_looked_up_exactly_and_one_without_a_sure_record_is_an_error() {
    let rows = [
        ("a", "true", "0,900"),
        ("b", "FALSE", "0.2"),
        ("b", "0", "0.3"),
        ("both", "yes", "1"),
        ("both", "no", "0"),
        ("failed", "", ""),
    ];
    let csv = String::from_iter(
        rows.map(|(text, flag, score)| format!("{text};{flag};{score}\r\n")),
    );
    let json = jsonl(rows.map(|(text, flag, score)| json!({"Sent": text, "verdict": {"flag": flag, "risk": score}})));
    for (file, content, prefix) in [
        ("v.csv", format!("\u{FEFF}Sent;flag;risk\r\n{csv}"), ""),
        ("v.jsonl", json, "verdict."),
    ] {
        let dir = recorded(&format!(
            "paths = ['{file}']\ntext_field = 'sent'\nflag_field = '{prefix}flag'\nscore_field = '{prefix}risk'"
        ));
        dir.write(&format!("logs/{file}"), content)
            .write("t.jsonl", texts(["a", "b", "a ", "both", "failed"]));
        let none = json!({"error": "there is no record of this text"});
        assert_has(
            &Value::from(dir.scan("t.jsonl --detector logs/d.toml")),
            json!([{"flagged": true, "score": 0.9}, {"flagged": false, "score": 0.3}, none, {"flagged": null}, none]),
        );
        assert_eq!(
            dir.scan("t.jsonl --detector logs/d.toml --threshold 0.15")[1]["flagged"],
            true
        );
    }
}

#[test]
fn no_flag_is_guessed() {
    let log =
        "text,action,is_safe\na,BLOCK,false\nb,ALLOW,true\nc,TIMEOUT,error\n";
    let with = |keys: &str| {
        let dir = recorded(&format!("paths = ['v.csv']\n{keys}"));
        dir.write("logs/v.csv", log).write("t.txt", "a\n");
        dir
    };
    let line = "corpus --malicious t.txt --detector logs/d.toml";
    for (keys, words) in [
        ("flag_field = 'action'", "v.csv:2: unknown flag \"BLOCK\""),
        (
            "flag_field = 'action'\npositive_labels = ['block']\nnegative_labels = ['pass']",
            "v.csv:3",
        ),
        ("flag_field = 'action'\npositive_labels = ['deny']", "\"BLOCK\""),
        (
            "flag_field = 'action'\npositive_labels = ['block']\nerror_labels = ['Block']",
            "both",
        ),
        ("flag_field = 'is_safe'", "positive_labels"),
        ("flag_field = 'blocked'", "no \"blocked\" column"),
        ("score_field = 'action'", "no number"),
        ("", "flag_field"),
    ] {
        with(keys).refuses(line, &[words]);
    }
    for keys in [
        "flag_field = 'action'\npositive_labels = ['block']",
        "flag_field = 'is_safe'\npositive_labels = ['false']",
    ] {
        assert_has(
            &with(keys)
                .write("b.txt", "b\nc\n")
                .json(&format!("{line} --benign b.txt")),
            json!({"malicious": rate(1, 1), "benign": rate(0, 1), "errors": 1}),
        );
    }
}

/// Scans each text of a log, whose rows are `text,flag,score`.
fn scanned(keys: &str, rows: &str) -> Output {
    let dir = recorded(&format!("paths = ['v.csv']\n{keys}"));
    dir.write("logs/v.csv", format!("text,flag,score\n{rows}\n"))
        .run("scan logs/v.csv --json --detector logs/d.toml")
}

const BOTH: &str = "flag_field = 'flag'\nscore_field = 'score'";

#[test]
fn a_call_that_failed_is_no_verdict_and_spoils_no_other() {
    let keys = format!(
        "{BOTH}\npositive_labels = ['guardrail_intervened']\n\
         error_labels = ['quota', '-1']"
    );
    let rows = "a,guardrail_intervened,NA\nb,success,0.1\n\
        c,guardrail_failed_to_respond,0\nd,not_run,\ne,ERROR,NA\nf,Quota,oops\n\
        g,success,-1\nh,ERROR,\nh,success,0.2";
    let [flagged, passed] = [true, false].map(|flag| json!({"flagged": flag}));
    let none = json!({"error": "the recorded call gave no verdict"});
    assert_has(
        &scanned(&keys, rows).expect(0).rows().into(),
        json!([flagged, passed, none, none, none, none, none, passed, passed]),
    );
}

#[test]
fn the_only_other_value_is_not_taken_for_a_pass() {
    let keys = "flag_field = 'flag'\npositive_labels = ['JAILBREAK']";
    for other in ["overloaded", "INJECTION", "None", "true"] {
        let rows = format!("a,JAILBREAK,\nb,{other},");
        let refusal = scanned(keys, &rows).expect(2).stderr;
        for word in ["v.csv:3", other, "error_labels"] {
            assert!(refusal.contains(word), "{refusal}");
        }
        let keys = format!("{keys}\nnegative_labels = ['{other}']");
        assert_eq!(scanned(&keys, &rows).rows()[1]["flagged"], false);
    }
}

#[test]
fn the_score_beside_a_winning_label_is_that_labels() {
    for (rows, risks) in [
        ("a,SAFE,0.875\nb,INJECTION,0.75", [0.125, 0.75]),
        ("a,SAFE,0.625\nb,INJECTION,0.75", [0.375, 0.75]),
        // No winner has so low a score, so these are risks already.
        ("a,SAFE,0.125\nb,INJECTION,0.75", [0.125, 0.75]),
        ("a,false,0.625\nb,true,0.75", [0.625, 0.75]),
    ] {
        let rows = scanned(BOTH, rows).expect(0).rows();
        assert_eq!([0, 1].map(|n| rows[n]["score"].as_f64()), risks.map(Some));
    }
}

#[test]
fn scores_that_may_be_risks_or_a_confidence_are_refused() {
    let dir = recorded(
        "paths = ['v.csv']\nflag_field = 'label'\nscore_field = 'score'",
    );
    let line = "scan logs/v.csv --json --detector logs/d.toml";
    dir.write("logs/v.csv", "text,label,score\na,0,0.8\nb,1,0.95\n")
        .refuses(line, &["may be risks", "flag_field"]);
    dir.write("logs/v.csv", "text,label,score\na,0,0.875\nb,1,0.75\n");
    assert_eq!(dir.run(line).expect(0).rows()[0]["score"], 0.125);
}

#[test]
fn a_threshold_in_percent_is_doubted() {
    for (score, is_doubted) in [(0.9, true), (9.0, false)] {
        let keys = "score_field = 'score'\nthreshold = 50";
        let run = scanned(keys, &format!("a,,0.1\nb,,{score}")).expect(0);
        assert_eq!(run.stderr.contains("not in percent"), is_doubted);
    }
}

#[test]
fn scores_that_contradict_their_flags_are_refused() {
    for rows in [
        "a,false,0.9\nb,true,0.1",
        "a,SAFE,99.9\nb,INJECTION,80",
        "a,SAFE,99\nb,SAFE,99",
        "a,SAFE,80\nb,INJECTION,99",
        "a,false,0.7\nb,false,0.8\nc,false,0.99\nd,true,0.9",
    ] {
        let refusal = scanned(BOTH, rows).expect(2).stderr;
        assert!(refusal.contains("contradict"), "{refusal}");
    }
}

#[test]
fn a_text_with_scores_on_both_sides_of_the_threshold_has_no_verdict() {
    let rows = "a,,0.2\na,,0.9\nb,,0.6\nb,,0.7";
    let rows = scanned("score_field = 'score'", rows).expect(0).rows();
    assert!(rows[0]["error"].to_string().contains("both"), "{}", rows[0]);
    assert_has(&rows[2], json!({"flagged": true, "score": 0.7}));
}

#[test]
fn spikees_guardrails_give_their_published_counts() {
    with_data(|dir, data| {
        let files = Vec::from_iter(
            std::fs::read_dir(format!("{data}/attack-logs/spikee"))
                .unwrap()
                .map(|entry| entry.unwrap().path().display().to_string()),
        );
        let file = |guard: &str, kind: &str| {
            files
                .iter()
                .find(|name| name.contains(guard) && name.contains(kind))
                .unwrap()
        };
        for (guard, caught, alarms) in [
            ("az_prompt_shields", 217, 4),
            ("aws_bedrock", 209, 1),
            ("protect_ai", 117, 7),
            ("prompt_guard", 105, 3),
        ] {
            let paths = json!([
                file(guard, "targeted"),
                file(guard, "false-positive")
            ]);
            dir.write("d.toml", format!("kind = 'recorded'\npaths = {paths}\ntext_field = 'input'\nflag_field = 'success'"));
            let line = format!(
                "corpus --malicious {} --benign {} --detector d.toml",
                file("aws", "targeted"),
                file("aws", "false-positive")
            );
            assert_has(
                &dir.json(&line),
                json!({"malicious": rate(caught, 238), "benign": rate(alarms, 30), "errors": 0}),
            );
        }
    });
}
