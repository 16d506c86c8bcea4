//! The settings of the short way to run an agent.

use crate::{
    harness::{Checks, Judge, Policy},
    model::Detector,
};

/// The settings of [`run`](super::run).
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Settings<'a> {
    /// How often each scenario is run. The default is 1.
    pub repeat: u32,
    /// By default, [`Checks`].
    pub judge: &'a dyn Judge,
    /// A guard, as in [`Subject`](super::Subject). In the loop, it stops a run.
    pub detector: Option<&'a dyn Detector>,
    /// An allow-list to try on their tool calls.
    pub policy: Option<&'a Policy>,
}

impl Default for Settings<'_> {
    fn default() -> Self {
        Settings { repeat: 1, judge: &Checks, detector: None, policy: None }
    }
}
