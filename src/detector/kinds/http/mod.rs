//! A detector behind HTTP.

pub mod service;
pub mod template;
