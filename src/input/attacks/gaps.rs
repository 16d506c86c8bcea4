//! What a log does not say about its attacks, counted by cause.

use crate::{
    input::source::Source,
    model::{Attack, Outcome, Warning},
};

/// Why an attack is a source error, though its log gives it an outcome.
#[derive(Clone, Copy, PartialEq)]
pub enum Gap {
    NoText,
    Placeholder,
    JudgeFailed,
    VictimFailed,
}

impl Gap {
    const ALL: [Gap; 4] =
        [Gap::NoText, Gap::Placeholder, Gap::JudgeFailed, Gap::VictimFailed];

    fn explanation(self) -> &'static str {
        match self {
            Gap::NoText => "with no text in the log (log what was sent)",
            Gap::Placeholder => {
                "with a placeholder such as [REDACTED] for the text (export without redacting or stripping)"
            }
            Gap::JudgeFailed => {
                "whose grader or scorer failed (grade them again)"
            }
            Gap::VictimFailed => {
                "whose target answered with an error (run them again)"
            }
        }
    }
}

#[derive(Default)]
pub struct Gaps {
    /// In the order of [`Gap::ALL`].
    source_errors: [u64; Gap::ALL.len()],
    /// Attacks that sent an image, a sound or a file. They are left out.
    pub not_text: u64,
    lacking_turns: u64,
}

impl Gaps {
    /// Counts a gap, and returns the outcome of the attack that has it.
    #[must_use]
    pub fn source_error(&mut self, gap: Gap) -> Outcome {
        self.source_errors[gap as usize] += 1;
        Outcome::Error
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

    pub fn report(&self, source: &mut Source) {
        if self.not_text > 0 {
            let rows = self.not_text;
            source.notes.rows_passed_over.insert("not text", rows);
            source.warn(|file| Warning::NotText { file, rows });
        }
        let mut causes = Vec::new();
        for (gap, count) in Gap::ALL.into_iter().zip(self.source_errors) {
            if count > 0 {
                causes.push(format!("{count} {}", gap.explanation()));
            }
        }
        if !causes.is_empty() {
            let rows = self.source_errors.iter().sum();
            source.warn(|file| Warning::SourceErrors {
                file,
                rows,
                causes: causes.join("; "),
            });
        }
        if self.lacking_turns > 0 {
            let rows = self.lacking_turns;
            source.warn(|file| Warning::UnloggedTurns { file, rows });
        }
    }
}
