//! Strings and columns on their way in, and errors on their way out.

use pyo3::{
    exceptions::{PyOSError, PyRuntimeError, PyValueError},
    prelude::*,
    types::PyString,
};
use slipgauge::{Error, embed};

/// A `str`, in which half of a surrogate pair has become U+FFFD.
pub struct Text(pub String);

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl FromPyObject<'_, '_> for Text {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Text> {
        let text = object.cast::<PyString>()?;
        if let Ok(text) = text.to_str() {
            return Ok(Text(text.to_owned()));
        }
        let bytes: Vec<u8> = text
            .call_method1("encode", ("utf-16-le", "surrogatepass"))?
            .extract()?;
        let units =
            bytes.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit));
        Ok(Text(String::from_utf16_lossy(&Vec::from_iter(units))))
    }
}

type Column = Vec<Option<Text>>;

/// The dataclass of the same name.
#[derive(FromPyObject)]
pub struct Columns {
    first: u64,
    is_marked: bool,
    lists_no_failures: bool,
    texts: Column,
    chats: Column,
    roles: Vec<String>,
    ids: Column,
    labels: Column,
    categories: Column,
    groups: Column,
    originals: Column,
    result_types: Column,
}

impl From<Columns> for embed::Columns {
    fn from(columns: Columns) -> embed::Columns {
        let strings = |column: Column| {
            column.into_iter().map(|cell| Some(cell?.0)).collect()
        };
        embed::Columns {
            first: columns.first,
            is_marked: columns.is_marked,
            lists_no_failures: columns.lists_no_failures,
            texts: strings(columns.texts),
            chats: strings(columns.chats),
            roles: columns.roles,
            ids: strings(columns.ids),
            labels: strings(columns.labels),
            categories: strings(columns.categories),
            groups: strings(columns.groups),
            originals: strings(columns.originals),
            result_types: strings(columns.result_types),
        }
    }
}

/// Columns, or files that are described in JSON.
#[derive(FromPyObject)]
#[expect(clippy::large_enum_variant, reason = "there is one for each call")]
pub enum Data {
    Files(String),
    Columns(Columns),
}

impl From<Data> for embed::Data {
    fn from(data: Data) -> embed::Data {
        match data {
            Data::Files(files) => embed::Data::Files(files),
            Data::Columns(columns) => {
                embed::Data::Columns(Box::new(columns.into()))
            }
        }
    }
}

pub fn raise(err: Error) -> PyErr {
    let message = embed::message(&err);
    match err {
        Error::Detector(_) => PyRuntimeError::new_err(message),
        Error::Output(_) => PyOSError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
