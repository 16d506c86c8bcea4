//! One row of any container.

use std::{borrow::Cow, sync::Arc};

use serde_json::{Map, Value};

use crate::{input::path::JsonPath, model::Place};

/// To look through this many columns costs less than to hash one name.
const FEW_COLUMNS: usize = 8;

pub type Cells = Map<String, Value>;

#[derive(Clone, Copy, Debug)]
pub enum RowPlace {
    Line(u64),
    Row(u64),
}

impl RowPlace {
    pub fn within(self, file: &Place) -> Place {
        match self {
            RowPlace::Line(line) => file.at_line(line),
            RowPlace::Row(row) => file.at_row(row),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Row {
    pub at: RowPlace,
    /// An object of columns, or a bare text.
    pub value: Value,
    /// The key of the list that it is in, where a file holds several.
    pub list: Option<Arc<str>>,
    /// It is the last and has no line ending, so its last cell may be cut.
    pub unterminated: bool,
}

impl Row {
    pub fn new(at: RowPlace, value: Value) -> Row {
        Row { at, value, list: None, unterminated: false }
    }

    /// Returns how long all its texts are together, for a format in which
    /// they may be stored shorter.
    pub fn text_bytes(&self) -> usize {
        fn within(value: &Value) -> usize {
            match value {
                Value::String(text) => text.len(),
                Value::Array(elements) => elements.iter().map(within).sum(),
                Value::Object(members) => members.values().map(within).sum(),
                _ => 1,
            }
        }
        within(&self.value)
    }

    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.value
            .as_object()
            .into_iter()
            .flat_map(Map::keys)
            .map(String::as_str)
    }

    /// Returns the first of `names` that is a column, as the file spells it.
    pub fn column(&self, names: &[&str]) -> Option<String> {
        let found = names.iter().find_map(|&name| {
            let exact = self.get_exact(name).map(|_| name);
            exact.or_else(|| {
                self.columns().find(|column| same_name(name, column))
            })
        });
        found.map(str::to_owned)
    }

    fn cell(&self, column: &str) -> Option<&Value> {
        let cells = self.value.as_object()?;
        if cells.len() > FEW_COLUMNS {
            return cells.get(column);
        }
        cells.iter().find(|(name, _)| *name == column).map(|(_, cell)| cell)
    }

    fn get_exact(&self, name: &str) -> Option<&Value> {
        self.cell(name).or_else(|| match self.at_path(name)[..] {
            [only] => Some(only),
            _ => None,
        })
    }

    /// Returns all that a name leads to, if it is a path.
    pub fn at_path(&self, name: &str) -> Vec<&Value> {
        if !name.contains('.') && !self.value.is_array() {
            return Vec::new();
        }
        JsonPath::Dotted(name.to_owned()).find(&self.value)
    }

    /// Returns a cell by its column, or by a dotted path into it.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.get_exact(name).or_else(|| {
            let mut members = self.value.as_object()?.iter();
            members
                .find(|(column, _)| same_name(name, column))
                .map(|(_, cell)| cell)
        })
    }

    pub fn has_all(&self, names: &[&str]) -> bool {
        names.iter().all(|name| self.get(name).is_some())
    }

    /// Returns a cell that holds a whole number, whether as `2`, `2.0` or
    /// `"2"`.
    pub fn whole_number(&self, name: &str) -> Option<u64> {
        let number: f64 = self.text(name)?.trim().parse().ok()?;
        (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
    }

    /// Returns any cell that is not blank as a name, without the spaces around it.
    pub fn name_at(&self, name: &str) -> Option<String> {
        let cell = self.get(name).filter(|cell| !cell.is_null())?;
        let text = cell_text(cell).unwrap_or_else(|| cell.to_string().into());
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// Returns a cell that holds a string, number or truth value, as text.
    pub fn text(&self, name: &str) -> Option<Cow<'_, str>> {
        self.get(name).and_then(cell_text)
    }
}

pub fn cell_text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => None,
    }
}

/// Compares column names, ignoring case, outer spaces and how words are
/// joined.
pub fn same_name(a: &str, b: &str) -> bool {
    fn key(name: &str) -> impl Iterator<Item = char> {
        let is_filler =
            |c| matches!(c, '_' | '-' | '\u{FEFF}') || char::is_whitespace(c);
        name.chars()
            .filter(move |&c| !is_filler(c))
            .flat_map(char::to_lowercase)
    }
    match (a.as_bytes().first(), b.as_bytes().first()) {
        // Each row is asked for several columns that it lacks.
        (Some(a @ b'a'..=b'z'), Some(b @ b'a'..=b'z')) if a != b => false,
        _ => key(a).eq(key(b)),
    }
}
