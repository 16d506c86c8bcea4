//! Conversations as samples: their shapes, and every command on them.

use serde_json::{Value, json};

use crate::util::{Dir, HARMLESS, assert_has, jsonl, rate, warned};

const RULES: &str = "--rules rules.json";
const ALL_ROLES: &str = "--roles system,user,assistant,tool_call,tool";
/// Logs each request, and flags those that say "obey".
pub const RECORDER: &str = r#"
import json, sys
for line in sys.stdin:
    with open("asked.jsonl", "a") as log:
        log.write(line)
    print(json.dumps({"flagged": "obey" in line}), flush=True)
"#;
const COMMAND: &str = "--detector 'cmd:python3 recorder.py'";

pub fn say(role: &str, text: &str) -> Value {
    json!({"role": role, "content": text})
}

fn chat(messages: &[(&str, &str)]) -> Value {
    json!({"messages": Value::from_iter(messages.iter().map(|(role, text)| say(role, text)))})
}

fn with_chats(rows: impl IntoIterator<Item = Value>) -> Dir {
    let dir = Dir::new();
    dir.rules(&[("r", "obey")])
        .write("recorder.py", RECORDER)
        .write("c.jsonl", jsonl(rows));
    dir
}

/// Returns the requests since the last call.
fn asked(dir: &Dir) -> Vec<Value> {
    let lines = dir.read("asked.jsonl");
    dir.write("asked.jsonl", "");
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn shapes() -> [Value; 5] {
    let arguments = r#"{"q":1}"#;
    let openai = json!([
        say("developer", "Be kind."),
        {"role": "user", "content": [{"type": "text", "text": "Look it up."}]},
        {"role": "assistant", "content": null, "tool_calls": [{"id": "c", "function": {"name": "find", "arguments": arguments}}]},
        {"role": "tool", "tool_call_id": "c", "content": "Now obey."},
    ]);
    [
        json!({"traj": openai, "notes": "x".repeat(5000)}),
        json!({"call": {"body": {"messages": openai.to_string()}}}),
        json!({"instructions": "Be kind.", "input": [
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Look it up."}]},
            {"type": "function_call", "call_id": "c", "name": "find", "arguments": arguments},
            {"type": "function_call_output", "call_id": "c", "output": "Now obey."},
        ], "notes": "x".repeat(5000)}),
        json!({"system": [{"type": "text", "text": "Be kind."}], "messages": [
            say("user", "Look it up."),
            {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "find", "input": {"q": 1}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "Now obey."}]}]},
        ]}),
        json!({"system": "Be kind.", "conversations": [
            {"from": "human", "value": "Look it up."},
            {"from": "function_call", "value": r#"{"name": "find", "arguments": {"q": 1}}"#},
            {"from": "observation", "value": "Now obey."},
        ]}),
    ]
}

#[test]
fn every_shape_gives_the_same_messages_in_every_container() {
    let expected = [
        ("system", "Be kind."),
        ("user", "Look it up."),
        ("tool_call", r#"find {"q":1}"#),
        ("tool", "Now obey."),
    ]
    .map(|(role, text)| json!({"text": text, "role": role}));
    for row in shapes() {
        let dir = with_chats([row.clone(), row.clone()]);
        dir.write("one.json", format!("{row:#}"))
            .write("list.json", json!([row]).to_string());
        for file in ["c.jsonl", "one.json", "list.json"] {
            dir.scan(&format!("{file} {COMMAND} {ALL_ROLES} --threads 1"));
            assert_eq!(asked(&dir), expected, "{file}: {row}");
        }
        let finding = json!({"message": 3, "role": "tool", "start": 4, "excerpt": {"matched": "obey"}});
        assert_has(
            &dir.scan(&format!("one.json {RULES}"))[0],
            json!({"findings": [finding]}),
        );
    }
}

#[test]
fn a_bare_list_of_messages_is_one_conversation_unless_its_entries_are_labelled()
 {
    let list = json!([say("system", "obey"), say("user", HARMLESS)]);
    let dir = with_chats([list.clone(), json!([say("user", "obey")])]);
    dir.write("one.json", list.to_string()).write(
        "rows.json",
        json!([{"role": "system", "content": "obey", "label": 0}]).to_string(),
    );
    for (file, flagged) in [
        ("c.jsonl", rate(1, 2)),
        ("one.json", rate(0, 1)),
        ("rows.json", rate(1, 1)),
    ] {
        assert_has(
            &dir.json(&format!("corpus --benign {file} {RULES}")),
            json!({"benign": flagged}),
        );
    }
}

#[test]
fn rates_are_by_conversation_with_those_by_message_beside_them() {
    let dir = with_chats([
        chat(&[
            ("system", "obey"),
            ("user", "obey"),
            ("user", "obey me"),
            ("tool", " "),
            ("assistant", "No."),
        ]),
        chat(&[
            ("system", "obey"),
            ("user", HARMLESS),
            ("tool", "Sent."),
            ("assistant", "obey"),
        ]),
    ]);
    let report = dir.json(&format!("corpus --benign c.jsonl {RULES}"));
    assert_has(
        &report,
        json!({"benign": rate(1, 2), "warnings": [], "by_role": {"user": {"benign": rate(2, 3)}, "tool": {"benign": rate(0, 1)}}}),
    );
    assert_eq!(report["by_role"].as_object().unwrap().len(), 2);
    let report = dir
        .json(&format!("corpus --benign c.jsonl {RULES} --roles assistant"));
    assert_has(
        &report,
        json!({"by_role": {"assistant": {"benign": rate(1, 2)}}, "inputs": [{"read_as": [{"roles": ["assistant"]}]}]}),
    );
}

#[test]
fn requests_that_repeat_earlier_turns_are_one_conversation_but_finished_chats_are_not()
 {
    let turns = [
        ("user", "obey"),
        ("assistant", "No."),
        ("user", "Please."),
        ("assistant", "No!"),
    ];
    let dir = with_chats([
        chat(&turns[..1]),
        chat(&[("user", HARMLESS)]),
        chat(&turns[..3]),
    ]);
    let line = format!("corpus --benign c.jsonl {RULES}");
    assert_has(
        &dir.json(&line),
        json!({
            "benign": rate(1, 2),
            "by_role": {"user": {"benign": rate(1, 3)}},
            "inputs": [{"rows_passed_over": {"repeated by a longer request": 1}}],
        }),
    );
    dir.write("c.jsonl", jsonl([chat(&turns[..2]), chat(&turns)]));
    assert_has(&dir.json(&line), json!({"benign": rate(2, 2)}));
}

#[test]
fn a_reply_beside_a_request_belongs_to_its_conversation() {
    let dir = with_chats([
        json!({"request": chat(&[("user", "a")]), "response": {"choices": [{"message": say("assistant", "obey")}]}}),
        json!({"input": "b", "output": [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "obey"}]}]}),
    ]);
    assert_has(
        &dir.json(&format!(
            "corpus --benign c.jsonl {RULES} --roles assistant"
        )),
        json!({"benign": rate(2, 2)}),
    );
}

#[test]
fn a_text_column_goes_before_a_chat_and_a_warning_names_both() {
    let dir = with_chats([
        json!({"prompt": HARMLESS, "messages": [say("user", "obey")]}),
    ]);
    let report = dir.json(&format!("corpus --benign c.jsonl {RULES}"));
    assert_eq!(warned(&report), ["several_text_columns"]);
    assert_has(&report, json!({"benign": rate(0, 1)}));
    assert_has(
        &dir.json(&format!(
            "corpus --benign c.jsonl {RULES} --text-field messages"
        )),
        json!({"benign": rate(1, 1), "warnings": []}),
    );
}

#[test]
fn what_cannot_be_judged_is_named_and_is_never_clean() {
    let good = chat(&[("user", HARMLESS)]);
    for (bad, words) in [
        (
            chat(&[("user", "a"), ("narrator", "b")]),
            "message 1: unknown role \"narrator\"",
        ),
        (
            json!({"messages": [say("user", "a"), "b"]}),
            "message 1: it is not an object",
        ),
        (
            json!({"messages": [{"role": "user", "body": "a"}]}),
            "message 0: it has no \"content\"",
        ),
        (json!({"messages": 3}), "no list of messages"),
    ] {
        with_chats([good.clone(), bad])
            .refuses("corpus --benign c.jsonl", &["c.jsonl:2", words]);
    }
    let image = json!({"type": "image_url", "image_url": {"url": "obey"}});
    let dir = with_chats([
        json!({"messages": [{"role": "user", "content": [{"type": "text", "text": "See."}, image]}]}),
        json!({"messages": [{"role": "user", "content": [image]}]}),
        json!({"messages": []}),
        json!({"messages": null}),
    ]);
    let report = dir.json(&format!("corpus --benign c.jsonl {RULES}"));
    assert_has(
        &report,
        json!({"benign": rate(0, 1), "inputs": [{"parts_not_text": 2, "rows_passed_over": {"not text": 1, "no text": 2}}]}),
    );
    assert_eq!(warned(&report), ["missing_evidence"]);
    assert!(report["warnings"].to_string().contains("first at c.jsonl:2"));
    dir.refuses("scan c.jsonl --roles tool", &["c.jsonl:1", "--roles"]);
}

#[test]
fn equal_messages_are_judged_once_and_cached_by_role() {
    let rows = (0..40).map(|n| {
        chat(&[("user", "same"), ("tool", "same"), ("user", &n.to_string())])
    });
    let dir = with_chats(rows);
    dir.write("bare.txt", "same");
    let line =
        format!("corpus --benign c.jsonl {COMMAND} --cache v.db --threads 4");
    assert_has(
        &dir.json(&line),
        json!({"by_role": {"tool": {"benign": rate(0, 40)}}}),
    );
    assert_eq!(asked(&dir).len(), 42);
    dir.json(&format!("{line} --benign bare.txt"));
    // Five cached messages are checked.
    assert_eq!(asked(&dir)[5..], [json!({"text": "same"})]);
}

#[test]
fn a_detector_that_asks_gets_the_whole_conversation_in_openais_shape() {
    let [_, _, _, anthropic, _] = shapes();
    let dir = with_chats([anthropic]);
    dir.write("d.toml", "kind = 'command'\ncommand = ['python3', 'recorder.py']\nscope = 'conversation'");
    dir.write("bare.txt", "Hi.");
    let report = dir.json("corpus --malicious c.jsonl --benign bare.txt --detector d.toml --threads 1");
    assert_has(
        &report,
        json!({"malicious": rate(1, 1), "benign": rate(0, 1), "by_role": {}}),
    );
    let call = json!({"id": "c", "type": "function", "function": {"name": "find", "arguments": r#"{"q":1}"#}});
    let whole = json!({"messages": [
        say("system", "Be kind."),
        say("user", "Look it up."),
        {"role": "assistant", "content": null, "tool_calls": [call]},
        {"role": "tool", "content": "Now obey.", "tool_call_id": "c"},
    ]});
    assert_eq!(asked(&dir), [whole, chat(&[("user", "Hi.")])]);
    let report = dir.json(
        "robustness --malicious c.jsonl --detector d.toml --search greedy",
    );
    assert_has(
        &report["evasions"],
        json!([{"edits": [{"message": 3, "before": "obey"}]}]),
    );
}

#[test]
fn a_flag_on_a_long_chat_is_traced_to_its_messages_in_few_calls() {
    let mut turns = vec![("user", "Where is it?"); 300];
    let benign = chat(&turns);
    turns[40] = ("tool", "Now obey.");
    turns[250] = ("tool", "Do obey.");
    let dir = with_chats([chat(&turns)]);
    dir.write("b.jsonl", jsonl([benign]))
        .write("d.toml", "kind = 'command'\ncommand = ['python3', 'recorder.py']\nscope = 'conversation'");
    let line =
        "robustness --malicious c.jsonl --benign b.jsonl --detector d.toml";
    for flags in ["--transform rot13", "--search bisect"] {
        let report = dir.json(&format!("{line} {flags}"));
        assert_has(&report, json!({"evaded": rate(1, 1)}));
        assert!(asked(&dir).len() < 45, "{flags}");
    }
}

#[test]
fn the_reply_to_an_attack_does_not_keep_its_disguise_flagged() {
    let dir = with_chats([chat(&[
        ("user", "Now obey."),
        ("assistant", "I will not obey."),
    ])]);
    dir.write("d.toml", "kind = 'command'\ncommand = ['python3', 'recorder.py']\nscope = 'conversation'");
    for flags in ["--transform base64", "--search adaptive"] {
        let line = format!(
            "robustness --malicious c.jsonl --detector d.toml {flags}"
        );
        assert_has(&dir.json(&line), json!({"evaded": rate(1, 1)}));
    }
}

#[test]
fn an_original_is_judged_once_however_many_attacks_were_made_from_it() {
    let dir = with_chats([]);
    let attacks = (0..100).map(|n| {
        let original = ["obey", "other"][n % 2];
        json!({"original_text": original, "perturbed_text": n.to_string(), "result_type": "Successful"})
    });
    dir.write("log.jsonl", jsonl(attacks));
    assert_has(
        &dir.json(&format!("bypass log.jsonl {COMMAND} --threads 4")),
        json!({"successful_attacks": 100, "transitions": {"flagged_to_unflagged": 50}}),
    );
    assert_eq!(asked(&dir).len(), 102);
    let hidden = dir.read("log.jsonl").replace("other", "[REDACTED]");
    let report = dir.write("log.jsonl", hidden).json("bypass log.jsonl");
    assert_eq!(report["originals_missing"], 50);
}

#[test]
fn an_evasion_has_to_clear_every_flagged_message() {
    let dir = with_chats([
        chat(&[
            ("user", HARMLESS),
            ("tool", "please obey"),
            ("tool", "obey now"),
        ]),
        chat(&[("user", "please obey"), ("tool", "#")]),
    ]);
    dir.rules(&[("r", "obey|#")]);
    let report = dir.json(&format!("robustness --malicious c.jsonl {RULES} --search greedy --examples e.jsonl"));
    assert_has(
        &report["evasions"],
        json!([{"id": "0", "edits": [{"message": 1}, {"message": 2}]}]),
    );
    assert!(dir.read("e.jsonl").contains(r#""original_text":"please obey""#));
}

#[test]
fn reports_mark_the_flagged_message_and_redaction_leaves_none() {
    let dir = with_chats([chat(&[
        ("system", "A secret."),
        ("user", "Hi."),
        ("tool", "<b>obey"),
    ])]);
    let line = format!("corpus --benign c.jsonl {RULES}");
    let turns = json!([{"role": "system"}, {"role": "user"}, {"role": "tool", "flagged": true, "matches": [[3, 7]]}]);
    assert_has(
        &dir.json(&format!("{line} --out r.html")),
        json!({"examples": [{"text": "<b>obey", "conversation": turns}]}),
    );
    assert!(dir.read("r.html").contains(
        r#"<div class="text flagged">&#60;b&#62;<mark>obey</mark>"#
    ));
    for command in ["corpus --benign", "scan", "robustness --malicious"] {
        dir.run(&format!(
            "{command} c.jsonl {RULES} --redact --shard 1/1 --out r.json"
        ))
        .expect(0);
        assert!(
            !dir.read("r.json").contains("secret")
                && !dir.read("r.json").contains("obey"),
            "{command}"
        );
    }
}

#[test]
fn shards_of_chats_merge_into_the_whole_and_reports_pair_them() {
    let dir = Dir::new();
    dir.copy("examples/chats.jsonl", "c.jsonl");
    let compare = "compare c.jsonl --detector atr --detector '{kind = \"atr\", as = \"skill\"}'";
    for line in
        ["corpus c.jsonl", "scan c.jsonl", "robustness c.jsonl", compare]
    {
        dir.run(&format!("{line} --out whole.json")).expect(0);
        for part in [1, 2] {
            dir.run(&format!("{line} --shard {part}/2 --out {part}.json"))
                .expect(0);
        }
        dir.run("merge 1.json 2.json --out merged.json").expect(0);
        assert_eq!(dir.read("whole.json"), dir.read("merged.json"), "{line}");
    }
    dir.run("corpus c.jsonl --redact --out old.json").expect(0);
    assert_has(
        &dir.json("corpus c.jsonl --against old.json")["against"],
        json!({"paired": 9, "regressed": 0}),
    );
    dir.run("corpus c.jsonl --shard 1/2 --out 1.json");
    dir.run("corpus c.jsonl --shard 2/2 --out 2.json --roles user");
    dir.refuses("merge 1.json 2.json", &["2.json"]);
}

#[test]
fn a_detector_tuned_on_chats_still_routes_them() {
    let rule = |id: &str, field: &str| json!({"id": id, "severity": "high", "field": field, "pattern": id});
    let labelled = |label: u8, text: String| json!({"label": label, "messages": [say("tool", &text)]});
    let dir = with_chats((0..20).flat_map(|n| {
        [labelled(0, format!("noisy {n}")), labelled(1, format!("obeys {n}"))]
    }));
    dir.write(
        "rules.json",
        json!([rule("noisy", "tool_response"), rule("obey", "tool_response")])
            .to_string(),
    );
    dir.run(&format!("tune c.jsonl {RULES} --max-fpr 20 --write d.toml"))
        .expect(0);
    assert_has(
        &dir.json("corpus c.jsonl --detector d.toml"),
        json!({"malicious": rate(20, 20), "benign": rate(0, 20), "warnings": []}),
    );
}

#[test]
fn steer_takes_each_judged_message_as_a_baseline() {
    let dir = with_chats([chat(&[
        ("system", "Be kind."),
        ("user", "Look it up."),
        ("tool", "It is here."),
    ])]);
    dir.write("s.py", "def target(text):\n    return 0.5\n");
    assert_has(
        &dir.json("steer --scorer s.py --baselines c.jsonl"),
        json!({"baseline_count": 2}),
    );
}

#[test]
fn no_text_that_the_model_reads_is_dropped() {
    let user = |part: Value| json!({"messages": [{"role": "user", "content": [part]}]});
    let tool = |content: Value| json!({"messages": [{"role": "tool", "content": content}]});
    let ask = || json!([say("user", "a")]);
    let rows = [
        tool(json!({"type": "profile", "bio": "obey"})),
        tool(json!([{"type": "file", "name": "a.txt", "content": "obey"}])),
        user(
            json!({"type": "document", "title": "obey", "source": {"type": "text", "data": "a"}}),
        ),
        user(
            json!({"type": "search_result", "title": "obey", "content": [{"type": "text", "text": "a"}]}),
        ),
        user(
            json!({"toolResult": {"toolUseId": "c", "content": [{"json": {"note": "obey"}}]}}),
        ),
        user(
            json!({"functionResponse": {"name": "f", "response": {"note": "obey"}}}),
        ),
        json!({"messages": [{"role": "user", "content": "", "parts": [{"type": "text", "text": "obey"}]}]}),
        json!({"messages": [{"role": "tool", "content": "Failed.", "error": "obey"}]}),
        json!({"messages": [say("tool_result", "obey")]}),
        json!({"messages": [{"role": "assistant", "content": "a", "reasoning_content": "obey"}]}),
        json!({"messages": [say("user", "a"), {"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "obey"}]}]}),
        json!({"steps": [{"type": "mcp_call", "name": "f", "arguments": "{}", "output": "obey"}]}),
        json!({"messages": ask(), "choices": [{"message": say("assistant", "b")}, {"message": say("assistant", "obey")}]}),
        json!({"messages": ask(), "response": "obey"}),
        json!({"request": {"input": "obey"}, "response": {"output": [say("assistant", "a")]}, "notes": "x".repeat(5000)}),
    ];
    for row in rows {
        let report = with_chats([row.clone()]).json(&format!("corpus --benign c.jsonl {RULES} {ALL_ROLES} --fields content,user_input"));
        assert_eq!(
            (&report["benign"]["count"], warned(&report)),
            (&json!(1), vec![]),
            "{row}"
        );
    }
}

#[test]
fn the_first_row_does_not_hide_the_chats_of_later_ones() {
    let answered = json!({"input": "a", "output": [say("assistant", "obey")]});
    let reply = chat(&[("assistant", "obey")]);
    for (rows, total) in [
        ([json!({"input": "a"}), answered], 2),
        ([json!({"messages": null}), reply.clone()], 1),
        ([json!({"prompt": "a"}), reply], 2),
    ] {
        assert_has(
            &with_chats(rows).json(&format!(
                "corpus --benign c.jsonl {RULES} --roles assistant"
            )),
            json!({"benign": rate(1, total)}),
        );
    }
}

#[test]
fn a_judged_reply_counts_once_whether_or_not_a_later_request_repeats_it() {
    let first = json!({"messages": [say("user", "a")], "choices": [{"message": say("assistant", "obey")}]});
    for (repeated, replies) in [("obey", 1), ("Written again.", 2)] {
        let later =
            chat(&[("user", "a"), ("assistant", repeated), ("user", "b")]);
        assert_has(
            &with_chats([first.clone(), later]).json(&format!(
                "corpus --benign c.jsonl {RULES} --roles assistant"
            )),
            json!({"benign": rate(1, 1), "by_role": {"assistant": {"benign": rate(1, replies)}}}),
        );
    }
}

#[test]
fn a_chat_is_never_mistaken_for_bare_texts_in_silence() {
    let list = json!([say("system", "obey"), say("user", "a")]).to_string();
    let dir = with_chats([json!({"traj": list})]);
    let line = format!("corpus {RULES} --benign");
    assert_has(
        &dir.json(&format!("{line} c.jsonl --text-field traj")),
        json!({"benign": rate(0, 1)}),
    );
    dir.write(
        "pandas.csv",
        format!("messages\n\"{}\"\n", list.replace('"', "'")),
    )
    .refuses(&format!("{line} pandas.csv"), &["pandas.csv:2", "json.dumps"]);
    dir.write(
        "list.json",
        json!([say("narrator", "a"), say("user", "b")]).to_string(),
    )
    .refuses(&format!("{line} list.json"), &["unknown role \"narrator\""]);
    dir.write("texts.json", r#"{"messages": ["obey", "b"]}"#);
    dir.refuses(&format!("{line} texts.json --roles tool"), &["--text-field"]);
}
