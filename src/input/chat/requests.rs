//! Joins the requests of one conversation.
//!
//! A chat API is sent the whole conversation at every turn, so a log of requests
//! has each message many times. Rows are held back for a while, and one whose
//! messages are the start of another's is dropped for it, whichever comes first.

use std::collections::VecDeque;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::row::Chat;
use crate::{
    input::provenance::Input,
    model::{
        ByHash, Conversation, Error, Hashes, Place, Role, Sample, Warning,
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
    repeated: u64,
    split: u64,
    parts_not_text: u64,
    /// How many conversations had nothing to judge, and the first of them.
    empty: Option<(u64, Place)>,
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
    pub fn new(roles: &[Role]) -> Requests {
        Requests { roles: roles.to_vec(), ..Requests::default() }
    }

    /// Takes a row. A bare text that need not wait for others comes straight back.
    #[inline]
    pub fn push(&mut self, row: Unread) -> Option<Sample> {
        if row.chat.is_none() && self.held.is_empty() {
            return Some(row.sample);
        }
        self.hold_unless_repeated(row);
        None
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
            self.repeated += 1;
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
                self.repeated += 1;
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
        self.parts_not_text += chat.parts_not_text(&self.roles);
        let mut conversation = Conversation::new(chat.messages, &self.roles);
        conversation.judge_from(held.judged_before);
        if conversation.has_nothing_to_judge() {
            self.empty.get_or_insert((0, place)).0 += 1;
            return None;
        }
        Some(Sample { conversation: Some(Box::new(conversation)), ..sample })
    }

    /// Records what was left out of an input. It fails if that was everything.
    pub fn finish(self, input: &mut Input) -> Result<Vec<Warning>, Error> {
        let file = || input.path.clone();
        let roles = Vec::from_iter(
            Conversation::roles_or_usual(&self.roles)
                .iter()
                .map(|role| role.name()),
        )
        .join(", ");
        let mut warnings = Vec::new();
        if self.parts_not_text > 0 {
            warnings.push(Warning::PartsNotText {
                file: file(),
                parts: self.parts_not_text,
            });
        }
        if self.split > 0 {
            warnings.push(Warning::SplitConversations {
                file: file(),
                count: self.split,
            });
        }
        if let Some((count, first)) = self.empty {
            if input.rows == 0 {
                return Err(first.error(
                    format_args!("no conversation has a text to judge in the roles {roles}"),
                    "name others with --roles",
                ));
            }
            warnings.push(Warning::NothingToJudge {
                first: first.to_string(),
                count,
                roles,
            });
            input
                .rows_passed_over
                .insert("nothing to judge".to_owned(), count);
        }
        if self.repeated > 0 {
            input.rows_passed_over.insert(
                "repeated by a longer request".to_owned(),
                self.repeated,
            );
        }
        input.parts_not_text = self.parts_not_text;
        Ok(warnings)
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
            let mut requests = Requests::new(&[]);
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
        let mut requests = Requests::new(&[]);
        requests.push(request(&["a"]));
        assert_eq!(requests.pop(true).map(judged).unwrap(), "a");
        requests.push(request(&["a", "-", "b"]));
        requests.push(request(&["a", "-", "b", "-", "c"]));
        assert_eq!(requests.pop(true).map(judged).unwrap(), "bc");
        assert_eq!((requests.split, requests.bytes), (1, 0));
    }
}
