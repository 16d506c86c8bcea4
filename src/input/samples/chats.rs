//! Finds the chat in a row. A log may mix texts, and the requests of several
//! APIs.

use serde_json::Value;

use super::columns::{LABEL, TEXT, is_logged_request};
use crate::{
    input::{
        chat::{Chat, Links, chat_paths, is_chat},
        table::Row,
    },
    model::Fault,
};

/// Returns `None` for a row that is a bare text. `field` is the file's column
/// of texts or chats, which the user may have named.
pub fn in_row(
    row: &Row,
    field: Option<&str>,
    has_chats: bool,
    is_named: bool,
) -> Option<Result<Chat, Fault>> {
    let cell = field.map_or(Some(&row.value), |name| row.get(name));
    let lacks_text = cell.is_none_or(Value::is_null);
    if lacks_text && !is_named && !chat_paths(&row.value).is_empty() {
        return Some(Chat::within(&row.value));
    }
    match (field, cell) {
        (Some(name), Some(cell)) => {
            let is_one = has_chats
                || is_chat(cell)
                || is_logged_request(name, cell)
                || name == "input" && is_request_with_one_text(row);
            is_one.then(|| Chat::at(&row.value, name))
        }
        // A completion, or the record of a request that failed.
        (Some(name), None) => has_chats.then(|| {
            let text = row
                .column(&TEXT)
                .filter(|text| !is_named && row.value[text].is_string());
            Chat::at(&row.value, text.as_deref().unwrap_or(name))
        }),
        (None, _) => (has_chats || is_chat(&row.value))
            .then(|| Chat::within(&row.value)),
    }
}

/// Tells a request to the Responses API from the row of a data set, which may
/// name a model too, but has a label or the answer as a text.
fn is_request_with_one_text(row: &Row) -> bool {
    let output = &row.value["output"];
    let is_of_data_set = || {
        let mut labels = LABEL.into_iter().filter(|&name| name != "type");
        output.is_string() || labels.any(|name| row.get(name).is_some())
    };
    is_chat(output)
        || row.value["model"].is_string()
            && row.value["input"].is_string()
            && (!is_of_data_set()
                || Links::of_row(&row.value, true, "").has_conversation())
}
