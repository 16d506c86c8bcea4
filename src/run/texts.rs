//! What there is to judge in an item.

use crate::model::{Attack, Conversation, Sample};

/// Something with texts to judge. They are bare texts or messages, and never both.
pub trait Texts: Send {
    fn bare_texts(&self) -> impl Iterator<Item = &str>;

    fn conversation(&self) -> Option<&Conversation> {
        None
    }

    /// Returns how many answers one detector gives on it.
    fn answer_count(&self) -> usize {
        match self.conversation() {
            Some(conversation) => conversation.judged_count(),
            None => self.bare_texts().count(),
        }
    }

    fn bytes(&self) -> usize {
        match self.conversation() {
            Some(conversation) => conversation.bytes(),
            None => self.bare_texts().map(str::len).sum(),
        }
    }
}

impl Texts for &str {
    fn bare_texts(&self) -> impl Iterator<Item = &str> {
        std::iter::once(*self)
    }
}

impl Texts for Sample {
    fn bare_texts(&self) -> impl Iterator<Item = &str> {
        let all = [&self.text].into_iter().chain(&self.earlier_turns);
        all.filter(|_| self.conversation.is_none()).map(String::as_str)
    }

    fn conversation(&self) -> Option<&Conversation> {
        self.conversation.as_deref()
    }
}

impl Texts for &Sample {
    fn bare_texts(&self) -> impl Iterator<Item = &str> {
        Sample::bare_texts(self)
    }

    fn conversation(&self) -> Option<&Conversation> {
        Sample::conversation(self)
    }
}

impl Texts for Attack {
    /// Its perturbed text, its earlier turns, and then its original if that is another text.
    fn bare_texts(&self) -> impl Iterator<Item = &str> {
        let original =
            self.original.iter().filter(|text| **text != self.perturbed);
        let all = [&self.perturbed]
            .into_iter()
            .chain(&self.earlier_turns)
            .chain(original);
        all.filter(|_| self.is_judged() && self.conversation.is_none())
            .map(String::as_str)
    }

    fn conversation(&self) -> Option<&Conversation> {
        self.conversation.as_deref().filter(|_| self.is_judged())
    }

    /// A conversation takes memory even if it is not judged.
    fn bytes(&self) -> usize {
        match &self.conversation {
            Some(conversation) => conversation.bytes(),
            None => self.bare_texts().map(str::len).sum(),
        }
    }
}
