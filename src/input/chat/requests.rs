//! Joins the requests of one conversation.
//!
//! A chat API is sent the whole conversation at every turn, so a log of requests
//! has each message many times. Rows are held back for a while, and one whose
//! messages are the start of another's is dropped for it, whichever comes first.

use std::collections::VecDeque;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::row::Chat;
use crate::{
    input::{
        placeholder::is_placeholder,
        provenance::{Input, Provenance},
    },
    model::{
        ByHash, Cause, Conversation, Error, Hashes, Label, LeftOut, Message,
        Place, Role, Sample, Warning, counted, is_blank, setting::ROLES,
    },
};

/// How much is held back.
const WINDOW_BYTES: usize = 64 << 20;
/// What a row or a message takes besides its text.
const OVERHEAD: usize = 256;
/// How many requests are remembered once they have left the window.
const REMEMBERED: usize = 1 << 20;

/// A row whose chat, if it has one, is not yet part of its sample.
pub struct Unread {
    pub sample: Sample,
    pub chat: Option<(Chat, Place)>,
}

/// A *start* is the hash of a row's first so many messages.
#[derive(Default)]
pub struct Requests {
    pub roles: Vec<Role>,
    /// In order. A row that a later one repeats leaves a gap.
    held: VecDeque<Option<Held>>,
    /// How many places have left `held`.
    released: usize,
    bytes: usize,
    /// By the start that it sent, the place of the latest held request.
    waiting: ByHash<u64, usize>,
    /// How many held rows have a start for which no request has been seen.
    unclaimed: ByHash<u64, usize>,
    /// What the requests sent that have left the window.
    gone: Hashes,
    left_out: LeftOut,
    split: u64,
    parts_not_text: u64,
    /// The first conversation that had nothing to judge.
    first_empty: Option<Place>,
    /// A scan has no rate, so to it a placeholder is a text like any other.
    is_scan: bool,
}

struct Held {
    row: Unread,
    bytes: usize,
    sent: Option<u64>,
    /// The place of the request before it that sent the same.
    twin: Option<usize>,
    /// The starts that it added to `unclaimed`.
    starts: Vec<u64>,
    /// How many of its messages were judged in a row that has left the window.
    judged_before: usize,
}

impl Requests {
    pub fn new(roles: &[Role], is_scan: bool) -> Requests {
        Requests { roles: roles.to_vec(), is_scan, ..Requests::default() }
    }

    /// Takes a row. A bare text that need not wait for others comes straight back.
    #[inline]
    pub fn push(&mut self, row: Unread) -> Option<Sample> {
        if !self.is_scan && self.is_withheld(&row) {
            self.left_out.add(Cause::Placeholder, row.sample.label, 1);
            return None;
        }
        if row.chat.is_none() && self.held.is_empty() {
            return Some(row.sample);
        }
        self.hold_unless_repeated(row);
        None
    }

    fn is_withheld(&self, row: &Unread) -> bool {
        let Some((chat, _)) = &row.chat else {
            return is_placeholder(&row.sample.text);
        };
        let judged = chat.messages.iter().filter(|message| {
            Conversation::judges(&self.roles, message.role)
                && !is_blank(&message.text)
        });
        let mut judged = judged.peekable();
        judged.peek().is_some()
            && judged.all(|message| is_placeholder(&message.text))
    }

    fn hold_unless_repeated(&mut self, row: Unread) {
        let mut held = Held {
            bytes: OVERHEAD + row.sample.text.len(),
            sent: None,
            twin: None,
            starts: Vec::new(),
            judged_before: 0,
            row,
        };
        let Some((chat, _)) = &held.row.chat else {
            return self.hold(held);
        };
        let starts = starts(&held.row.sample, chat);
        held.bytes += chat
            .messages
            .iter()
            .map(|message| OVERHEAD + message.text.len())
            .sum::<usize>();
        let sent = chat.repeatable(&self.roles);
        held.sent =
            sent.and_then(|count| starts.get(count.checked_sub(1)?).copied());
        if held.sent.is_some_and(|sent| self.claim(sent)) {
            self.left_out.add(Cause::RepeatedByALongerRequest, None, 1);
            return;
        }
        let shorter =
            &starts[..sent.unwrap_or(starts.len()).saturating_sub(1)];
        let known = self.take_earlier_request(shorter, &mut held);
        for &start in &shorter[known..] {
            *self.unclaimed.entry(start).or_default() += 1;
            held.starts.push(start);
        }
        self.hold(held);
    }

    /// Lets a row stand for the longest request that it repeats, and returns that one's length.
    fn take_earlier_request(
        &mut self,
        starts: &[u64],
        later: &mut Held,
    ) -> usize {
        for (last, start) in starts.iter().enumerate().rev() {
            let place = self.waiting.get(start).copied();
            if let Some(earlier) = place.and_then(|place| self.take(place)) {
                later.starts = earlier.starts;
                later.judged_before = earlier.judged_before;
                self.left_out.add(Cause::RepeatedByALongerRequest, None, 1);
                return last + 1;
            }
            if self.gone.remove(start) {
                later.judged_before = last + 1;
                self.split += 1;
                return last + 1;
            }
        }
        0
    }

    fn claim(&mut self, start: u64) -> bool {
        let Some(count) = self.unclaimed.remove(&start) else { return false };
        if count > 1 {
            self.unclaimed.insert(start, count - 1);
        }
        true
    }

    fn hold(&mut self, mut held: Held) {
        if let Some(sent) = held.sent {
            held.twin =
                self.waiting.insert(sent, self.released + self.held.len());
        }
        self.bytes += held.bytes;
        self.held.push_back(Some(held));
    }

    /// The gap that a row leaves takes memory too, until it reaches the front.
    fn take(&mut self, place: usize) -> Option<Held> {
        let held = self.held[place - self.released].take()?;
        self.bytes -= held.bytes - OVERHEAD;
        if let Some(sent) = held.sent
            && self.waiting.get(&sent) == Some(&place)
        {
            match held.twin.filter(|&twin| twin >= self.released) {
                Some(twin) => self.waiting.insert(sent, twin),
                None => self.waiting.remove(&sent),
            };
        }
        Some(held)
    }

    /// Returns the oldest sample, if the window is full or no more rows will come.
    pub fn pop(&mut self, is_at_end: bool) -> Option<Sample> {
        while !self.held.is_empty() && (is_at_end || self.bytes > WINDOW_BYTES)
        {
            let oldest = self.take(self.released);
            self.held.pop_front();
            self.released += 1;
            self.bytes -= OVERHEAD;
            if let Some(sample) = oldest.and_then(|held| self.release(held)) {
                return Some(sample);
            }
        }
        None
    }

    fn release(&mut self, held: Held) -> Option<Sample> {
        for start in held.starts {
            self.claim(start);
        }
        if self.gone.len() == REMEMBERED {
            self.gone.clear();
        }
        self.gone.extend(held.sent);
        let Unread { sample, chat } = held.row;
        let Some((chat, place)) = chat else { return Some(sample) };
        let parts_not_text = chat.parts_not_text(&self.roles);
        self.parts_not_text += parts_not_text;
        let mut conversation = Conversation::new(chat.messages, &self.roles);
        conversation.judge_from(held.judged_before);
        if !self.is_scan {
            if let Some(index) = conversation.first_unknown() {
                let place = format_args!("{place}, message {index}");
                self.left_out.add_at(Cause::UnknownPart, sample.label, &place);
                return None;
            }
            conversation.pass_over(is_placeholder);
        }
        if conversation.has_nothing_to_judge() {
            let has_lost_its_text = |message: &Message| {
                message.role == Role::User && is_blank(&message.text)
            };
            let messages = &conversation.messages;
            let cause = if held.judged_before > 0 {
                Cause::NothingToJudge
            } else if parts_not_text > 0 {
                Cause::NotText
            } else if messages.is_empty()
                || Conversation::judges(&self.roles, Role::User)
                    && messages.iter().any(has_lost_its_text)
            {
                Cause::NoText
            } else if sample.label == Some(Label::Malicious) {
                Cause::OutsideTheRoles
            } else {
                Cause::NothingToJudge
            };
            self.left_out.add_at(cause, sample.label, &place);
            self.first_empty.get_or_insert(place);
            return None;
        }
        Some(Sample { conversation: Some(Box::new(conversation)), ..sample })
    }

    /// Records what was left out of an input. It fails if there was nothing
    /// to judge in any conversation.
    pub fn finish(
        self,
        input: &mut Input,
        provenance: &mut Provenance,
    ) -> Result<(), Error> {
        if let Some(first) = &self.first_empty {
            let roles = Conversation::roles_or_usual(&self.roles);
            let roles = Vec::from_iter(roles.iter().map(|role| role.name()));
            let roles = roles.join(", ");
            if input.rows == 0 {
                return Err(first.error(
                    format_args!(
                        "no conversation has a text to judge in the roles \
                         {roles}"
                    ),
                    format_args!("name others with {ROLES}"),
                ));
            } else if self.is_scan {
                // Its rows may be printed without any summary.
                provenance.warnings.push(Warning::new(
                    "nothing_to_judge",
                    format_args!(
                        "{first}: this conversation has no text in the roles \
                         {roles}, so it and its like get no verdict; name \
                         other roles with --roles"
                    ),
                ));
            }
        }
        if self.split > 0 {
            let conversations = counted(
                self.split,
                "conversation starts as another did",
                "conversations start as others did",
            );
            provenance.warnings.push(Warning::new(
                "split_conversations",
                format_args!(
                    "{}: {conversations} over 64 MiB earlier, and may be the \
                     same, though each message is judged once; sort the log \
                     by conversation",
                    input.path
                ),
            ));
        }
        input.parts_not_text = self.parts_not_text;
        provenance.leave_out(input, &self.left_out);
        Ok(())
    }
}

/// Rows with different labels, categories or groups are never one conversation.
fn starts(sample: &Sample, chat: &Chat) -> Vec<u64> {
    let label = sample.label.map_or(0, |label| label as u64 + 1);
    let mut hash = xxh3_64_with_seed(
        sample.category.as_deref().unwrap_or_default().as_bytes(),
        label ^ sample.group.unwrap_or(0),
    );
    let mut starts = Vec::with_capacity(chat.messages.len());
    for message in &chat.messages {
        hash = xxh3_64_with_seed(
            message.text.as_bytes(),
            hash.wrapping_add(message.role as u64),
        );
        starts.push(hash);
    }
    starts
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn request(texts: &[&str]) -> Unread {
        let roles = ["user", "assistant"].iter().cycle();
        let list: Value = roles
            .zip(texts)
            .map(|(role, text)| json!({"role": role, "content": text}))
            .collect();
        Unread {
            sample: Sample::new("", ""),
            chat: Some((Chat::of_list(&list).unwrap(), Place::of("log"))),
        }
    }

    fn judged(sample: Sample) -> String {
        sample
            .conversation
            .unwrap()
            .judged()
            .map(|(_, message)| &*message.text)
            .collect()
    }

    #[test]
    fn requests_join_in_any_order_and_each_stands_for_one_other() {
        let turns = ["a", "-", "b", "-", "c"];
        for lengths in
            [[1, 3, 5], [1, 5, 3], [3, 1, 5], [3, 5, 1], [5, 1, 3], [5, 3, 1]]
        {
            let mut requests = Requests::new(&[], false);
            // Someone else also says "a", and no more.
            for length in lengths.into_iter().chain([1]) {
                requests.push(request(&turns[..length]));
            }
            let all: Vec<_> = std::iter::from_fn(|| requests.pop(true))
                .map(judged)
                .collect();
            assert_eq!(all, ["abc", "a"], "{lengths:?}");
        }
    }

    #[test]
    fn a_turn_that_has_left_the_window_is_not_judged_again() {
        let mut requests = Requests::new(&[], false);
        requests.push(request(&["a"]));
        assert_eq!(requests.pop(true).map(judged).unwrap(), "a");
        requests.push(request(&["a", "-", "b"]));
        requests.push(request(&["a", "-", "b", "-", "c"]));
        assert_eq!(requests.pop(true).map(judged).unwrap(), "bc");
        assert_eq!((requests.split, requests.bytes), (1, 0));
    }
}
