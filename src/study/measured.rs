//! What a plan's run returns.

use crate::report::Report;

/// The result of a measurement, for programs and for people.
#[derive(Debug)]
#[non_exhaustive]
pub struct Measured<S> {
    /// The question's own figures.
    pub summary: S,
    /// The same with gates, warnings and examples, to print or save.
    pub report: Report,
}
