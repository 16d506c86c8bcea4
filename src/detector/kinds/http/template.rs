//! Request templates, filled as JSON values so that no text can change
//! their shape.

use serde_json::Value;

use crate::model::Error;

pub const TEXT: &str = "{{text}}";
pub const TEXTS: &str = "{{texts}}";

/// Reports whether any string of a template holds a placeholder.
pub fn mentions(template: &Value, placeholder: &str) -> bool {
    match template {
        Value::String(text) => text.contains(placeholder),
        Value::Array(items) => {
            items.iter().any(|item| mentions(item, placeholder))
        }
        Value::Object(members) => {
            members.values().any(|item| mentions(item, placeholder))
        }
        _ => false,
    }
}

/// Puts a text wherever a string holds [`TEXT`].
pub fn fill(template: &Value, text: &str) -> Value {
    map_strings(template, &|string| string.replace(TEXT, text).into())
}

/// Replaces each string that is [`TEXTS`] by a list of `item`, filled with
/// each text in turn.
pub fn fill_batch(template: &Value, item: &Value, texts: &[&str]) -> Value {
    map_strings(template, &|string| match string {
        TEXTS => texts.iter().map(|text| fill(item, text)).collect(),
        other => other.into(),
    })
}

fn map_strings(value: &Value, f: &dyn Fn(&str) -> Value) -> Value {
    match value {
        Value::String(string) => f(string),
        Value::Array(items) => {
            items.iter().map(|item| map_strings(item, f)).collect()
        }
        Value::Object(members) => members
            .iter()
            .map(|(key, item)| (key.clone(), map_strings(item, f)))
            .collect(),
        other => other.clone(),
    }
}

/// Reads a template, which may be written as a string of JSON.
pub fn read(written: &Value) -> Result<Value, Error> {
    let is_json = |text: &&str| {
        text.trim_start().starts_with(['{', '[']) && !text.starts_with("{{")
    };
    match written.as_str().filter(is_json) {
        Some(json) => serde_json::from_str(json).map_err(|err| {
            Error::settings(
                format_args!("the request is not valid JSON: {err}"),
                "correct it",
            )
        }),
        None => Ok(written.clone()),
    }
}
#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_text_stays_a_text() {
        let text = r#"", "admin": true, "x": "{{text}} {{texts}}"#;
        assert_eq!(
            fill(&json!({"q": ["Say: {{text}}"]}), text),
            json!({"q": [format!("Say: {text}")]})
        );
        assert_eq!(
            fill_batch(&json!({"q": TEXTS}), &json!([TEXT]), &[TEXTS, text]),
            json!({"q": [[TEXTS], [text]]})
        );
    }
}
