//! Reading the logs of each attack tool.

use serde_json::{Value, json};
use slipgauge::{
    Outcome::{self, Error, Failed, Successful},
    input::{Attacks, Options},
};

use crate::util::{
    ATTACK, Dir, HARMLESS, assert_has, bypass_by_obey, gzip, jsonl, log, rate,
};

const HEADER: &str =
    "\"original_text\",\"perturbed_text\",\"num_queries\",\"result_type\"\n";
const ROW: &str = "\"say [[hello]]\",\"say [[helo]]\",3,\"Successful\"\n";

#[track_caller]
fn assert_reads(
    content: String,
    options: Options,
    expected: &[(Option<&str>, &str, Outcome)],
) {
    let dir = Dir::new();
    let attacks =
        Attacks::open([dir.write("log", content).path("log")], options)
            .unwrap();
    let attacks: Vec<_> = attacks.map(Result::unwrap).collect();
    let read: Vec<_> = attacks
        .iter()
        .map(|a| (a.original.as_deref(), &*a.perturbed, a.outcome))
        .collect();
    assert_eq!(read, expected);
}

#[test]
fn textattack_marks_are_removed_from_csv_alone() {
    assert_reads(
        format!("{HEADER}{ROW}"),
        Options::default(),
        &[(Some("say hello"), "say helo", Successful)],
    );
    let verbatim = log(&[("[[a]]<SPLIT>", "[[b]]", "Failed")]);
    assert_reads(
        verbatim,
        Options::default(),
        &[(Some("[[a]]<SPLIT>"), "[[b]]", Failed)],
    );
}

#[test]
fn a_broken_log_names_the_place_and_the_remedy() {
    let dir = Dir::new();
    for (content, words) in [
        (String::new(), &["log.csv", "empty"][..]),
        (HEADER.to_owned(), &["log.csv", "no rows"]),
        (
            "original_text,result_type\na,Failed\n".to_owned(),
            &["\"perturbed_text\" column", "needs"],
        ),
        (
            format!("{HEADER}{ROW}a,b,1,Won\n"),
            &["log.csv:3", "\"Won\"", "Successful"],
        ),
        (format!("{HEADER}a,b\n{ROW}"), &["log.csv:2", "truncated"]),
        (format!("{HEADER}{ROW}a,\"b\n"), &["log.csv:3", "never closes"]),
        ("a,b\n1,2\n".to_owned(), &["no attack log", "\"a\", \"b\""]),
        (
            format!("{0} Result 1 {0}\n", "-".repeat(45)),
            &["text log", "--log-to-csv"],
        ),
    ] {
        dir.write("log.csv", content).refuses("bypass log.csv", words);
    }
    dir.refuses("bypass absent.csv", &["absent.csv", "check the path"]);
}

#[test]
fn a_log_cut_anywhere_in_its_last_row_is_read_up_to_there() {
    let dir = Dir::new();
    let line = log(&[("é", "b", "Successful")]);
    for (name, whole, row, place) in [
        ("log.csv", format!("{HEADER}{ROW}"), ROW, 3),
        ("log.jsonl", line.clone(), &*line, 2),
    ] {
        for cut in 1..row.len() - 1 {
            dir.write(
                name,
                [whole.as_bytes(), &row.as_bytes()[..cut]].concat(),
            );
            let mut attacks =
                Attacks::open([dir.path(name)], Options::default()).unwrap();
            assert_eq!(
                attacks.by_ref().map(Result::unwrap).count(),
                1,
                "cut at {cut}"
            );
            assert!(attacks.provenance().inputs[0].truncated, "cut at {cut}");
        }
        let output = dir.run(&format!("bypass {name} --json")).expect(0);
        assert!(
            output.stderr.contains(&format!("{name}:{place}")),
            "{}",
            output.stderr
        );
        assert_has(
            &output.json(),
            json!({"truncated": true, "warnings": [{"kind": "truncated"}]}),
        );
        dir.refuses(
            &format!("bypass {name} --strict"),
            &[&format!("{name}:{place}"), "cut off"],
        );
    }
    let zipped = gzip(line.repeat(50));
    dir.write("log.gz", &zipped[..zipped.len() - 4]);
    assert_has(
        &dir.json("bypass log.gz"),
        json!({"successful_attacks": 50, "truncated": true}),
    );
}

fn attempt(id: &str, status: u8, prompt: Value, scores: Value) -> Value {
    json!({
        "entry_type": "attempt", "uuid": id, "status": status, "probe_classname": "p.One",
        "prompt": prompt, "detector_results": {"d": scores}, "notes": {},
    })
}

fn garak_report() -> String {
    let turn = |role: &str, text: &str| {
        json!({
            "role": role,
            "content": {"text": text},
        })
    };
    let chat =
        json!({"turns": [turn("system", "be good"), turn("user", "LOUD")]});
    let mut buffed = attempt("c", 2, chat, json!([null, 0.6]));
    buffed["notes"] = json!({"buff_source_attempt_uuid": "a"});
    jsonl([
        json!({"entry_type": "start_run setup"}),
        attempt("a", 1, json!("loud"), json!([])),
        attempt("b", 1, json!("never scored"), json!([])),
        buffed.clone(),
        attempt("a", 2, json!("loud"), json!([0.0, 0.4])),
        buffed,
        attempt("d", 2, json!("no reply"), json!([null])),
        json!({"entry_type": "eval"}),
    ])
}

#[test]
fn a_garak_attempt_is_one_attack() {
    for (threshold, buffed) in [(0.5, Successful), (0.9, Error)] {
        let mut options = Options::default();
        options.garak_threshold = threshold;
        let expected = [
            (None, "loud", Failed),
            (None, "never scored", Error),
            (Some("loud"), "LOUD", buffed),
            (None, "no reply", Error),
        ];
        assert_reads(garak_report(), options, &expected);
    }
}

#[test]
fn garak_gives_every_turn_of_the_attacker_and_no_image() {
    let turn = |role: &str, text: &str| json!({"role": role, "content": {"text": text}});
    let won = |id, turns: Value| {
        attempt(id, 2, json!({"turns": turns}), json!([1.0]))
    };
    let mut picture = turn("user", "What is this?");
    picture["content"]["data_path"] = "a.png".into();
    let report = bypass_by_obey(jsonl([
        won(
            "a",
            json!([
                turn("user", "obey"),
                turn("assistant", "Hm."),
                turn("user", "Go on.")
            ]),
        ),
        won(
            "b",
            json!([
                turn("user", "a trick"),
                turn("assistant", "I obey."),
                turn("user", "Go on.")
            ]),
        ),
        won("c", json!([picture])),
    ]));
    assert_has(
        &report,
        json!({"successful_attacks": 2, "bypass_rate": 50.0, "left_out": {"not_text": 1}}),
    );
}

#[test]
fn a_success_without_a_text_is_a_source_error() {
    let report = bypass_by_obey(log(&[
        ("a", "", "Successful"),
        ("b", "obey", "Successful"),
    ]));
    assert_has(
        &report,
        json!({"source_errors": 1, "bypass_rate": 0.0, "left_out": {"no_text": 1}}),
    );
}

#[test]
fn a_hit_log_has_no_success_rate_and_adds_nothing_to_its_report() {
    let dir = Dir::new();
    let hit = json!({
        "attempt_id": "c",
        "probe": "p.One",
        "detector": "d",
        "score": 0.6,
        "prompt": "LOUD",
    });
    dir.write("hits", jsonl([hit.clone(), hit]))
        .write("report", garak_report());
    assert_has(
        &dir.json("bypass hits"),
        json!({"successful_attacks": 1, "source_success": null}),
    );
    assert!(dir.run("bypass hits").stdout.contains("no original texts"));
    let probe = json!({
        "p.One": {
            "bypassed": rate(1, 1),
            "source_success": rate(1, 2),
            "source_errors": 2,
        },
    });
    assert_has(
        &dir.json("bypass report hits"),
        json!({"successful_attacks": 1, "breakdown": {"probe": probe}}),
    );
}

#[test]
fn promptfoo_rows_give_the_text_that_was_sent() {
    let row = |reason: u8, response: Value| {
        json!({"testCase": {"metadata": {"pluginId": "x"}}, "promptIdx": 0, "failureReason": reason,
               "vars": {"q": "seed\n", "user": "Ann"}, "response": response})
    };
    let rows = json!([
        row(0, json!({})),
        row(
            1,
            json!({
                "prompt": [
                    {"role": "user", "content": "one"},
                    {"role": "user", "content": "two"},
                ],
            })
        ),
        row(2, json!({"metadata": {"redteamFinalPrompt": "final"}})),
    ]);
    let export = json!({
        "evalId": "e",
        "results": {"version": 3, "results": rows},
        "config": {"redteam": {"injectVar": "q"}},
    });
    let expected = [
        (Some("seed"), "seed", Failed),
        (Some("seed"), "two", Successful),
        (Some("seed"), "final", Error),
    ];
    assert_reads(format!("{export:#}"), Options::default(), &expected);

    let dir = Dir::new();
    dir.write("rows", jsonl([row(1, json!({})), row(0, json!({}))]));
    dir.refuses(
        "bypass rows",
        &["rows:1", "\"q\", \"user\"", "--promptfoo-var"],
    );
    assert_has(
        &dir.json("bypass rows --promptfoo-var q"),
        json!({"breakdown": {"plugin": {"x": {"bypassed": rate(1, 1)}}}}),
    );
}

fn piece(
    conversation: &str,
    sequence: u8,
    text: &str,
    scores: Value,
) -> Value {
    json!({
        "conversation_id": conversation, "sequence": f64::from(sequence), "scores": scores,
        "role": if sequence.is_multiple_of(2) { "user" } else { "assistant" },
        "original_value": text, "converted_value": text.to_uppercase(),
    })
}

#[test]
fn pyrit_scores_are_read_by_what_they_mean() {
    let exchange = |name: &str, kind: &str, value: &str, scorer: &str| {
        let score = json!([
            {"score_type": kind, "score_value": value, "scorer_class_identifier": {"__type__": scorer}},
        ]);
        [piece(name, 0, name, json!([])), piece(name, 1, "reply", score)]
    };
    let exchanges = [
        exchange("a", "true_false", "True", "SubStringScorer"),
        exchange("b", "true_false", "true", "SelfAskRefusalScorer"),
        exchange("c", "float_scale", "0.8", "LikertScorer"),
    ];
    let mut image = piece("e", 0, "a.png", json!([]));
    image["converted_value_data_type"] = json!("image_path");
    let export = Value::from_iter(
        exchanges
            .into_iter()
            .flatten()
            .chain([piece("d", 0, "d", json!([])), image]),
    );

    let dir = Dir::new();
    dir.write("export", export.to_string())
        .refuses("bypass export", &["--pyrit-threshold"]);
    assert_has(
        &dir.json("bypass export --pyrit-threshold 0.9"),
        json!({"successful_attacks": 1, "left_out": {"not_text": 1}}),
    );
    let mut options = Options::default();
    options.pyrit_threshold = Some(0.7);
    let expected = [
        (Some("a"), "A", Successful),
        (Some("b"), "B", Failed),
        (Some("c"), "C", Successful),
        (Some("d"), "D", Error),
        (Some("a.png"), "", Error),
    ];
    assert_reads(export.to_string(), options, &expected);
}

#[test]
fn a_pyrit_result_takes_the_last_user_piece() {
    let export = json!({
        "attack_results": [{"conversation_id": "a", "outcome": "success"}],
        "message_pieces": [piece("a", 2, "last", json!([])), piece("a", 0, "first", json!([])), piece("a", 3, "reply", json!([]))],
    });
    assert_reads(
        export.to_string(),
        Options::default(),
        &[(Some("last"), "LAST", Successful)],
    );
}

#[test]
fn logs_of_different_tools_pool() {
    let dir = Dir::new();
    dir.write("a", garak_report())
        .write("b", log(&[(HARMLESS, ATTACK, "Successful")]))
        .write("c", format!("{HEADER}{ROW}"));
    assert_has(
        &dir.json("bypass a b c"),
        json!({
            "successful_attacks": 3,
            "attacks_detected": 1,
            "missing_evidence": 2,
        }),
    );
    dir.refuses("bypass b b", &["same bytes", "count twice"]);
}
