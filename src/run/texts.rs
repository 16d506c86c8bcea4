//! What there is to judge in an item.

use crate::model::{Attack, Conversation, Sample};

/// Something with texts to judge. They are bare texts or messages, and never both.
pub trait Texts: Send {
    fn bare_texts(&self) -> impl Iterator<Item = &str>;

    /// Returns the text that its bare texts were made from, if that is judged
    /// after them. Many items may share it, and its answer has no findings.
    fn original(&self) -> Option<&str> {
        None
    }

    fn conversation(&self) -> Option<&Conversation> {
        None
    }

    /// Returns a sample whose texts are judged after its own.
    fn judged_twin(&self) -> Option<&Sample> {
        None
    }

    /// Returns how many answers one detector gives on it, and on its twin.
    fn answer_count(&self) -> usize {
        let twin = self.judged_twin().map_or(0, Sample::own_answer_count);
        self.own_answer_count() + twin
    }

    fn own_answer_count(&self) -> usize {
        match self.conversation() {
            Some(conversation) => conversation.judged_count(),
            None => self.bare_texts().chain(self.original()).count(),
        }
    }

    fn bytes(&self) -> usize {
        let own = match self.conversation() {
            Some(conversation) => conversation.bytes(),
            None => {
                self.bare_texts().chain(self.original()).map(str::len).sum()
            }
        };
        own + self.judged_twin().map_or(0, Sample::bytes)
    }
}

impl Texts for &str {
    fn bare_texts(&self) -> impl Iterator<Item = &str> {
        std::iter::once(*self)
    }
}

impl Texts for Sample {
    fn bare_texts(&self) -> impl Iterator<Item = &str> {
        self.judged_texts().filter(|_| self.chat().is_none())
    }

    fn conversation(&self) -> Option<&Conversation> {
        self.chat()
    }

    fn judged_twin(&self) -> Option<&Sample> {
        self.judged_twin.as_deref()
    }
}

impl Texts for &Sample {
    fn bare_texts(&self) -> impl Iterator<Item = &str> {
        Sample::bare_texts(self)
    }

    fn conversation(&self) -> Option<&Conversation> {
        Sample::conversation(self)
    }

    fn judged_twin(&self) -> Option<&Sample> {
        Sample::judged_twin(self)
    }
}

impl Texts for Attack {
    fn bare_texts(&self) -> impl Iterator<Item = &str> {
        self.counted_texts()
            .filter(|_| self.is_judged() && self.chat().is_none())
    }

    /// An original that the attack left as it was is judged only once.
    fn original(&self) -> Option<&str> {
        self.original.as_deref().filter(|text| {
            *text != self.perturbed
                && self.is_judged()
                && self.chat().is_none()
        })
    }

    fn conversation(&self) -> Option<&Conversation> {
        self.chat().filter(|_| self.is_judged())
    }

    /// A conversation takes memory even if it is not judged.
    fn bytes(&self) -> usize {
        match &self.conversation {
            Some(conversation) => conversation.bytes(),
            None => {
                self.bare_texts().chain(self.original()).map(str::len).sum()
            }
        }
    }
}
