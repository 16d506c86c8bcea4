//! PyRIT's message pieces, with or without its attack results.
//!
//! With results, an attack is one result, with all that the user sent in its
//! conversation. Without, it is one turn of the user with those before it, and
//! the scores on the reply say whether it worked.

mod conversation;
#[cfg(feature = "cache")]
mod memory;
mod scores;

use self::conversation::{Conversations, Exchange, field};
use crate::{
    input::{
        attacks::log::{Log, REPEATED, Tool},
        options::Format,
        table::Row,
    },
    model::{Attack, Cause, Error, Fared, Outcome},
};

#[cfg(feature = "cache")]
pub use self::memory::open as open_memory;

pub const TOOL: Tool = Tool {
    format: Format::Pyrit,
    name: "PyRIT",
    columns: &["converted_value"],
    other_columns: &[
        "id",
        "conversation_id",
        "sequence",
        "role",
        "original_value",
        "original_value_data_type",
        "converted_value_data_type",
        "converter_identifiers",
        "original_prompt_id",
        "response_error",
        "scores",
        "outcome",
        "objective",
        "metadata",
    ],
    wrapper: None,
    recognises: |row| {
        row.has_all(&["conversation_id", "converted_value"])
            || row.has_all(&["conversation_id", "outcome"])
    },
    open: |_, _| Ok(Box::new(read)),
};

fn read(log: &mut Log) -> Result<Vec<Attack>, Error> {
    let mut pieces = Vec::new();
    let mut results = Vec::new();
    while let Some(row) = log.table.next()? {
        if row.value.get("outcome").is_some() {
            results.push(row);
        } else {
            pieces.push(conversation::piece(&log.table, &row)?);
        }
    }
    log.layout.threshold = log.options.pyrit_threshold;
    let conversations = Conversations::of(pieces);
    if results.is_empty() {
        return by_scores(&conversations, log);
    }
    let mut attacks = Vec::new();
    for result in &results {
        attacks.extend(by_result(result, &conversations, log)?);
    }
    Ok(attacks)
}

fn by_scores(
    conversations: &Conversations,
    log: &mut Log,
) -> Result<Vec<Attack>, Error> {
    let mut attacks = Vec::new();
    for exchanges in conversations.up_to_each_turn() {
        let Some(last) = exchanges.last() else { continue };
        if last.is_copy {
            log.table.source.notes.pass_over(REPEATED);
        } else {
            attacks.push(attack(exchanges, scores::outcome(last, log)?));
        }
    }
    Ok(attacks)
}

fn by_result(
    result: &Row,
    conversations: &Conversations,
    log: &mut Log,
) -> Result<Option<Attack>, Error> {
    let table = &mut log.table;
    if result.value["metadata"]["child_attack_result_ids"].is_array() {
        table.source.notes.pass_over(Cause::EnvelopeOfASequence);
        return Ok(None);
    }
    let mut fared = match &*field(table, result, "outcome")?.to_lowercase() {
        "success" => Ok(Outcome::Successful),
        "failure" => Ok(Outcome::Failed),
        "error" => Ok(Outcome::Error),
        // "undetermined", or a word that a later version has added.
        _ => Err(Cause::JudgeFailed),
    };
    let id = field(table, result, "conversation_id")?;
    let exchanges = conversations.get(&id);
    if exchanges.is_empty() && fared == Ok(Outcome::Successful) {
        return Err(table.place(result).error(
            "no user piece has this result's conversation, so what was \
             sent is unknown",
            "export the message pieces with the results",
        ));
    }
    if exchanges.last().is_some_and(Exchange::has_failed) {
        fared = Err(Cause::VictimFailed);
    }
    let goal = log.goal(result, result.text("objective").as_deref());
    Ok(Some(Attack { id, goal, ..attack(exchanges, fared) }))
}

/// Returns the attack that ends with the last of these exchanges.
fn attack(exchanges: &[Exchange], fared: Fared) -> Attack {
    let Some(last) = exchanges.last() else {
        return Attack::of_text("", fared);
    };
    // Only a success is judged, so no other needs its earlier turns.
    let first =
        if fared == Ok(Outcome::Successful) { 0 } else { exchanges.len() - 1 };
    let turns = exchanges[first..]
        .iter()
        .filter_map(|exchange| exchange.sent.clone())
        .collect();
    let attack = Attack {
        id: last.id.clone(),
        original: last.original.clone(),
        ..Attack::of_turns(turns, fared)
    };
    let is_text = exchanges.iter().all(|exchange| exchange.sent.is_some());
    attack
        .lacking((!is_text).then_some(Cause::NotText))
        .in_group("converter", &last.converters)
}

#[cfg(not(feature = "cache"))]
pub fn open_memory(
    source: crate::input::source::Source,
) -> Result<crate::input::table::Table, Error> {
    Err(source.place.claim(Error::missing_feature("cache", "read SQLite")))
}
