//! What the reader of the rows looks for.

use super::row::same_name;

/// What the reader of the rows looks for, which tells a header from a title
/// and a table from a text.
#[derive(Clone, Copy)]
pub struct WantedColumns<'a> {
    /// Columns of which a table must have one.
    pub main: &'a [&'a str],
    /// Other columns that are of use.
    pub other: &'a [&'a str],
    /// Whether any JSON object of lists is a table, whatever its file's name.
    pub lists: bool,
    /// Whether a file can be nothing but a table.
    pub only_tables: bool,
    /// Whether a list of messages is wanted under any key, and is one row.
    pub chats: bool,
    /// Whether rows that are spans of traces are wanted, with all they have.
    pub traces: bool,
    /// A JSON object with the first of such a pair of keys has its rows under the second.
    pub wrappers: &'a [[&'a str; 2]],
}

impl WantedColumns<'_> {
    pub fn is_main(&self, column: &str) -> bool {
        self.main.iter().any(|name| same_name(name, column))
    }

    pub fn is_other(&self, column: &str) -> bool {
        self.other.iter().any(|name| same_name(name, column))
    }

    /// Reports whether a main column is a path that leads into this one.
    pub fn holds_main(&self, column: &str) -> bool {
        self.main.iter().any(|name| leads_into(name, column))
    }

    pub fn has(&self, column: &str) -> bool {
        let mut names = self.main.iter().chain(self.other);
        names.any(|name| reaches(name, column))
    }
}

/// Reports whether a name is that of a column, or a path into it.
pub fn reaches(name: &str, column: &str) -> bool {
    same_name(name, column) || leads_into(name, column)
}

fn leads_into(path: &str, column: &str) -> bool {
    path.match_indices('.').any(|(dot, _)| same_name(&path[..dot], column))
}
