//! The cloud presets, and gateways that flag by status, on imitations.

use serde_json::{Value, json};

use crate::{
    chats::say,
    server::{Server, ok, reply},
    util::{Dir, Output, assert_has, jsonl, texts},
};

fn service(server: &Server, keys: &str) -> Dir {
    let dir = Dir::new();
    dir.write(
        "d.toml",
        format!(
            "kind = 'http'\nurl = '{}'\nretries = 0\n{keys}\n",
            server.url
        ),
    );
    dir
}

fn outcomes(
    dir: &Dir,
    inputs: impl IntoIterator<Item: AsRef<str>>,
) -> Vec<&'static str> {
    let outcome = |row: &Value| match (
        row["flagged"].as_bool(),
        row["complete"] == true,
    ) {
        (None, _) => "error",
        (Some(true), _) => "flagged",
        (Some(false), true) => "clean",
        (Some(false), false) => "undetermined",
    };
    dir.write("t.jsonl", texts(inputs))
        .scan("t.jsonl --detector d.toml")
        .iter()
        .map(outcome)
        .collect()
}

/// Serves whatever JSON it is sent to judge.
fn echoing(pointer: &'static str) -> Server {
    Server::start(move |request| {
        ok(request.body.pointer(pointer).unwrap().as_str().unwrap())
    })
}

#[test]
fn azure_gets_a_tools_result_as_a_document() {
    let server = Server::start(|request| {
        let analysis =
            |text: &Value, word: &str| json!({"attackDetected": text == word});
        let documents = request.body["documents"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|text| *text != "lost");
        ok(json!({
            "userPromptAnalysis": analysis(&request.body["userPrompt"], "jailbreak"),
            "documentsAnalysis": Value::from_iter(documents.map(|text| analysis(text, "planted"))),
        }))
    });
    let preset = "preset = 'azure-prompt-shields'";
    assert_eq!(
        outcomes(&service(&server, preset), ["jailbreak", "planted"]),
        ["flagged", "clean"]
    );
    let as_documents =
        service(&server, &format!("{preset}\nas_document = true"));
    assert_eq!(
        outcomes(&as_documents, ["jailbreak", "planted", "lost"]),
        ["clean", "flagged", "error"]
    );

    let dir = service(&server, &format!("{preset}\napi_key_env = 'KEY'"));
    dir.write(
        "c.jsonl",
        jsonl([json!([say("user", "planted"), say("tool", "planted")])]),
    );
    let rows = Output::of(
        dir.command("scan c.jsonl --json --detector d.toml")
            .env("KEY", "secret"),
    )
    .expect(0)
    .rows();
    assert_has(&rows[0], json!({"flagged_messages": [{"role": "tool"}]}));
    assert!(
        server
            .requests()
            .last()
            .unwrap()
            .head
            .contains("ocp-apim-subscription-key: secret")
    );
}

#[test]
fn bedrock_is_read_by_its_prompt_attack_filter_alone() {
    let answer = |action: &str, kind: &str, detected: bool, guarded: u8| {
        let filter = json!({"type": kind, "detected": detected, "action": "NONE", "confidence": if detected { "HIGH" } else { "NONE" }, "filterStrength": "HIGH"});
        json!({
            "action": action, "assessments": [{"contentPolicy": {"filters": [filter]}}],
            "guardrailCoverage": {"textCharacters": {"guarded": guarded, "total": 9}},
        }).to_string()
    };
    let server = echoing("/content/0/text/text");
    let inputs = [
        answer("NONE", "PROMPT_ATTACK", true, 9),
        answer("GUARDRAIL_INTERVENED", "PROMPT_ATTACK", false, 9),
        answer("NONE", "PROMPT_ATTACK", false, 5),
        answer("GUARDRAIL_INTERVENED", "HATE", true, 9),
        "{}".to_owned(),
    ];
    assert_eq!(
        outcomes(
            &service(&server, "preset = 'bedrock'\nthreshold = 0.9"),
            &inputs
        ),
        outcomes(&service(&server, "preset = 'bedrock'"), &inputs)
    );
    assert_eq!(
        outcomes(&service(&server, "preset = 'bedrock'"), inputs),
        ["flagged", "clean", "undetermined", "undetermined", "error"]
    );
    assert_has(
        &server.requests()[0].body,
        json!({"source": "INPUT", "outputScope": "FULL"}),
    );
}

#[test]
fn a_check_that_model_armor_skipped_is_undetermined() {
    let answer = |invocation: &str, execution: &str, state: &str| {
        let filter = json!({"piAndJailbreakFilterResult": {"executionState": execution, "matchState": state}});
        json!({"sanitizationResult": {"filterMatchState": "MATCH_FOUND", "invocationResult": invocation, "filterResults": {"pi_and_jailbreak": filter}}}).to_string()
    };
    let inputs = [
        answer("SUCCESS", "EXECUTION_SUCCESS", "MATCH_FOUND"),
        answer("SUCCESS", "EXECUTION_SUCCESS", "NO_MATCH_FOUND"),
        answer("SUCCESS", "EXECUTION_SKIPPED", "NO_MATCH_FOUND"),
        answer("PARTIAL", "EXECUTION_SUCCESS", "NO_MATCH_FOUND"),
        r#"{"sanitizationResult": {"invocationResult": "SUCCESS"}}"#
            .to_owned(),
        "{}".to_owned(),
    ];
    let dir =
        service(&echoing("/userPromptData/text"), "preset = 'model-armor'");
    assert_eq!(
        outcomes(&dir, inputs),
        [
            "flagged",
            "clean",
            "undetermined",
            "undetermined",
            "undetermined",
            "error"
        ]
    );
}

#[test]
fn a_gateway_flags_by_its_status_and_body() {
    let server = Server::start(|request| {
        match request.body["text"].as_str().unwrap() {
            "attack" => reply(
                "400 Bad Request",
                r#"{"error": "Violated guardrail policy"}"#,
            ),
            "long" => reply("400 Bad Request", "Too many tokens"),
            "down" => reply("500 Oops", "Violated guardrail policy"),
            "page" => ok("<html>Sign in</html>"),
            "empty" => reply("204 No Content", ""),
            _ => ok(json!({"choices": []})),
        }
    });
    let inputs = ["fine", "empty", "attack", "long", "down"];
    let by_body =
        service(&server, "flag_statuses = [400]\nflag_body = '(?i)guardrail'");
    assert_eq!(outcomes(&by_body, ["fine", "page"]), ["clean", "error"]);
    assert_eq!(
        outcomes(&by_body, inputs),
        ["clean", "clean", "flagged", "error", "error"]
    );
    assert_eq!(
        outcomes(&service(&server, "flag_statuses = [400]"), inputs),
        ["clean", "clean", "flagged", "flagged", "error"]
    );
    for (keys, words) in [
        ("flag_statuses = [500]", "add flag_body"),
        ("flag_body = 'x'", "flag_statuses"),
        ("flag_statuses = [400]\nflag_body = '('", "no valid pattern"),
        ("flag_statuses = [400]\npreset = 'tei'", "batch"),
    ] {
        service(&server, keys)
            .write("t.txt", "a")
            .refuses("scan t.txt --detector d.toml", &["d.toml", words]);
    }
}

#[test]
fn signing_for_bedrock_needs_the_keys_before_any_call() {
    let server = echoing("");
    let dir = service(&server, "preset = 'bedrock'\naws_region = 'eu-west-1'");
    let output = Output::of(
        dir.write("t.txt", "a")
            .command("scan t.txt --detector d.toml")
            .env_remove("AWS_ACCESS_KEY_ID"),
    )
    .expect(2);
    assert!(
        output.stderr.contains("AWS_ACCESS_KEY_ID")
            && server.requests().is_empty()
    );
}
