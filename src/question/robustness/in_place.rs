//! Lets one message of a conversation be attacked as if it were a bare text.

use crate::{
    model::{
        Answer, Conversation, DetectError, Detector, Error, Label, Message,
        Verdict, answer::survivable, of_the_whole,
    },
    run::ask_messages,
};

/// A detector that sees each text in the place of one message.
pub struct InPlace<'a> {
    detector: &'a dyn Detector,
    conversation: &'a Conversation,
    position: usize,
    /// Whether the detector judges whole conversations.
    sees_whole: bool,
}

impl<'a> InPlace<'a> {
    /// Returns the places to edit: each flagged message of an attack, and each judged
    /// message of a benign conversation. A flag on the whole leaves one place.
    pub fn all(
        detector: &'a dyn Detector,
        conversation: &'a Conversation,
        answers: &[Answer],
        label: Label,
    ) -> Result<Vec<InPlace<'a>>, Error> {
        let sees_whole = of_the_whole(answers).is_some();
        let at = |position| InPlace {
            detector,
            conversation,
            position,
            sees_whole,
        };
        let mut places: Vec<_> =
            conversation.judged().map(|(position, _)| at(position)).collect();
        if label == Label::Benign {
            return Ok(places);
        }
        if !sees_whole {
            return Ok(conversation
                .flagged(answers)
                .into_iter()
                .map(at)
                .collect());
        }
        // The flag rests on a message if it goes when that is emptied.
        for place in &places {
            if survivable(place.detect(""))?
                .is_ok_and(|verdict| !verdict.flagged())
            {
                return Ok(vec![at(place.position)]);
            }
        }
        Ok(Vec::from_iter(places.pop()))
    }

    pub fn message(&self) -> &Message {
        &self.conversation.messages[self.position]
    }

    pub fn position(&self) -> usize {
        self.position
    }

    /// Returns the verdict on the message as it was, from the answers on its conversation.
    pub fn before(&self, answers: &[Answer]) -> Option<Verdict> {
        let verdict = self
            .conversation
            .answer_at(answers, self.position)?
            .clone()
            .ok()?;
        Some(self.without_other_spans(verdict))
    }

    fn without_other_spans(&self, verdict: Verdict) -> Verdict {
        let mut findings = verdict.findings().to_vec();
        for finding in &mut findings {
            if self.sees_whole && finding.message != Some(self.position) {
                finding.span = None;
            }
        }
        verdict.with_findings(findings)
    }
}

impl Detector for InPlace<'_> {
    fn detect(&self, text: &str) -> Answer {
        if !self.sees_whole {
            return ask_messages(
                self.detector,
                &[&self.message().with_text(text)],
            )
            .remove(0);
        }
        let mut messages = self.conversation.messages.clone();
        messages[self.position] = self.message().with_text(text);
        let answer = self.detector.detect_conversation(&messages);
        let verdict = answer.unwrap_or_else(|| {
            Err(DetectError::new(
                "the detector no longer takes the conversation whole",
            ))
        })?;
        Ok(self.without_other_spans(verdict))
    }
}
