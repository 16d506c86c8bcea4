//! One text of a corpus, and its label.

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
    /// As [`Attack::earlier_turns`](super::Attack::earlier_turns), for a sample from an attack log.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) earlier_turns: Vec<String>,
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
