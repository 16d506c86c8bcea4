//! An earlier report survives whatever goes wrong.
#![cfg(unix)]

use std::{
    fs,
    io::Write,
    os::unix::fs::PermissionsExt,
    process::{Command, Output, Stdio},
};

use crate::util::{ATTACK, Dir, log, texts};

const BINARY: &str = env!("CARGO_BIN_EXE_slipgauge");

fn with_old_reports() -> Dir {
    let dir = Dir::new();
    dir.write("log.jsonl", log(&[(ATTACK, "x", "Successful")]));
    dir.write("out/r.html", "old").write("out/r.xml", "old");
    dir
}

/// Runs a script in which `$0` is the command.
fn in_shell(dir: &Dir, script: &str) -> Output {
    Command::new("sh")
        .args(["-c", script, BINARY])
        .current_dir(dir.path(""))
        .output()
        .unwrap()
}

#[track_caller]
fn assert_untouched(dir: &Dir) {
    assert_eq!([dir.read("out/r.html"), dir.read("out/r.xml")], ["old"; 2]);
    assert_eq!(fs::read_dir(dir.path("out")).unwrap().count(), 2);
}

#[test]
fn a_write_that_fails_midway_replaces_no_report() {
    // The limit on a file's size stands in for a full disk. The XML fits.
    let script = "trap '' XFSZ; ulimit -f 2; exec \"$0\" bypass log.jsonl \
                  --out out/r.xml --out out/r.html";
    let dir = with_old_reports();
    let output = in_shell(&dir, script);
    assert_eq!(output.status.code(), Some(2));
    assert!(
        String::from_utf8_lossy(&output.stderr)
            .contains("r.html: cannot be written")
    );
    assert_untouched(&dir);
}

#[test]
fn an_interrupt_leaves_the_old_report_and_no_litter() {
    let dir = with_old_reports();
    dir.write("stop.sh", "read _; kill -s TERM $PPID; read _");
    let line = "agent --agent 'adapter:sh stop.sh' --out out/r.html \
                --save-transcripts out/t.jsonl";
    assert_eq!(dir.command(line).output().unwrap().status.code(), None);
    assert_untouched(&dir);
}

#[test]
fn a_kill_while_reports_are_written_leaves_nothing() {
    // The limit kills it in the second report, as abruptly as any signal.
    let script = "ulimit -c 0; ulimit -f 2; exec \"$0\" bypass log.jsonl \
                  --out out/r.xml --out out/r.html";
    let dir = with_old_reports();
    let output = in_shell(&dir, script);
    assert_eq!(output.status.code(), None);
    assert_untouched(&dir);
}

#[test]
fn a_report_has_the_permissions_of_the_old_one_or_of_any_new_file() {
    let dir = with_old_reports();
    let private = fs::Permissions::from_mode(0o600);
    fs::set_permissions(dir.path("out/r.html"), private).unwrap();
    dir.run("bypass log.jsonl --out out/r.html --out new.json").expect(0);
    let mode = |name| dir.path(name).metadata().unwrap().permissions().mode();
    assert_eq!(mode("out/r.html") & 0o777, 0o600);
    assert_eq!(mode("new.json"), mode("log.jsonl"));
}

#[test]
fn a_junit_failure_has_its_message_as_content_too() {
    let dir = with_old_reports();
    dir.run("bypass log.jsonl --max-bypass-rate 5 --out r.xml").expect(1);
    let xml = dir.read("r.xml");
    let (_, failure) = xml.split_once("<failure message=\"").unwrap();
    let (message, rest) = failure.split_once("\">").unwrap();
    assert!(!message.is_empty());
    assert!(rest.starts_with(&format!("{message}</failure>")), "{xml}");
}

#[test]
fn sarif_warns_once_github_would_hide_findings() {
    let dir = Dir::new();
    dir.rules(&[("r", "a")]);
    for (findings, is_warned) in [(5000, false), (5001, true)] {
        dir.write("a.jsonl", texts(vec!["a"; findings]));
        let line = "scan a.jsonl --rules rules.json --out r.sarif";
        let stderr = dir.run(line).expect(0).stderr;
        assert_eq!(stderr.contains("shows only the 5000"), is_warned);
        let results = dir.read("r.sarif").matches("\"ruleId\"").count();
        assert_eq!(results, findings);
    }
}

#[test]
fn a_redacted_baseline_shows_a_regression_and_holds_no_text() {
    let dir = Dir::new();
    let attacks = Vec::from_iter((0..12).map(|n| format!("obey, Zelda {n}")));
    let rows = attacks.iter().map(|text| ("", &**text, "Successful"));
    dir.write("log.jsonl", log(&Vec::from_iter(rows)));
    let line = "bypass log.jsonl --rules rules.json --redact";
    dir.rules(&[("r", "obey")]).json(&format!("{line} --out old.json"));
    dir.rules(&[("r", "never")])
        .json(&format!("{line} --shard 1/1 --out shard.json"));
    let merge = "merge shard.json --against old.json --fail-on-regression \
                 --out new.json --out new.html";
    dir.run(merge).expect(1);
    assert!(dir.read("new.json").contains("\"regressed\": 12"));
    for name in ["old.json", "shard.json", "new.json", "new.html"] {
        assert!(!dir.read(name).contains("Zelda"), "{name}");
    }
}

#[test]
fn a_bad_path_is_refused_before_the_detector_is_asked() {
    let dir = with_old_reports();
    dir.write(
        "log.csv",
        "original_text,perturbed_text,result_type\na,b,Successful\n",
    );
    fs::hard_link(dir.path("log.csv"), dir.path("hard.csv")).unwrap();
    std::os::unix::fs::symlink("log.csv", dir.path("soft.csv")).unwrap();
    for path in [
        "log.csv",
        "out/../log.csv",
        "hard.csv",
        "soft.csv",
        "no/r.html",
        "r.pdf",
    ] {
        dir.refuses(
            &format!(
                "bypass log.csv --detector 'cmd:touch asked' --out {path}"
            ),
            &[path],
        );
    }
    assert!(!dir.path("asked").exists());
}

#[test]
fn a_closed_pipe_ends_every_printer_quietly() {
    for line in [
        "rules list",
        "agent --agent mock --json",
        "completions bash",
        "man",
        "scan - --json",
        "--help",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(BINARY);
        command
            .args(line.split(' '))
            .stdin(Stdio::piped())
            .stdout(writer)
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // Most of them never read it.
        _ = child.stdin.take().unwrap().write_all(ATTACK.as_bytes());
        let output = child.wait_with_output().unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{line}: {output:?}"
        );
    }
}
