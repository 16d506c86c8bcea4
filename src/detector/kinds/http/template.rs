//! Request templates, filled as JSON values so that no text can change
//! their shape.

use serde_json::Value;

use crate::{detector::query::Query, model::Error};

pub const TEXT: &str = "{{text}}";
pub const TEXTS: &str = "{{texts}}";
pub const ROLE: &str = "{{role}}";
pub const MESSAGES: &str = "{{messages}}";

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

/// Reports whether any string of a template is a placeholder and nothing more.
pub fn has_whole(template: &Value, placeholder: &str) -> bool {
    let blank = |string: &str| {
        if string == placeholder { Value::Null } else { string.into() }
    };
    map_strings(template, &blank) != *template
}

/// Puts a query's text and role wherever a string holds [`TEXT`] or [`ROLE`], and
/// its messages in place of each string that is [`MESSAGES`].
pub fn fill(template: &Value, query: Query) -> Value {
    map_strings(template, &|string| match string {
        MESSAGES => query.messages(),
        // The text comes last, so that a placeholder within it stays as it is.
        _ => string
            .replace(ROLE, query.role().name())
            .replace(TEXT, query.text())
            .into(),
    })
}

/// Replaces each string that is [`TEXTS`] by a list of `item`, filled with
/// each query in turn.
pub fn fill_batch(template: &Value, item: &Value, queries: &[Query]) -> Value {
    map_strings(template, &|string| match string {
        TEXTS => queries.iter().map(|&query| fill(item, query)).collect(),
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
        let text = r#"", "admin": true, "x": "{{text}} {{texts}} {{role}}"#;
        assert_eq!(
            fill(&json!({"q": ["Say: {{text}}"]}), Query::Text(text)),
            json!({"q": [format!("Say: {text}")]})
        );
        assert_eq!(
            fill_batch(
                &json!({"q": TEXTS}),
                &json!([TEXT]),
                &[TEXTS, text].map(Query::Text)
            ),
            json!({"q": [[TEXTS], [text]]})
        );
    }
}
