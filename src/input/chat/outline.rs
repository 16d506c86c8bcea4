//! All that it takes to tell which conversation a row belongs to, without its
//! text.
//!
//! A *start* is the hash of a chat's first so many turns. The system prompt and
//! the tools' descriptions are no turns, as they may change at every request.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    links::{Links, Step},
    row::Chat,
};
use crate::model::{Label, Role, Sample};

/// How many numbers of a stored outline come before its starts.
const FIXED: usize = 13;

#[derive(Default)]
pub struct Outline {
    pub links: Links,
    /// Where the row itself is stored, unless nothing of it is needed.
    pub offset: Option<u64>,
    pub is_request: bool,
    pub is_attack: bool,
    /// How many turns were sent. Any others are the reply.
    pub sent: usize,
    /// Whether it was sent earlier words or calls of the model.
    pub has_history: bool,
    starts: Vec<u64>,
}

impl Outline {
    pub fn of(sample: &Sample, chat: Option<&Chat>, links: Links) -> Outline {
        let seed = seed(sample, links.step);
        let mix = |id: u64, seed| match id {
            0 => 0,
            _ => xxh3_64_with_seed(&id.to_le_bytes(), seed),
        };
        let trace = mix(links.trace, seed);
        // A span's id holds within its trace, and a response's everywhere.
        let scope = if links.step == Step::Row { seed } else { trace };
        let mut outline = Outline {
            links: Links {
                conversation: mix(links.conversation, seed),
                trace,
                span: mix(links.span, scope),
                parent: mix(links.parent, scope),
                ..links
            },
            is_attack: sample.label == Some(Label::Malicious),
            ..Outline::default()
        };
        let has_turns = links.step.is_captured_call()
            || matches!(links.step, Step::Row | Step::Outer);
        if let Some(chat) = chat.filter(|_| has_turns) {
            outline.add_turns(chat, seed);
        }
        outline
    }

    fn add_turns(&mut self, chat: &Chat, mut hash: u64) {
        self.is_request = chat.is_request();
        for (position, message) in chat.messages.iter().enumerate() {
            let text = match (message.role, &message.call_id) {
                (Role::System | Role::ToolDescription, _) => continue,
                // Its arguments may be spaced anew when they are resent.
                (Role::ToolCall, Some(id)) => id,
                _ => &message.text,
            };
            hash = xxh3_64_with_seed(
                text.as_bytes(),
                hash.wrapping_add(message.role as u64),
            );
            self.starts.push(hash);
            if position < chat.sent() {
                self.sent = self.starts.len();
                self.has_history |=
                    matches!(message.role, Role::Assistant | Role::ToolCall);
            }
        }
    }

    /// Returns the start that is all that was sent.
    pub fn whole(&self) -> Option<u64> {
        self.starts.get(self.sent.checked_sub(1)?).copied()
    }

    /// Returns the starts by which a later request would go on from it: what
    /// was sent, and that with the reply.
    pub fn ends(&self) -> impl Iterator<Item = u64> {
        let whole = self.whole().filter(|_| self.is_request);
        let answered = self.starts[self.sent..].last().copied();
        whole.into_iter().chain(whole.and(answered))
    }

    /// Returns the starts at which an earlier request may have ended.
    pub fn earlier(&self) -> &[u64] {
        let own = usize::from(self.is_request);
        &self.starts[..self.sent.saturating_sub(own)]
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let Links { step, conversation, trace, span, parent, start, end } =
            self.links;
        let fixed: [u64; FIXED] = [
            step as u64,
            conversation,
            trace,
            span,
            parent,
            start,
            end,
            self.offset.is_some().into(),
            self.offset.unwrap_or(0),
            self.is_request.into(),
            self.is_attack.into(),
            self.sent as u64,
            self.has_history.into(),
        ];
        let numbers = fixed.iter().chain(&self.starts);
        Vec::from_iter(numbers.map(|n| n.to_le_bytes())).into_flattened()
    }

    pub fn from_bytes(bytes: &[u8]) -> Outline {
        let (numbers, _) = bytes.as_chunks();
        let mut numbers = numbers.iter().map(|&n| u64::from_le_bytes(n));
        let mut next = || numbers.next().expect("`to_bytes` wrote it");
        Outline {
            links: Links {
                step: Step::ALL[next() as usize],
                conversation: next(),
                trace: next(),
                span: next(),
                parent: next(),
                start: next(),
                end: next(),
            },
            offset: (next() == 1).then_some(next()),
            is_request: next() == 1,
            is_attack: next() == 1,
            sent: next() as usize,
            has_history: next() == 1,
            starts: numbers.collect(),
        }
    }
}

/// Rows with different labels, categories or groups are never one
/// conversation. Of a trace, only some spans may have the group.
fn seed(sample: &Sample, step: Step) -> u64 {
    let label = sample.label.map_or(0, |label| label as u64 + 1);
    let group = sample.group.filter(|_| step == Step::Row);
    xxh3_64_with_seed(
        sample.category.as_deref().unwrap_or_default().as_bytes(),
        label ^ group.unwrap_or(0),
    )
}
