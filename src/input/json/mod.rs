//! JSON, wherever it is read.

mod document;
mod exact;
mod mend;
mod parse;

pub use self::{
    document::{Document, Span},
    exact::exact,
    mend::without_nan,
    parse::{argument, cause, explain, lenient, lenient_with, parse},
};
