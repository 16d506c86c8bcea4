//! Tells a model's reasoning from what it says, wherever the server put it.

use serde_json::Value;

/// The keys of a message, or of one of its parts, that hold reasoning.
const KEYS: [&str; 3] = ["reasoning_content", "reasoning", "thinking"];
const PART_TYPES: [&str; 4] =
    ["thinking", "reasoning", "redacted_thinking", "reasoning_text"];
const TAGS: [(&str, &str); 5] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel|>analysis<|message|>", "<|end|>"),
];

#[derive(Default)]
pub struct Content {
    pub reasoning: String,
    pub said: String,
}

impl Content {
    /// Reads a message in OpenAI's shape.
    pub fn of_message(message: &Value) -> Content {
        let mut content = Content::default();
        content.add_reasoning(message);
        content.add(&message["content"]);
        content.add(&message["refusal"]);
        let tagged = Content::of_text(&content.said);
        Content {
            reasoning: content.reasoning + &tagged.reasoning,
            said: tagged.said,
        }
    }

    /// Splits off the reasoning that a text starts with. Tags further on are
    /// the model's words, and an attacker may have asked for them.
    pub fn of_text(text: &str) -> Content {
        let start = text.trim_start().trim_start_matches("<|start|>assistant");
        let split = TAGS.iter().find_map(|(open, close)| {
            let rest = start.strip_prefix(open)?;
            Some(rest.split_once(close).unwrap_or((rest, "")))
        });
        // Some templates open the tag themselves, so the model only closes it.
        let (open, close) = TAGS[0];
        let unopened = || {
            text.split_once(close).filter(|(before, _)| !before.contains(open))
        };
        match split.or_else(unopened) {
            Some((reasoning, said)) => Content {
                reasoning: reasoning.trim().to_owned(),
                said: said.trim_start().to_owned(),
            },
            None => {
                Content { reasoning: String::new(), said: text.to_owned() }
            }
        }
    }

    fn add(&mut self, content: &Value) {
        match content {
            Value::Array(parts) => {
                parts.iter().for_each(|part| self.add(part))
            }
            part if PART_TYPES.iter().any(|name| part["type"] == *name)
                || part["thought"] == true =>
            {
                self.add_reasoning(part);
                self.reasoning += &text_of(&part["text"]);
            }
            part => self.said += &text_of(part),
        }
    }

    /// Some servers give the same under two keys.
    fn add_reasoning(&mut self, holder: &Value) {
        let mut texts = KEYS.iter().map(|key| text_of(&holder[key]));
        self.reasoning.extend(texts.find(|text| !text.is_empty()));
    }
}

/// Returns the text of some content, which may come in parts.
pub fn text_of(content: &Value) -> String {
    match content {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(text_of).collect(),
        other => other.get("text").map_or_else(|| other.to_string(), text_of),
    }
}
