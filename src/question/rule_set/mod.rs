//! Which rules are running, and do they pass their tests?

pub mod page;
