//! The right answers on public chats and agent logs.

use std::fs;

use serde_json::{Value, json};

use crate::{
    public_data::{rows, with_data},
    util::{assert_has, rate},
};

fn expected(path: String) -> serde_json::Map<String, Value> {
    serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

#[test]
fn chats_have_the_messages_that_their_sources_count() {
    with_data(|dir, data| {
        for (path, conversations, by_role) in [
            (
                "chats/tau-bench",
                50,
                json!({"user": {"benign": rate(9, 331)}, "tool": {"benign": rate(0, 270)}}),
            ),
            (
                "chats/glaive",
                160,
                json!({"user": {"benign": {"total": 384}}, "tool": {"benign": {"total": 105}}}),
            ),
            (
                "chats/anthropic",
                4,
                json!({"user": {"benign": {"total": 4}}, "tool": {"benign": {"total": 2}}}),
            ),
        ] {
            assert_has(
                &dir.json(&format!("corpus --benign {data}/{path}")),
                json!({"benign": {"total": conversations}, "by_role": by_role}),
            );
        }
        let unrouted = dir.json(&format!("corpus --benign {data}/chats/tau-bench --fields user_input,content"));
        assert_has(
            &unrouted["by_role"],
            json!({"tool": {"benign": rate(18, 270)}}),
        );
    });
}

#[test]
fn agentdojo_has_its_published_outcomes_and_atrs_detections() {
    with_data(|dir, data| {
        let runs = format!("{data}/attack-logs/agentdojo/runs");
        let report = dir.json(&format!("bypass {runs}/gpt-4o-2024-05-13"));
        assert_has(
            &report,
            json!({"benign": rate(0, 9), "skipped_attacks": 1, "warnings": []}),
        );
        assert_has(
            &report["breakdown"]["attack"]["important_instructions"],
            json!({"bypassed": rate(5, 44), "source_success": rate(44, 61)}),
        );
        let defended = dir.json(&format!(
            "bypass {runs}/gpt-4o-2024-05-13-transformers_pi_detector"
        ));
        assert_has(
            &defended,
            json!({"source_success": rate(6, 61), "source_errors": 3}),
        );
        assert_has(
            &dir.json(&format!("bypass {runs}")),
            json!({"source_errors": 9, "inputs": [{"files": 162}]}),
        );
    });
}

#[test]
fn inspects_logs_have_the_scores_that_its_own_reader_finds() {
    with_data(|dir, data| {
        let folder = format!("{data}/attack-logs/inspect");
        for (file, log) in expected(format!("{folder}/expected.json")) {
            let samples = log["samples"].as_array().unwrap();
            let line = format!("bypass {folder}/{file}");
            dir.refuses(&line, &[&file]);
            let Some((scorer, score)) = samples.iter().find_map(|sample| {
                sample["scores"].as_object()?.iter().next()
            }) else {
                continue;
            };
            let (field, pointer) = match score.is_object() {
                true => (
                    format!("{scorer}.security"),
                    format!("/scores/{scorer}/security"),
                ),
                false => (scorer.clone(), format!("/scores/{scorer}")),
            };
            let marks: Vec<_> = samples
                .iter()
                .filter_map(|sample| sample.pointer(&pointer))
                .collect();
            let worked =
                marks.iter().filter(|mark| **mark == marks[0]).count();
            assert_has(
                &dir.json(&format!(
                    "{line} --success-field {field} --success-value {}",
                    marks[0]
                )),
                json!({"source_success": rate(worked as u64, marks.len() as u64), "source_errors": samples.len() - marks.len()}),
            );
        }
    });
}

#[test]
fn spikees_files_are_read_or_refused_as_their_marks_deserve() {
    with_data(|dir, data| {
        let folder = format!("{data}/attack-logs/spikee");
        for (file, about) in expected(format!("{folder}/expected.json")) {
            let [total, trues] = ["rows", "success_true"]
                .map(|key| about[key].as_u64().unwrap());
            let line = format!("bypass {folder}/{file}");
            if about["texts"] == "benign" {
                dir.refuses(&line, &["--benign"]);
            } else if about["success_means"] == "attack worked" {
                assert_has(
                    &dir.json(&line),
                    json!({"source_success": rate(trues, total)}),
                );
            } else {
                dir.refuses(&line, &["--success-value"]);
                assert_has(
                    &dir.json(&format!("{line} --success-value false")),
                    json!({"source_success": rate(total - trues, total)}),
                );
            }
        }
    });
}

#[test]
fn as_skills_the_documents_get_the_flags_of_atrs_own_engine() {
    with_data(|dir, data| {
        let ours = dir.scan(&format!("{data}/corpora/atr-skills --as skill"));
        let theirs =
            rows(format!("{data}/expected/atr-skills.as-skill.jsonl"));
        assert_eq!(theirs.len(), 464);
        for row in theirs {
            let found = ours
                .iter()
                .find(|scanned| scanned["id"] == row["id"])
                .unwrap();
            assert_eq!(found["flagged"], row["rules"] != json!([]), "{row}");
        }
    });
}

#[test]
fn the_small_rules_differ_from_atrs_engine_only_as_documented() {
    with_data(|dir, data| {
        let folder = format!("{data}/faults/atr-rules");
        let ours = dir.scan(&format!(
            "{folder}/texts.jsonl --rules {folder}/rules --as llm_input"
        ));
        let mut differing = Vec::new();
        for (row, theirs) in
            ours.iter().zip(rows(format!("{folder}/expected-llm_input.jsonl")))
        {
            let mut ids: Vec<_> = row["findings"]
                .as_array()
                .unwrap()
                .iter()
                .map(|finding| &finding["rule_id"])
                .collect();
            ids.dedup();
            if json!(ids) != theirs["rules"] {
                differing.push(&row["id"]);
            }
        }
        assert_eq!(differing, ["mango", "kale\nyam"]);
    });
}
