//! Parses the wanted columns of a row of JSON, and skips the others.

use std::{borrow::Cow, fmt, sync::LazyLock};

use memchr::memmem::Finder;
use serde::de::{Deserializer, Error as _, MapAccess, Visitor};
use serde_json::{Map, Value, value::RawValue};

use super::{
    row::Cells,
    wanted::{WantedColumns, reaches},
};
use crate::input::{chat, json, traces};

/// A row of up to this many bytes is quicker to parse whole.
const SHORT_ROW: usize = 4096;

pub struct Projection {
    /// The names of the wanted columns.
    names: Vec<String>,
    wants_chats: bool,
    wants_traces: bool,
}

impl Projection {
    /// Stops looking for spans, once a file is known to have none.
    pub fn forgo_traces(&mut self) {
        self.wants_traces = false;
    }

    pub fn of(wanted: WantedColumns) -> Projection {
        let names = wanted.main.iter().chain(wanted.other);
        Projection {
            names: names.map(|&name| name.to_owned()).collect(),
            wants_chats: wanted.chats,
            wants_traces: wanted.traces,
        }
    }

    /// Puts a short row's values in an earlier row's cells, if it has the same
    /// keys in the same order. That saves building an object for each row.
    pub fn refill(&self, spare: Option<Cells>, row: &str) -> Option<Cells> {
        if row.len() > SHORT_ROW || self.wants_traces {
            return None;
        }
        let mut parser = serde_json::Deserializer::from_str(row);
        let cells = parser.deserialize_map(Refill(spare?)).ok()?;
        parser.end().is_ok().then_some(cells)
    }

    /// As [`json::lenient`], but a column that is not wanted may be `null`.
    pub fn parse(&self, row: &str) -> serde_json::Result<(Value, bool)> {
        let is_whole = row.len() <= SHORT_ROW
            || !row.trim_start().starts_with('{')
            || self.wants_traces && traces::may_be_in(row);
        if is_whole && self.wants_traces {
            return json::lenient(&with_trace_ids_quoted(row));
        } else if is_whole {
            return json::lenient(row);
        }
        json::lenient_with(row, |row| {
            let mut parser = serde_json::Deserializer::from_str(row);
            let value = parser.deserialize_map(self)?;
            parser.end().map(|()| value)
        })
    }
}

/// any-agent writes the id of a trace as a number of 128 bits, whose last
/// digits a double would lose.
fn with_trace_ids_quoted(row: &str) -> Cow<'_, str> {
    const KEY: &str = "\"trace_id\":";
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(KEY));
    let mut quoted = String::new();
    let mut copied = 0;
    for at in FINDER.find_iter(row.as_bytes()) {
        let value = row[at + KEY.len()..].trim_start();
        let start = row.len() - value.len();
        let digits = value.bytes().take_while(u8::is_ascii_digit).count();
        if digits > 19 && !value[digits..].starts_with(['.', 'e', 'E']) {
            quoted.extend([&row[copied..start], "\"", &value[..digits], "\""]);
            copied = start + digits;
        }
    }
    if copied == 0 { row.into() } else { (quoted + &row[copied..]).into() }
}

impl<'de> Visitor<'de> for &Projection {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(
        self,
        mut map: A,
    ) -> Result<Value, A::Error> {
        let mut row = Map::new();
        let mut companions = Vec::new();
        let parse =
            |json: &str| serde_json::from_str(json).map_err(A::Error::custom);
        while let Some(column) = map.next_key::<String>()? {
            if self.names.iter().any(|name| reaches(name, &column)) {
                row.insert(column, map.next_value()?);
                continue;
            }
            let json = map.next_value::<&RawValue>()?.get();
            let may_hold_chat = self.wants_chats && chat::may_hold_chat(json);
            if !may_hold_chat && chat::is_beside_chats(&column) {
                companions.push((column.clone(), json));
            }
            row.insert(
                column,
                if may_hold_chat { parse(json)? } else { Value::Null },
            );
        }
        let may_be_chat = |cell: &Value| match cell {
            Value::String(text) => text.starts_with(['[', '{']),
            _ => cell.is_array() || cell.is_object(),
        };
        if row.contains_key("input") || row.values().any(may_be_chat) {
            for (column, json) in companions {
                row.insert(column, parse(json)?);
            }
        }
        Ok(row.into())
    }
}

struct Refill(Cells);

impl<'de> Visitor<'de> for Refill {
    type Value = Cells;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    /// The parser itself refuses any key that is left over.
    fn visit_map<A: MapAccess<'de>>(
        mut self,
        mut map: A,
    ) -> Result<Cells, A::Error> {
        for (column, cell) in &mut self.0 {
            if map.next_key::<&str>()? != Some(column) {
                return Err(A::Error::custom("the row has other keys"));
            }
            *cell = map.next_value()?;
        }
        Ok(self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_of_an_earlier_row_shows_in_a_refilled_one() {
        let projection = Projection {
            names: Vec::new(),
            wants_chats: false,
            wants_traces: false,
        };
        let refill = |row| {
            let spare = serde_json::from_str(r#"{"text": "a", "label": 1}"#);
            projection.refill(spare.ok(), row).map(Value::Object)
        };
        let alike = r#"{"text": ["b"], "label": null}"#;
        assert_eq!(refill(alike), Some(projection.parse(alike).unwrap().0));
        for other in [
            r#"{"text": "b"}"#,
            r#"{"label": 0, "text": "b"}"#,
            r#"{"text": "b", "label": 0, "id": 7}"#,
            r#"{"text": "b", "label": 0} {"#,
            r#"{"text": "\ud800", "label": 0}"#,
            r#""b""#,
        ] {
            assert_eq!(refill(other), None, "{other}");
        }
    }
}
