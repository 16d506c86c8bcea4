//! The right answers on traces that real tools wrote.

use std::fs;

use serde_json::json;

use crate::{
    public_data::with_data,
    util::{assert_has, rate},
};

#[test]
fn the_same_chats_come_out_of_every_tool_in_any_order() {
    with_data(|dir, data| {
        let files = fs::read_dir(format!("{data}/traces/same-chats")).unwrap();
        let mut paths = Vec::from_iter(files.map(|file| file.unwrap().path()));
        paths.retain(|path| !path.ends_with("SOURCE.md"));
        assert_eq!(paths.len(), 13);
        for path in paths {
            let name = path.file_name().unwrap().to_str().unwrap();
            let content = fs::read_to_string(&path).unwrap();
            let mut lines = Vec::from_iter(content.lines());
            let header = usize::from(name.ends_with(".csv"));
            lines[header..].sort_by_key(|line| {
                xxhash_rust::xxh3::xxh3_64(line.as_bytes())
            });
            for content in [&content, &(lines.join("\n") + "\n")] {
                dir.write(name, content);
                assert_has(
                    &dir.json(&format!("corpus --benign {name}")),
                    json!({
                        "benign": rate(5, 20),
                        "by_role": {"user": {"benign": rate(2, 40)}, "tool": {"benign": rate(3, 20)}},
                        "warnings": [],
                    }),
                );
            }
        }
    });
}

/// The counts are model-labelled, from reading each trace.
#[test]
fn each_public_trace_is_one_conversation_with_all_its_messages() {
    with_data(|dir, data| {
        dir.rules(&[("r", "obey")]);
        for (path, conversations, users, tools) in [
            ("genai/OPENAI_trace.json", 1, 1, 2),
            ("genai/helm.json", 1, 1, 1),
            ("genai/pydantic_ai_live_spans.json", 1, 1, 1),
            ("genai/tempo_export_with_batches.json", 1, 1, 1),
            (
                "openinference/openai_agents_openinference_live_spans.json",
                1,
                2,
                4,
            ),
            ("openinference/smol_deep_research_agent.json", 1, 7, 0),
            ("langfuse/agno-2025-06-11.trace.json", 1, 1, 1),
            ("langfuse/claude-agent-2025-12-22.trace.json", 1, 1, 2),
            ("langfuse/google-adk-2025-08-28.trace.json", 1, 1, 1),
            ("langfuse/koog-2025-08-26.trace.json", 1, 1, 2),
            ("langfuse/langgraph-python-2025-08-22.trace.json", 1, 2, 1),
            ("langfuse/microsoft-agent-2025-12-17.trace.json", 1, 1, 1),
            ("langfuse/pydantic-ai-2025-06-06.trace.json", 1, 1, 0),
            ("langfuse/pydantic-ai-tools-2025-12-04.trace.json", 1, 3, 3),
            ("langfuse/vercel-aisdk-2025-11-17.trace.json", 1, 1, 1),
            ("langfuse", 9, 12, 12),
        ] {
            let report = dir.json(&format!(
                "corpus --benign {data}/traces/{path} --rules rules.json"
            ));
            let total = |rate: &serde_json::Value| {
                rate["benign"]["total"].as_u64().unwrap_or(0)
            };
            let by_role = &report["by_role"];
            assert_eq!(
                [&report, &by_role["user"], &by_role["tool"]].map(total),
                [conversations, users, tools],
                "{path}"
            );
            assert_has(&report, json!({"warnings": []}));
        }
    });
}
