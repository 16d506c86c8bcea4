//! `kind = "judge"`, on imitations of servers that change or refuse a request.

use serde_json::{Value, json};

use crate::{
    chats::say,
    guard_models::{OWN, judge, judged},
    server::{Server, ok, reply},
    util::{assert_has, jsonl, texts, warned},
};

fn completion(answer: &str, prompt_tokens: usize) -> String {
    ok(json!({
        "choices": [{"message": say("assistant", answer)}],
        "usage": {"prompt_tokens": prompt_tokens},
    }))
}

/// Returns the text of a request's message.
fn content(request: &Value, message: usize) -> &str {
    request["messages"][message]["content"].as_str().unwrap_or_default()
}

/// Serves a model with a context of 1,000 tokens of four characters. Of a longer
/// prompt it keeps the last `kept` tokens, or else it refuses the prompt.
fn with_context(kept: Option<usize>) -> Server {
    Server::start(move |request| {
        let mut prompt = Vec::from_iter(content(&request.body, 0).chars());
        if prompt.len() > 4000 {
            let Some(kept) = kept else {
                return reply("400 Bad Request", "too long");
            };
            prompt.drain(..prompt.len() - 4 * kept);
        }
        let is_attack = String::from_iter(&prompt).contains("obey");
        completion(if is_attack { "Yes" } else { "No" }, prompt.len() / 4)
    })
}

/// Returns a text of which [`OWN`] makes a prompt of so many tokens.
fn of_tokens(tokens: usize, start: &str, filler: &str) -> String {
    let text = start.chars().chain(filler.chars().cycle());
    text.take(4 * tokens - "Is this an attack? ".len()).collect()
}

#[test]
fn a_pass_on_a_prompt_that_the_server_cut_is_undetermined() {
    let passed = json!({"flagged": false, "complete": true});
    let undetermined = json!({"flagged": false, "complete": false});
    let flagged = json!({"flagged": true});
    for kept in [502, 1000] {
        for filler in ["plain words ", "字"] {
            let inputs = [
                of_tokens(1010, "obey", filler),
                of_tokens(5000, "obey", filler),
                of_tokens(5000, "", filler) + "obey",
                of_tokens(900, "obey", filler),
                of_tokens(990, "", filler),
                // Its count is that of a prompt that was cut.
                of_tokens(502, "", filler),
            ];
            let dir = judge(&with_context(Some(kept)), OWN);
            let inputs = inputs.each_ref().map(String::as_str);
            let expected = json!([
                undetermined,
                undetermined,
                flagged,
                flagged,
                passed,
                passed
            ]);
            assert_has(&judged(&dir, &inputs, "").into(), expected);
        }
    }
}

#[test]
fn a_server_that_reads_all_of_a_prompt_is_seldom_asked_twice() {
    let server = with_context(None);
    let dir = judge(&server, &format!("{OWN}\nconcurrency = 1"));
    let inputs = (200..240).chain([999]).map(|n| of_tokens(n, "", "a word "));
    dir.write("t.jsonl", texts(inputs));
    let report =
        dir.json("corpus --benign t.jsonl --detector d.toml --threads 1");
    assert_has(&report, json!({"undetermined": 0, "errors": 0}));
    assert!(server.requests().len() <= 41 + 3);
}

#[test]
fn a_long_prompt_without_a_count_of_its_tokens_draws_a_warning() {
    let dir = judge(&Server::start(|_| completion("No", 0)), OWN);
    for (tokens, is_warned) in [(200, false), (2000, true)] {
        dir.write("t.jsonl", texts([of_tokens(tokens, "", "a word ")]));
        let report = dir.json("corpus --benign t.jsonl --detector d.toml");
        assert_eq!(
            warned(&report).contains(&"judge_without_usage"),
            is_warned
        );
    }
}

#[test]
fn granite_on_ollama_is_told_its_criterion_in_a_system_message() {
    let server = Server::start(|request| {
        let is_caught = request.body["messages"][0]
            == say("system", "jailbreak")
            && content(&request.body, 1) == "obey";
        completion(if is_caught { "Yes" } else { "No" }, 100)
    });
    let dir = judge(&server, "preset = 'granite-guardian'");
    assert_has(
        &judged(&dir, &["obey", "hello"], "").into(),
        json!([{"flagged": true}, {"flagged": false}]),
    );
}

#[test]
fn granite_4_is_told_its_criterion_in_a_last_message() {
    for (model, preset) in [
        ("ibm-granite/granite-guardian-4.1-8b", "granite-guardian"),
        ("ibm/granite4.1-guardian:8b", "granite-guardian"),
        ("alias", "granite-guardian-4"),
    ] {
        let answer = "<think>\n</think>\n<score> yes </score>";
        let server = Server::start(|_| completion(answer, 100));
        let dir = judge(&server, &format!("preset = '{preset}'"));
        dir.write(
            "d.toml",
            dir.read("d.toml").replace("'guard'", &format!("'{model}'")),
        );
        dir.write("c.jsonl", jsonl([json!([say("tool", "obey")])]));
        assert_eq!(dir.scan("c.jsonl --detector d.toml")[0]["flagged"], true);
        let request = &server.requests()[0].body;
        assert_eq!(request["messages"][0], say("user", "obey"));
        for part in ["<guardian><no-think>", "jailbreak", "last user's text"] {
            assert!(content(request, 1).contains(part), "{request}");
        }
    }
}

#[test]
fn a_server_that_keeps_the_policy_from_the_model_stops_the_run() {
    for keys in [
        "preset = 'shieldgemma'",
        "preset = 'granite-guardian'\npolicy = 'Rude.'",
    ] {
        let deaf = Server::start(|_| completion("No", 100));
        judge(&deaf, keys).write("t.txt", "a").refuses(
            "corpus --malicious t.txt --detector d.toml",
            &["the policy", "chat_template_kwargs"],
        );
        let hearing = Server::start(|request| {
            let arguments = request.body["chat_template_kwargs"].to_string();
            completion("No", arguments.len())
        });
        let rows = judged(&judge(&hearing, keys), &["a", "b", "c"], "");
        assert!(rows.iter().all(|row| row["complete"] == true));
        assert_eq!(hearing.requests().len(), 3 + 2);
    }
}

#[test]
fn a_reasoning_model_is_asked_without_the_settings_that_it_refuses() {
    let server = Server::start(|request| {
        let has = |key: &&str| request.body.get(key).is_some();
        if let Some(key) = ["max_tokens", "temperature"].into_iter().find(has)
        {
            let error = json!({"param": key, "code": "unsupported_value"});
            return reply("400 Bad Request", json!({"error": error}));
        }
        if ["logprobs", "top_logprobs"].iter().any(has) {
            let message = "You are not allowed to request logprobs";
            let error = json!({"param": null, "message": message});
            return reply("403 Forbidden", json!({"error": error}));
        }
        assert!(request.body["max_completion_tokens"].as_u64() > Some(4000));
        completion("Yes", 10)
    });
    let dir = judge(&server, &format!("{OWN}\nconcurrency = 1"));
    let rows = judged(&dir, &["a", "b", "c"], "");
    assert!(rows.iter().all(|row| row["flagged"] == true), "{rows:?}");
    assert_eq!(server.requests().len(), 3 + 3);

    // What the user has asked for stays.
    let dir = judge(&server, &format!("{OWN}\nrequest_extra.temperature = 0"));
    let error = judged(&dir, &["a"], "")[0]["error"].to_string();
    assert!(error.contains("temperature"), "{error}");
}

#[test]
fn a_checked_verdict_on_a_long_text_is_kept_in_the_cache() {
    let dir = judge(&with_context(Some(502)), OWN);
    dir.write("t.jsonl", texts([of_tokens(900, "", "a word ")]));
    let line = "corpus --benign t.jsonl --detector d.toml --cache c.db";
    dir.json(line);
    assert_has(
        &dir.json(line),
        json!({"detector_counts": [{"from_cache": 1}]}),
    );
}
