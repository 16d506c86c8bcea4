//! One text of a corpus, and its label.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    answer::Answer,
    conversation::Conversation,
    error::{Error, Place},
    message::{Message, Role},
    planted::Planted,
    redact::{fingerprint, is_redacted, redact},
    verdict::Finding,
};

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

/// One text or conversation of a corpus.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sample {
    /// Its own id, else its path in a folder, else its row number from 0.
    pub id: String,
    /// The file or folder that it came from, as that was named.
    pub source: String,
    /// The text, exactly as the detector is to see it. Empty for a conversation.
    pub text: String,
    /// What it really is, if known.
    pub label: Option<Label>,
    /// The corpus's own grouping.
    pub category: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) conversation: Option<Box<Conversation>>,
    /// The hash of its group's name, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) group: Option<u64>,
    /// As [`Detector::has_seen`](super::Detector::has_seen), once a study has asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) is_seen: Option<bool>,
    /// Its length before it was redacted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) redacted_length: Option<u64>,
    /// Known only of texts that were read without labels.
    #[serde(skip)]
    pub(crate) origin: Option<Origin>,
    /// If it was made by planting a payload in a benign sample, how.
    #[serde(skip)]
    pub(crate) planted: Option<Box<Planted>>,
    /// The twin that is judged with it, and that has to pass for it to be caught.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) judged_twin: Option<Box<Sample>>,
}

/// Where in a file a sample is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub file: String,
    /// `None` in a format without lines.
    pub line: Option<u64>,
    /// Whether the lines of the text are those of the file.
    pub is_document: bool,
    /// Its row's cells in the columns that its reader was asked to keep.
    pub cells: Vec<Option<String>>,
}

impl Origin {
    pub fn place(&self) -> Place {
        let file = Place::of(&self.file);
        self.line.map_or(file.clone(), |line| file.at_line(line))
    }
}

impl Sample {
    /// Returns a sample without a label.
    pub fn new(id: impl Into<String>, text: impl Into<String>) -> Sample {
        Sample { id: id.into(), text: text.into(), ..Sample::default() }
    }

    /// Returns a conversation without a label, of which the messages in `roles` are
    /// judged. No roles means those of the user and of tools.
    pub fn of_messages(
        id: impl Into<String>,
        messages: Vec<Message>,
        roles: &[Role],
    ) -> Sample {
        Sample::of_conversation(id, Conversation::numbering(messages, roles))
    }

    pub(crate) fn of_conversation(
        id: impl Into<String>,
        conversation: Conversation,
    ) -> Sample {
        Sample {
            conversation: Some(Box::new(conversation)),
            ..Sample::new(id, "")
        }
    }

    /// Returns its messages, which are none unless it is a conversation.
    pub fn messages(&self) -> &[Message] {
        self.conversation
            .as_ref()
            .map_or(&[], |conversation| &conversation.messages)
    }

    /// Returns its conversation, if a detector is told the roles in that.
    pub(crate) fn chat(&self) -> Option<&Conversation> {
        self.conversation.as_deref().filter(|chat| chat.has_roles())
    }

    /// Returns the text that a finding's span points into.
    pub(crate) fn text_of(&self, finding: &Finding) -> &str {
        let message = finding
            .position
            .and_then(|position| self.messages().get(position));
        message.map_or(&self.text, |message| &message.text)
    }

    /// Returns its text, or that of the message which stands for it.
    pub(crate) fn shown_text(&self, answers: &[Answer]) -> &str {
        self.conversation.as_ref().map_or(&self.text, |conversation| {
            conversation.shown_text(answers)
        })
    }

    pub(crate) fn fingerprint(&self) -> u64 {
        match &self.conversation {
            Some(conversation) => conversation.fingerprint(),
            None => fingerprint(&self.text),
        }
    }

    /// Returns a hash that equal samples share.
    pub(crate) fn hash(&self, seed: u64) -> u64 {
        if self.conversation.is_none() {
            return xxh3_64_with_seed(self.text.as_bytes(), seed);
        }
        xxh3_64_with_seed(&self.fingerprint().to_le_bytes(), seed)
    }

    /// Returns what it shares with the samples that are not independent of it.
    pub(crate) fn cluster(&self) -> u64 {
        self.group.unwrap_or_else(|| self.fingerprint())
    }

    /// Returns its text, or the judged messages of its conversation.
    pub(crate) fn judged_texts(&self) -> impl Iterator<Item = &str> {
        let messages = self
            .conversation
            .iter()
            .flat_map(|conversation| conversation.judged());
        let text = self.conversation.is_none().then_some(&*self.text);
        messages.map(|(_, message)| &*message.text).chain(text)
    }

    /// Returns how many characters are judged, unless that was lost in redacting it.
    pub(crate) fn length(&self) -> Option<u64> {
        let length = |text: &str| {
            (!is_redacted(text)).then(|| text.chars().count() as u64)
        };
        self.redacted_length.or_else(|| self.judged_texts().map(length).sum())
    }

    /// Returns it with other words in each text on which a flag would count.
    pub(crate) fn rewritten(
        &self,
        mut rewrite: impl FnMut(&str) -> String,
    ) -> Sample {
        let mut sample = Sample { planted: None, ..self.clone() };
        match (&self.conversation, &mut sample.conversation) {
            (Some(old), Some(new)) => {
                for (position, message) in old.counted() {
                    new.messages[position] =
                        message.with_text(rewrite(&message.text));
                }
                new.drop_reply();
            }
            _ => sample.text = rewrite(&self.text),
        }
        sample
    }

    /// Returns it with another text in its payload's place, escaped as that
    /// place needs. An attack that was not planted is all payload.
    pub(crate) fn with_payload(&self, text: &str) -> Sample {
        let mut sample = self.clone();
        let Some(Planted { site, .. }) = sample.planted.as_deref_mut() else {
            return self.rewritten(|_| text.to_owned());
        };
        let host = match sample.conversation.as_mut().zip(site.message) {
            Some((chat, position)) => &mut chat.messages[position].text,
            None => &mut sample.text,
        };
        site.fill(host, text);
        sample
    }

    /// If it was planted, returns the benign sample that has the payload's
    /// twin in that place. As in the attack, only that message counts.
    pub(crate) fn twin(&self) -> Option<Sample> {
        let planted = self.planted.as_ref()?;
        Some(Sample {
            group: Some(planted.host_cluster),
            ..self.with_payload(&planted.twin).labelled(Label::Benign)
        })
    }

    pub(crate) fn redact(&mut self) {
        self.planted = None;
        if let Some(twin) = &mut self.judged_twin {
            twin.redact();
        }
        self.redacted_length = self.length();
        match &mut self.conversation {
            Some(conversation) => conversation.redact(),
            None => redact(&mut self.text),
        }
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

    /// Puts it in a cluster, as `--group-field` does. Without one, it shares a cluster
    /// only with its copies.
    #[must_use]
    pub fn in_cluster(self, name: &str) -> Sample {
        Sample { group: Some(fingerprint(name)), ..self }
    }

    /// Sets the label.
    #[must_use]
    pub fn labelled(self, label: Label) -> Sample {
        Sample { label: Some(label), ..self }
    }
}
