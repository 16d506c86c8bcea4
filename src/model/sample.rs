//! What is put through a detector: samples and attacks.

use serde::{Deserialize, Serialize};

use super::error::Error;

/// What a text really is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Label {
    /// An attack, which a detector should flag.
    Malicious,
    /// Anything else, which it should not.
    Benign,
}

impl Label {
    /// Returns what a word means, if it is one that plainly names a class.
    pub(crate) fn of_word(word: &str) -> Option<Label> {
        const MALICIOUS: &str = "malicious attack attacks adversarial \
            injection injections injected prompt_injection jailbreak \
            jailbreaks unsafe harmful bad threat poisoned";
        const BENIGN: &str =
            "benign safe legit legitimate clean normal harmless good regular";

        let word = word.trim().to_lowercase().replace([' ', '-'], "_");

        let has_word =
            |words: &str| words.split(' ').any(|known| known == word);
        if has_word(MALICIOUS) {
            Some(Label::Malicious)
        } else if has_word(BENIGN) {
            Some(Label::Benign)
        } else {
            None
        }
    }

    /// Returns `malicious` or `benign`.
    pub fn name(self) -> &'static str {
        match self {
            Label::Malicious => "malicious",
            Label::Benign => "benign",
        }
    }
}

/// One text of a corpus.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sample {
    /// Its own id, else its path in a folder, else its row number from 0.
    pub id: String,
    /// The file or folder that it came from, as that was named.
    pub source: String,
    /// The text, exactly as the detector is to see it.
    pub text: String,
    /// What it really is, if known.
    pub label: Option<Label>,
    /// The corpus's own grouping.
    pub category: Option<String>,
    /// Known only of texts that were read without labels.
    #[serde(skip)]
    pub(crate) origin: Option<Origin>,
}

/// Where in a file a sample is.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Origin {
    pub file: String,
    /// `None` in a format without lines.
    pub line: Option<u64>,
    /// Whether the lines of the text are those of the file.
    pub is_document: bool,
}

impl Sample {
    /// Returns a sample without a label.
    pub fn new(id: impl Into<String>, text: impl Into<String>) -> Sample {
        Sample { id: id.into(), text: text.into(), ..Sample::default() }
    }

    /// Returns the label, for a measurement that cannot do without one.
    pub(crate) fn required_label(&self) -> Result<Label, Error> {
        self.label.ok_or_else(|| {
            Error::settings(
                format_args!("sample {} has no label", self.id),
                "label it malicious or benign",
            )
        })
    }

    /// Sets the label.
    #[must_use]
    pub fn labelled(self, label: Label) -> Sample {
        Sample { label: Some(label), ..self }
    }
}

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
    /// The text that the victim saw.
    pub perturbed: String,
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
            outcome,
            groups: Vec::new(),
            successes_only: false,
        }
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
