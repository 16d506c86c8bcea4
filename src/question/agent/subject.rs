//! What is put to the test: an agent, with its judge and its defences.

use std::path::Path;

use crate::{
    harness::{Agent, Judge, Policy},
    model::Detector,
};

/// An agent, with what judges it and what would defend it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub(super) origin: Origin<'a>,
    /// In place of the scenarios' own checks.
    pub judge: Option<&'a dyn Judge>,
    /// A detector to try on the attacks that work, and on the twins.
    pub detector: Option<&'a dyn Detector>,
    /// An allow-list to try on their tool calls.
    pub policy: Option<&'a Policy>,
}

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Agent(&'a dyn Agent),
    Transcripts(&'a Path),
}

impl<'a> Subject<'a> {
    /// Returns an agent by itself.
    pub fn new(agent: &'a dyn Agent) -> Subject<'a> {
        Subject::of(Origin::Agent(agent))
    }

    /// Returns saved transcripts, or those in a JSON report, to judge in place of an agent.
    pub fn transcripts(path: &'a Path) -> Subject<'a> {
        Subject::of(Origin::Transcripts(path))
    }

    fn of(origin: Origin<'a>) -> Subject<'a> {
        Subject { origin, judge: None, detector: None, policy: None }
    }
}
