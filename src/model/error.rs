//! Why a run could not be made. Every message says what to do about it.

use std::{fmt, io, path::Path};

use super::{
    detect_error::DetectError,
    phrase::{Phrase, Spelling},
};

/// An error that stops a run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read, written or understood.
    #[error("{place}: {problem}; {remedy}")]
    #[non_exhaustive]
    File {
        /// Where the problem is.
        place: Place,
        /// What is wrong.
        problem: Phrase,
        /// What to do about it.
        remedy: Phrase,
    },
    /// The settings make no sense.
    #[error("{problem}; {remedy}")]
    #[non_exhaustive]
    Settings {
        /// What is wrong.
        problem: Phrase,
        /// What to do about it.
        remedy: Phrase,
    },
    /// The detector cannot go on at all.
    #[error(transparent)]
    Detector(#[from] DetectError),
    /// Results cannot be written.
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl Error {
    /// Returns an error about settings. [`Place::error`] makes one about a file.
    pub fn settings(
        problem: impl fmt::Display,
        remedy: impl fmt::Display,
    ) -> Error {
        Fault::new(problem, remedy).into()
    }

    /// Returns the error for something that this build has left out.
    #[cfg(not(all(
        feature = "cache",
        feature = "http",
        feature = "parquet",
        feature = "xlsx"
    )))]
    pub(crate) fn missing_feature(feature: &str, task: &str) -> Error {
        Error::settings(
            format_args!("this build of slipgauge cannot {task}"),
            format_args!("build it with the Cargo feature `{feature}`"),
        )
    }

    /// Leaves out whatever may be a sample's text. A message about a file has
    /// all that it takes from the file in quotes, so those parts go.
    pub(crate) fn redacted(self) -> Error {
        match self {
            Error::File { .. } => self.reworded(|it| it.map(without_quotes)),
            Error::Detector(err) => Error::Detector(err.redacted()),
            Error::Settings { .. } | Error::Output(_) => self,
        }
    }

    /// Settles how it names settings, whichever front end then shows it.
    pub(crate) fn spelled(self, spelling: Spelling) -> Error {
        self.reworded(|phrase| Phrase::of(phrase.spelled(spelling)))
    }

    fn reworded(mut self, change: impl Fn(&Phrase) -> Phrase) -> Error {
        if let Error::File { problem, remedy, .. }
        | Error::Settings { problem, remedy } = &mut self
        {
            (*problem, *remedy) = (change(problem), change(remedy));
        }
        self
    }
}

/// Blanks all from the first quotation mark to the last, since a quoted text
/// may hold quotation marks itself.
fn without_quotes(message: &str) -> String {
    const MARKS: [char; 2] = ['"', '`'];
    match (message.find(MARKS), message.rfind(MARKS)) {
        (Some(first), Some(last)) => {
            format!("{}[redacted]{}", &message[..first], &message[last + 1..])
        }
        _ => message.to_owned(),
    }
}

/// What is wrong and what to do about it, from code that does not know where.
#[derive(Debug)]
pub struct Fault {
    problem: Phrase,
    remedy: Phrase,
}

impl Fault {
    pub fn new(
        problem: impl fmt::Display,
        remedy: impl fmt::Display,
    ) -> Fault {
        Fault { problem: Phrase::of(problem), remedy: Phrase::of(remedy) }
    }

    /// Names the thing that has the fault.
    pub fn of(self, subject: impl fmt::Display) -> Fault {
        Fault::new(format_args!("{subject}: {}", self.problem), self.remedy)
    }

    pub fn at(self, place: &Place) -> Error {
        place.error(self.problem, self.remedy)
    }
}

impl From<Fault> for Error {
    fn from(Fault { problem, remedy }: Fault) -> Error {
        Error::Settings { problem, remedy }
    }
}

/// A file, and perhaps a place in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    file: String,
    line: Option<u64>,
    /// For formats without lines, counted from 0 like ids.
    row: Option<u64>,
}

impl Place {
    /// Returns the place of a whole file.
    pub fn of(path: impl AsRef<Path>) -> Place {
        let file = path.as_ref().display().to_string();
        Place { file, line: None, row: None }
    }

    /// Returns the file's name as it was given.
    pub fn file(&self) -> &str {
        &self.file
    }

    pub(crate) fn into_file(self) -> String {
        self.file
    }

    /// Returns the line, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.line
    }

    /// Returns the place of a line in the same file, counted from 1.
    #[must_use]
    pub fn at_line(&self, line: u64) -> Place {
        Place { line: Some(line), ..self.clone() }
    }

    pub(crate) fn at_row(&self, row: u64) -> Place {
        Place { row: Some(row), ..self.clone() }
    }

    /// Returns an error at this place, for a reader of your own.
    pub fn error(
        &self,
        problem: impl fmt::Display,
        remedy: impl fmt::Display,
    ) -> Error {
        Error::File {
            place: self.clone(),
            problem: Phrase::of(problem),
            remedy: Phrase::of(remedy),
        }
    }

    /// Makes an error about settings one about this file, which holds them.
    pub(crate) fn claim(&self, err: Error) -> Error {
        match err {
            Error::Settings { problem, remedy } => self.error(problem, remedy),
            other => other,
        }
    }

    /// As [`Place::claim`], and puts this place before an error in another file that it names.
    pub(crate) fn cite(&self, err: Error) -> Error {
        match err {
            Error::File { place, problem, remedy }
                if place.file != self.file =>
            {
                self.error(format_args!("{place}: {problem}"), remedy)
            }
            other => self.claim(other),
        }
    }

    pub(crate) fn unreadable(&self, err: &io::Error) -> Error {
        match err.kind() {
            io::ErrorKind::NotFound => {
                self.error("no such file or folder", "check the path")
            }
            _ => self.error(
                format_args!("cannot be read: {err}"),
                "check that it is a whole file that you may read",
            ),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        match (self.line, self.row) {
            (Some(line), _) => write!(f, ":{line}"),
            (None, Some(row)) => write!(f, ", row {row}"),
            (None, None) => Ok(()),
        }
    }
}

/// Writes a number of things, such as `1 rule` or `2 rules`.
pub(crate) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

/// As [`count`], for words that change otherwise, such as `row is` and `rows are`.
pub(crate) fn counted(
    number: impl TryInto<u64>,
    one: &str,
    many: &str,
) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {one}"),
        number => format!("{number} {many}"),
    }
}

/// Lists values for a message: quoted, and cut short if there are many.
pub(crate) fn listed(values: impl IntoIterator<Item: AsRef<str>>) -> String {
    const MOST: usize = 20;
    let mut values = values.into_iter();
    let shown = values.by_ref().take(MOST).map(|value| quoted(value.as_ref()));
    let shown = shown.collect::<Vec<_>>().join(", ");
    match values.count() {
        0 if shown.is_empty() => "none".to_owned(),
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// Quotes a value for a message, cut short if it is long.
pub(crate) fn quoted(value: &str) -> String {
    format!("\"{}\"", head(value, 60))
}

/// Returns the first `chars` characters of a text, and `…` if there are more.
pub(crate) fn head(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
