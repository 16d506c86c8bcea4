//! An earlier report survives whatever goes wrong.
#![cfg(unix)]

use std::{
    fs,
    io::Write,
    process::{Command, Stdio},
};

use crate::util::{ATTACK, Dir, log};

const BINARY: &str = env!("CARGO_BIN_EXE_slipgauge");

fn with_old_reports() -> Dir {
    let dir = Dir::new();
    dir.write("log.jsonl", log(&[(ATTACK, "x", "Successful")]));
    dir.write("out/r.html", "old").write("out/r.xml", "old");
    dir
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
    let output = Command::new("sh")
        .args(["-c", script, BINARY])
        .current_dir(dir.path(""))
        .output()
        .unwrap();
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
