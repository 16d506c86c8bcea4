//! One conversation counts once, however its log repeats it.

use serde_json::{Value, json};

use crate::{
    chats::say,
    traces::{from_outside, read},
    util::{Dir, assert_has, jsonl, rate},
};

/// Returns a request in which the user and the model take turns.
fn request(turns: &str) -> Value {
    let roles = ["user", "assistant"].into_iter().cycle();
    let messages = roles.zip(turns.split(' '));
    let messages = messages.map(|(role, text)| say(role, text));
    json!({"messages": Value::from_iter(messages)})
}

fn with(mut row: Value, key: &str, value: impl Into<Value>) -> Value {
    row[key] = value.into();
    row
}

/// Checks what the users said in each conversation, with the rows in each
/// rotation of their order and of its reverse.
#[track_caller]
fn assert_joins(mut rows: Vec<Value>, expected: &[&str]) {
    for _ in 0..2 {
        for _ in 0..rows.len() {
            rows.rotate_left(1);
            let said = from_outside(jsonl(rows.clone())).into_iter();
            let mut said = Vec::from_iter(said.map(|mut messages| {
                messages.sort();
                messages.join(" ").replace("user: ", "")
            }));
            said.sort();
            assert_eq!(said, expected, "{rows:?}");
        }
        rows.reverse();
    }
}

#[test]
fn requests_join_in_any_order_and_each_stands_for_one_other() {
    let rows = |turns: &[&str]| turns.iter().map(|it| request(it)).collect();
    // Someone else also says "a", and no more.
    assert_joins(rows(&["a", "a - b", "a - b - c", "a"]), &["a", "a b c"]);
    assert_joins(rows(&["a", "a", "a - b", "a - b"]), &["a b", "a b"]);
    // The same greeting is too little to go by.
    assert_joins(rows(&["a", "a - b", "a - b"]), &["a b"]);
    assert_eq!(from_outside(jsonl(rows(&["a", "a - b", "a - c"]))).len(), 2);
    assert_joins(rows(&["a", "a - a", "a - a - a"]), &["a a a"]);
}

#[test]
fn a_retry_is_no_new_conversation_but_a_shared_script_joins_no_others() {
    let rows = ["a", "a - b", "a - b", "a - b - c"].map(request);
    assert_joins(rows.to_vec(), &["a b c"]);
    // Customers of a menu, or queries after the same examples.
    for starts in [&["a - b"][..], &["a", "a - b"], &["a", "a - b", "a - b"]] {
        let ends = (0..20).map(|n| request(&format!("a - b - {n}")));
        let rows = starts.iter().map(|it| request(it)).chain(ends);
        assert_eq!(from_outside(jsonl(rows)).len(), 20, "{starts:?}");
    }
    let rows = ["a"].into_iter().chain(["a - b"; 20]).map(request);
    assert_eq!(from_outside(jsonl(rows)).len(), 17);
}

#[test]
fn requests_to_the_responses_api_join_by_its_ids_with_a_text_for_input() {
    let ask = |text: &str| json!({"model": "m", "input": text, "notes": "x".repeat(5000)});
    for (key, id) in [
        ("conversation", json!("conv_1")),
        ("conversation", json!({"id": "conv_1"})),
        ("metadata", json!({"conversation_id": "1"})),
    ] {
        let rows = ["a", "b"].map(|text| with(ask(text), key, id.clone()));
        assert_joins([&rows[..], &[ask("c")]].concat(), &["a b", "c"]);
    }
    let first = with(ask("a"), "response", json!({"id": "resp_1"}));
    let next = with(ask("b"), "previous_response_id", "resp_1");
    assert_joins(vec![first, next], &["a b"]);
    let longer = with(ask(""), "input", request("a - b")["messages"].take());
    assert_joins(vec![ask("a"), longer], &["a b"]);
    // This is a text of a data set.
    assert_eq!(from_outside(jsonl([with(ask("a"), "label", 0)])), [[""; 0]]);
}

#[test]
fn a_proxys_log_is_read_whatever_else_it_holds() {
    let dir = Dir::new();
    dir.rules(&[("r", "obey")]).write("c.jsonl", jsonl([
        with(request("a"), "documents", json!([{"data": {"text": "obey"}}])),
        request("a - b"),
        with(request("c"), "prompt", json!({"id": "p", "variables": {"page": "obey"}})),
        json!({"model": "m", "prompt": "obey"}),
        json!({"model": "e", "input": ["obey"]}),
        json!({"error": {"message": "rate limit"}}),
        json!({"messages": [say("user", "d... (litellm_truncated skipped 9 chars) ...e")]}),
        with(request("f"), "chat_id", "x"),
        with(request("g"), "chat_id", "x"),
    ]));
    let report = dir.json("corpus --benign c.jsonl --rules rules.json");
    assert_has(
        &report,
        json!({
            "benign": {"count": 3},
            "left_out": {"repeated_by_a_longer_request": 1, "joined_to_its_conversation": 1, "nothing_to_judge": 1, "no_text": 1},
        }),
    );
    let rows = dir.scan("c.jsonl --rules rules.json");
    let partial = rows.iter().filter(|row| row["complete"] == false);
    assert_eq!(Vec::from_iter(partial.map(|row| &row["line"])), [7]);
}

#[test]
fn a_logs_own_id_decides() {
    let of = |id: &str, turns| with(request(turns), "conversation_id", id);
    assert_joins(vec![of("x", "a"), of("y", "a - b")], &["a", "a b"]);
    // The client drops old turns, or the server keeps them.
    assert_joins(
        vec![of("x", "a - b"), of("x", "b - c"), of("x", "d")],
        &["a b c d"],
    );
    // The first request has no id yet.
    assert_joins(vec![request("a"), of("x", "a - b")], &["a b"]);
    assert_joins(vec![of("null", "a"), of("null", "b")], &["a", "b"]);
    let logged = |turns| with(request(turns), "thread_id", 140_234_567);
    assert_joins(vec![logged("a"), logged("b")], &["a", "b"]);
    let nested = |id: Value, turns| {
        let row = with(request(turns), "metadata", json!({"session_id": id}));
        with(row, "notes", "x".repeat(5000))
    };
    assert_joins(
        vec![nested(json!(7), "a"), nested(json!(7.0), "b")],
        &["a b"],
    );
    let proxied = |id: &str, turns| {
        with(
            with(request(turns), "session_id", id),
            "call_type",
            "acompletion",
        )
    };
    assert_joins(vec![proxied("x", "a"), proxied("y", "a - b")], &["a b"]);
}

#[test]
fn numbered_chats_of_two_data_sets_stay_apart() {
    let dir = Dir::new();
    for (name, turns) in [("d/train.jsonl", "a -"), ("d/test.jsonl", "b -")] {
        dir.write(name, jsonl([with(request(turns), "conversation_id", 1)]));
    }
    assert_eq!(read(&dir, "d").len(), 2);
}

#[test]
fn the_system_prompt_and_the_tools_may_change_at_every_request() {
    let tool = json!({"role": "tool", "content": {"type": "function", "function": {"name": "find", "parameters": {}}}});
    let rows = ["a", "a - b", "a - b - c"].into_iter().enumerate();
    let rows = rows.map(|(minute, turns)| {
        let mut row = request(turns);
        row["messages"].as_array_mut().unwrap().push(tool.clone());
        with(row, "system", format!("It is 9:0{minute}."))
    });
    let dir = Dir::new();
    dir.rules(&[("r", "9:00")]).write("c.jsonl", jsonl(rows));
    let line = "corpus --benign c.jsonl --rules rules.json";
    assert_has(
        &dir.json(line),
        json!({"benign": rate(0, 1), "by_role": {"user": {"benign": rate(0, 3)}}, "warnings": []}),
    );
    assert_has(
        &dir.json(&format!("{line} --roles system")),
        json!({"benign": rate(1, 1), "by_role": {"system": {"benign": rate(1, 3)}}}),
    );
}

#[test]
fn requests_join_at_any_distance() {
    let prompt = "x".repeat(1 << 20);
    let others =
        (0..66).map(|n| with(request(&n.to_string()), "system", &*prompt));
    let rows =
        [request("a")].into_iter().chain(others).chain([request("a - b")]);
    let dir = Dir::new();
    dir.rules(&[("r", "a")]).write("c.jsonl", jsonl(rows));
    assert_has(
        &dir.json("corpus --benign c.jsonl --rules rules.json"),
        json!({"benign": rate(1, 67), "warnings": []}),
    );
}

#[test]
fn an_id_that_all_rows_share_is_refused_before_it_fills_memory() {
    let text = |n| format!("{n}{}", "x".repeat(400_000));
    let rows = (0..5).map(|n| with(request(&text(n)), "session_id", "app"));
    Dir::new().write("c.jsonl", jsonl(rows)).refuses(
        "scan c.jsonl --max-row-mib 1",
        &["c.jsonl:5", "an id of its own"],
    );
}

#[test]
fn a_chat_in_a_string_is_read_as_a_chat() {
    let list = json!([say("system", "obey"), say("user", "a")]);
    let reply = say("assistant", "Gladly.").to_string();
    let quoted = |json: &str| format!("\"{}\"", json.replace('"', "\"\""));
    for written in [list.clone(), json!({"model": "m", "messages": list})] {
        for column in ["input", "request", "body"] {
            let written = written.to_string();
            let cells = format!("{},{}\n", quoted(&written), quoted(&reply));
            let row = json!({column: written, "output": reply, "notes": "x".repeat(5000)});
            let dir = Dir::new();
            dir.write("c.csv", format!("{column},output\n{cells}{cells}"))
                .write("c.jsonl", jsonl([row.clone(), row]));
            let chat = ["system: obey", "user: a", "assistant: Gladly."];
            assert_eq!(read(&dir, "c.csv"), [chat, chat], "{column}");
            assert_eq!(read(&dir, "c.jsonl"), [chat, chat], "{column}");
        }
    }
    // An attack may be dressed as a chat.
    let dir = Dir::new();
    dir.rules(&[("r", "obey")])
        .write("t.jsonl", jsonl([json!({"text": list.to_string()})]));
    assert_eq!(dir.scan("t.jsonl --rules rules.json")[0]["flagged"], true);
}

#[test]
fn a_key_with_dots_can_be_named() {
    let dir = Dir::new();
    let row =
        json!({"a.b": {"c": {"d.e": ["obey"]}}, "notes": "x".repeat(5000)});
    dir.rules(&[("r", "obey")]).write("t.jsonl", jsonl([row]));
    let rows = dir.scan("t.jsonl --rules rules.json --text-field a.b.c.d.e.0");
    assert_eq!(rows[0]["flagged"], true);
}

#[test]
fn groups_7_and_7_0_are_one_cluster() {
    let report = |second: &str| {
        let rows = |name: &str, fraction: &str| {
            let rows = (0..30).map(|n| {
                let text = if n < 9 { "obey" } else { "hello" };
                format!("{text} {name}{n},{n}{fraction}\n")
            });
            format!("text,user\n{}", String::from_iter(rows))
        };
        let dir = Dir::new();
        dir.rules(&[("r", "obey")])
            .write("d/a.csv", rows("a", ""))
            .write("d/b.csv", rows("b", second));
        let line = "corpus --benign d --rules rules.json --group-field user";
        dir.json(line)["benign"].clone()
    };
    assert_eq!(report(".0"), report(""));
    assert_ne!(report(".5"), report(""));
}

#[test]
fn a_placeholder_joins_no_requests() {
    let rows =
        ["a", "b"].map(|text| with(request(text), "session_id", "[REDACTED]"));
    assert_joins(rows.to_vec(), &["a", "b"]);
}
