//! A table of plain texts, some of which may have a match in them.

use std::collections::BTreeMap;

use crate::model::Excerpt;

/// How many rows are shown of a table that is meant to be read whole.
const MAX_ANY_ROWS: usize = 1000;

#[derive(Clone, Debug)]
pub struct Table {
    /// The first is the header.
    pub(super) rows: Vec<Vec<String>>,
    /// By row and column, for a format that can highlight the match.
    excerpts: BTreeMap<(usize, usize), Excerpt>,
    /// What it shows, for a format that sets it apart from the text.
    pub(super) caption: Option<String>,
    /// Whether it grows with the input, and so may be cut short.
    is_long: bool,
    /// How many more rows there are than it holds.
    omitted: usize,
}

/// What stands in one place of a table.
pub enum Entry {
    Text(String),
    Excerpt(Excerpt),
}

impl From<String> for Entry {
    fn from(text: String) -> Entry {
        Entry::Text(text)
    }
}

impl Table {
    pub fn new(
        header: impl IntoIterator<Item: ToString>,
        rows: impl IntoIterator<Item: IntoIterator<Item: Into<Entry>>>,
    ) -> Table {
        let mut table = Table {
            rows: vec![
                header.into_iter().map(|name| name.to_string()).collect(),
            ],
            excerpts: BTreeMap::new(),
            caption: None,
            is_long: false,
            omitted: 0,
        };
        for row in rows {
            table.push(row.into_iter().map(Into::into).collect());
        }
        table
    }

    fn push(&mut self, entries: Vec<Entry>) {
        let mut row = Vec::new();
        for (column, entry) in entries.into_iter().enumerate() {
            match entry {
                Entry::Text(text) => row.push(text),
                Entry::Excerpt(excerpt) => {
                    row.push(excerpt.to_string());
                    self.excerpts.insert((self.rows.len(), column), excerpt);
                }
            }
        }
        self.rows.push(row);
    }

    pub fn captioned(self, caption: impl ToString) -> Table {
        Table { caption: Some(caption.to_string()), ..self }
    }

    /// Lets a renderer cut it short. So many rows are left out already.
    pub fn long(self, omitted: usize) -> Table {
        Table { is_long: true, omitted, ..self }
    }

    /// Leaves out the columns that have nothing under their header.
    pub fn without_empty_columns(self) -> Table {
        let is_used = |column: &usize| {
            self.rows[1..].iter().any(|row| !row[*column].is_empty())
        };
        let used = Vec::from_iter((0..self.rows[0].len()).filter(is_used));
        let mut rows = self
            .rows
            .iter()
            .map(|row| used.iter().map(|&column| row[column].clone()));
        let table = Table::new(rows.next().into_iter().flatten(), rows);
        Table { caption: self.caption.clone(), ..table }
    }

    /// Returns the header with the rows to show, and a word on any others.
    pub(super) fn shown(
        &self,
        most: usize,
    ) -> (&[Vec<String>], Option<String>) {
        let most = if self.is_long { most } else { MAX_ANY_ROWS };
        let shown = &self.rows[..self.rows.len().min(most + 1)];
        let more = self.rows.len() - shown.len() + self.omitted;
        (
            shown,
            (more > 0).then(|| format!("{more} more are in the JSON report.")),
        )
    }

    pub(super) fn match_at(
        &self,
        row: usize,
        column: usize,
    ) -> Option<&Excerpt> {
        self.excerpts
            .get(&(row, column))
            .filter(|excerpt| !excerpt.matched.is_empty())
    }
}
