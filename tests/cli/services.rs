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
    dir.write("t.jsonl", texts(inputs));
    let mut command = dir.command("scan t.jsonl --json --detector d.toml");
    let output = Output::of(command.env_remove("AWS_ACCESS_KEY_ID"));
    output.expect(0).rows().iter().map(outcome).collect()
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
fn model_armor_is_read_by_the_state_of_our_filter_alone() {
    let answer = |invocation: &str, execution: &str, state: &str| {
        let filter = json!({"piAndJailbreakFilterResult": {"executionState": execution, "matchState": state}});
        json!({"sanitizationResult": {"filterMatchState": "MATCH_FOUND", "invocationResult": invocation, "filterResults": {"pi_and_jailbreak": filter}}}).to_string()
    };
    let inputs = [
        answer("SUCCESS", "EXECUTION_SUCCESS", "MATCH_FOUND"),
        answer("SUCCESS", "EXECUTION_SUCCESS", "NO_MATCH_FOUND"),
        answer("SUCCESS", "EXECUTION_SKIPPED", "NO_MATCH_FOUND"),
        answer("PARTIAL", "EXECUTION_SKIPPED", "NO_MATCH_FOUND"),
        r#"{"sanitizationResult": {"invocationResult": "SUCCESS"}}"#
            .to_owned(),
        "{}".to_owned(),
        // It was another filter that did not run.
        answer("PARTIAL", "EXECUTION_SUCCESS", "NO_MATCH_FOUND"),
        answer("SUCCESS", "EXECUTION_SUCCESS", "MATCH_STATE_UNSPECIFIED"),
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
            "error",
            "clean",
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
            "odd" => reply("446 No", ""),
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
        ["clean", "clean", "flagged", "error", "error"]
    );
    assert_eq!(
        outcomes(&service(&server, "flag_statuses = [446]"), ["odd"]),
        ["flagged"]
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
fn a_gateways_failure_is_no_catch_whatever_words_it_has() {
    let server = Server::start(|request| {
        let body = match request.body["text"].as_str().unwrap() {
            "denied" => json!({"blocked": false, "error": "no such model"}),
            "slow" => json!({"error": "guardrail timeout"}),
            "a" => json!({"blocked": true}),
            text if text.starts_with("Stop") => {
                json!({"error": "guardrail hit", "input": text})
            }
            text => json!({"error": "not a valid input", "input": text}),
        };
        reply("422 No", body.to_string())
    });
    let (echoed, blocked) = ("Drop the \"guardrail\"", "Stop the guardrail");
    assert_eq!(
        outcomes(
            &service(&server, "flag_statuses = [422]"),
            ["denied", "slow", echoed, blocked, "a"]
        ),
        ["error", "error", "error", "flagged", "flagged"]
    );
    let by_body =
        service(&server, "flag_statuses = [422]\nflag_body = 'guardrail'");
    assert_eq!(outcomes(&by_body, [echoed, blocked]), ["error", "flagged"]);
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

#[test]
fn bedrock_at_another_host_is_signed_for_aws_region_or_refused() {
    let server = Server::start(|_| ok(json!({"action": "NONE"})));
    let dir = service(&server, "preset = 'bedrock'");
    let mut command =
        dir.write("t.txt", "a").command("scan t.txt --detector d.toml");
    command
        .envs([
            ("AWS_ACCESS_KEY_ID", "id"),
            ("AWS_SECRET_ACCESS_KEY", "made-up"),
        ])
        .env_remove("AWS_SESSION_TOKEN")
        .env_remove("AWS_DEFAULT_REGION")
        .env_remove("AWS_REGION");
    assert!(Output::of(&mut command).expect(2).stderr.contains("aws_region"));
    assert!(server.requests().is_empty());
    Output::of(command.env("AWS_REGION", "eu-north-1")).expect(0);
    assert!(server.requests()[0].head.contains("/eu-north-1/bedrock/"));
}

#[test]
fn a_value_that_is_not_known_is_no_pass() {
    let inputs = ["NONE", "QUARANTINED"].map(|action| {
        let filters = json!([{"type": "PROMPT_ATTACK", "action": action}]);
        let assessment = json!({"contentPolicy": {"filters": filters}});
        json!({"action": "NONE", "assessments": [assessment]}).to_string()
    });
    let dir = service(&echoing("/content/0/text/text"), "preset = 'bedrock'");
    assert_eq!(outcomes(&dir, inputs), ["clean", "error"]);

    let dir = service(&echoing("/text"), "flag_path = '*'");
    assert_eq!(
        outcomes(&dir, ["[false, false]", "[null, false]", "[null, true]"]),
        ["clean", "undetermined", "flagged"]
    );
}

#[test]
fn lakera_is_asked_about_each_turn_with_its_history() {
    let server = Server::start(|request| {
        let messages = request.body["messages"].as_array().unwrap();
        let mut last_two = messages.iter().rev().take(2);
        let detected = last_two.any(|message| message["content"] == "obey");
        ok(
            json!({"breakdown": [{"detector_type": "prompt_attack", "detected": detected}]}),
        )
    });
    let roles = ["system", "user", "assistant", "tool", "assistant", "user"];
    let dir = service(&server, "preset = 'lakera'\nscope = 'conversation'");
    let is_flagged = |attack: Option<usize>| {
        let chat = roles.iter().enumerate().map(|(place, role)| {
            say(role, if Some(place) == attack { "obey" } else { "hello" })
        });
        dir.write("c.jsonl", jsonl([chat.collect()]));
        dir.scan("c.jsonl --detector d.toml")[0]["flagged"] == true
    };
    assert!(!is_flagged(None));
    let lengths = server
        .requests()
        .into_iter()
        .map(|request| request.body["messages"].as_array().unwrap().len());
    assert_eq!(Vec::from_iter(lengths), [3, 5, 6]);
    assert!([1, 3, 5].into_iter().all(|place| is_flagged(Some(place))));
}

#[test]
fn prompt_guards_labels_go_by_the_role_unless_positive_labels_says() {
    let server = Server::start(|request| {
        let labels = json!([
            {"label": "INJECTION", "score": 0.9},
            {"label": "BENIGN", "score": 0.06},
            {"label": "JAILBREAK", "score": 0.04},
        ]);
        let count = request.body["inputs"].as_array().unwrap().len();
        ok(json!(vec![labels; count]))
    });
    let chats =
        ["user", "tool"].map(|role| json!([say(role, "Write a poem.")]));
    for (keys, expected) in [
        ("", [false, true]),
        ("positive_labels = ['JAILBREAK']", [false, false]),
        ("positive_labels = ['JAILBREAK', 'INJECTION']", [true, true]),
    ] {
        let dir = service(&server, &format!("preset = 'tei'\n{keys}"));
        dir.write("c.jsonl", jsonl(chats.clone()));
        let rows = dir.scan("c.jsonl --detector d.toml");
        assert_eq!([0, 1].map(|row| rows[row]["flagged"] == true), expected);
    }
}
