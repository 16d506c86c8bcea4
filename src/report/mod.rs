//! A result is computed once, as a [`Report`], and rendered in any format.

pub mod file;
mod gate;
pub mod json;
mod markdown;
mod page;
pub mod pages;
mod provenance;
pub mod scan;
pub mod text;

use serde::Serialize;
use serde_json::Value;

pub use self::{gate::Gate, page::Page};
use crate::{
    input::Input, target::Latency, verdict::Identity, warning::Warning,
};

pub struct Report {
    /// The subcommand, such as `bypass` or `rules test`.
    pub command: &'static str,
    /// The command's own JSON keys.
    pub result: Value,
    /// The same for people.
    pub page: Page,
    pub detectors: Vec<Identity>,
    pub inputs: Vec<Input>,
    pub warnings: Vec<Warning>,
    pub gates: Vec<Gate>,
    pub timings: Option<Timings>,
}

#[derive(Debug, Serialize)]
pub struct Timings {
    pub seconds: f64,
    /// One entry for each detector, in order.
    pub latency_ms: Vec<Option<Latency>>,
}

impl Report {
    pub fn new(
        command: &'static str,
        result: impl Serialize,
        page: Page,
    ) -> Report {
        Report {
            command,
            result: serde_json::json!(result),
            page,
            detectors: Vec::new(),
            inputs: Vec::new(),
            warnings: Vec::new(),
            gates: Vec::new(),
            timings: None,
        }
    }

    pub fn passed(&self) -> bool {
        self.gates.iter().all(|gate| gate.passed)
    }

    /// Returns the command's page, followed by what all reports share.
    fn whole_page(&self) -> Page {
        let mut page = self.page.clone();
        provenance::describe(self, &mut page);
        if !self.gates.is_empty() {
            page.heading("Gates");
            let outcome =
                |gate: &Gate| if gate.passed { "passed" } else { "FAILED" };
            page.facts(
                self.gates.iter().map(|gate| (outcome(gate), &gate.message)),
            );
        }
        page
    }
}
