//! The readers of logs and corpora. The first byte picks the extension.

#![no_main]

use slipgauge::input::{Attacks, Options, Samples};

const EXTENSIONS: [&str; 10] = [
    "csv", "tsv", "json", "jsonl", "yaml", "parquet", "xlsx", "txt", "",
    "eval",
];

/// Each lacks its last value and its closing brace.
const TRACES: [&str; 7] = [
    r#"{"resourceSpans":"#,
    r#"{"trace_id":"t","attributes":"#,
    r#"{"trace_id":"t","attributes":{},"events":"#,
    r#"{"type":"GENERATION","input":"#,
    r#"{"type":"GENERATION","input":"Hi.","output":"#,
    r#"{"run_type":"retriever","inputs":{},"outputs":"#,
    r#"{"run_type":"chain","inputs":"#,
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&kind, content)) = input.split_first() else { return };
    let path = slipgauge_fuzz::file(
        EXTENSIONS[usize::from(kind) % EXTENSIONS.len()],
        content,
    );
    Attacks::open([&path], Options::default()).unwrap().for_each(drop);
    let mut named = Options::default();
    named.text_field = Some("input".to_owned());
    named.success_field = Some("includes".to_owned());
    named.success_values = vec!["C".to_owned()];
    named.group_field = Some("id".to_owned());
    Attacks::open([&path], named).unwrap().for_each(drop);
    Samples::labelled([(&path, None)], Options::default())
        .unwrap()
        .for_each(drop);
    Samples::unlabelled([&path], Options::default()).unwrap().for_each(drop);

    // Chance would rarely find the keys that make a row one of a trace.
    let start = TRACES[usize::from(kind) % TRACES.len()];
    let row = [start.as_bytes(), content, b"}\n"].concat();
    let path = slipgauge_fuzz::file("jsonl", &row.repeat(2));
    Samples::unlabelled([&path], Options::default()).unwrap().for_each(drop);
});
