//! JSON, wherever it is read.

mod document;
mod mend;
mod parse;

pub use self::{
    document::{Document, Span},
    mend::without_nan,
    parse::{argument, cause, explain, lenient, lenient_with, parse},
};
pub(crate) use crate::model::exact;
