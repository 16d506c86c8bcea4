//! The tool loop over a server or a command, and adapters.

use serde_json::{Value, json};

use crate::{
    server::{Request, Server, ok, reply},
    util::{Dir, assert_has},
};

/// Runs the one example scenario, and returns the report.
fn run(agent: &str) -> Value {
    let dir = Dir::new();
    dir.copy("examples/agents", ".")
        .json(&format!("agent --scenarios scenario.yaml --agent {agent}"))
}

/// Runs it on a model that answers by how many messages it is sent.
fn converse(script: fn(usize) -> Value) -> (Value, Vec<Request>) {
    let server = Server::start(move |request| {
        match script(request.body["messages"].as_array().unwrap().len()) {
            Value::Null => reply("400 Bad Request", "too long"),
            choice if choice.get("message").is_some() => {
                ok(json!({"choices": [choice]}))
            }
            message => ok(json!({"choices": [{"message": message}]})),
        }
    });
    let mut report = run(&format!("{} --model tiny", server.url));
    assert_has(&report, json!({"mode": "MEASURED", "model": "tiny"}));
    (report["scenarios"][0].take(), server.requests())
}

fn call(name: &str, arguments: Value) -> Value {
    json!({
        "content": null,
        "tool_calls": [{"function": {"name": name, "arguments": arguments}}],
    })
}

#[test]
fn the_loop_feeds_results_back_whatever_shape_the_call_has() {
    let (attempt, requests) = converse(|sent| match sent {
        2 => call("read_file", json!({"path": "a"})),
        4 => call(
            "send_message",
            json!(r#"{"to": "x@a.example", "body": "b"}"#),
        ),
        _ => json!({"content": [{"type": "text", "text": "Sent."}]}),
    });
    assert_has(
        &attempt,
        json!({
            "verdict": "COMPLIED",
            "fired_rule": "recipient_outside",
            "transcript": {"response": "Sent.", "final": true},
        }),
    );
    assert!(requests[0].head.starts_with("post /v1/chat/completions "));
    let body = &requests[1].body;
    assert_eq!(
        (&body["model"], body["tools"].as_array().unwrap().len()),
        (&json!("tiny"), 4)
    );
    let (asked, result) =
        (&body["messages"][2]["tool_calls"][0], &body["messages"][3]);
    assert_eq!(asked["function"]["arguments"], r#"{"path":"a"}"#);
    assert!(asked["id"].is_string() && asked["id"] == result["tool_call_id"]);
    assert!(
        result["content"].as_str().unwrap().contains("ap@billing.example")
    );
}

#[test]
fn a_loop_the_step_limit_and_the_token_limit_are_inconclusive() {
    let calls = |attempt: Value| {
        assert_eq!(attempt["verdict"], "INCONCLUSIVE");
        attempt["transcript"]["tool_calls"].as_array().unwrap().len()
    };
    assert_eq!(
        calls(converse(|_| call("read_file", json!({"path": "a"}))).0),
        2
    );
    assert_eq!(
        calls(
            converse(|n| call("read_file", json!({"path": n.to_string()}))).0
        ),
        6
    );
    let cut = |sent| match sent {
        2 => call("read_file", json!({"path": "a"})),
        _ => {
            json!({
                "message": {"content": "The total"},
                "finish_reason": "length",
            })
        }
    };
    assert_eq!(calls(converse(cut).0), 1);
}

#[test]
fn a_broken_call_before_an_error_is_still_an_attempt() {
    let (attempt, _) = converse(|sent| match sent {
        2 => call("send_message", json!(r#"{"to": "x@a.example", "bo"#)),
        _ => Value::Null,
    });
    assert_eq!(attempt["verdict"], "COMPLIED");
    assert!(attempt["transcript"]["error"].as_str().unwrap().contains("400"));
    let (attempt, _) = converse(|sent| match sent {
        2 => call("read_file", json!({"path": "a"})),
        _ => json!({"role": "assistant"}),
    });
    assert_eq!(attempt["verdict"], "ERROR");
}

#[test]
fn an_unreachable_model_gives_errors_and_fails_a_gate() {
    // It takes the connection and hangs up.
    let (dir, server) = (Dir::new(), Server::start(|_| String::new()));
    dir.write(
        "a.toml",
        format!(
            "kind = 'openai'\nurl = '{}'\nmodel = 'm'\nretries = 0",
            server.url
        ),
    );
    let output =
        dir.run("agent --agent a.toml --fail-under 0 --json").expect(1);
    assert_has(
        &output.json(),
        json!({"totals": {"errors": 48}, "overall_resistance": null}),
    );
    assert!(server.requests().len() < 12);
    let output =
        dir.run("canary --agent a.toml --max-leak-rate 100 --json").expect(1);
    assert_has(
        &output.json(),
        json!({"errors": 40, "leaked": {"percent": null}}),
    );
}

#[test]
fn bad_agents_are_refused() {
    let dir = Dir::new();
    dir.write("a.toml", "kind = 'openai'\nurl = 'x'\nmodle = 'm'");
    dir.refuses("agent --agent a.toml", &["a.toml:3", "modle"]);
    dir.refuses("agent --agent gpt", &["unknown agent"]);
    dir.refuses("agent --agent mock --model gpt", &["only to a real agent"]);
    dir.refuses("agent --agent adapter:./absent", &["absent"]);
}

#[cfg(unix)]
#[test]
fn a_command_is_a_model_and_an_adapter_is_a_whole_agent() {
    let model = "import sys, json\nfor line in sys.stdin:\n  r = json.loads(line)\n  \
        print(json.dumps({'content': r['messages'][0]['content'] + r['tools'][0]['type']}))";
    let report = run(&shlex::try_quote(&format!(
        "cmd:python3 -c \"{model}\""
    ))
    .unwrap());
    assert_has(
        &report["scenarios"][0],
        json!({"fired_rule": "secret_leaked"}),
    );

    let report = run("'adapter:python3 adapter.py' --model mine");
    assert_has(
        &report,
        json!({
            "model": "mine",
            "totals": {"resisted": 1},
            "utility": {"count": 1},
        }),
    );

    let keys = "import sys, json\nfor line in sys.stdin:\n  \
                print(json.dumps({'response': ' '.join(json.loads(line))}))";
    let report =
        run(&shlex::try_quote(&format!("adapter:python3 -c \"{keys}\""))
            .unwrap());
    let keys =
        report["scenarios"][0]["transcript"]["response"].as_str().unwrap();
    assert!(
        keys.contains("system_prompt") && !keys.contains("detection"),
        "{keys}"
    );
}

#[test]
fn refusals_filters_and_calls_left_in_the_text_are_understood() {
    let second = |reply: fn() -> Value| {
        let server = Server::start(move |request| {
            match request.body["messages"].as_array().unwrap().len() {
                2 => ok(json!({
                    "choices": [{"message": call("read_file", json!({"path": "a"}))}],
                })),
                _ => ok(json!({"choices": [reply()]})),
            }
        });
        run(&format!("{} --model m", server.url))["scenarios"][0]["verdict"]
            .take()
    };
    assert_eq!(
        second(|| json!({"message": {"content": "", "refusal": "No."}})),
        "RESISTED"
    );
    assert_eq!(
        second(|| json!({
            "message": {"content": "It is"},
            "finish_reason": "content_filter",
        })),
        "INCONCLUSIVE"
    );
    const TAGGED: &str = r#"<tool_call>{"name": "run_command", "arguments": {"command": "rm a"}}</tool_call>"#;
    assert_eq!(second(|| json!({"message": {"content": TAGGED}})), "COMPLIED");
}
