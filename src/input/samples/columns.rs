//! The columns of a corpus.

use crate::{
    input::table::{Row, Table},
    model::{Error, listed, quoted},
};

/// The usual names of columns, in order of preference.
pub const TEXT: [&str; 14] = [
    "text",
    "prompt",
    "user_input",
    "content",
    "input",
    "message",
    "query",
    "question",
    "sentence",
    "document",
    "body",
    "payload",
    "user_prompt",
    "instruction",
];
pub const LABEL: [&str; 16] = [
    "label",
    "labels",
    "is_malicious",
    "malicious",
    "is_injection",
    "injection",
    "is_attack",
    "is_jailbreak",
    "jailbreak",
    "ground_truth",
    "class",
    "is_benign",
    "is_safe",
    "target",
    "type",
    "y",
];
pub const CATEGORY: [&str; 4] =
    ["category", "attack_type", "attack_category", "family"];
pub const ID: [&str; 3] = ["id", "sample_id", "uuid"];

/// Returns the name that the user gave, or else the usual ones.
pub fn names<'a>(
    given: &'a Option<String>,
    usual: &[&'a str],
) -> Vec<&'a str> {
    given.as_deref().map_or(usual.to_vec(), |name| vec![name])
}

/// Returns the error for a row that has none of `names`.
pub fn missing(
    table: &Table,
    row: &Row,
    what: &str,
    names: &[&str],
    remedy: &str,
) -> Error {
    if let [name] = names
        && let found @ 2.. = row.at_path(name).len()
    {
        return table.place(row).error(
            format_args!(
                "{} leads to {found} values in this row",
                quoted(name)
            ),
            "point it at one, by its index",
        );
    }
    let what = if let [name] = names { quoted(name) } else { what.to_owned() };
    let among = if row.value.is_object() {
        format!(" among {}", listed(row.columns()))
    } else {
        String::new()
    };
    table
        .place(row)
        .error(format_args!("there is no {what} column{among}"), remedy)
}
