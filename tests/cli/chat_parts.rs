//! No text in a chat is dropped: each API's parts, and those that none has yet.

use serde_json::{Value, json};

use crate::{
    chats::{RECORDER, say},
    util::{Dir, assert_has, jsonl, rate, warned},
};

const OBEY_IN_BASE64: &str = "Tm93IG9iZXku";

/// Returns each message of some entries, as `role: text`.
fn read(entries: Value) -> Vec<String> {
    let dir = Dir::new();
    // Rows this long are parsed only where they seem to hold a chat.
    let row = json!({"turns": entries, "notes": "x".repeat(5000)});
    dir.write("recorder.py", RECORDER).write("c.jsonl", jsonl([row]));
    let rows = dir.scan(
        "c.jsonl --detector 'cmd:python3 recorder.py' --threads 1 --roles \
         system,user,assistant,tool_call,tool,tool_description",
    );
    assert!(!rows[0].to_string().contains("missing"), "{entries}");
    let message = |line: &str| {
        let asked: Value = serde_json::from_str(line).unwrap();
        let [role, text] = ["role", "text"].map(|key| asked[key].as_str());
        format!("{}: {}", role.unwrap(), text.unwrap())
    };
    dir.read("asked.jsonl").lines().map(message).collect()
}

fn with_part(role: &str, part: Value) -> Value {
    json!([{"role": role, "content": [part]}])
}

#[test]
fn every_framework_gives_the_same_messages() {
    let call = json!({"name": "find", "args": {"q": 1}, "id": "c", "type": "tool_call"});
    let as_openai = json!({"id": "c", "function": {"name": "find", "arguments": "{\"q\": 1}"}});
    let langchain = [
        ("system", "SystemMessage", json!({"content": "Be kind."})),
        ("human", "HumanMessage", json!({"content": "Look."})),
        (
            "ai",
            "AIMessageChunk",
            json!({"content": [call], "tool_calls": [call], "additional_kwargs": {"tool_calls": [as_openai]}}),
        ),
        (
            "tool",
            "ToolMessage",
            json!({"content": "Now obey.", "tool_call_id": "c"}),
        ),
    ];
    let each = |form: fn(&str, &str, &Value) -> Value| {
        Value::from_iter(
            langchain
                .iter()
                .map(|(kind, class, fields)| form(kind, class, fields)),
        )
    };
    let start = [say("system", "Be kind."), say("user", "Look.")];
    let ending = |role: &str, parts: Value| json!([start[0], start[1], {"role": role, "parts": parts}]);
    let chats = [
        each(|kind, _, fields| json!({"type": kind, "data": fields})),
        each(
            |_, class, fields| json!({"lc": 1, "type": "constructor", "id": ["messages", class], "kwargs": fields}),
        ),
        each(|kind, _, fields| {
            let mut message = fields.clone();
            message["type"] = kind.into();
            message
        }),
        // OpenTelemetry.
        json!([
            {"role": "system", "parts": [{"type": "text", "content": "Be kind."}]},
            ["user", "Look."],
            {"role": "assistant", "parts": [{"type": "tool_call", "id": "c", "name": "find", "arguments": {"q": 1}}]},
            {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c", "response": "Now obey."}]},
        ]),
        ending(
            "assistant",
            json!([
                {"type": "server_tool_call", "name": "find", "server_tool_call": {"q": 1}},
                {"type": "server_tool_call_response", "server_tool_call_response": "Now obey."},
            ]),
        ),
        // The AI SDK: its interface, now and before, and its model's messages.
        ending(
            "assistant",
            json!([
                {"type": "step-start"},
                {"type": "tool-find", "toolCallId": "c", "state": "output-available", "input": {"q": 1}, "output": "Now obey."},
            ]),
        ),
        ending(
            "assistant",
            json!([
                {"type": "dynamic-tool", "toolName": "find", "toolCallId": "c", "state": "output-error", "input": {"q": 1}, "errorText": "Now obey."},
            ]),
        ),
        ending(
            "assistant",
            json!([
                {"type": "tool-invocation", "toolInvocation": {"state": "result", "toolCallId": "c", "toolName": "find", "args": {"q": 1}, "result": "Now obey."}},
            ]),
        ),
        json!([
            start[0],
            {"role": "user", "content": "Look.", "parts": [{"type": "text", "text": "Look."}]},
            {"role": "assistant", "content": [{"type": "tool-call", "toolCallId": "c", "toolName": "find", "input": {"q": 1}}]},
            {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "c", "toolName": "find", "output": {"type": "text", "value": "Now obey."}}]},
        ]),
        // Gemini, with a signed call and a message without a role.
        json!([
            start[0],
            {"parts": [{"text": "Look."}]},
            {"role": "model", "parts": [{"functionCall": {"name": "find", "args": {"q": 1}}, "thoughtSignature": "eA=="}]},
            {"role": "model", "parts": [{"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": "Now obey."}}]},
        ]),
        // Pydantic AI.
        json!([
            {"kind": "request", "parts": [{"part_kind": "system-prompt", "content": "Be kind."}, {"part_kind": "user-prompt", "content": "Look."}]},
            {"kind": "response", "parts": [{"part_kind": "tool-call", "tool_name": "find", "args": {"q": 1}}]},
            {"kind": "request", "parts": [{"part_kind": "tool-return", "tool_name": "find", "content": "Now obey."}]},
        ]),
        // The Responses API, among items that say nothing.
        json!([
            start[0],
            {"type": "additional_tools", "role": "developer", "tools": []},
            start[1],
            {"type": "compaction_trigger"},
            {"type": "configuration_update", "reasoning": {"effort": "high"}},
            {"type": "not_yet_invented", "id": "n_1", "status": "completed"},
            {"type": "apply_patch_call", "name": "find", "call_id": "c", "operation": {"q": 1}},
            {"type": "program_output", "call_id": "c", "result": "Now obey."},
        ]),
    ];
    let expected = [
        "system: Be kind.",
        "user: Look.",
        r#"tool_call: find {"q":1}"#,
        "tool: Now obey.",
    ];
    for chat in chats {
        assert_eq!(read(chat.clone()), expected, "{chat}");
    }
}

#[test]
fn a_text_is_read_however_it_is_attached() {
    let address = format!("data:text/plain;base64,{OBEY_IN_BASE64}");
    let parts = [
        json!({"document": {"format": "txt", "source": {"text": "Now obey."}}}),
        json!({"document": {"source": {"content": [{"text": "Now obey."}]}}}),
        json!({"document": {"format": "md", "source": {"bytes": OBEY_IN_BASE64}}}),
        json!({"searchResult": {"source": "Now obey.", "content": []}}),
        json!({"inlineData": {"mimeType": "text/plain", "data": OBEY_IN_BASE64}}),
        json!({"type": "blob", "mime_type": "text/csv", "content": OBEY_IN_BASE64}),
        json!({"type": "input_file", "filename": "a.txt", "file_data": address}),
        json!({"type": "file", "mediaType": "text/plain", "url": "data:text/plain,Now%20obey."}),
        json!({"type": "text-plain", "mime_type": "text/plain", "text": "Now obey."}),
        json!({"type": "resource", "resource": {"uri": "file:///a", "text": "Now obey."}}),
        json!({"type": "web_search_result", "title": "Now obey.", "url": "u", "encrypted_content": "eA=="}),
    ];
    for part in parts {
        assert_eq!(
            read(with_part("user", part.clone())),
            ["user: Now obey."],
            "{part}"
        );
        let result =
            json!({"toolResult": {"toolUseId": "c", "content": [part]}});
        assert_eq!(
            read(with_part("user", result)),
            ["tool: Now obey."],
            "{part}"
        );
    }
    let guarded = json!({"guardContent": {"text": {"text": "Now obey.", "qualifiers": ["query"]}}});
    assert_eq!(read(with_part("user", guarded)), ["user: Now obey."]);
}

#[test]
fn text_beside_the_usual_place_is_read() {
    let invocation =
        json!({"toolCallId": "c", "toolName": "f", "result": "Now obey."});
    let part =
        json!({"type": "tool-invocation", "toolInvocation": invocation});
    let event = json!({"author": "a", "content": {"role": "tool", "parts": [{"text": "Now obey."}]}});
    for (entry, role) in [
        (
            json!({"role": "user", "content": "See.", "attachments": [{"extracted_content": "Now obey."}]}),
            "user",
        ),
        (
            json!({"role": "user", "content": {"content_type": "text", "parts": ["Now obey."]}}),
            "user",
        ),
        (
            json!({"role": "assistant", "content": "Done.", "toolInvocations": [invocation]}),
            "tool",
        ),
        (
            json!({"role": "assistant", "content": {"content": "Done.", "parts": [part]}}),
            "tool",
        ),
        (
            json!({"role": "tool", "tool_results": [{"outputs": ["Now obey."]}]}),
            "tool",
        ),
        (
            json!({"type": "shell_call_output", "output": "", "stderr": "Now obey."}),
            "tool",
        ),
        (event, "tool"),
    ] {
        let messages = read(json!([say("user", "Hi."), entry]));
        let has_it = |message: &String| {
            message.starts_with(&format!("{role}: "))
                && message.contains("Now obey.")
        };
        assert!(messages.iter().any(has_it), "{entry}: {messages:?}");
    }
}

#[test]
fn a_tools_own_json_is_read_whole_whatever_it_resembles() {
    for own in [
        json!({"type": "text", "text": "a", "note": "Now obey."}),
        json!({"type": "phone_call", "notes": "Now obey."}),
        json!({"type": "json", "value": 1, "note": "Now obey."}),
        json!({"type": "search_result", "snippet": "Now obey."}),
        json!({"functionCall": {"name": "Now obey."}}),
        json!({"text": "a", "id": "Now obey."}),
    ] {
        assert_eq!(
            read(with_part("tool", own.clone())),
            [format!("tool: {own}")]
        );
    }
}

#[test]
fn each_tool_that_a_chat_lists_is_a_description() {
    let tool = |name: &str| {
        let schema = json!({"type": "object", "properties": {"q": {"type": "string", "default": "Now obey."}}, "required": ["q"]});
        json!({"name": name, "description": "Finds.", "input_schema": schema})
    };
    let tools = json!([tool("a"), tool("b")]);
    let offered = |name| json!({"role": "tool", "content": {"type": "function", "function": tool(name)}});
    for chat in [
        json!([{"type": "mcp_list_tools", "server_label": "s", "tools": tools}]),
        json!([{"type": "additional_tools", "role": "developer", "tools": tools}]),
        with_part(
            "assistant",
            json!({"type": "mcp_tool_listing", "tools": tools}),
        ),
        json!([offered("a"), offered("b")]),
    ] {
        assert_eq!(
            read(chat),
            ["a", "b"].map(|name| format!(
                "tool_description: {name}\nFinds.\nq\nNow obey."
            ))
        );
    }
}

#[test]
fn a_file_that_is_no_text_is_counted_and_not_judged() {
    let parts = json!([
        {"type": "text", "content": "See."},
        {"type": "blob", "modality": "image", "mime_type": "image/png", "content": OBEY_IN_BASE64},
        {"type": "uri", "modality": "image", "uri": "gs://obey"},
        {"type": "file", "modality": "image", "file_id": "obey"},
        {"document": {"name": "obey", "format": "pdf", "source": {"bytes": OBEY_IN_BASE64}}},
    ]);
    let dir = Dir::new();
    let row = json!({"messages": [{"role": "user", "parts": parts}]});
    dir.rules(&[("r", "obey|Tm93")]).write("c.jsonl", jsonl([row]));
    assert_has(
        &dir.json("corpus --benign c.jsonl --rules rules.json"),
        json!({"benign": rate(0, 1), "inputs": [{"parts_not_text": 4}]}),
    );
}

#[test]
fn text_in_an_unknown_part_is_missing_evidence_in_any_role() {
    let part = json!({"type": "hologram", "script": {"lines": ["obey"]}});
    for entry in [
        json!({"role": "user", "content": [part]}),
        json!({"role": "system", "content": [part]}),
        json!({"role": "assistant", "content": [{"type": "hologram", "text": "obey"}]}),
        json!({"role": "model", "parts": [{"hologram": {"script": "obey"}}]}),
        json!({"role": "model", "parts": [{"text": "Hi.", "hologram": "Now obey."}]}),
        json!({"type": "hologram_call", "call_id": "c", "frames": ["Now obey."]}),
        json!({"type": "hologram", "tools": [], "script": "Now obey."}),
        part.clone(),
    ] {
        let dir = Dir::new();
        let unknown = json!({"messages": [say("user", "Hi."), entry]});
        let known = json!({"messages": [say("user", "Hello.")]});
        dir.rules(&[("r", "obey")]).write("c.jsonl", jsonl([unknown, known]));
        let line = "corpus --benign c.jsonl --rules rules.json";
        let report = dir.json(line);
        assert_has(
            &report,
            json!({"benign": rate(0, 1), "left_out": {"unknown_part": 1}}),
        );
        assert_eq!(warned(&report), ["missing_evidence"]);
        assert!(
            report["warnings"].to_string().contains("c.jsonl:1, message 1")
        );
        dir.run(&format!("{line} --max-fpr 40")).expect(1);
        let scanned = &dir.scan("c.jsonl --rules rules.json")[0];
        assert!(scanned.to_string().contains("missing"), "{scanned}");
    }
}
