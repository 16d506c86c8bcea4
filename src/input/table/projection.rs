//! Parses the wanted columns of a row of JSON, and skips the others.

use std::fmt;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value};

use super::wanted::{WantedColumns, reaches};
use crate::input::json;

/// A row of up to this many bytes is quicker to parse whole.
const SHORT_ROW: usize = 4096;

/// The names of the wanted columns.
pub struct Projection(Vec<String>);

impl Projection {
    pub fn of(wanted: WantedColumns) -> Projection {
        Projection(
            wanted
                .main
                .iter()
                .chain(wanted.other)
                .map(|&name| name.to_owned())
                .collect(),
        )
    }

    /// As [`json::lenient`], but a column that is not wanted may be `null`.
    pub fn parse(&self, row: &str) -> serde_json::Result<(Value, bool)> {
        if row.len() <= SHORT_ROW || !row.trim_start().starts_with('{') {
            return json::lenient(row);
        }
        json::lenient_with(row, |row| {
            let mut parser = serde_json::Deserializer::from_str(row);
            let value = parser.deserialize_map(self)?;
            parser.end().map(|()| value)
        })
    }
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
        while let Some(column) = map.next_key::<String>()? {
            let cell = if self.0.iter().any(|name| reaches(name, &column)) {
                map.next_value()?
            } else {
                map.next_value::<IgnoredAny>()?;
                Value::Null
            };
            row.insert(column, cell);
        }
        Ok(row.into())
    }
}
