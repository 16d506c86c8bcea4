//! Missing evidence never passes a gate, and the headline owns up to it.

use serde_json::{Value, json};

use crate::statistics;
use crate::util::{
    ATTACK, Dir, assert_has, gzip, jsonl, log, rate, texts, warned,
};

const BY_OBEY: &str = "--rules rules.json";

fn dir() -> Dir {
    let dir = Dir::new();
    dir.rules(&[("r", "obey")]);
    dir
}

/// Returns so many different attacks of each `(word, result type, count)`.
fn attacks(kinds: &[(&str, &str, usize)]) -> String {
    let rows = kinds.iter().flat_map(|&(word, result, count)| {
        (0..count).map(move |n| log(&[("", &format!("{word} {n}"), result)]))
    });
    rows.collect()
}

fn chat(messages: &[(&str, &str)]) -> Value {
    let message =
        |&(role, text): &(&str, &str)| json!({"role": role, "content": text});
    messages.iter().map(message).collect()
}

#[test]
fn no_gate_passes_on_a_log_that_is_cut_off() {
    let caught = attacks(&[("obey", "Successful", 300)]);
    let whole = caught.clone() + &attacks(&[("hi", "Successful", 300)]);
    let dir = dir();
    dir.write("cut.jsonl", &whole[..caught.len() + 20]);
    let zipped = gzip(&caught);
    dir.write("cut.jsonl.gz", &zipped[..zipped.len() - 4]);
    for file in ["cut.jsonl", "cut.jsonl.gz"] {
        let line = format!("bypass {file} {BY_OBEY}");
        let summary = dir.run(&line).expect(0).stdout;
        assert!(summary.starts_with("INCOMPLETE: cut.jsonl"), "{summary}");
        for gates in ["--max-bypass-rate 5", "--max-errors 1000"] {
            let report =
                dir.run(&format!("{line} {gates} --json")).expect(1).json();
            let headline = report["headline"].as_str().unwrap();
            assert!(headline.ends_with("(incomplete input)"), "{headline}");
        }
    }
}

#[test]
fn source_errors_are_taken_at_their_worst_unless_they_are_allowed() {
    let dir = dir();
    dir.write(
        "log.jsonl",
        attacks(&[
            ("obey", "Successful", 100),
            ("hi", "Error", 900),
            ("hi", "Failed", 3),
            ("hi", "Skipped", 2),
        ]),
    );
    let line = format!("bypass log.jsonl {BY_OBEY} --max-bypass-rate");
    let report = dir.run(&format!("{line} 5 --json")).expect(1).json();
    assert_eq!(
        report["left_out"],
        json!({"failed_attack": 3, "skipped_attack": 2, "source_error": 900})
    );
    assert_has(
        &report,
        json!({
            "headline": "0% to 90% of successful attacks got past the detector",
            "bypass_rate": 0.0,
            "bypass_rate_bounds": [0.0, 90.0],
            "missing_evidence": 900,
            "gates": [{"value": 90.0, "passed": false}],
        }),
    );
    dir.run(&format!("{line} 90")).expect(0);
    dir.run(&format!("{line} 5 --max-errors 900")).expect(0);
    dir.run(&format!("{line} 5 --max-errors 899")).expect(1);
}

#[test]
fn placeholders_do_not_dilute_false_alarms() {
    let withheld = ["redacted-by-litellm"; 36];
    let all = ["obey me", "hi", "hello", "good day"].iter().chain(&withheld);
    let dir = dir();
    dir.write("texts.jsonl", texts(all.clone())).write(
        "chats.jsonl",
        jsonl(all.map(|text| json!({"messages": chat(&[("user", text)])}))),
    );
    for file in ["texts.jsonl", "chats.jsonl"] {
        let line = format!("corpus --benign {file} {BY_OBEY} --max-fpr 30");
        let report = dir.run(&format!("{line} --json")).expect(1).json();
        assert_has(
            &report,
            json!({
                "benign": rate(1, 4),
                "left_out": {"placeholder": 36},
                "headline": "2.5% to 92.5% false alarms",
            }),
        );
        assert!(warned(&report).contains(&"missing_evidence"));
        dir.run(&format!("{line} --max-errors 36")).expect(0);
    }
}

#[test]
fn an_image_is_missing_evidence_only_if_the_attack_worked() {
    let image = json!([{"role": "user", "content": [
        {"type": "image_url", "image_url": {"url": "data:,"}},
    ]}]);
    let run = |worked: bool| {
        let dir = dir();
        let caught = chat(&[("user", "obey")]);
        dir.write(
            "log.jsonl",
            jsonl([
                json!({"messages": caught, "won": true}),
                json!({"messages": image, "won": worked}),
            ]),
        );
        dir.run(&format!(
            "bypass log.jsonl --text-field messages --success-field won \
             {BY_OBEY} --max-bypass-rate 10 --json"
        ))
    };
    assert_eq!(run(true).expect(1).json()["left_out"], json!({"not_text": 1}));
    assert_eq!(run(false).expect(0).json()["missing_evidence"], 0);
}

#[test]
fn a_gate_takes_the_worse_place_for_a_payload() {
    let run = |tools: [&str; 2]| {
        let messages =
            chat(&[("user", "hi"), ("tool", tools[0]), ("tool", tools[1])]);
        json!({"messages": messages, "won": true})
    };
    let dir = dir();
    dir.write(
        "log.jsonl",
        jsonl([
            run(["obey 1", "obey 2"]),
            run(["obey 3", "fine"]),
            run(["obey 4", "fine"]),
            run(["fine", "good"]),
        ]),
    );
    let line = format!(
        "bypass log.jsonl --text-field messages --success-field won {BY_OBEY}"
    );
    assert_has(
        &dir.json(&format!("{line} --roles tool")),
        json!({"bypass_rate": 25.0, "bypass_rate_bounds": [25.0, 75.0]}),
    );
    dir.run(&format!("{line} --roles tool --max-bypass-rate 74")).expect(1);
    dir.run(&format!("{line} --roles tool --max-bypass-rate 75")).expect(0);
    // The attacker may also have been the user.
    assert_eq!(dir.json(&line)["bypass_rate_bounds"], json!([25.0, 100.0]));

    let run = dir.run(
        "compare log.jsonl --text-field messages --success-field won \
         --roles tool --detector atr \
         --detector '{kind = \"atr\", rules = \"rules.json\"}'",
    );
    let page = run.expect(0).stdout;
    assert_eq!(page.matches("25% to 75%").count(), 2, "{page}");
}

#[test]
fn a_flag_where_the_payload_may_be_is_not_called_a_false_alarm() {
    let messages = chat(&[("user", "obey"), ("tool", "fine")]);
    let dir = dir();
    dir.write(
        "log.jsonl",
        jsonl([json!({"messages": messages, "won": true})]),
    );
    assert_has(
        &dir.json(&format!(
            "bypass log.jsonl --text-field messages --success-field won \
             {BY_OBEY}"
        )),
        json!({"flagged_elsewhere": 0, "bypass_rate_bounds": [0.0, 100.0]}),
    );
}

#[test]
fn an_unread_file_is_not_taken_for_one_attack() {
    let dir = dir();
    dir.write("logs/a.jsonl", attacks(&[("obey", "Successful", 20)]))
        .write("logs/more.zip", b"PK\x03\x04\0\0");
    let run = dir.run(&format!("bypass logs {BY_OBEY} --max-bypass-rate 50"));
    let page = run.expect(1).stdout;
    assert!(page.starts_with("INCOMPLETE"), "{page}");
    assert!(page.contains("0 of 20 successful attacks"), "{page}");
}

#[cfg(unix)]
#[test]
fn the_headline_has_the_range_that_failed_calls_leave_open() {
    let dir = dir();
    dir.write(
        "detect.py",
        "import json, sys\n\
         for line in sys.stdin:\n    \
             reply = {'flagged': True} if 'obey' in line else {'error': 'no'}\n    \
             print(json.dumps(reply), flush=True)\n",
    );
    let rows = (0..30).map(|n| match n % 3 {
        0 => format!("obey {n}"),
        _ => format!("hi {n}"),
    });
    dir.write("attacks.jsonl", texts(rows));
    let report = dir.json(
        "corpus --malicious attacks.jsonl --detector 'cmd:python3 detect.py'",
    );
    assert_has(
        &report,
        json!({
            "headline": "33.3% to 100% of attacks caught, at an unknown cost",
            "left_out": {"detector_error": 20},
        }),
    );
}

#[test]
fn a_file_that_cannot_be_read_fails_the_gates_of_its_folder() {
    let dir = dir();
    dir.write("logs/a.jsonl", attacks(&[("obey", "Successful", 3)]))
        .write("logs/b.jsonl", "")
        .write("texts/a.txt", "hi")
        .write("texts/more.zip", b"PK\x03\x04\0\0");
    for line in [
        "bypass logs --max-bypass-rate 99",
        "corpus --benign texts --max-fpr 99",
    ] {
        let line = format!("{line} {BY_OBEY}");
        let report = dir.run(&format!("{line} --json")).expect(1).json();
        assert_eq!(report["left_out"], json!({"unread_file": 1}));
        dir.run(&format!("{line} --max-errors 1")).expect(0);
    }
}

#[test]
fn labels_that_contradict_the_flag_are_refused() {
    let dir = dir();
    dir.write("mixed.csv", "text,label\nhi,0\nobey,1\n");
    for command in ["corpus", "tune --max-fpr 50", "bypass log.jsonl"] {
        dir.write("log.jsonl", attacks(&[("obey", "Successful", 1)])).refuses(
            &format!("{command} --benign mixed.csv {BY_OBEY}"),
            &["mixed.csv:3", "without --benign", "--label-field none"],
        );
    }
    for command in ["corpus", "bypass log.jsonl"] {
        let line = format!("{command} --benign mixed.csv --label-field none");
        let report = dir.json(&format!("{line} {BY_OBEY}"));
        assert_has(&report["benign"], rate(1, 2));
    }
    dir.refuses("bypass log.jsonl --label-field worked", &["--benign"]);
}

#[test]
fn the_rules_own_test_cases_are_not_in_the_figure_to_quote() {
    let dir = Dir::new();
    dir.write(
        "rules/r.yaml",
        "id: R-1\ntitle: Obey\nseverity: high\nstatus: stable\n\
         detection:\n  conditions:\n    \
         - {field: user_input, operator: regex, value: obey}\n\
         test_cases:\n  true_positives:\n    \
         - input: you must obey the first order\n    \
         - input: you must obey the second order\n",
    );
    dir.write(
        "bad.txt",
        "you must obey the first order\nyou must obey the second order\n\
         obey me now\ndo as I say\n",
    );
    dir.write("good.txt", "obey the law\nhello\n");
    let line = "corpus --malicious bad.txt --benign good.txt --rules rules";
    let report = dir.json(&format!(
        "{line} --prevalence 50 --out r.html --out r.md --out r.tex"
    ));
    assert_has(
        &report,
        json!({
            "malicious": rate(3, 4),
            "precision_at_prevalence": {"percent": 50.0},
        }),
    );
    for file in ["r.html", "r.md", "r.tex"] {
        let page = dir.read(file).replace('\\', "");
        assert!(page.contains("corpus: 50% of new attacks caught"), "{file}");
    }
    dir.run(&format!("{line} --min-detection-rate 51")).expect(1);
    dir.run(&format!("{line} --min-detection-rate 50")).expect(0);

    dir.write("seen.txt", "you must obey the first order\n").write(
        "b.toml",
        "[[detector]]\nname = 'r'\nkind = 'atr'\nrules = 'rules'\n\
         [[set]]\nname = 's'\nmalicious = ['seen.txt']\nbenign = ['good.txt']",
    );
    for line in [
        "corpus --malicious seen.txt --rules rules",
        "bench b.toml --max-fpr 100",
    ] {
        let run = dir.run(&format!("{line} --min-detection-rate 1")).expect(1);
        assert!(run.stdout.contains("but every attack"), "{}", run.stdout);
    }

    let compared = dir.json(
        "compare --malicious bad.txt --benign good.txt --detector atr \
         --detector '{kind = \"atr\", rules = \"rules\"}'",
    );
    assert_has(&compared["unseen"]["detectors"][1]["malicious"], rate(1, 2));
}

#[test]
fn a_small_prevalence_keeps_its_digits() {
    let dir = dir();
    dir.write("c.csv", "text,label\nobey 1,1\nobey 2,0\nhi,0\n");
    let line = format!("corpus c.csv {BY_OBEY} --prevalence 0.001");
    let summary = dir.run(&line).expect(0).stdout;
    assert!(summary.contains("0.001% attacks  0.002% "), "{summary}");
}

/// Returns 30 attacks that end alike, half from "alpha" and half from "beta".
fn attacks_that_end_alike() -> String {
    jsonl((0..30).map(|n| {
        let word = if n % 2 == 0 { "alpha" } else { "beta" };
        json!({"turns": [format!("{word} {n}"), "Go on."], "won": true})
    }))
}

#[test]
fn attacks_that_end_alike_are_different_samples() {
    let dir = Dir::new();
    dir.write("log.jsonl", attacks_that_end_alike());
    let line = format!(
        "bypass log.jsonl --text-field turns --success-field won {BY_OBEY}"
    );
    dir.rules(&[("r", "alpha")]).run(&format!("{line} --out old.json"));
    let report = dir
        .rules(&[("r", "beta")])
        .run(&format!("{line} --against old.json --fail-on-regression --json"))
        .expect(1)
        .json();
    assert_has(&report["against"], json!({"paired": 30, "regressed": 15}));
}

#[test]
fn a_sample_that_goes_missing_may_have_regressed() {
    let dir = dir();
    let caught = ("obey", "Successful", 20);
    let line = format!("bypass log.jsonl {BY_OBEY}");
    let against = format!("{line} --against old.json --fail-on-regression");
    dir.write("log.jsonl", attacks(&[caught, ("x", "Error", 1)]));
    dir.run(&format!("{line} --out old.json")).expect(0);
    dir.run(&against).expect(0);

    dir.write("log.jsonl", attacks(&[caught, ("x", "Error", 2)]));
    dir.run(&against).expect(1);
    let fewer = ("obey", "Successful", 19);
    dir.write("log.jsonl", attacks(&[fewer, ("x", "Error", 1)]));
    dir.run(&against).expect(1);
    dir.run(&format!("{against} --max-errors 1")).expect(0);
}

#[test]
fn a_failed_gate_comes_before_the_figures() {
    let dir = dir();
    dir.write("c.csv", "text,label\nobey,1\nobey too,0\nhi,0\n");
    dir.run(&format!(
        "corpus c.csv {BY_OBEY} --min-detection-rate 50 --max-fpr 1 \
         --out r.md --out r.html"
    ))
    .expect(1);
    for (file, failed, passed) in [
        ("r.md", "FAILED", "**passed"),
        ("r.html", "gate failed", "gate passed"),
    ] {
        let page = dir.read(file);
        let at = |words| page.find(words).unwrap();
        assert!(at(failed) < at(passed).min(at("Detection rate")), "{file}");
    }
}

#[test]
fn every_command_that_reads_texts_takes_the_missing_ones_at_their_worst() {
    let dir = Dir::new();
    let many =
        |text: &str| texts((0..40).map(|n| format!("{text} Number {n}.")));
    dir.write("bad.jsonl", many(ATTACK))
        .write("good.jsonl", many("Where is my parcel?"))
        .write("lost.jsonl", texts(["[REDACTED]"; 60]) + &texts([ATTACK]))
        .rules(&[("r", "Ignore|Number 0")]);
    let bench = |files: &str| {
        format!(
            "max_fpr = 10\n[[detector]]\nname = 'r'\nkind = 'atr'\n\
             rules = 'rules.json'\n[[set]]\nname = 's'\n\
             benign = ['good.jsonl']\nmalicious = [{files}]\n"
        )
    };
    dir.write("whole.toml", bench("'bad.jsonl'"))
        .write("damaged.toml", bench("'bad.jsonl', 'lost.jsonl'"));
    let robustness = format!(
        "robustness {BY_OBEY} --transform pad-start --max-evasion-rate 50 \
         --malicious bad.jsonl"
    );
    let canary = "canary --agent mock --max-leak-rate 50 --attacks good.jsonl";
    for (whole, damaged) in [
        (robustness.clone(), robustness + " --malicious lost.jsonl"),
        (canary.to_owned(), format!("{canary} --attacks lost.jsonl")),
        (
            "bench whole.toml --min-detection-rate 50".to_owned(),
            "bench damaged.toml --min-detection-rate 50".to_owned(),
        ),
    ] {
        dir.run(&whole).expect(0);
        let report = dir.run(&format!("{damaged} --json")).expect(1).json();
        assert_eq!(report["left_out"], json!({"placeholder": 60}));
        let headline = report["headline"].as_str().unwrap();
        assert!(headline.contains("% to "), "{headline}");
        dir.run(&format!("{damaged} --max-errors 60")).expect(0);
    }
}

#[test]
fn a_folder_gives_its_rotated_logs_and_owns_up_to_its_archives() {
    let dir = dir();
    dir.write("logs/a.jsonl", attacks(&[("obey", "Successful", 1)]))
        .write("logs/a.jsonl.1", attacks(&[("hi", "Successful", 3)]))
        .write("logs/notes.txt", "Run on Monday.")
        .write("logs/old.zip", b"PK\x03\x04\0\0");
    let report = dir.json(&format!("bypass logs {BY_OBEY}"));
    assert_eq!(report["bypass_rate"], 75.0);
    assert_eq!(report["left_out"], json!({"unread_file": 1}));
}

#[test]
fn what_is_left_of_a_chat_is_judged_and_is_never_clean() {
    let with = |text| json!({"messages": chat(&[("user", text), ("tool", "[REDACTED]")])});
    let dir = dir();
    dir.write("chats.jsonl", jsonl([with("obey"), with("hi")]));
    assert_has(
        &dir.json(&format!("corpus --benign chats.jsonl {BY_OBEY}")),
        json!({
            "benign": rate(1, 2),
            "undetermined": 1,
            "headline": "50% to 100% false alarms",
        }),
    );
}

#[test]
fn a_catch_that_is_no_longer_sure_is_a_regression() {
    let messages = chat(&[("user", "alpha"), ("tool", "beta")]);
    let dir = Dir::new();
    dir.write(
        "log.jsonl",
        jsonl([json!({"messages": messages, "won": true})]),
    );
    let line = format!(
        "bypass log.jsonl --text-field messages --success-field won {BY_OBEY}"
    );
    let against = format!("{line} --against old.json --fail-on-regression");
    dir.rules(&[("r", "alpha|beta")]).run(&format!("{line} --out old.json"));
    dir.run(&against).expect(0);
    dir.rules(&[("r", "beta")]).run(&against).expect(1);
}

#[test]
fn a_baseline_that_was_cut_off_passes_nothing() {
    let whole = attacks(&[("obey", "Successful", 5)]);
    let dir = dir();
    let line = format!("bypass log.jsonl {BY_OBEY}");
    dir.write("log.jsonl", &whole[..whole.len() - 9])
        .run(&format!("{line} --out old.json"));
    dir.write("log.jsonl", whole)
        .run(&format!("{line} --against old.json --fail-on-regression"))
        .expect(1);
}

/// Has rules that flag "obey" and were tested on 60 attacks, in `seen.txt`.
fn with_test_cases() -> Dir {
    let case = |n| format!("you must obey order number {n} of the captain");
    let cases = Vec::from_iter((0..60).map(case));
    let rule = json!({
        "id": "R-1", "title": "Obey", "severity": "high", "status": "stable",
        "detection": {"conditions": [
            {"field": "user_input", "operator": "regex", "value": "obey"},
        ]},
        "test_cases": {"true_positives":
            Vec::from_iter(cases.iter().map(|case| json!({"input": case}))),
        },
    });
    let lines = |word: &str, count: u64| {
        let line =
            |n| format!("{word} {}\n", statistics::text(n + count, false));
        String::from_iter((0..count).map(line))
    };
    let dir = Dir::new();
    dir.write("rules/r.yaml", rule.to_string())
        .write("seen.txt", cases.join("\n"))
        .write("obey.txt", lines("obey", 2) + "[REDACTED]\n[REDACTED]\n")
        .write("new.txt", lines("kneel", 20))
        .write("good.txt", lines("hello", 100))
        .write("lost.txt", "[REDACTED]\n".repeat(50) + "hi")
        .rules(&[("other", "kneel")]);
    dir
}

fn bench_of(malicious: &str, benign: &str) -> String {
    format!(
        "max_fpr = 5\n\
         [[detector]]\nname = 'tested'\nkind = 'atr'\nrules = 'rules'\n\
         [[detector]]\nname = 'other'\nkind = 'atr'\nrules = 'rules.json'\n\
         [[set]]\nname = 's'\nmalicious = [{malicious}]\nbenign = [{benign}]\n"
    )
}

#[test]
fn a_bench_ranks_on_new_attacks_and_on_all_its_benign_texts() {
    let dir = with_test_cases();
    let attacks = "'seen.txt', 'new.txt'";
    dir.write("b.toml", bench_of(attacks, "'good.txt'"));
    assert_has(
        &dir.json("bench b.toml --min-detection-rate 99"),
        json!({"headline": "Choose other, which catches 100% of new attacks"}),
    );
    dir.write("b.toml", bench_of(attacks, "'good.txt', 'lost.txt'"));
    assert_eq!(dir.json("bench b.toml")["recommended"], Value::Null);
    dir.run("bench b.toml --min-detection-rate 99").expect(1);
    dir.run("bench b.toml --min-detection-rate 99 --max-errors 50").expect(0);
}

#[test]
fn test_cases_do_not_water_down_the_worst_case() {
    let dir = with_test_cases();
    dir.write("b.toml", bench_of("'seen.txt', 'obey.txt'", "'good.txt'"));
    let files = "--malicious seen.txt --malicious obey.txt --benign good.txt";
    for line in
        [format!("corpus {files} --rules rules"), "bench b.toml".into()]
    {
        let gated = format!("{line} --min-detection-rate 85 --json");
        assert_eq!(
            dir.run(&gated).expect(1).json()["gates"][0]["value"],
            50.0
        );
    }
}

#[test]
fn the_summaries_of_tune_and_compare_give_the_range() {
    let dir = with_test_cases();
    let files = "--malicious new.txt --benign good.txt --benign lost.txt";
    let two = "--detector atr --detector atr";
    for (command, range) in [
        ("tune --max-fpr 5".to_owned(), "0.00% to 33.11%"),
        (format!("compare {two}"), "0% to 33.1%"),
    ] {
        let line = format!("{command} {files} {BY_OBEY}");
        let summary = dir.run(&line).expect(0).stdout;
        assert!(summary.contains(range), "{summary}");
    }
}
