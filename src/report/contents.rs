//! A report, in no particular format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use super::{
    changes::Changes,
    gate::{Gate, GateOn},
    ledger::Ledger,
    located::LocatedVerdicts,
    page::Page,
    setup::Setup,
    spool::Spool,
};
use crate::{
    detector::Latency,
    model::{Label, LeftOut, Warning},
    stats::{Rate, too_few},
};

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

/// The result of a measurement, with its gates and warnings and what it was
/// made from. It prints as the command's summary does.
#[derive(Default)]
pub struct Report {
    /// The subcommand, such as `bypass` or `rules test`.
    pub(crate) command: &'static str,
    /// The command's own JSON keys.
    pub(crate) result: Value,
    /// More of them, which must be written exactly as they were read.
    pub(crate) verbatim: BTreeMap<&'static str, Box<RawValue>>,
    /// The same for people.
    pub(crate) page: Page,
    pub(crate) setup: Setup,
    /// The doubts about the result, apart from those about the setup.
    pub(crate) warnings: Vec<Warning>,
    pub(crate) gates: Vec<Gate>,
    pub(crate) gaps: Gaps,
    /// All that the readers and the question left out, once it is settled.
    pub(crate) left_out: LeftOut,
    /// What JUnit lists beside the gates.
    pub(crate) cases: Vec<TestCase>,
    /// The `results` in JSON and SARIF, if the question locates its findings.
    pub(crate) located: Option<LocatedVerdicts>,
    /// `None` for a command that has no outcome for each sample.
    pub(crate) ledger: Option<Ledger>,
    pub(crate) against: Option<Changes>,
    pub(crate) shard: Option<StoredShard>,
    pub(crate) redacted: bool,
    pub(crate) timings: Option<Timings>,
}

/// What a question says of its own gaps.
#[derive(Default)]
pub struct Gaps {
    /// The samples that it was given, and has in no rate.
    pub left_out: LeftOut,
    /// One sample may take several calls.
    pub failed_calls: u64,
    /// `--max-errors`
    pub allowed: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct Timings {
    pub seconds: f64,
    /// One entry for each detector, in order.
    pub latency_ms: Vec<Option<Latency>>,
}

/// All that `merge` needs of one part of a run.
#[derive(Serialize, Deserialize)]
pub struct StoredShard {
    /// From 1.
    pub index: usize,
    pub count: usize,
    pub max_examples: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate_on: Option<GateOn>,
    /// The command's settings and limits.
    pub plan: Value,
    pub setup: Setup,
    /// Each sample, with the answers on it.
    pub items: Spool,
}

impl Report {
    pub(crate) fn new(
        command: &'static str,
        result: impl Serialize,
        page: Page,
    ) -> Report {
        let result = serde_json::json!(result);
        Report { command, result, page, ..Report::default() }
    }

    /// Says what the question could not measure, for [`Report::settle`].
    pub(crate) fn note_gaps(
        &mut self,
        left_out: LeftOut,
        failed_calls: u64,
        allowed: Option<u64>,
    ) {
        self.gaps = Gaps { left_out, failed_calls, allowed };
    }

    /// Reports whether every gate passed, and something was measured: it is
    /// false if a detector or an agent failed on every text.
    pub fn passed(&self) -> bool {
        self.setup.unanswered.is_none()
            && self.gates.iter().all(|gate| gate.passed)
    }

    /// Notes that a live agent failed on every task. A gate that fails says so already.
    pub(crate) fn note_silent_agent(&mut self) {
        if self.passed() {
            self.setup.unanswered =
                self.setup.agent.as_ref().map(|agent| agent.name.clone());
        }
    }

    /// Returns the limits that were checked.
    pub fn gates(&self) -> &[Gate] {
        &self.gates
    }

    /// Adds a gate on a rate, and warns if there are too few of `noun` to show
    /// that its `faults`, such as "a miss rate", are within the limit.
    pub(crate) fn add_gate(&mut self, gate: Gate, noun: &str, faults: &str) {
        if let Some((rate, most)) = gate.faults() {
            self.warnings.extend(too_few(
                noun,
                rate.effective_n(),
                faults,
                most,
            ));
        }
        self.gates.push(gate);
    }

    /// Adds the gate on false alarms, to which the `undetermined` benign texts may belong.
    pub(crate) fn limit_false_alarms(
        &mut self,
        benign: Rate,
        undetermined: u64,
        limit: f64,
    ) {
        let worst = Rate::new(benign.count() + undetermined, benign.total())
            .clustered_as(benign);
        let what = match undetermined {
            0 => "the false-positive rate",
            _ => "the share flagged or undetermined",
        };
        let gate =
            Gate::at_most("max-fpr", what, (worst, Label::Benign), limit);
        self.add_gate(gate, "benign text", "a false-positive rate");
    }

    /// Warns that all of so many attacks and any benign texts were flagged, unless a gate
    /// has caught that, or it is no surprise and no gate rests on it.
    pub(crate) fn doubt_flagging_all(&mut self, texts: u64) {
        const SURPRISING: u64 = 10;
        let is_caught = self
            .gates
            .iter()
            .any(|gate| gate.name == "max-fpr" && gate.value.is_some());
        if !is_caught
            && (texts >= SURPRISING || texts > 0 && !self.gates.is_empty())
        {
            self.warnings.push(Warning::new(
                "nothing_benign",
                "everything was flagged and no benign text was seen to pass, \
                 so a detector that flags any text would do as well; gate on \
                 false alarms too, with --benign and --max-fpr",
            ));
        }
    }

    /// Returns how many samples were read and are in no rate, by cause.
    pub fn left_out(&self) -> BTreeMap<String, u64> {
        let counts = self.left_out.counts();
        counts.map(|(cause, count)| (cause.name(), count)).collect()
    }

    /// Returns how many of those could have changed a rate.
    pub fn missing_evidence(&self) -> u64 {
        self.left_out.missing()
    }

    /// Returns what bears on how far the result can be trusted.
    pub fn warnings(&self) -> impl Iterator<Item = &Warning> {
        self.setup.warnings.iter().chain(&self.warnings)
    }
}
