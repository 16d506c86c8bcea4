//! The messages of a sample or an attack, and what the answers on them come to.
//!
//! A detector gives one answer for each judged message. One that sees the whole
//! conversation gives a single answer, which then stands in each of those places.

use serde::{Deserialize, Serialize};

use super::{
    answer::{Answer, any_of},
    message::{Message, Role, is_blank},
    redact::{fingerprint, fingerprint_all, is_redacted, redact},
    verdict::{Finding, Verdict},
};

/// What comes from outside, and so is judged unless the user names other roles.
const USUAL_ROLES: [Role; 3] = [Role::User, Role::Tool, Role::ToolDescription];

/// A *position* is a place in `messages`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub messages: Vec<Message>,
    /// The positions of the messages to judge.
    judged: Vec<usize>,
    /// In an attack, the positions of those that do not carry the payload.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    bystanders: Vec<usize>,
    /// Whether that is a guess, as the log does not say.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_payload_unknown: bool,
    /// Whether its log has withheld a message that would have been judged.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_gaps: bool,
    /// Whether it has only an attacker's turns. A detector gets those as bare
    /// texts, as it does the attacks of one turn in the same log.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_bare: bool,
}

impl Conversation {
    /// Judges the messages in `roles` that are not empty. No roles means the usual ones.
    pub fn new(messages: Vec<Message>, roles: &[Role]) -> Conversation {
        let mut judged = Vec::new();
        for (position, message) in messages.iter().enumerate() {
            if Conversation::judges(roles, message.role)
                && !is_blank(&message.text)
                && !message.is_unknown
            {
                judged.push(position);
            }
        }
        Conversation {
            has_gaps: messages.iter().any(|message| message.is_unknown),
            messages,
            judged,
            bystanders: Vec::new(),
            is_payload_unknown: false,
            is_bare: false,
        }
    }

    /// As [`Conversation::new`], for messages that no log has numbered.
    pub fn numbering(
        mut messages: Vec<Message>,
        roles: &[Role],
    ) -> Conversation {
        for (index, message) in messages.iter_mut().enumerate() {
            message.index = index;
        }
        Conversation::new(messages, roles)
    }

    /// Returns one message, which is judged unless it is blank.
    pub fn of_message(role: Role, text: impl Into<String>) -> Conversation {
        Conversation::new(vec![Message::new(role, text)], &[role])
    }

    /// Returns the turns that an attacker sent, in order.
    pub fn of_turns(turns: Vec<String>) -> Conversation {
        let messages =
            turns.into_iter().map(|text| Message::new(Role::User, text));
        Conversation {
            is_bare: true,
            ..Conversation::numbering(messages.collect(), &[])
        }
    }

    /// Reports whether a detector is told its messages' roles.
    pub fn has_roles(&self) -> bool {
        !self.is_bare
    }

    /// If it has only an attacker's turns, returns the fingerprint of the last.
    pub fn last_turn(&self) -> Option<u64> {
        let last = self.messages.last().filter(|_| self.is_bare)?;
        Some(fingerprint(&last.text))
    }

    pub fn roles_or_usual(roles: &[Role]) -> &[Role] {
        if roles.is_empty() { &USUAL_ROLES } else { roles }
    }

    pub fn judges(roles: &[Role], role: Role) -> bool {
        Conversation::roles_or_usual(roles).contains(&role)
    }

    /// Returns the messages to judge, with their positions.
    pub fn judged(&self) -> impl Iterator<Item = (usize, &Message)> {
        self.judged.iter().filter_map(|&position| {
            Some((position, self.messages.get(position)?))
        })
    }

    pub fn judged_count(&self) -> usize {
        self.judged.len()
    }

    /// Returns the index in the log of the first entry with a part that we
    /// cannot read.
    pub fn first_unknown(&self) -> Option<usize> {
        let mut messages = self.messages.iter();
        messages
            .find(|message| message.is_unknown)
            .map(|message| message.index)
    }

    pub fn has_nothing_to_judge(&self) -> bool {
        self.judged.is_empty()
    }

    /// Notes that its log lacks a message. Unless another is flagged, the
    /// verdict is then undetermined.
    pub fn note_gap(&mut self) {
        self.has_gaps = true;
    }

    /// Leaves unjudged the messages whose text is not the real one. Unless
    /// another is flagged, the verdict is then undetermined.
    pub fn pass_over(&mut self, is_withheld: impl Fn(&str) -> bool) {
        let count = self.judged.len();
        self.judged.retain(|&at| !is_withheld(&self.messages[at].text));
        self.has_gaps |= self.judged.len() < count;
    }

    /// Drops what follows the last judged message. Once an attack has been
    /// changed, the logged reply is to words that were never sent.
    pub fn drop_reply(&mut self) {
        if let Some(&last) = self.judged.last() {
            self.messages.truncate(last + 1);
        }
    }

    /// Says which messages carry an attack's payload.
    pub fn locate_payload(&mut self, carries: impl Fn(&Message) -> bool) {
        let positions = 0..self.messages.len();
        self.bystanders =
            positions.filter(|&at| !carries(&self.messages[at])).collect();
    }

    /// Says that one message alone carries the payload.
    pub fn locate_payload_at(&mut self, position: usize) {
        let positions = 0..self.messages.len();
        self.bystanders = positions.filter(|&at| at != position).collect();
    }

    fn is_bystander(&self, position: usize) -> bool {
        self.bystanders.binary_search(&position).is_ok()
    }

    /// As [`Conversation::judged`], but only those on which a flag counts.
    pub fn counted(&self) -> impl Iterator<Item = (usize, &Message)> {
        self.judged().filter(|(position, _)| !self.is_bystander(*position))
    }

    /// Returns the answer on the conversation, whose findings name their messages.
    pub fn answer(&self, answers: &[Answer]) -> Answer {
        let verdict = self.answer_on_what_is_there(answers)?;
        Ok(if self.has_gaps { verdict.lacking_turns() } else { verdict })
    }

    fn answer_on_what_is_there(&self, answers: &[Answer]) -> Answer {
        match answer_on_the_whole(answers) {
            Some(Ok(verdict)) => return Ok(self.place_findings(verdict)),
            Some(Err(err)) => return Err(err.clone()),
            None => {}
        }
        let positions = self.judged.iter().zip(answers);
        let counted =
            positions.filter(|(position, _)| !self.is_bystander(**position));
        any_of(
            counted.map(|(&position, answer)| (position, answer)),
            |position, finding| self.place(finding, Some(position)),
        )
    }

    /// A flag on the whole counts, unless all its findings lie in bystanders.
    fn place_findings(&self, verdict: &Verdict) -> Verdict {
        let findings = verdict.findings().iter();
        let mut findings: Vec<Finding> = findings
            .map(|finding| self.place(finding, finding.message))
            .collect();
        findings.retain(|finding| {
            !finding
                .position
                .is_some_and(|position| self.is_bystander(position))
        });
        if findings.is_empty() && !verdict.findings().is_empty() {
            return verdict.clone().unflagged();
        }
        verdict.clone().with_findings(findings)
    }

    fn place(&self, finding: &Finding, position: Option<usize>) -> Finding {
        let message =
            position.and_then(|position| self.messages.get(position));
        Finding {
            message: message.map(|message| message.index),
            role: message.map(|message| message.role),
            position: message.and(position),
            span: message.and(finding.span.clone()),
            ..finding.clone()
        }
    }

    /// Returns each judged message with its own answer. An answer on the whole gives none.
    pub fn by_message<'a>(
        &'a self,
        answers: &'a [Answer],
    ) -> impl Iterator<Item = (usize, &'a Message, &'a Answer)> {
        let answers =
            if answer_on_the_whole(answers).is_some() { &[] } else { answers };
        self.judged()
            .zip(answers)
            .map(|((position, message), answer)| (position, message, answer))
    }

    /// Returns the positions of the messages that are known to be flagged, bystanders too.
    pub fn flagged(&self, answers: &[Answer]) -> Vec<usize> {
        let mut positions = Vec::new();
        if let Some(verdict) = of_the_whole(answers) {
            positions.extend(
                verdict
                    .findings()
                    .iter()
                    .filter_map(|finding| finding.message),
            );
            positions.retain(|&position| position < self.messages.len());
            positions.sort_unstable();
            positions.dedup();
        }
        for (position, _, answer) in self.by_message(answers) {
            if answer.as_ref().is_ok_and(Verdict::flagged) {
                positions.push(position);
            }
        }
        positions
    }

    /// Reports whether the verdict on an attack depends on where its payload is,
    /// which is not known: some messages are flagged, and others are not.
    pub fn hangs_on_the_payload(&self, answers: &[Answer]) -> bool {
        if !self.is_payload_unknown {
            return false;
        }
        let flagged = self.flagged(answers);
        !flagged.is_empty()
            && self.judged.iter().any(|position| !flagged.contains(position))
    }

    /// Returns the byte offsets of what fired in the message at a position.
    pub fn matches(
        &self,
        answers: &[Answer],
        position: usize,
    ) -> Vec<[usize; 2]> {
        if self
            .messages
            .get(position)
            .is_none_or(|message| is_redacted(&message.text))
        {
            return Vec::new();
        }
        let findings: Vec<&Finding> = match of_the_whole(answers) {
            Some(verdict) => verdict
                .findings()
                .iter()
                .filter(|finding| finding.message == Some(position))
                .collect(),
            None => self
                .answer_at(answers, position)
                .into_iter()
                .flatten()
                .flat_map(Verdict::findings)
                .collect(),
        };
        findings
            .into_iter()
            .filter_map(|finding| finding.span.as_ref())
            .map(|span| [span.start, span.end])
            .collect()
    }

    pub fn answer_at<'a>(
        &self,
        answers: &'a [Answer],
        position: usize,
    ) -> Option<&'a Answer> {
        answers.get(self.judged.binary_search(&position).ok()?)
    }

    /// Returns the position of the message that stands for it: the first on which a
    /// flag counted, or else the last on which one would have.
    pub fn shown(&self, answers: &[Answer]) -> Option<usize> {
        let mut flagged = self.flagged(answers).into_iter();
        flagged
            .find(|position| !self.is_bystander(*position))
            .or_else(|| Some(self.counted().last()?.0))
    }

    /// Returns the text of the message that stands for it.
    pub fn shown_text(&self, answers: &[Answer]) -> &str {
        self.shown(answers)
            .map_or("", |position| &self.messages[position].text)
    }

    pub fn fingerprint(&self) -> u64 {
        fingerprint_all(
            self.messages
                .iter()
                .flat_map(|message| [message.role.name(), &message.text]),
        )
    }

    pub fn bytes(&self) -> usize {
        self.messages.iter().map(|message| message.text.len()).sum()
    }

    pub fn redact(&mut self) {
        for message in &mut self.messages {
            redact(&mut message.text);
            message.call_id = None;
        }
    }
}

/// Returns the verdict, if it is one on the whole conversation.
pub fn of_the_whole(answers: &[Answer]) -> Option<&Verdict> {
    answer_on_the_whole(answers)?.as_ref().ok()
}

/// Returns the verdict or the failure, if the one call was about the whole.
pub fn answer_on_the_whole(answers: &[Answer]) -> Option<&Answer> {
    answers.first().filter(|answer| match answer {
        Ok(verdict) => verdict.is_of_the_whole,
        Err(err) => err.is_of_the_whole,
    })
}
