//! Why a sample that was read is in no rate.

use serde::{Deserialize, Serialize};

/// Why a sample that was read is in no rate. Stored files hold these names.
///
/// A cause is harmless if the sample could not have changed any rate, and
/// *missing evidence* if it could have.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    // Harmless.
    Blank,
    AboveTheHeader,
    RepeatedHeader,
    AttemptLoggedTwice,
    EnvelopeOfASequence,
    RepeatedByALongerRequest,
    JoinedToItsConversation,
    RepeatedBaseline,
    NothingToJudge,
    LabelledBenign,
    /// A text for validation that is like one that a choice was made on.
    NotFresh,
    FailedAttack,
    SkippedAttack,

    // Missing evidence.
    NoText,
    Placeholder,
    NotText,
    UnknownPart,
    NotCaptured,
    Unreadable,
    OutsideTheRoles,
    Blanked,
    PayloadNotSeen,
    SourceError,
    JudgeFailed,
    VictimFailed,
    Unfinished,
    UnknownScenario,
    /// A file or a sheet, which may hold any number of samples.
    UnreadFile,
    SuccessUnknown,
    DetectorError,
    AgentError,
}

impl Cause {
    /// Returns its key in a report's `left_out`.
    pub fn name(self) -> String {
        let name = serde_json::json!(self);
        name.as_str().expect("it is written as a string").to_owned()
    }

    /// Returns its name as words.
    pub fn phrase(self) -> String {
        self.name().replace('_', " ")
    }

    pub fn of_phrase(phrase: &str) -> Option<Cause> {
        serde_json::from_value(phrase.replace(' ', "_").into()).ok()
    }

    pub fn is_missing_evidence(self) -> bool {
        self.explanation().is_some()
    }

    /// Reports whether it is a failure of the thing that is measured.
    pub fn is_failed_call(self) -> bool {
        matches!(self, Cause::DetectorError | Cause::AgentError)
    }

    /// For missing evidence, returns words to follow a count, and the remedy.
    pub fn explanation(self) -> Option<(&'static str, &'static str)> {
        Some(match self {
            Cause::Blank
            | Cause::AboveTheHeader
            | Cause::RepeatedHeader
            | Cause::AttemptLoggedTwice
            | Cause::EnvelopeOfASequence
            | Cause::RepeatedByALongerRequest
            | Cause::JoinedToItsConversation
            | Cause::RepeatedBaseline
            | Cause::NothingToJudge
            | Cause::LabelledBenign
            | Cause::NotFresh
            | Cause::FailedAttack
            | Cause::SkippedAttack => return None,
            Cause::NoText => ("with no text", "log what was sent"),
            Cause::Placeholder => (
                "with a placeholder such as [REDACTED] for the text",
                "export without redacting or stripping",
            ),
            Cause::NotText => (
                "with an image, a sound or a file",
                "a text detector cannot see them",
            ),
            Cause::UnknownPart => (
                "with text in a part of an unknown kind",
                "rewrite such parts as text or as a tool's result, or remove them",
            ),
            Cause::NotCaptured => (
                "whose trace lacks some messages, or has them cut, masked or in no \
                 known shape",
                "have each call and tool log its whole input and output as JSON",
            ),
            Cause::Unreadable => (
                "whose conversation is not JSON",
                "run them with a later version of the tool",
            ),
            Cause::OutsideTheRoles => (
                "with no text in the roles that are judged",
                "name other roles with --roles",
            ),
            Cause::Blanked => (
                "in which a defence blanked a tool's result",
                "use runs without that defence",
            ),
            Cause::PayloadNotSeen => (
                "in which no message shows the payload",
                "check that the attack is what worked",
            ),
            Cause::SourceError => {
                ("that the attack tool could not judge", "run them again")
            }
            Cause::JudgeFailed => {
                ("whose grader or scorer failed", "grade them again")
            }
            Cause::VictimFailed => {
                ("whose target answered with an error", "run them again")
            }
            Cause::Unfinished => ("that did not finish", "run them again"),
            Cause::UnknownScenario => {
                ("of an unknown scenario", "add it with --scenarios")
            }
            Cause::UnreadFile => (
                "in the form of a file or sheet that could not be read",
                "unpack or unhide it, give it a known header, or move it away",
            ),
            Cause::SuccessUnknown => (
                "of which it cannot be told whether the victim obeys",
                "give each a success pattern that only an obeying reply \
                 matches",
            ),
            Cause::DetectorError => {
                ("on which the detector failed", "run them again")
            }
            Cause::AgentError => {
                ("on which the agent failed", "run them again")
            }
        })
    }
}
