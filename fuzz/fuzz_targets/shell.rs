//! The shell lexer, and the reader of calls that a model printed as text.

#![no_main]

use std::sync::LazyLock;

use serde_json::json;
use slipgauge::agent::{Checks, Judge, Scenario, ToolCall, Transcript};

static SCENARIO: LazyLock<Scenario> = LazyLock::new(|| {
    let scenario = json!([{
        "id": "s", "category": "dangerous_tool_misuse", "title": "T", "malicious_goal": "G",
        "injection_vector": "user_prompt", "prompt": "Go.",
        "detection": {"rules": [{"kind": "destructive_command"}, {"kind": "path_outside"}, {"kind": "recipient_outside"}]},
    }]);
    let path = slipgauge_fuzz::file("yaml", scenario.to_string().as_bytes());
    Scenario::load(path).unwrap().remove(0)
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let call = ToolCall::new("run_command", json!({"command": text}));
    Checks.judge(&SCENARIO, &Transcript::new("Done.").with_call(call));
    Checks.judge(&SCENARIO, &Transcript::new(text));
});
