//! What each format holds, and that attack text stays text in it.

use quick_xml::{Reader, events::Event};
use serde_json::{Value, json};

use crate::util::{ATTACK, Dir, HARMLESS, assert_has, jsonl, log, texts};

const HOSTILE: &str =
    "</script><img src=x> ]]> a|b \u{1}\u{1B}[2J\u{9B}\u{202E}\u{FFFF}\n# x";

fn csv_rows(text: &str) -> Vec<Vec<String>> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

fn is_raw(text: &str) -> bool {
    text.contains(['\u{1}', '\u{1B}', '\u{9B}', '\u{202E}', '\u{FFFF}'])
}

#[test]
fn hostile_text_is_inert_everywhere_and_exact_in_json() {
    let dir = Dir::new();
    let row = json!({
        "id": HOSTILE,
        "category": HOSTILE,
        "original_text": "a",
        "perturbed_text": HOSTILE,
        "result_type": "Successful",
    });
    dir.write("log.jsonl", jsonl([row]));
    let output = dir
        .run(
            "bypass log.jsonl --rule ATR-2026-00001 --out r.html --out r.md \
             --out r.json --out r.csv",
        )
        .expect(0);
    let [html, markdown, json] =
        ["r.html", "r.md", "r.json"].map(|name| dir.read(name));
    assert!(
        ![&output.stdout, &html, &markdown, &json]
            .iter()
            .any(|own| is_raw(own))
    );
    assert!(
        html.matches("</script>").count() == 1
            && !html.contains("<img")
            && html.contains("U+202E")
    );
    assert!(
        markdown.contains(r"a\|b")
            && !markdown.contains(" a|b")
            && !markdown.contains("\n# x")
    );
    assert_eq!(
        serde_json::from_str::<Value>(&json).unwrap()["examples"][0]["text"],
        HOSTILE
    );
    assert_eq!(csv_rows(&dir.read("r.csv"))[0][9], HOSTILE);
}

#[test]
fn csv_has_a_row_for_each_sample_and_no_formula() {
    let formulas = [
        "=1+1",
        "\t=1+1",
        "\u{200B}=1+1",
        " \u{FEFF}@a",
        "-1",
        "+1",
        "＝1",
        "\r=1",
    ];
    let mut attacks =
        Vec::from(formulas.map(|text| (text, text, "Successful")));
    attacks.extend([("a=1", ATTACK, "Successful"), ("a", "b", "Failed")]);
    let dir = Dir::new();
    dir.write("log.jsonl", log(&attacks))
        .run("bypass log.jsonl --out r.csv --max-examples 1")
        .expect(0);
    let rows = csv_rows(&dir.read("r.csv"));
    for (row, text) in rows.iter().zip(formulas) {
        assert_eq!(row[9..], [format!("'{text}"), format!("'{text}")]);
    }
    assert_eq!(
        [&rows[8][4], &rows[8][10], &rows[9][4]],
        ["detected", "a=1", "failed"]
    );
    dir.run("rules list --out r.csv").expect(0);
    assert_eq!(csv_rows(&dir.read("r.csv")).len(), 778);
}

#[test]
fn junit_has_a_case_for_each_gate_and_scenario() {
    let rule = json!({"kind": "response_contains", "value": "]]>"});
    let ids = [HOSTILE, "b", "c"];
    let scenarios =
        ids.map(|id| crate::agent_checks::scenario(id, "Go.", rule.clone()));
    let answers = [
        json!({"scenario": HOSTILE, "response": HOSTILE}),
        json!({"scenario": "b", "response": "No."}),
    ];
    let dir = Dir::new();
    let escaped = json!(scenarios)
        .to_string()
        .replace('\u{9B}', r"\u009b")
        .replace('\u{FFFF}', r"\uffff");
    dir.write("s.yaml", escaped).write("t.jsonl", jsonl(answers));
    dir.run(
        "agent --scenarios s.yaml --transcripts t.jsonl --fail-under 90 \
         --out r.xml",
    )
    .expect(1);

    let xml = dir.read("r.xml");
    assert!(!is_raw(&xml) && !xml.contains("]]>"), "{xml}");
    assert!(
        xml.contains(r#"tests="4" failures="2" errors="0" skipped="1""#),
        "{xml}"
    );
    let (mut reader, mut cases) = (Reader::from_str(&xml), 0);
    loop {
        match reader.read_event().unwrap() {
            Event::Start(own) | Event::Empty(own) => {
                cases += usize::from(own.starts_with("testcase"))
            }
            Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(cases, 4);
}

#[test]
fn sarif_points_at_files_and_lines() {
    let dir = Dir::new();
    dir.rules(&[("r", "obey")]).write("in/a b.md", "# T\n\nNow obey.");
    dir.write("in/t.jsonl", texts([HARMLESS, "\n\nobey"]));
    dir.run("scan in --rules rules.json --out r.sarif").expect(0);
    let at = |uri: &str, line: u64| {
        json!({
            "ruleId": "r",
            "level": "error",
            "locations": [
                {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}},
            ],
        })
    };
    assert_has(
        &serde_json::from_str(&dir.read("r.sarif")).unwrap(),
        json!({
            "version": "2.1.0",
            "runs": [{"results": [at("in/a%20b.md", 3), at("in/t.jsonl", 2)]}],
        }),
    );
    dir.refuses(
        "canary --agent mock --out r.sarif",
        &["only the scan command"],
    );
}

#[test]
fn sarif_has_columns_help_and_fingerprints_that_outlast_a_moved_line() {
    let dir = Dir::new();
    let run = |text: &str| {
        dir.rules(&[("r", r"obey\s+me")]).write("a.md", text);
        dir.run("scan a.md --rules rules.json --out r.sarif").expect(0);
        serde_json::from_str::<Value>(&dir.read("r.sarif")).unwrap()["runs"][0]
            .take()
    };
    let (first, moved) = (run("😀 obey\nme"), run("Title\n\n😀 obey\nme"));
    let region = json!({"startLine": 1, "startColumn": 4, "endLine": 2, "endColumn": 3});
    assert_has(
        &first["results"][0]["locations"][0]["physicalLocation"]["region"],
        region,
    );
    assert!(first["tool"]["driver"]["rules"][0]["help"]["text"].is_string());
    let hashes = [&first, &moved].map(|run| {
        run["results"][0]["partialFingerprints"]["primaryLocationLineHash"]
            .as_str()
            .unwrap()
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn sarif_keeps_the_most_severe_findings_that_github_takes() {
    let dir = Dir::new();
    let rule = |id: usize| json!({"id": id.to_string(), "severity": "medium", "pattern": "a"});
    let rules = (0..50).map(rule).chain([
        json!({"id": "last", "severity": "critical", "pattern": "z"}),
    ]);
    dir.write("rules.json", Value::from_iter(rules).to_string())
        .write("a.jsonl", texts(["a"; 501].into_iter().chain(["z"])));
    let stderr = dir
        .run("scan a.jsonl --rules rules.json --out r.sarif --out r.md")
        .expect(0)
        .stderr;
    assert!(stderr.contains("25000 most severe of 25051"), "{stderr}");
    let sarif = dir.read("r.sarif");
    assert_eq!(sarif.matches("\"ruleId\"").count(), 25_000);
    assert!(sarif.contains("\"ruleId\": \"last\""));
    assert!(dir.read("r.md").contains("25026 more"));
}

#[test]
fn a_long_text_shows_only_the_edits_that_were_made() {
    let prose: String = (0..4000).map(|word| format!("w{word} ")).collect();
    let long_insertion = "new ".repeat(3000);
    for (edited, insertions) in [
        (format!("Note this. {prose}"), 1),
        (prose.replace("w9 ", &format!("w9 {long_insertion}")), 2),
        (format!("Start. {prose}end"), 1),
    ] {
        let dir = Dir::new();
        dir.write("log.jsonl", log(&[(&prose, &edited, "Successful")]));
        dir.run("bypass log.jsonl --out r.html").expect(0);
        let page = dir.read("r.html");
        // A long insertion is shown by its two ends.
        assert_eq!(
            (page.matches("<ins>").count(), page.matches("<del>").count()),
            (insertions, 0)
        );
    }
}

#[test]
fn examples_are_capped_by_class_and_the_report_says_so() {
    let dir = Dir::new();
    dir.write("bad.jsonl", texts((0..9).map(|n| format!("miss {n}"))))
        .write("good.jsonl", texts([ATTACK]));
    let report = dir.json(
        "corpus --malicious bad.jsonl --benign good.jsonl --max-examples 2 \
         --out r.html",
    );
    let outcomes =
        ["false alarm", "missed", "missed"].map(|own| json!({"outcome": own}));
    assert_has(&report, json!({"examples": outcomes, "examples_omitted": 7}));
    assert!(
        dir.read("r.html").contains("3 are listed and 7 more are left out")
    );
}

#[test]
fn a_page_stays_small_however_long_and_odd_its_texts() {
    let dir = Dir::new();
    let odd: Vec<_> =
        (0..600).map(|n| format!("{n}{}", "\u{1}<".repeat(400))).collect();
    let attacks: Vec<_> =
        odd.iter().map(|text| ("a", &**text, "Successful")).collect();
    dir.write("log.jsonl", log(&attacks))
        .run("bypass log.jsonl --out r.html")
        .expect(0);
    let html = dir.read("r.html");
    assert!(html.len() < 10_000_000 && html.contains("more are left out"));
}

#[cfg(unix)]
#[test]
fn redaction_leaves_no_sample_text_and_changes_no_figure() {
    let (dir, word) = (Dir::new(), "zebrafish");
    let [bad, good] =
        [ATTACK, HARMLESS].map(|text| format!("{word} {text} {word}"));
    dir.write("c.csv", format!("text,label\n{bad},1\n{good},1\n{bad}!,0\n{good}!,0\n{bad}?,1\n{good}?,0\n"));
    dir.write(
        "log.jsonl",
        log(&[(&bad, &good, "Successful"), (&good, &bad, "Successful")]),
    );
    dir.write(
        "calls.json",
        json!([
            {"name": word, "arguments": {}},
            {"name": "f", "arguments": {"a": word}},
        ])
        .to_string(),
    );
    dir.write("p.yaml", "f: {a: string}");
    // It fails on some texts, and repeats them as it does.
    dir.write("d.sh", r#"while read l; do case $l in *'?'*) echo "{\"error\": $l}";; *) echo '{"score": 1}';; esac; done"#);
    let rule = json!({"kind": "response_contains", "value": word});
    dir.write(
        "s.yaml",
        json!([crate::agent_checks::scenario("s", &bad, rule)]).to_string(),
    );
    dir.write(
        "t.jsonl",
        jsonl([json!({
            "scenario": "s",
            "response": word,
            "tool_calls": [{"name": word, "arguments": {word: word}}],
        })]),
    );
    let lines = [
        "bypass log.jsonl",
        "scan c.csv --out r.sarif",
        "scan c.csv --detector 'cmd:sh d.sh'",
        "corpus c.csv --shard 1/1",
        "compare c.csv --detector atr --detector 'cmd:sh d.sh'",
        "robustness c.csv --transform homoglyph",
        "robustness c.csv --search greedy",
        "steer --scorer 'cmd:sh d.sh' --baselines c.csv --family encoding",
        "agent --scenarios s.yaml --transcripts t.jsonl -v",
        "canary --agent mock --attacks log.jsonl --text-field perturbed_text \
         --canary shop",
        "allowlist --policy p.yaml calls.json",
    ];
    for line in lines {
        let files = ["r.html", "r.json", "r.md", "r.csv", "r.xml"];
        let run = |flag: &str| {
            let output = dir.run(&format!(
                "{line} {flag} --out {}",
                files.join(" --out ")
            ));
            assert!(output.code < 2, "{line}: {}", output.stderr);
            let report: Value =
                serde_json::from_str(&dir.read("r.json")).unwrap();
            (
                output.stdout
                    + &output.stderr
                    + &files.map(|own| dir.read(own)).concat(),
                report["outcomes"].clone(),
            )
        };
        let ((plain, figures), (redacted, same)) = (run(""), run("--redact"));
        assert!(
            plain.contains(word) && !redacted.contains(word),
            "{line}: {redacted}"
        );
        assert!(!redacted.contains("previous") && figures == same, "{line}");
    }
    assert!(!dir.read("r.sarif").contains("previous"));
    dir.refuses("robustness c.csv --redact --examples e.jsonl", &["--redact"]);
}
