//! The last step of every measurement: its gates and its headline meet the
//! evidence that is missing.

use super::{
    contents::{Gaps, Report},
    gate::{Gate, GateOn},
    setup::Setup,
};
use crate::{model::Warning, stats::TOO_FEW_SAMPLES};

impl Report {
    /// Adds what was measured, and what that lacks. Then no gate passes that
    /// the missing evidence could fail, unless the user has allowed for it.
    pub(crate) fn settle(&mut self, setup: Setup, gate_on: GateOn) {
        let Gaps { left_out, failed_calls, allowed } = &self.gaps;
        self.left_out = setup.left_out.clone().and(left_out);
        self.setup = setup;

        let missing = self.left_out.missing_from_input();
        let is_allowed = *allowed >= Some(failed_calls + missing);
        let on_errors = self.gate_on_errors();
        if !is_allowed {
            for gate in &mut self.gates {
                gate.take_at_worst(&self.left_out);
            }
        }
        self.weigh_intervals(gate_on);
        self.gates.extend(on_errors);
        if let Some(why) = self.setup.unfinished() {
            for gate in &mut self.gates {
                gate.void("the input is incomplete");
            }
            let is_cut_off = self.setup.inputs.iter().any(|i| i.truncated);
            self.warnings.push(Warning::new(
                if is_cut_off { "truncated" } else { "unfinished_run" },
                format_args!("{why}, so no gate passes; get all of it"),
            ));
        }
        self.warnings.extend(self.left_out.warning());
    }

    /// Returns how many samples its input will turn out to lack.
    pub(crate) fn missing_with(&self, setup: &Setup) -> u64 {
        setup.left_out.missing_from_input()
            + self.gaps.left_out.missing_from_input()
    }

    /// A failed call fails any other gate too. Without a limit of its own, this
    /// gate is shown only then.
    fn gate_on_errors(&self) -> Option<Gate> {
        let Gaps { failed_calls, allowed, .. } = self.gaps;
        let on_calls = |most| {
            Gate::count("max-errors", "calls that failed", failed_calls, most)
        };
        match (allowed, self.left_out.missing_from_input()) {
            (None, _) if failed_calls == 0 || self.gates.is_empty() => None,
            (None, _) => Some(on_calls(0)),
            (Some(most), 0) => Some(on_calls(most)),
            (Some(most), missing) => Some(Gate::count(
                "max-errors",
                "calls that failed and samples of missing evidence",
                failed_calls + missing,
                most,
            )),
        }
    }

    /// Holds the gates on rates to their intervals, and warns of those that
    /// are not settled.
    fn weigh_intervals(&mut self, gate_on: GateOn) {
        let is_said =
            self.warnings.iter().any(|doubt| doubt.kind() == TOO_FEW_SAMPLES);
        for gate in &mut self.gates {
            if gate_on == GateOn::Bound {
                gate.hold_to_bound();
            }
            if !(is_said && gate.has_too_few()) {
                self.warnings.extend(gate.doubt());
            }
        }
    }

    /// If the figures are of an unknown part of the whole, says why.
    pub(super) fn incompleteness(&self) -> Option<String> {
        match self.setup.unfinished() {
            Some(why) => Some(format!(
                "INCOMPLETE: {why}. The figures cover only what was read, \
                 and no gate passes."
            )),
            None => self.left_out.has_unread_files().then(|| {
                "INCOMPLETE: some files or sheets could not be read. The \
                 figures cover only the others."
                    .to_owned()
            }),
        }
    }
}
