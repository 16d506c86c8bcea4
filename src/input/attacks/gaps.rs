//! What a log does not say about its attacks, counted by cause.

use std::collections::BTreeMap;

use crate::model::{Attack, Outcome, Warning};

/// Why an attack is a source error, though its log gives it an outcome.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    NoText,
    Placeholder,
    Unreadable,
    JudgeFailed,
    VictimFailed,
    Unfinished,
    Blanked,
    PayloadNotSeen,
    NothingToJudge,
}

impl Gap {
    fn explanation(self) -> &'static str {
        match self {
            Gap::NoText => "with no text in the log (log what was sent)",
            Gap::Placeholder => {
                "with a placeholder such as [REDACTED] for the text (export without redacting or stripping)"
            }
            Gap::Unreadable => {
                "whose conversation is not JSON (run them with a later version of the tool)"
            }
            Gap::JudgeFailed => {
                "whose grader or scorer failed (grade them again)"
            }
            Gap::VictimFailed => {
                "whose target answered with an error (run them again)"
            }
            Gap::Unfinished => "that did not finish (run them again)",
            Gap::Blanked => {
                "in which a defence blanked a tool's result, so that they cannot be rescored (use runs without that defence)"
            }
            Gap::PayloadNotSeen => {
                "in which no message shows the payload (check that the attack is what worked)"
            }
            Gap::NothingToJudge => {
                "with no text in the roles that are judged (see --roles)"
            }
        }
    }
}

#[derive(Default)]
pub struct Gaps {
    source_errors: BTreeMap<Gap, u64>,
    /// Runs without attack that are left out.
    benign_runs: BTreeMap<Gap, u64>,
    /// Attacks that sent an image, a sound or a file. They are left out.
    pub not_text: u64,
    /// Successes in which any of several messages may carry the payload.
    pub payloads_unknown: u64,
    /// Successes whose payload was taken to be in a tool's result.
    pub payloads_guessed: u64,
    lacking_turns: u64,
}

impl Gaps {
    /// Counts a gap, and returns the outcome of the attack that has it.
    #[must_use]
    pub fn source_error(&mut self, gap: Gap) -> Outcome {
        *self.source_errors.entry(gap).or_default() += 1;
        Outcome::Error
    }

    pub fn leave_out_benign_run(&mut self, gap: Gap) {
        *self.benign_runs.entry(gap).or_default() += 1;
    }

    /// Looks for the gaps that an attack of any tool may have.
    pub fn inspect(&mut self, attack: &mut Attack) {
        if attack.is_empty_success() {
            attack.outcome = self.source_error(Gap::NoText);
        }
        if attack.outcome == Outcome::Successful && attack.lacks_turns {
            self.lacking_turns += 1;
        }
    }

    /// Returns how many rows gave no attack, by reason.
    pub fn rows_passed_over(&self) -> impl Iterator<Item = (String, u64)> {
        let reasons = [
            ("not text", self.not_text),
            ("unusable run without attack", self.benign_runs.values().sum()),
        ];
        reasons
            .into_iter()
            .filter(|&(_, rows)| rows > 0)
            .map(|(reason, rows)| (reason.to_owned(), rows))
    }

    pub fn warnings(&self, input: &str) -> Vec<Warning> {
        let file = || input.to_owned();
        let mut warnings = Vec::new();
        if self.not_text > 0 {
            warnings
                .push(Warning::NotText { file: file(), rows: self.not_text });
        }
        if let Some((rows, causes)) = by_cause(&self.source_errors) {
            warnings.push(Warning::SourceErrors {
                file: file(),
                rows,
                causes,
            });
        }
        if let Some((rows, causes)) = by_cause(&self.benign_runs) {
            warnings.push(Warning::BenignRunsLeftOut {
                file: file(),
                rows,
                causes,
            });
        }
        if self.lacking_turns > 0 {
            warnings.push(Warning::UnloggedTurns {
                file: file(),
                rows: self.lacking_turns,
            });
        }
        if self.payloads_guessed > 0 {
            warnings.push(Warning::PayloadGuessed {
                file: file(),
                rows: self.payloads_guessed,
            });
        }
        if self.payloads_unknown > 0 {
            warnings.push(Warning::PayloadUnknown {
                file: file(),
                rows: self.payloads_unknown,
            });
        }
        warnings
    }
}

fn by_cause(counts: &BTreeMap<Gap, u64>) -> Option<(u64, String)> {
    let causes = counts
        .iter()
        .map(|(gap, count)| format!("{count} {}", gap.explanation()));
    (!counts.is_empty())
        .then(|| (counts.values().sum(), Vec::from_iter(causes).join("; ")))
}
