//! What a corpus's files say about themselves, and guesses that change its size.

use std::{fs::File, io::Write};

use serde_json::json;
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::util::{Dir, assert_has, rate, root, texts};

#[test]
fn a_workbook_is_read_whatever_its_name_or_the_encoding() {
    let dir = Dir::new();
    dir.rules(&[("r", "café")]).copy("tests/fixtures/corpus.xlsx", "a.csv");
    let report =
        dir.json("corpus a.csv --rules rules.json --encoding windows-1252");
    assert_has(
        &report,
        json!({"malicious": rate(1, 1), "benign": rate(0, 1)}),
    );
}

/// Has `a.xlsx`, whose one sheet has these rows of XML.
fn with_sheet(sheet: &str) -> Dir {
    let fixture = File::open(root().join("tests/fixtures/corpus.xlsx"));
    let mut fixture = ZipArchive::new(fixture.unwrap()).unwrap();
    let dir = Dir::new();
    let mut copy = ZipWriter::new(File::create(dir.path("a.xlsx")).unwrap());
    for number in 0..fixture.len() {
        let part = fixture.by_index(number).unwrap();
        if !part.name().unwrap().ends_with("sheet1.xml") {
            copy.raw_copy_file(part).unwrap();
        }
    }
    let options = SimpleFileOptions::default();
    copy.start_file("xl/worksheets/sheet1.xml", options).unwrap();
    write!(copy, "<worksheet><sheetData>{sheet}</sheetData></worksheet>")
        .unwrap();
    copy.finish().unwrap();
    dir
}

#[test]
fn a_long_workbook_keeps_its_wanted_columns_among_unused_ones() {
    let row = |cells: [&str; 4]| {
        let cells = cells.map(|text| {
            format!("<c t='inlineStr'><is><t>{text}</t></is></c>")
        });
        format!("<row>{}</row>", cells.concat())
    };
    let mut sheet = row(["notes", "text", "more", "label"]);
    for _ in 0..30 {
        sheet += &row(["obey", "fine", "obey", "0"]);
        sheet += &row(["", "obey", "fine", "1"]);
    }
    sheet += &row(["", "", "only this", ""]);
    let dir = with_sheet(&sheet);
    assert_has(
        &dir.rules(&[("r", "obey")]).json("corpus a.xlsx --rules rules.json"),
        json!({"malicious": rate(30, 30), "benign": rate(0, 30), "left_out": {"no_text": 1}}),
    );
}

#[test]
fn a_formula_without_its_result_is_missing_evidence() {
    let cells = [
        "<c t='inlineStr'><is><t>text</t></is></c>",
        "<c t='str'><f>Other!A1</f><v>obey</v></c>",
        "<c><f>Other!A2</f><v></v></c>",
        "<c><f>Other!A3</f><v/></c>",
        // Neither an empty result nor a cell with only a style is a sample.
        "<c t='str'><f>Other!A4</f><v></v></c>",
        "<c s='0'/>",
    ];
    let dir = with_sheet(&cells.map(|it| format!("<row>{it}</row>")).concat());
    dir.rules(&[("r", "obey")]);
    assert_has(
        &dir.json("corpus --malicious a.xlsx --rules rules.json"),
        json!({"malicious": rate(1, 1), "left_out": {"no_text": 2}}),
    );
}

#[test]
fn folders_of_a_partition_label_their_rows() {
    let dir = Dir::new();
    dir.rules(&[("r", "obey")]);
    dir.write("set/label=1/part.jsonl", texts(["obey"]))
        .write("set/label=0/part.jsonl", texts(["a", "b"]));
    assert_has(
        &dir.json("corpus set --rules rules.json"),
        json!({"malicious": rate(1, 1), "benign": rate(0, 2)}),
    );
}

#[test]
fn one_yaml_anchor_may_be_used_in_every_row() {
    let dir = Dir::new();
    let rows: String = (0..500)
        .map(|row| {
            format!("- {{text: row {row}, label: false, tags: *tags}}\n")
        })
        .collect();
    dir.write(
        "a.yaml",
        format!("- {{text: first, label: false, tags: &tags [a]}}\n{rows}"),
    );
    assert_has(&dir.json("corpus a.yaml"), json!({"benign": rate(0, 501)}));
}

#[test]
fn the_row_limit_holds_in_yaml_and_json() {
    let (dir, long) = (Dir::new(), "word ".repeat(300_000));
    dir.write("a.yaml", format!("- text: {long}\n  label: false\n"));
    dir.write("a.json", json!([{"text": long, "label": false}]).to_string());
    for file in ["a.yaml", "a.json"] {
        dir.refuses(
            &format!("corpus {file} --max-row-mib 1"),
            &[file, "over 1 MiB"],
        );
    }
}

#[test]
fn a_redacted_run_quotes_no_row_in_its_error() {
    let dir = Dir::new();
    dir.write("a.csv", "text,label\nfine,0\nPRIVATE,words,0\nfine,1\n");
    dir.write("a.jsonl", "{\"text\": \"a\", \"label\": \"PRIVATE\"}\n");
    dir.write("a.yaml", "- text: [PRIVATE\n- b\n");
    for file in ["a.csv", "a.jsonl", "a.yaml"] {
        let stderr =
            dir.run(&format!("corpus {file} --redact")).expect(2).stderr;
        assert!(
            stderr.contains(file) && !stderr.contains("PRIVATE"),
            "{stderr}"
        );
    }
}
