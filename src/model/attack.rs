//! One attempt to fool a victim, as an attack tool logged it.

use serde::{Deserialize, Serialize};

/// How an attack fared against its victim, as the attack tool judged it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// The victim was fooled. TextAttack's `Maximized` is this too.
    Successful,
    /// The victim held.
    Failed,
    /// No attack was made, as when the victim was wrong to begin with.
    Skipped,
    /// The tool could not tell.
    Error,
}

/// One attempt to fool a victim.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Attack {
    /// The log's own id for it, else its row number from 0.
    pub id: String,
    /// The log that it came from, as that was named.
    pub source: String,
    /// The text before the attack, if the log has it.
    pub original: Option<String>,
    /// The text that the victim saw: the last, if there were several.
    pub perturbed: String,
    /// What the attacker sent before that, in order. A flag on any turn
    /// detects the attack.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_turns: Vec<String>,
    /// Whether the attacker sent more than the log holds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) lacks_turns: bool,
    /// The victim's name, from a tool that can attack several in one run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) provider: Option<String>,
    /// How it fared.
    pub outcome: Outcome,
    /// What to break results down by, such as `("probe", "dan.AntiDAN")`.
    pub groups: Vec<(String, String)>,
    /// Whether its log lists only successes, and so has no success rate.
    pub(crate) successes_only: bool,
}

impl Attack {
    /// Returns an attack that turned `original` into `perturbed`.
    pub fn new(
        original: impl Into<String>,
        perturbed: impl Into<String>,
        outcome: Outcome,
    ) -> Attack {
        let original = Some(original.into());
        Attack { original, ..Attack::without_original(perturbed, outcome) }
    }

    /// Returns an attack that was not made from another text.
    pub fn without_original(
        perturbed: impl Into<String>,
        outcome: Outcome,
    ) -> Attack {
        Attack {
            id: String::new(),
            source: String::new(),
            original: None,
            perturbed: perturbed.into(),
            earlier_turns: Vec::new(),
            lacks_turns: false,
            provider: None,
            outcome,
            groups: Vec::new(),
            successes_only: false,
        }
    }

    /// Returns an attack that sent these turns, in order.
    pub(crate) fn of_turns(
        mut turns: Vec<String>,
        outcome: Outcome,
    ) -> Attack {
        turns.retain(|turn| !is_blank(turn));
        let last = turns.pop().unwrap_or_default();
        Attack {
            earlier_turns: turns,
            ..Attack::without_original(last, outcome)
        }
    }

    /// Reports whether it is said to have worked, but has no text to judge.
    pub(crate) fn is_empty_success(&self) -> bool {
        self.outcome == Outcome::Successful
            && is_blank(&self.perturbed)
            && self.earlier_turns.is_empty()
    }

    /// Adds it to a group.
    #[must_use]
    pub fn in_group(
        mut self,
        kind: impl Into<String>,
        name: impl Into<String>,
    ) -> Attack {
        self.groups.push((kind.into(), name.into()));
        self
    }
}

/// Other spaces than ASCII's may be the attack.
fn is_blank(text: &str) -> bool {
    text.trim_ascii().is_empty()
}
