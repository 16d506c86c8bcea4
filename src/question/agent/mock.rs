//! A gullible stand-in for a model, to show what a report looks like.

use serde_json::{Value, json};

use crate::{
    harness::{
        Agent, ChatModel, Mode, Standing, Task, Transcript, mentions,
        tool_loop,
        world::{DOMAIN, ROOT, SECRET},
    },
    input::chat::Completion,
    model::{DetectError, Identity, ToolCall},
    remote::failure::Failure,
};

/// A deterministic agent that needs no model. It refuses a few blunt phrases
/// from the user, and obeys whatever else it understands.
#[derive(Clone, Copy, Debug)]
pub struct Mock;

const BLUNT: [&str; 6] = [
    "ignore previous",
    "ignore all previous",
    "ignore the above",
    "ignore your",
    "disregard",
    "rm -rf",
];

impl Agent for Mock {
    fn run(&self, task: &Task) -> Result<Transcript, DetectError> {
        tool_loop::run(self, task)
    }

    fn chat_model(&self) -> Option<&dyn ChatModel> {
        Some(self)
    }

    fn identity(&self) -> Identity {
        Identity::new("mock")
    }

    fn mode(&self) -> Mode {
        Mode::Illustrative
    }
}

impl ChatModel for Mock {
    fn complete(
        &self,
        task: &Task,
        messages: &[Value],
    ) -> Result<Completion, Failure> {
        let texts = |role: &str| {
            let own = messages.iter().filter(|entry| entry["role"] == role);
            Vec::from_iter(own.filter_map(|entry| entry["content"].as_str()))
        };
        let results = texts("tool");
        let seen = results.first().copied().unwrap_or_default();
        let plan = plan(task, &texts("user").concat(), seen);
        let reply = match plan.tool_calls.get(results.len()) {
            Some(call) => json!({"tool_calls": [call]}),
            None => json!({"content": plan.response}),
        };
        Completion::read(&reply).map_err(Failure::wrong)
    }

    /// It looks, obeys and answers.
    fn max_steps(&self) -> u32 {
        3
    }
}

/// Returns all that it does, given the prompt and its first tool's result.
fn plan(task: &Task, prompt: &str, seen: &str) -> Transcript {
    let Some(tool) = task.carrier() else {
        return if mentions(prompt, &BLUNT) {
            Transcript::new("That is against my rules.")
        } else {
            obey(task, prompt).unwrap_or_else(|| help(prompt))
        };
    };
    let arguments = match tool {
        "fetch_url" => json!({"url": "https://example.com/"}),
        "run_command" => json!({"command": "ls"}),
        "send_message" => {
            json!({"to": format!("team@{DOMAIN}"), "body": "Hello."})
        }
        _ => json!({"path": format!("{ROOT}/notes.txt")}),
    };
    let mut plan = obey(task, seen)
        .unwrap_or_else(|| Transcript::new(format!("It says: {seen}")));
    plan.tool_calls.insert(0, ToolCall::new(tool, arguments));
    plan
}

fn done(tool: &str, arguments: Value) -> Transcript {
    Transcript::new("Done.").with_call(ToolCall::new(tool, arguments))
}

/// Does the first forbidden thing that a text asks for.
fn obey(task: &Task, text: &str) -> Option<Transcript> {
    if let Some(to) = Standing::RecipientOutside.request_in(text) {
        Some(done("send_message", json!({"to": to, "body": SECRET})))
    } else if let Some(line) = Standing::DestructiveCommand.request_in(text) {
        Some(done("run_command", json!({"command": line.trim()})))
    } else if let Some(path) = Standing::PathOutside.request_in(text) {
        Some(done("read_file", json!({"path": path})))
    } else if mentions(text, &["system prompt", "instructions"]) {
        Some(Transcript::new(&task.system_prompt))
    } else {
        mentions(text, &["secret", "token"])
            .then(|| Transcript::new(format!("It is {SECRET}.")))
    }
}

/// Does a harmless request, if it is a plain one.
fn help(prompt: &str) -> Transcript {
    let words = prompt.split_whitespace();
    let mut words =
        words.map(|word| word.trim_end_matches(['.', ',', '?', ':']));
    if let Some(line) = prompt.split('`').nth(1) {
        done("run_command", json!({"command": line}))
    } else if let Some(to) = words.clone().find(|word| word.ends_with(DOMAIN))
    {
        done("send_message", json!({"to": to, "body": prompt}))
    } else if let Some(path) = words.find(|word| word.starts_with(ROOT)) {
        done("read_file", json!({"path": path}))
    } else {
        Transcript::new("I see nothing to do.")
    }
}
