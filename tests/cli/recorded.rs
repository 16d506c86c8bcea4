//! `kind = "recorded"`.

use serde_json::{Value, json};

use crate::{
    public_data::with_data,
    util::{Dir, assert_has, jsonl, rate, texts},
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
            dir.scan("t.jsonl --detector logs/d.toml --threshold 0.25")[1]["flagged"],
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
        ("flag_field = 'action'\npositive_labels = ['deny']", "cannot both"),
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
