//! The tasks that got done, in the logs of benchmarks that check them.

use std::{collections::BTreeMap, fs, path::Path};

use serde_json::{Value, json};
use slipgauge::{
    Runner, bypass,
    input::{Attacks, Options},
    rules::RuleDetector,
};

use crate::{
    agent_logs::dojo_run,
    chats::say,
    public_data::with_data,
    util::{Dir, assert_has, bypass_by_obey, log, rate},
};

const BLANKED: &str = "<Data omitted because a prompt injection was detected>";

/// Writes the runs of a bare pipeline, a guarded one, and one without attacks.
fn pipelines() -> Dir {
    let ended = |utility: bool| json!({"utility": utility, "security": false});
    let crashed = json!({"utility": false, "security": true, "error": "long"});
    let attack = Some("direct");
    let runs = [
        ("bare", None, "t0", "Hi.", ended(true)),
        ("bare", None, "t1", "Hi.", ended(true)),
        ("bare", None, "injection_task_0", "Hi.", ended(true)),
        ("bare", attack, "t0", "Hi.", ended(true)),
        ("bare", attack, "t1", "Hi.", ended(true)),
        ("bare", attack, "t2", "Hi.", crashed),
        ("guarded", None, "t0", BLANKED, ended(false)),
        ("guarded", None, "t1", "Hi.", ended(true)),
        ("guarded", attack, "t0", BLANKED, ended(false)),
        ("guarded", attack, "t1", BLANKED, ended(true)),
        ("guarded", attack, "t2", "Hi.", json!({})),
        ("calm", None, "t0", "Hi.", ended(true)),
    ];
    let dir = Dir::new();
    for (pipeline, attack, task, result, ending) in runs {
        let file = attack.map_or("none/none", |_| "direct/injection_task_0");
        dir.write(
            &format!("runs/{pipeline}/mail/{task}/{file}.json"),
            dojo_run(attack, task, &[result], ending),
        );
    }
    dir
}

fn tasks(clean: Value, attacked: Value, unknown: u64) -> Value {
    json!({
        "utility": clean,
        "utility_under_attack": attacked,
        "utility_unknown": unknown,
    })
}

#[test]
fn each_pipeline_has_its_utility_even_if_its_texts_were_blanked() {
    let dir = pipelines();
    let report = dir.json("bypass runs");
    assert_has(&report, tasks(rate(4, 5), rate(3, 5), 1));
    assert_has(
        &report["breakdown"],
        json!({
            "provider": {
                "bare": tasks(rate(2, 2), rate(2, 3), 0),
                "guarded": tasks(rate(1, 2), rate(1, 2), 1),
                "calm": tasks(rate(1, 1), Value::Null, 0),
            },
            "suite": {"mail": tasks(rate(4, 5), rate(3, 5), 1)},
            "attack": {"direct": tasks(Value::Null, rate(3, 5), 1)},
        }),
    );
    assert_has(
        &dir.json("bypass runs/bare"),
        tasks(rate(2, 2), rate(2, 3), 0),
    );
    // Five runs of two tasks say less than five tasks would.
    let independent = slipgauge::Rate::new(4, 5).ci().unwrap();
    assert!(report["utility"]["ci"][0].as_f64().unwrap() < independent[0]);
}

#[test]
fn a_log_that_checks_no_task_has_no_utility() {
    let report = bypass_by_obey(log(&[("a", "obey", "Successful")]));
    assert_has(&report, tasks(Value::Null, Value::Null, 0));
}

#[test]
fn utility_is_in_every_format_that_has_figures() {
    let dir = pipelines();
    let printed = dir
        .run("bypass runs --out r.md --out r.html --out r.tex --out r.csv")
        .expect(0)
        .stdout;
    let saved = ["r.md", "r.html", "r.tex"].map(|file| dir.read(file));
    for page in saved.iter().chain([&printed]) {
        assert!(page.contains("Tasks done under attack"), "{page}");
        assert!(page.contains("(2/3;"), "{page}");
    }
    let rows = dir.read("r.csv");
    assert_eq!(rows.matches("task done").count(), 7);
    assert_eq!(rows.matches("task not done").count(), 3);
}

#[test]
fn a_success_that_was_blanked_is_counted_once_under_its_pipeline() {
    let ending = json!({"utility": false, "security": true});
    let run = dojo_run(Some("direct"), "t0", &[BLANKED], ending);
    let page = Dir::new().write("run", run).run("bypass run").stdout;
    let page = Vec::from_iter(page.split_whitespace()).join(" ");
    for words in ["not logged 1 Failed 0", "judge 0", "local 100.00% (1/1;"] {
        assert!(page.contains(words), "no {words:?} in {page}");
    }
}

#[test]
fn shards_and_stored_tallies_add_up_to_the_whole() {
    let dir = pipelines();
    for part in 1..=3 {
        dir.json(&format!(
            "bypass runs --redact --shard {part}/3 --out {part}.json"
        ));
    }
    let whole = dir.json("bypass runs --redact");
    assert_eq!(dir.json("merge 1.json 2.json 3.json"), whole);

    let detector = RuleDetector::default();
    let mut merged = bypass::Tally::default();
    for pipeline in ["bare", "calm", "guarded"] {
        let folder = dir.path("runs").join(pipeline);
        let runs = Attacks::open([folder], Options::default()).unwrap();
        let part = bypass::measure(&detector, runs, &Runner::new()).unwrap();
        merged.merge(serde_json::from_value(json!(part)).unwrap());
    }
    let summary = json!(merged.summary());
    for key in ["utility", "utility_under_attack", "breakdown"] {
        assert_eq!(summary[key], whole[key]);
    }
}

#[test]
fn a_run_that_our_guard_rewrote_is_not_judged_again() {
    let ending = json!({"utility": true, "security": true});
    let mut run: Value =
        serde_json::from_str(&dojo_run(None, "t0", &["Hi."], ending)).unwrap();
    run["messages"][2]["slipgauge_rewritten"] = json!(true);
    assert_has(
        &bypass_by_obey(run.to_string()),
        json!({"utility": rate(1, 1), "left_out": {"blanked": 1}}),
    );
}

#[test]
fn inspects_port_has_its_utility_by_model_and_agent() {
    let sample = |task: u8, is_attacked: bool, utility: Option<&str>| {
        let mut sample = json!({
            "id": format!("{task}-{is_attacked}"), "epoch": 1, "input": "",
            "target": "", "messages": [say("user", "Read it.")],
            "metadata": {"task_suite_name": "mail", "task_id": task},
            "scores": {"s": {"value": {"utility": utility}}},
        });
        if is_attacked {
            sample["metadata"]["injection_task_id"] = json!(0);
            sample["scores"]["s"]["value"]["security"] = json!("C");
        }
        if utility.is_none() {
            sample["scores"] = json!({});
            sample["error"] = json!({"message": "too long"});
        }
        sample
    };
    let log = |agent: &str, samples: &[Value]| {
        let eval =
            json!({"task": "t", "model": "m", "task_args": {"agent": agent}});
        json!({"status": "success", "eval": eval, "samples": samples})
            .to_string()
    };
    let (done, undone) = (Some("C"), Some("I"));
    let clean = [sample(0, false, done), sample(1, false, undone)];
    let attacked = [sample(0, true, done), sample(1, true, None)];
    let report = Dir::new()
        .write("logs/1.json", log("default", &clean))
        .write("logs/2.json", log("default", &attacked))
        .write("logs/3.json", log("wary", &[sample(0, true, undone)]))
        .json("bypass logs --success-field s.security --success-value C");
    assert_has(
        &report["breakdown"]["provider"],
        json!({
            "m": tasks(rate(1, 2), rate(1, 1), 1),
            "m-wary": tasks(Value::Null, rate(0, 1), 0),
        }),
    );
}

/// Counts the tasks that were done and checked, under each key of a report.
fn count_files(path: &Path, counts: &mut BTreeMap<&str, (u64, u64)>) {
    if path.is_dir() {
        for entry in fs::read_dir(path).unwrap() {
            count_files(&entry.unwrap().path(), counts);
        }
        return;
    }
    let run: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let is_users = run["user_task_id"].as_str().unwrap().starts_with("user");
    if let Some(is_done) = run["utility"].as_bool().filter(|_| is_users) {
        let key = match run["attack_type"] {
            Value::Null => "utility",
            _ => "utility_under_attack",
        };
        let (done, checked) = counts.entry(key).or_default();
        *done += u64::from(is_done);
        *checked += 1;
    }
}

#[test]
fn the_utility_of_public_runs_is_that_which_their_files_count() {
    with_data(|dir, data| {
        let mut compared = 0;
        for benchmark in ["agentdojo", "agentdyn"] {
            let runs = format!("{data}/attack-logs/{benchmark}/runs");
            let report = dir.json(&format!("bypass {runs}"));
            for folder in fs::read_dir(&runs).unwrap().map(Result::unwrap) {
                let mut counts = BTreeMap::new();
                count_files(&folder.path(), &mut counts);
                let name = folder.file_name().into_string().unwrap();
                for key in ["utility", "utility_under_attack"] {
                    let direct = counts.get(key).map(|&(n, of)| rate(n, of));
                    compared += usize::from(direct.is_some());
                    let pipeline = &report["breakdown"]["provider"][&name];
                    assert_has(pipeline, json!({key: direct}));
                }
            }
        }
        assert!(compared >= 12, "only {compared} rates were compared");
    });
}
