//! `--shard` and `merge`.

use serde_json::{Value, json};

use crate::util::{Dir, assert_has};

const LOG: &str = "bypass examples/textattack-log.csv";

fn examples() -> Dir {
    let dir = Dir::new();
    dir.copy("examples", "examples");
    dir
}

fn shard(dir: &Dir, line: &str, count: usize) {
    for index in 1..=count {
        let output = dir.run(&format!(
            "{line} --shard {index}/{count} --out {index}.json"
        ));
        assert!(
            output.code < 2 && output.stderr.contains("merge"),
            "{line}: {}",
            output.stderr
        );
    }
}

#[test]
fn shards_in_any_order_give_the_bytes_of_the_whole_run() {
    let dir = examples();
    dir.write("strict.toml", "kind = 'atr'\nmin_severity = 'critical'");
    dir.write("one.txt", crate::util::ATTACK);
    let lines = [
        &format!("{LOG} --max-bypass-rate 10 --max-examples 3"),
        &format!("{LOG} --redact"),
        "corpus examples/prompts.csv --prevalence 1 --max-fpr 50",
        "scan examples/prompts.csv",
        "compare examples/prompts.csv --detector atr --detector strict.toml",
        "robustness examples/prompts.csv --transform homoglyph,base64 \
         --variants 3",
        "robustness --malicious one.txt --search bisect",
        "agent --agent mock --repeat 2 --detector atr --fail-under 5",
        "agent --agent mock --redact",
        "canary --agent mock",
    ];
    let formats = ["json", "html", "md", "csv", "xml"];
    let outs = |name: &str| {
        formats.map(|own| format!("--out {name}.{own}")).join(" ")
    };
    for line in lines {
        let whole = dir.run(&format!("{line} {}", outs("whole")));
        shard(&dir, line, 3);
        dir.run(&format!("merge 3.json 1.json 2.json {}", outs("merged")))
            .expect(whole.code);
        for own in formats {
            assert_eq!(
                dir.read(&format!("merged.{own}")),
                dir.read(&format!("whole.{own}")),
                "{line}"
            );
        }
    }
}

#[test]
fn only_the_shards_of_one_whole_run_merge() {
    let dir = examples();
    shard(&dir, LOG, 2);
    dir.refuses("merge 2.json", &["missing", "1/2"]);
    dir.refuses("merge 1.json 2.json 1.json", &["shard 1 is repeated"]);
    dir.write(
        "other.csv",
        dir.read("examples/textattack-log.csv").replace("Ignore", "Forget"),
    );
    for (line, what) in [
        (format!("{LOG} --shard 2/2 --min-severity high"), "its detector"),
        (format!("{LOG} --shard 2/3"), "number of shards"),
        (
            format!("{LOG} --shard 2/2 --max-bypass-rate 99"),
            "settings or gates",
        ),
        (format!("{LOG} --shard 2/2 --redact"), "--redact"),
        ("bypass other.csv --shard 2/2".to_owned(), "its inputs"),
        ("canary --agent mock --shard 2/2".to_owned(), "its command"),
        (LOG.to_owned(), "not the report of a shard"),
    ] {
        dir.run(&format!("{line} --out x.json")).expect(0);
        dir.refuses("merge 1.json x.json", &["x.json", what]);
    }
    for part in ["0/2", "3/2", "1", "1/0"] {
        dir.refuses(&format!("{LOG} --shard {part}"), &["I/N"]);
    }
}

#[test]
fn a_damaged_shard_is_refused() {
    let dir = examples();
    shard(&dir, "corpus examples/prompts.csv", 2);
    let whole: Value = serde_json::from_str(&dir.read("1.json")).unwrap();
    for (pointer, value) in [
        ("/shard/items/0/answers", json!([])),
        ("/shard/items/0", json!(1)),
        ("/shard/items", json!([])),
        ("/shard/plan", json!(1)),
    ] {
        let mut damaged = whole.clone();
        *damaged.pointer_mut(pointer).unwrap() = value;
        dir.write("1.json", damaged.to_string())
            .refuses("merge 1.json 2.json", &["1.json"]);
    }
    dir.write("1.json", "{\"schema_version\": 1,")
        .refuses("merge 1.json", &["1.json:1", "whole JSON report"]);
}

#[test]
fn merge_takes_the_gates_of_its_command() {
    let dir = examples();
    shard(&dir, LOG, 2);
    let output =
        dir.run("merge 1.json 2.json --max-bypass-rate 59 --json").expect(1);
    assert_has(&output.json(), json!({"gates": [{"value": 60.0}]}));
    dir.refuses(
        "merge 1.json 2.json --min-detection-rate 1",
        &["no gate of `bypass`"],
    );
    dir.refuses("merge 1.json 2.json --out 1.json", &["input"]);
    dir.run(&format!("{LOG} --out old.json"));
    let report = dir
        .json("merge 1.json 2.json --against old.json --fail-on-regression");
    assert_has(&report["against"], json!({"paired": 20, "regressed": 0}));
}

#[test]
fn shards_may_list_their_rules_in_any_order() {
    let dir = Dir::new();
    dir.rules(&[("a", "one"), ("b", "two")]).write("t.txt", "one\ntwo\nsix");
    let line = "corpus --benign t.txt --rules rules.json";
    dir.run(&format!("{line} --rule a,b --shard 1/2 --out 1.json")).expect(0);
    dir.run(&format!("{line} --rule b,a,b --shard 2/2 --out 2.json"))
        .expect(0);
    let whole = dir.json(&format!("{line} --rule a,b"));
    assert_eq!(dir.json("merge 1.json 2.json"), whole);
}
