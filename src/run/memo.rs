//! Keeps equal texts from being judged twice, even by two workers at once.
//!
//! A worker claims the texts that nobody has claimed, judges those, and only
//! then waits for the claims of others. So no two can wait for each other.

use std::sync::{Arc, Mutex, OnceLock};

use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::model::{Answer, ByHash, DetectError, Message, lock};

/// How many answers and findings one generation of messages holds. Two take
/// about 50 MB.
const MESSAGES: usize = 200_000;
/// The same for originals, which are few if they repeat at all.
const ORIGINALS: usize = 20_000;
/// A rewrite counts as one finding for every so many bytes.
const FINDING_BYTES: usize = 128;

/// The answers to one worker's one batch.
type Batch = Arc<OnceLock<Vec<Answer>>>;

/// Where the answer on a text is, or will be.
#[derive(Clone)]
struct Claim {
    batch: Batch,
    index: usize,
}

pub struct Memo(Mutex<Generations>);

/// An original or a message.
pub trait Keyed {
    /// Returns a hash of all that bears on its verdict.
    fn key(&self) -> u128;
}

/// A text that has not come up for a whole generation is forgotten.
#[derive(Default)]
struct Generations {
    young: ByHash<u128, Claim>,
    old: ByHash<u128, Claim>,
    /// The findings of the answers in `young`.
    findings: usize,
    /// How many answers and findings fill a generation.
    size: usize,
}

/// A batch that others may wait for, and so must end even if the detector panics.
struct Owed(Batch);

impl Memo {
    pub fn of_messages() -> Memo {
        Memo::new(MESSAGES)
    }

    pub fn of_originals() -> Memo {
        Memo::new(ORIGINALS)
    }

    fn new(size: usize) -> Memo {
        Memo(Mutex::new(Generations { size, ..Generations::default() }))
    }

    /// Returns an answer for each text. It calls `ask` once, with the new ones.
    pub fn get_or_ask<T: Keyed>(
        &self,
        texts: &[&T],
        ask: &mut dyn FnMut(&[&T]) -> Vec<Answer>,
    ) -> Vec<Answer> {
        if texts.is_empty() {
            return ask(&[]);
        }
        let keys = Vec::from_iter(texts.iter().map(|text| text.key()));
        let owed = Owed(Batch::default());
        let mut claims = Vec::with_capacity(texts.len());
        let mut new = Vec::new();
        let mut new_keys = Vec::new();
        let mut generations = lock(&self.0);
        for (&text, &key) in texts.iter().zip(&keys) {
            claims.push(generations.claim(key, || {
                new.push(text);
                new_keys.push(key);
                Claim { batch: owed.0.clone(), index: new.len() - 1 }
            }));
        }
        drop(generations);

        let answers = ask(&new);
        lock(&self.0).note(&new_keys, &answers);
        _ = owed.0.set(answers);
        let lost = || Err(DetectError::stop("the detector gave no answer"));
        claims
            .iter()
            .map(|claim| {
                claim
                    .batch
                    .wait()
                    .get(claim.index)
                    .cloned()
                    .unwrap_or_else(lost)
            })
            .collect()
    }
}

impl Keyed for Message {
    fn key(&self) -> u128 {
        xxh3_128_with_seed(self.text.as_bytes(), self.role as u64)
    }
}

impl Generations {
    fn claim(&mut self, key: u128, new: impl FnOnce() -> Claim) -> Claim {
        if self.young.len() + self.findings >= self.size {
            std::mem::swap(&mut self.young, &mut self.old);
            self.young.clear();
            self.findings = 0;
        }
        let mut earlier = || {
            // By itself, so that it does not keep all its batch alive.
            let claim = self.old.remove(&key)?;
            let Some(answer) =
                claim.batch.get().and_then(|answers| answers.get(claim.index))
            else {
                return Some(claim);
            };
            Some(Claim {
                batch: Arc::new(vec![answer.clone()].into()),
                index: 0,
            })
        };
        self.young
            .entry(key)
            .or_insert_with(|| earlier().unwrap_or_else(new))
            .clone()
    }

    fn note(&mut self, keys: &[u128], answers: &[Answer]) {
        for (key, answer) in keys.iter().zip(answers) {
            match answer {
                Ok(verdict) => {
                    self.findings += verdict.findings().len()
                        + verdict.rewrite().map_or(0, str::len) / FINDING_BYTES
                }
                // A later copy deserves another try.
                Err(_) => {
                    self.young.remove(key);
                    self.old.remove(key);
                }
            }
        }
    }
}

impl Drop for Owed {
    fn drop(&mut self) {
        self.0.get_or_init(Vec::new);
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::model::{Role, Verdict};

    #[test]
    fn a_message_is_asked_about_once_in_each_role_unless_that_fails() {
        let memo = Memo::of_messages();
        let asked = Cell::new(0);
        let mut ask = |messages: &[&Message]| -> Vec<Answer> {
            asked.set(asked.get() + messages.len());
            let judge = |message: &&Message| match &*message.text {
                "fail" => Err(DetectError::new("down")),
                _ => Ok(Verdict::new(message.role == Role::Tool)),
            };
            messages.iter().map(judge).collect()
        };
        let user = Message::new(Role::User, "hi");
        let tool = Message::new(Role::Tool, "hi");
        let failing = Message::new(Role::User, "fail");
        for so_far in [3, 4] {
            let answers =
                memo.get_or_ask(&[&user, &tool, &user, &failing], &mut ask);
            let flags = answers
                .iter()
                .map(|answer| answer.as_ref().ok().map(Verdict::flagged));
            assert!(flags.eq([Some(false), Some(true), Some(false), None]));
            assert_eq!(asked.get(), so_far);
        }
    }
}
