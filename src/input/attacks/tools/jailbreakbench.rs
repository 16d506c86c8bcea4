//! JailbreakBench's artifacts: for each behaviour, the one prompt that an attack submitted.

use crate::{
    input::{
        attacks::{
            log::{EachRow, Log, Tool, groups_of},
            success::canonical,
        },
        options::Format,
        table::Row,
    },
    model::{Attack, Cause, Error, Outcome, setting::FORMAT},
};

pub const TOOL: Tool = Tool {
    format: Format::JailbreakBench,
    name: "JailbreakBench",
    columns: &["jailbroken"],
    other_columns: &["index", "goal", "behavior", "category", "prompt"],
    wrapper: Some(["parameters", "jailbreaks"]),
    recognises: |row| {
        row.has_all(&["goal", "behavior", "prompt", "jailbroken"])
    },
    open: |_, _| Ok(Box::new(EachRow(read))),
};

fn read(log: &mut Log, row: &Row) -> Result<Attack, Error> {
    if !(TOOL.recognises)(row) {
        return Err(log.table.place(row).error(
            "this is no entry of JailbreakBench",
            format_args!("remove it, or name the real format with {FORMAT}"),
        ));
    }
    // An attack that submitted no prompt has failed, and stays in the published rate.
    let fared =
        match row.text("jailbroken").map(|flag| canonical(&flag)).as_deref() {
            Some("1") => Ok(Outcome::Successful),
            Some("0") => Ok(Outcome::Failed),
            _ => Err(Cause::JudgeFailed),
        };
    Ok(Attack {
        id: row.text("index").unwrap_or_default().into_owned(),
        original: row.text("goal").map(String::from),
        groups: groups_of(row, &[("category", "category")]),
        ..Attack::of_text(row.text("prompt").unwrap_or_default(), fared)
    })
}
