//! What a tool or a retriever gave, as a tool's messages.

use serde_json::{Value, json};

use super::{
    entries,
    entries::tidy,
    span::{Kind, Span, decoded},
};
use crate::{
    input::chat::{Chat, first, role_of},
    model::Role,
};

/// Returns the result of a span, or else the error that stood for one.
pub fn of(span: &Span, kind: Kind) -> Option<Chat> {
    let accounts = span.results();
    let error = span.error.clone().map(Value::from);
    let result = accounts.first().map(|it| &**it).or(error.as_ref())?;
    let say = |content: &Value| {
        json!({
            "role": "tool",
            "content": content,
            "tool_call_id": span.call_id(),
        })
    };
    let parsed = decoded(result);
    let inner = unwrapped(&parsed);
    let list = match (documents(inner), messages(inner)) {
        (Some(texts), _) if kind == Kind::Retriever => {
            texts.into_iter().map(say).collect()
        }
        (_, Some(list)) => list,
        // JSON that a tool wrote stays as it was written.
        _ if std::ptr::eq(inner, &*parsed) && !parsed.is_string() => {
            json!([say(result)])
        }
        _ => json!([say(inner)]),
    };
    let chat = Chat::of_list(&list);
    chat.or_else(|_| Chat::of_list(&json!([say(result)]))).ok()
}

/// LangChain and MCP put a result in an object with no other text.
fn unwrapped(result: &Value) -> &Value {
    let members = result.as_object().into_iter().flatten();
    let mut members = members.filter(|(key, value)| {
        !value.is_null() && !value.is_boolean() && **value != json!({})
            || *key == "output"
    });
    match (members.next(), members.next()) {
        (Some((key, inner)), None)
            if matches!(&**key, "output" | "outputs" | "documents")
                || key == "content" && inner[0]["type"].is_string() =>
        {
            inner
        }
        _ => result,
    }
}

/// Some frameworks log a result as the message that it will be.
fn messages(result: &Value) -> Option<Value> {
    let mut list = entries::find(result, &[])?.entries;
    let is_result = |entry: &Value| role_of(entry) == Some(Role::Tool);
    // Strands has it for a model's choice, and OpenTelemetry for a part.
    if let [only] = &mut list[..]
        && only["role"] == "assistant"
        && only.as_object().is_some_and(|members| members.len() == 2)
    {
        only["role"] = "tool".into();
    }
    list.iter().all(is_result).then(|| tidy(list, Role::Tool))
}

/// Returns the text of each document in a list, or all of one that has none.
fn documents(result: &Value) -> Option<Vec<&Value>> {
    let keys =
        ["content", "document.content", "page_content", "pageContent", "text"];
    let texts = result.as_array()?.iter().map(|document| {
        let inner = first(document, &["document", "kwargs", "node"]);
        first(inner.unwrap_or(document), &keys).unwrap_or(document)
    });
    Some(texts.collect())
}
