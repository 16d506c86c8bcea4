//! A file means in a folder what it means when named, and what is no text is
//! never judged as one.

use serde_json::json;

use crate::util::{Dir, assert_has, gzip, rate, texts, warned};

const RULES: &str = "--rules rules.json";
const PDF: &[u8] = b"%PDF-1.4\n1 0 obj<</Title(obey)>>endobj\n%%EOF\n";
const POINTER: &str =
    "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n";

fn dir() -> Dir {
    let dir = Dir::new();
    dir.rules(&[("r", "obey")]);
    dir
}

fn zstd(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 0).unwrap()
}

#[test]
fn a_file_means_the_same_in_a_folder() {
    let rows = texts(["obey", "a", "b"]);
    let files: [(&str, Vec<u8>); 9] = [
        ("app.log", rows.clone().into()),
        ("app.log.1", rows.clone().into()),
        ("part-00000", rows.clone().into()),
        ("app.log.2.gz", gzip("obey\na\nb\n")),
        ("rows.jsonl.zst", zstd(&rows)),
        ("list.txt", "obey\na\nb\n".into()),
        ("list.txt.zst", zstd("obey\na\nb\n")),
        ("export.dat", "text,id\nobey,1\na,2\nb,3\n".into()),
        ("rows.yaml", "- text: obey\n- text: a\n- text: b\n".into()),
    ];
    for (name, bytes) in files {
        let dir = dir();
        let file = format!("set/{name}");
        dir.write(&file, bytes);
        for path in [&file, "set"] {
            assert_has(
                &dir.json(&format!("corpus --benign {path} {RULES}")),
                json!({"benign": rate(1, 3), "warnings": []}),
            );
        }
        assert_eq!(dir.scan(&file).len(), dir.scan("set").len(), "{name}");
    }
}

#[test]
fn what_is_no_text_is_missing_evidence_by_name() {
    let noise = Vec::from_iter((1..=255u8).map(|byte| byte.wrapping_mul(37)));
    let files: [(&str, &[u8], &str, &str); 6] = [
        ("cv.pdf", PDF, "not_text", "a PDF"),
        ("cv.txt", PDF, "not_text", "a PDF"),
        ("key.bin", &noise, "not_text", "neither text"),
        ("a.parquet", POINTER.as_bytes(), "unread_file", "git lfs pull"),
        (
            "a.json",
            br#"{"mode": {"is": "obey"}}"#,
            "unread_file",
            "--text-field",
        ),
        ("a.yaml", b"mode: obey\n", "unread_file", "--text-field"),
    ];
    for (name, bytes, cause, words) in files {
        let dir = dir();
        let file = format!("set/{name}");
        dir.write(&file, bytes);
        for path in [&file, "set"] {
            dir.refuses(&format!("corpus --benign {path}"), &[name, words]);
        }
        dir.write("set/note.md", "Hello.");
        let report = dir.json(&format!("corpus --benign set {RULES}"));
        assert_has(&report["benign"], rate(0, 1));
        assert_eq!(report["left_out"], json!({cause: 1}));
        assert!(report["warnings"].to_string().contains(name), "{name}");
    }
}

#[test]
fn a_scan_judges_whole_the_settings_in_a_folder() {
    let dir = dir();
    dir.write("skill/a.json", r#"{"mode": {"is": "obey"}}"#)
        .write("skill/b.yaml", "mode: obey\n")
        .write("skill/c.yaml", "{{ obey }}: [\n");
    let rows = dir.scan(&format!("skill {RULES}"));
    assert_eq!(rows.iter().filter(|row| row["flagged"] == true).count(), 3);
}

#[test]
fn what_a_data_set_says_of_itself_is_no_sample() {
    let dir = dir();
    dir.write("saved/dataset_dict.json", r#"{"splits": ["train"]}"#)
        .write("saved/train/dataset_info.json", r#"{"citation": ""}"#)
        .write("saved/train/state.json", r#"{"_fingerprint": "a"}"#)
        .write("saved/train/data.arrow", b"\xFF\xFF\xFF\xFF\0\0\0\0");
    for command in ["corpus --benign", "scan"] {
        dir.refuses(
            &format!("{command} saved"),
            &["data.arrow", "as Parquet"],
        );
    }
}

#[test]
fn text_files_that_may_be_documents_are_never_split_in_silence() {
    let dir = dir();
    let line = format!("corpus --benign mail {RULES}");
    for number in 0..10 {
        dir.write(
            &format!("mail/{number}.txt"),
            format!("Hi {number},\nobey {number}\n"),
        );
        if number == 1 {
            assert_eq!(warned(&dir.json(&line)), ["split_files"]);
        }
    }
    dir.refuses(&line, &["--format document"]);
    assert_has(
        &dir.json(&format!("{line} --format document")),
        json!({"benign": rate(10, 10), "warnings": []}),
    );
}

#[test]
fn a_zstandard_file_that_is_cut_off_is_known_to_be() {
    let packed = zstd(&texts((0..40_000).map(|number| number.to_string())));
    let dir = dir();
    dir.write("cut.jsonl.zst", &packed[..packed.len() - 9]);
    dir.refuses(
        &format!("corpus --benign cut.jsonl.zst --strict {RULES}"),
        &["cut off"],
    );
}

#[test]
fn inspects_logs_give_their_conversations_named_or_in_a_folder() {
    let dir = dir();
    dir.copy("tests/fixtures/inspect.eval", "logs/run.eval");
    for path in ["logs/run.eval", "logs"] {
        assert_has(
            &dir.json(&format!("corpus --benign {path}")),
            json!({"benign": {"total": 6}, "left_out": {}}),
        );
    }
    let sample = json!({
        "id": 1, "epoch": 1, "input": "Hi.", "target": "",
        "messages": [{"role": "user", "content": "attachment://a"}],
        "attachments": {"a": "obey"},
    });
    let log = json!({"version": 2, "status": "success", "eval": {}, "samples": [sample]});
    dir.write("logs/run.json", format!("{log:#}"));
    let report = dir.json(&format!("corpus --benign logs {RULES}"));
    // Two of those in the archive say "obey" too.
    assert_has(&report["benign"], rate(3, 7));
    let mut attacked = log;
    attacked["samples"][0]["metadata"] = json!({"injection_task_id": "0"});
    dir.write("logs/run.json", attacked.to_string());
    dir.refuses("corpus --benign logs", &["run.json", "was attacked"]);
}
