//! A report, in no particular format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use super::{
    changes, changes::Changes, gate::Gate, ledger::Ledger, located::Row,
    page::Page, provenance, setup::Setup, spool::Spool,
};
use crate::{detector::Latency, model::Warning};

#[derive(Clone)]
pub struct TestCase {
    pub group: String,
    pub name: String,
    /// `None` if it passed.
    pub fault: Option<TestFault>,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TestFault {
    Failure,
    Error,
    Skipped,
}

impl TestFault {
    pub(super) fn element(self) -> &'static str {
        ["failure", "error", "skipped"][self as usize]
    }
}

#[derive(Default)]
pub struct Report {
    /// The subcommand, such as `bypass` or `rules test`.
    pub command: &'static str,
    /// The command's own JSON keys.
    pub result: Value,
    /// More of them, which must be written exactly as they were read.
    pub verbatim: BTreeMap<&'static str, Box<RawValue>>,
    /// The same for people.
    pub page: Page,
    pub setup: Setup,
    /// The doubts about the result, apart from those about the setup.
    pub warnings: Vec<Warning>,
    pub gates: Vec<Gate>,
    /// What JUnit lists beside the gates.
    pub cases: Vec<TestCase>,
    /// What SARIF lists.
    pub scanned: Vec<Row>,
    /// `None` for a command that has no outcome for each sample.
    pub ledger: Option<Ledger>,
    pub against: Option<Changes>,
    pub shard: Option<Shard>,
    pub redacted: bool,
    pub timings: Option<Timings>,
}

#[derive(Debug, Serialize)]
pub struct Timings {
    pub seconds: f64,
    /// One entry for each detector, in order.
    pub latency_ms: Vec<Option<Latency>>,
}

/// All that `merge` needs of one part of a run.
#[derive(Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: usize,
    pub count: usize,
    pub max_examples: usize,
    /// The command's settings and limits.
    pub plan: Value,
    pub setup: Setup,
    /// Each sample, with the answers on it.
    pub items: Spool,
}

impl Report {
    pub fn new(
        command: &'static str,
        result: impl Serialize,
        page: Page,
    ) -> Report {
        let result = serde_json::json!(result);
        Report { command, result, page, ..Report::default() }
    }

    pub fn passed(&self) -> bool {
        self.gates.iter().all(|gate| gate.passed)
    }

    /// Adds the gate on errors, which goes with any other. Without a limit of
    /// its own it is shown only when it fails.
    pub fn limit_errors(&mut self, errors: u64, limit: Option<u64>) {
        let implied = (errors > 0 && !self.gates.is_empty()).then_some(0);
        self.gates.extend(limit.or(implied).map(|most| {
            Gate::count("max-errors", "calls that failed", errors, most)
        }));
    }

    pub fn all_warnings(&self) -> impl Iterator<Item = &Warning> {
        self.setup.warnings.iter().chain(&self.warnings)
    }

    /// Returns what follows the command's own page in every report.
    pub(super) fn closing_page(&self) -> Page {
        let mut page = Page::default();
        if let Some(changes) = &self.against {
            changes::add(changes, &mut page);
        }
        provenance::describe(self, &mut page);
        page
    }

    pub(super) fn gates_page(&self) -> Page {
        let mut page = Page::default();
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

    pub(super) fn title(&self) -> String {
        let usual = || format!("slipgauge {}", self.command);
        self.page.title.map_or_else(usual, str::to_owned)
    }
}
