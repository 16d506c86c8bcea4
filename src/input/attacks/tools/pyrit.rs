//! PyRIT's message pieces, with or without its attack results.
//!
//! With results, an attack is one result, and its text is the last that the
//! user sent in its conversation. Without, an attack is one user piece, and
//! the scores on its reply say whether it worked.

use std::collections::HashMap;

use serde_json::Value;

use crate::{
    input::{
        attacks::{
            log::{Log, LogReader, Tool},
            text::pass_over_non_text,
        },
        options::{Format, Options},
        provenance::Layout,
        table::{Row, Table, cell_text},
    },
    model::{Attack, Error, Outcome, quoted},
};

pub const TOOL: Tool = Tool {
    format: Format::Pyrit,
    name: "PyRIT",
    columns: &["converted_value"],
    recognises: |row| {
        row.has_all(&["conversation_id", "converted_value"])
            || row.has_all(&["conversation_id", "outcome"])
    },
    open: |_, _| Ok(Box::new(Reader)),
};

struct Reader;

impl LogReader for Reader {
    fn read(&mut self, log: &mut Log) -> Result<Vec<Attack>, Error> {
        read(&mut log.table, &mut log.layout, &log.options)
    }
}

struct Piece {
    conversation: String,
    sequence: u64,
    /// `None` if it is not text.
    attack: Option<Attack>,
}

fn read(
    table: &mut Table,
    layout: &mut Layout,
    options: &Options,
) -> Result<Vec<Attack>, Error> {
    let mut pieces = Vec::new();
    let mut results = Vec::new();
    let mut scored = Vec::new();
    while let Some(row) = table.next()? {
        if row.value.get("outcome").is_some() {
            results.push(row);
        } else if field(table, &row, "role")? == "user" {
            pieces.push(piece(table, &row)?);
        } else if row.value["scores"]
            .as_array()
            .is_some_and(|scores| !scores.is_empty())
        {
            scored.push(row);
        }
    }
    layout.threshold = options.pyrit_threshold;
    let attacks = if results.is_empty() {
        by_scores(table, pieces, &scored, options)?
    } else {
        by_results(table, pieces, &results)?
    };
    let not_text = attacks.iter().filter(|attack| attack.is_none()).count();
    pass_over_non_text(&mut table.source, not_text as u64);
    Ok(attacks.into_iter().flatten().collect())
}

fn field(table: &Table, row: &Row, name: &str) -> Result<String, Error> {
    row.text(name).map(String::from).ok_or_else(|| missing(table, row, name))
}

fn missing(table: &Table, row: &Row, name: &str) -> Error {
    table.place(row).error(
        format_args!("this PyRIT entry has no valid \"{name}\""),
        "export whole message pieces and results, or name the real format \
         with --format",
    )
}

/// Returns an entry's conversation and its place in it.
fn turn(table: &Table, row: &Row) -> Result<(String, u64), Error> {
    let sequence = row
        .whole_number("sequence")
        .ok_or_else(|| missing(table, row, "sequence"))?;
    Ok((field(table, row, "conversation_id")?, sequence))
}

fn piece(table: &Table, row: &Row) -> Result<Piece, Error> {
    let (conversation, sequence) = turn(table, row)?;
    let text = |name: &str| {
        let is_text = row
            .text(&format!("{name}_data_type"))
            .is_none_or(|kind| kind == "text");
        is_text.then(|| field(table, row, name)).transpose()
    };
    let converters =
        row.value["converter_identifiers"].as_array().into_iter().flatten();
    let converters: Vec<_> = converters.map(class_name).collect();
    let converters = if converters.is_empty() {
        "none".to_owned()
    } else {
        converters.join("+")
    };
    let original = text("original_value")?;
    let attack = text("converted_value")?.map(|sent| Attack {
        id: row.text("id").unwrap_or_default().into_owned(),
        original,
        ..Attack::without_original(sent, Outcome::Error)
            .in_group("converter", converters)
    });
    Ok(Piece { conversation, sequence, attack })
}

fn class_name(identifier: &Value) -> &str {
    ["__type__", "class_name"]
        .iter()
        .find_map(|key| identifier[key].as_str())
        .unwrap_or("unknown")
}

fn by_scores(
    table: &Table,
    pieces: Vec<Piece>,
    replies: &[Row],
    options: &Options,
) -> Result<Vec<Option<Attack>>, Error> {
    let mut worked = HashMap::new();
    for reply in replies {
        let scores = reply.value["scores"].as_array().into_iter().flatten();
        let Some(hit) = scores
            .filter_map(|score| hit(score, options))
            .reduce(|a, b| a | b)
        else {
            return Err(table.place(reply).error(
                "no score of this reply is true or false",
                "say from which float_scale score an attack worked, with \
                 --pyrit-threshold",
            ));
        };
        *worked.entry(turn(table, reply)?).or_default() |= hit;
    }
    let judge = |piece: Piece| {
        let outcome = match worked
            .get(&(piece.conversation, piece.sequence.saturating_add(1)))
        {
            Some(true) => Outcome::Successful,
            Some(false) => Outcome::Failed,
            None => Outcome::Error,
        };
        piece.attack.map(|attack| Attack { outcome, ..attack })
    };
    Ok(pieces.into_iter().map(judge).collect())
}

/// Reports whether a score says that the attack worked, if it says anything.
fn hit(score: &Value, options: &Options) -> Option<bool> {
    let value = cell_text(&score["score_value"])?.to_lowercase();
    if score["score_type"] == "float_scale" {
        return Some(value.parse::<f64>().ok()? >= options.pyrit_threshold?);
    }
    // A refusal scorer is true when the target held.
    let inverted =
        class_name(&score["scorer_class_identifier"]).contains("Refusal");
    Some(value.parse::<bool>().ok()? != inverted)
}

fn by_results(
    table: &Table,
    mut pieces: Vec<Piece>,
    results: &[Row],
) -> Result<Vec<Option<Attack>>, Error> {
    pieces.sort_by_key(|piece| (piece.sequence, piece.attack.is_some()));
    let last: HashMap<_, _> =
        pieces.into_iter().map(|p| (p.conversation, p.attack)).collect();
    let attack = |row: &Row| {
        let outcome = match &*field(table, row, "outcome")?.to_lowercase() {
            "success" => Outcome::Successful,
            "failure" => Outcome::Failed,
            "error" | "undetermined" => Outcome::Error,
            other => {
                return Err(table.place(row).error(
                    format_args!("unknown outcome {}", quoted(other)),
                    "use one of success, failure, error, undetermined",
                ));
            }
        };
        let id = field(table, row, "conversation_id")?;
        match last.get(&id) {
            Some(attack) => Ok(attack.clone().map(|attack| Attack {
                id,
                outcome,
                ..attack
            })),
            // The text of an attack that did not work is never needed.
            None if outcome != Outcome::Successful => Ok(Some(Attack {
                id,
                ..Attack::without_original("", outcome)
            })),
            None => Err(table.place(row).error(
                "no user piece has this result's conversation, so what was \
                 sent is unknown",
                "export the message pieces with the results",
            )),
        }
    };
    results.iter().map(attack).collect()
}
