//! Traces: the envelopes in which observability tools keep a model's calls.
//!
//! An envelope turns a row into [`Span`]s. Their attributes say what each was
//! sent and gave back, and the one reader of chats makes messages of that. The
//! spans are then joined into conversations, like the requests of any log.

mod conventions;
mod entries;
mod langchain;
mod langfuse;
mod otel;
mod payload;
mod results;
mod span;
mod step;
mod transcript;

use serde_json::Value;

pub use self::{payload::newest_from_outside, span::Span, step::unread};
use super::options::Format;

/// One tool's way of writing spans.
pub struct Envelope {
    pub format: Format,
    /// The JSON of any row of it has one of these.
    marks: &'static [&'static str],
    holds: fn(&Value) -> bool,
    /// Adds the spans in a row that it holds.
    open: fn(Value, &mut Vec<Span>),
}

/// In the order in which they are tried.
static ENVELOPES: [Envelope; 3] = [
    Envelope {
        format: Format::Spans,
        marks: &["\"run_type\""],
        holds: langchain::holds,
        open: langchain::open,
    },
    Envelope {
        format: Format::Langfuse,
        marks: &langfuse::MARKS,
        holds: langfuse::holds,
        open: langfuse::open,
    },
    Envelope {
        format: Format::Spans,
        marks: &otel::MARKS,
        holds: otel::holds,
        open: otel::open,
    },
];

impl Envelope {
    /// Returns the envelope that a row is in, if it is of a trace.
    pub fn of(row: &Value) -> Option<&'static Envelope> {
        ENVELOPES.iter().find(|envelope| (envelope.holds)(row))
    }

    pub fn spans(&self, row: Value) -> Vec<Span> {
        let mut spans = Vec::new();
        (self.open)(row, &mut spans);
        spans
    }
}

/// Reports whether some JSON is worth parsing whole, to look for spans in it.
pub fn may_be_in(json: &str) -> bool {
    let mut marks = ENVELOPES.iter().flat_map(|envelope| envelope.marks);
    marks.any(|mark| {
        memchr::memmem::find(json.as_bytes(), mark.as_bytes()).is_some()
    })
}

/// As [`may_be_in`], for a table with this column.
#[cfg(feature = "parquet")]
pub fn may_have_column(name: &str) -> bool {
    may_be_in(&format!("\"{name}\""))
}
