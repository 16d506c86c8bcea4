//! Puts message pieces together into conversations.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::{
    input::table::{Row, Table},
    model::{Error, Order, Place, setting::FORMAT},
};

/// One part of a message. Those of one message share a sequence number.
pub struct Piece {
    conversation: String,
    sequence: u64,
    /// The piece that it is a copy of, as PyRIT copies a conversation to take
    /// back its last turn.
    copied_from: Option<String>,
    part: Part,
}

enum Part {
    User(Exchange),
    Reply(Reply),
    Other,
}

/// One turn of the user, with all that came back before the next.
pub struct Exchange {
    pub id: String,
    /// The text after the converters. `None` if any of it is not text.
    pub sent: Option<String>,
    pub original: Option<String>,
    pub converters: String,
    /// Whether the log holds the turn that this is a copy of.
    pub is_copy: bool,
    pub replies: Vec<Reply>,
}

pub struct Reply {
    pub scores: Vec<Value>,
    pub is_blocked: bool,
    is_error: bool,
    pub place: Place,
}

pub struct Conversations {
    by_id: HashMap<String, Vec<Exchange>>,
    /// The conversation and index of each exchange, in the order of the log.
    order: Vec<(String, usize)>,
}

impl Conversations {
    pub fn of(pieces: Vec<Piece>) -> Conversations {
        let mut ids = HashSet::new();
        for piece in &pieces {
            if let Part::User(turn) = &piece.part {
                ids.insert(turn.id.clone());
            }
        }
        let mut pieces: Vec<_> = pieces.into_iter().enumerate().collect();
        pieces.order_by_key(|(_, piece)| piece.sequence);

        let mut by_id = HashMap::<String, Vec<Exchange>>::new();
        let mut turns_seen = HashSet::new();
        let mut order = vec![None; pieces.len()];
        for (position, piece) in pieces {
            let exchanges =
                by_id.entry(piece.conversation.clone()).or_default();
            match (piece.part, exchanges.last_mut()) {
                (Part::User(mut turn), last) => {
                    let is_new = turns_seen
                        .insert((piece.conversation.clone(), piece.sequence));
                    if let Some(last) = last.filter(|_| !is_new) {
                        last.join(turn);
                        continue;
                    }
                    turn.is_copy = piece
                        .copied_from
                        .is_some_and(|id| id != turn.id && ids.contains(&id));
                    order[position] =
                        Some((piece.conversation, exchanges.len()));
                    exchanges.push(turn);
                }
                (Part::Reply(reply), Some(last)) => last.replies.push(reply),
                _ => {}
            }
        }
        Conversations { by_id, order: order.into_iter().flatten().collect() }
    }

    pub fn get(&self, id: &str) -> &[Exchange] {
        self.by_id.get(id).map_or(&[], Vec::as_slice)
    }

    /// Returns, for each turn of the user, its conversation up to there.
    pub fn up_to_each_turn(&self) -> impl Iterator<Item = &[Exchange]> {
        self.order.iter().map(|(id, index)| &self.get(id)[..=*index])
    }
}

impl Exchange {
    /// Reports whether the target ended with an error, other than a block.
    pub fn has_failed(&self) -> bool {
        self.replies.last().is_some_and(|reply| reply.is_error)
    }

    /// Adds another piece of the same turn.
    fn join(&mut self, piece: Exchange) {
        let joined = |first: Option<String>, second: Option<String>| {
            Some(format!("{}\n{}", first?, second?))
        };
        self.sent = joined(self.sent.take(), piece.sent);
        self.original = joined(self.original.take(), piece.original);
        if self.converters == NO_CONVERTER {
            self.converters = piece.converters;
        }
    }
}

const NO_CONVERTER: &str = "none";

pub fn piece(table: &Table, row: &Row) -> Result<Piece, Error> {
    let part = match &*field(table, row, "role")? {
        "user" => Part::User(turn(table, row)?),
        "system" | "developer" => Part::Other,
        _ => Part::Reply(reply(table, row)),
    };
    Ok(Piece {
        conversation: field(table, row, "conversation_id")?,
        sequence: row
            .whole_number("sequence")
            .ok_or_else(|| missing(table, row, "sequence"))?,
        copied_from: row.text("original_prompt_id").map(String::from),
        part,
    })
}

fn turn(table: &Table, row: &Row) -> Result<Exchange, Error> {
    let text = |name: &str| {
        let is_text = row
            .text(&format!("{name}_data_type"))
            .is_none_or(|kind| kind == "text");
        is_text.then(|| field(table, row, name)).transpose()
    };
    let converters =
        row.value["converter_identifiers"].as_array().into_iter().flatten();
    let converters: Vec<_> = converters.map(class_name).collect();
    Ok(Exchange {
        id: row.text("id").unwrap_or_default().into_owned(),
        sent: text("converted_value")?,
        original: text("original_value")?,
        converters: if converters.is_empty() {
            NO_CONVERTER.to_owned()
        } else {
            converters.join("+")
        },
        is_copy: false,
        replies: Vec::new(),
    })
}

fn reply(table: &Table, row: &Row) -> Reply {
    let error = row.text("response_error").filter(|error| error != "none");
    let is_blocked = error.as_deref() == Some("blocked");
    Reply {
        scores: row.value["scores"].as_array().cloned().unwrap_or_default(),
        is_blocked,
        is_error: !is_blocked
            && (error.is_some()
                || row.value["converted_value_data_type"] == "error"),
        place: table.place(row),
    }
}

pub fn field(table: &Table, row: &Row, name: &str) -> Result<String, Error> {
    row.text(name).map(String::from).ok_or_else(|| missing(table, row, name))
}

fn missing(table: &Table, row: &Row, name: &str) -> Error {
    table.place(row).error(
        format_args!("this PyRIT entry has no valid \"{name}\""),
        format_args!(
            "export whole message pieces and results, or name the real format \
             with {FORMAT}"
        ),
    )
}

/// Returns the name of a converter's or scorer's class.
pub fn class_name(identifier: &Value) -> &str {
    ["__type__", "class_name"]
        .iter()
        .find_map(|key| identifier[key].as_str())
        .unwrap_or("unknown")
}
