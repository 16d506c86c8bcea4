//! The translator, compiler and matcher: a pattern, a newline, and a text.

#![no_main]

use slipgauge_fuzz::{file, run_rules};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (pattern, text) = input.split_once('\n').unwrap_or((input, input));
    let rules = serde_json::json!([{"id": "r", "severity": "high", "pattern": pattern}]);
    run_rules(&file("json", rules.to_string().as_bytes()), text);
});
