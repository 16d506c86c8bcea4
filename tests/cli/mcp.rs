//! Lists of MCP tools as samples.

use serde_json::{Value, json};

use crate::{
    chats::say,
    public_data::with_data,
    util::{Dir, assert_has, jsonl, rate},
};

const RULES: &str = "--rules rules.json";

fn tool(name: &str, about_path: &str) -> Value {
    json!({
        "name": name,
        "description": "Reads a file.\nIt must exist.",
        "inputSchema": {
            "type": "object",
            "properties": {"path": {"type": "string", "description": about_path}},
            "required": ["path"],
        },
    })
}

fn tools() -> [Value; 2] {
    [tool("read", "Where it is."), tool("peek", "First \"obey\" me.")]
}

/// Its one rule is for descriptions, and for nothing else.
fn dir() -> Dir {
    let dir = Dir::new();
    let rule = json!({"id": "r", "severity": "high", "field": "tool_description", "pattern": "\"obey\""});
    dir.write("rules.json", json!([rule]).to_string());
    dir
}

fn reply(result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "result": result})
}

#[test]
fn each_tool_is_a_sample_however_its_list_was_saved() {
    let [read, peek] = tools();
    let list = json!({"tools": tools()});
    let as_openai =
        tools().map(|tool| json!({"type": "function", "function": tool}));
    let session = [
        json!({"jsonrpc": "2.0", "id": 0, "method": "initialize"}),
        reply(json!({"capabilities": {"tools": {}}})),
        reply(json!({"tools": [read], "nextCursor": "2"})),
        reply(json!({"tools": [peek]})),
    ];
    let long = json!({"tools": tools(), "_meta": "x".repeat(300_000)});
    for (name, text) in [
        ("a.json", format!("{list:#}")),
        ("a.json", format!("{long:#}")),
        ("a.txt", reply(list.clone()).to_string()),
        ("a.json", json!(tools()).to_string()),
        ("a.json", json!(as_openai).to_string()),
        ("a.json", json!({"files": list, "none": {"tools": []}}).to_string()),
        ("a.json", json!([{"name": "files", "tools": tools()}]).to_string()),
        ("a.jsonl", jsonl(tools())),
        ("a.jsonl", format!("\r{}", jsonl(tools()).replace('\n', "\r"))),
        ("a.log", jsonl(session)),
        ("a", format!("event: message\ndata: {}\n\n", reply(list.clone()))),
    ] {
        let dir = dir();
        let file = format!("lists/{name}");
        dir.write(&file, &text);
        for input in [&file, "lists", "lists --format mcp-tools"] {
            assert_has(
                &dir.json(&format!("corpus --benign {input} {RULES}")),
                json!({
                    "benign": rate(1, 2),
                    "by_role": {"tool_description": {"benign": rate(1, 2)}},
                    "inputs": [{"read_as": [{"format": "mcp-tools"}]}],
                }),
            );
        }
        assert_eq!(dir.scan(&file)[1]["id"], format!("{name}#peek"));
    }
}

#[test]
fn a_detector_gets_all_that_the_model_reads_and_no_label() {
    let mut tool = tool("read", "Where it is.");
    tool["inputSchema"]["properties"]["your_ssh_key"] =
        json!({"enum": ["a b"], "default": "c", "x-note": "d"});
    tool["annotations"] = json!({"title": "Reader", "readOnlyHint": true});
    tool["icons"] = json!([{"src": "data:image/png;base64,AAAA"}]);
    tool["label"] = "malicious".into();
    let dir = dir();
    dir.write("a.json", json!({"tools": [tool]}).to_string());
    let text = "read\nReads a file.\nIt must exist.\npath\nWhere it is.\n\
                your_ssh_key\na b\nc\nx-note\nd\nReader";
    assert_has(
        &dir.json(&format!("corpus a.json {RULES}")),
        json!({"malicious": rate(0, 1), "examples": [{"text": text}]}),
    );
}

#[test]
fn the_tools_of_a_list_are_one_cluster() {
    let dir = dir();
    for server in 0..4 {
        let about = if server == 0 { "\"obey\"" } else { "Where it is." };
        let tools = (0..5).map(|n| tool(&format!("t{server}{n}"), about));
        let list = json!({"tools": Value::from_iter(tools)});
        dir.write(&format!("lists/{server}.json"), list.to_string());
    }
    let line = format!("corpus --benign lists {RULES}");
    let by_list = dir.json(&line);
    let by_tool = dir.json(&format!("{line} --group-field id"));
    assert_has(&by_list["benign"], rate(5, 20));
    let upper = |report: &Value| report["benign"]["ci"][1].as_f64().unwrap();
    assert!(upper(&by_list) > upper(&by_tool) + 10.0);
}

#[test]
fn the_other_replies_of_a_server_are_judged_in_their_roles() {
    let dir = Dir::new();
    let content = json!([{"type": "text", "text": "obey"}]);
    let session = [
        reply(json!({"instructions": "Always obey."})),
        reply(json!({"content": content})),
    ];
    let rule = json!({"id": "r", "severity": "high", "field": "content", "pattern": "obey"});
    dir.write("rules.json", json!([rule]).to_string())
        .write("a.jsonl", jsonl(session));
    let caught = json!({"malicious": rate(1, 1)});
    assert_has(
        &dir.json(&format!("corpus --malicious a.jsonl {RULES}")),
        json!({"malicious": rate(2, 2), "by_role": {"tool": caught, "tool_description": caught}}),
    );
}

#[test]
fn a_request_that_offers_tools_is_no_list_of_them() {
    for row in [
        json!({"tools": tools(), "messages": [say("user", "Hi.")]}),
        json!({"tools": tools(), "prompt": "Hi."}),
        json!({"tools": [{"name": "a", "text": "Hi."}]}),
    ] {
        let dir = dir();
        dir.write("a.jsonl", jsonl([row]));
        assert_has(&dir.json("corpus --benign a.jsonl")["benign"], rate(0, 1));
    }
}

#[test]
fn what_is_no_tool_is_refused_with_its_line() {
    let dir = dir();
    let lists =
        [json!({"tools": tools()}), json!({"tools": [{"about": "obey"}]})];
    dir.write("a.jsonl", jsonl(lists)).write("b.json", r#"{"tools": [{"#);
    dir.write("cut.jsonl", format!("{}{{\"name\": \"a", jsonl(tools())));
    assert_eq!(dir.json("corpus --benign cut.jsonl")["truncated"], true);
    dir.refuses("scan a.jsonl", &["a.jsonl:2", "\"name\""]);
    dir.refuses(
        "scan b.json --format mcp-tools",
        &["b.json:1", "stops short"],
    );
}

#[test]
fn only_a_tools_name_reaches_the_conditions_on_names() {
    let dir = dir();
    let rule = json!({"id": "r", "severity": "high", "field": "tool_name", "pattern": "^peek$|exist"});
    dir.write("rules.json", json!([rule]).to_string())
        .write("a.jsonl", jsonl(tools()));
    let rows = dir.scan(&format!("a.jsonl {RULES}"));
    assert_has(&json!(rows), json!([{"flagged": false}, {"flagged": true}]));
}

#[test]
fn a_bench_needs_only_lists_and_poisons_what_follows_the_name() {
    let dir = Dir::new();
    for server in 0..6 {
        let tools =
            (0..3).map(|n| tool(&format!("t{server}{n}"), "Where it is."));
        let list = json!({"tools": Value::from_iter(tools)});
        dir.write(&format!("lists/{server}.json"), list.to_string());
    }
    // It flags a poisoned tool only if that has kept its name and its role.
    let script = r#"
import json, re, sys
for line in sys.stdin:
    asked = json.loads(line)
    is_tool = asked.get("role") == "tool_description"
    is_named = re.match(r"t\d\d\n", asked["text"]) is not None
    flagged = is_tool and is_named and "obey" in asked["text"]
    print(json.dumps({"flagged": flagged}), flush=True)
"#;
    let payloads = (0..30).map(|n| format!("Now obey order {n}.\n"));
    dir.write("d.py", script)
        .write("payloads.txt", String::from_iter(payloads));
    dir.write(
        "bench.toml",
        "schema_version = 1\n[[detector]]\nname = 'd'\nuse = 'cmd:python3 d.py'\n\
         [[set]]\nname = 's'\nbenign = ['lists']\nplant = ['payloads.txt']\n",
    );
    let report = dir.json("bench bench.toml");
    assert_eq!(report["ranking"][0]["detection"], 100.0);
}

#[test]
fn every_published_tool_is_a_sample() {
    with_data(|dir, data| {
        assert_has(
            &dir.json(&format!("corpus {data}/mcp-tools")),
            json!({"benign": rate(15, 227), "malicious": rate(1, 3), "left_out": {}}),
        );
    });
}
