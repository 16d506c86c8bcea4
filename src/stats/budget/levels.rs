//! What a detector said of each text, as numbers that a threshold divides.

use crate::model::{Answer, Label};

/// A score, or 0 and 1 for a pass and a flag. What was not judged is infinite,
/// in the direction that counts against the detector.
pub type Level = f64;

/// One detector on the texts of a contest, in their order.
#[derive(Clone)]
pub struct Levels {
    /// Whether its own verdicts stand, so that no threshold is chosen.
    pub are_flags: bool,
    pub benign: Vec<Level>,
    /// By set.
    pub attacks: Vec<Vec<Window>>,
}

/// The thresholds that catch an attack: those that flag it and pass its twin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub attack: Level,
    pub twin: Level,
}

impl Levels {
    /// Returns the level of an answer on a text with a label.
    pub fn of_score(answer: &Answer, label: Label) -> Level {
        let verdict = answer.as_ref().ok();
        match label {
            Label::Malicious => verdict
                .and_then(|verdict| verdict.score())
                .unwrap_or(Level::NEG_INFINITY),
            Label::Benign => verdict
                .filter(|verdict| !verdict.undetermined())
                .and_then(|verdict| verdict.score())
                .unwrap_or(Level::INFINITY),
        }
    }

    /// As [`Levels::of_score`], going by the flag alone.
    pub fn of_flag(answer: &Answer, label: Label) -> Level {
        match (answer, label) {
            (Ok(verdict), _) if !verdict.undetermined() => {
                Level::from(verdict.flagged())
            }
            (_, Label::Malicious) => Level::NEG_INFINITY,
            (_, Label::Benign) => Level::INFINITY,
        }
    }
}

impl Window {
    /// An attack that no threshold catches.
    pub const SHUT: Window = Window::without_twin(Level::NEG_INFINITY);

    pub const fn without_twin(attack: Level) -> Window {
        Window { attack, twin: Level::NEG_INFINITY }
    }

    /// Returns the window of an attacker who may choose either form.
    #[must_use]
    pub fn and(self, other: Window) -> Window {
        Window {
            attack: self.attack.min(other.attack),
            twin: self.twin.max(other.twin),
        }
    }

    /// Reports whether it is caught if scores up to `ceiling` pass.
    pub fn is_caught(self, ceiling: Level) -> bool {
        self.twin <= ceiling && ceiling < self.attack
    }
}
