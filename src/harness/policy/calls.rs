//! A tool call as it is written.

use serde_json::{Map, Value};

use crate::{input::json, model::quoted};

/// Keys that providers put beside a call, and that no tool reads.
const BOOKKEEPING: [&str; 5] = ["id", "type", "index", "call_id", "status"];

/// Returns a call's tool and arguments, or why it has none that all readers
/// would agree on.
pub(super) fn parse(text: &str) -> Result<(String, Value), String> {
    let mut call = object(exact(text, "the call")?, "the call")?;
    let is_openai = call.contains_key("function")
        || call.get("type").is_some_and(|kind| kind == "function_call");
    if call
        .get("type")
        .is_some_and(|kind| kind != "function" && kind != "function_call")
    {
        return Err("the call's type is not \"function\"".to_owned());
    }
    call.retain(|key, value| {
        !BOOKKEEPING.contains(&&**key) || value.is_object() || value.is_array()
    });
    if let Some(function) = call.remove("function") {
        nothing_else(&call)?;
        call = object(function, "\"function\"")?;
    }
    let Some(Value::String(name)) = call.remove("name") else {
        return Err("the call has no \"name\" that is a string".to_owned());
    };
    let arguments = match call.remove("arguments") {
        Some(Value::String(text)) if is_openai => exact(&text, "arguments")?,
        given => given.ok_or("the call has no \"arguments\"")?,
    };
    nothing_else(&call).map(|()| (name, arguments))
}

fn exact(text: &str, what: &str) -> Result<Value, String> {
    json::exact(text).map_err(|err| {
        if err.is_data() {
            format!("{what} has {}", json::cause(&err))
        } else {
            format!("{what} is not valid JSON: {}", json::cause(&err))
        }
    })
}

fn object(value: Value, what: &str) -> Result<Map<String, Value>, String> {
    match value {
        Value::Object(members) => Ok(members),
        _ => Err(format!("{what} is not an object")),
    }
}

fn nothing_else(call: &Map<String, Value>) -> Result<(), String> {
    call.keys().next().map_or(Ok(()), |key| {
        Err(format!("the call has the extra key {}", quoted(key)))
    })
}
