//! The kinds of detector.

pub mod http;
