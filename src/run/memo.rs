//! Keeps equal messages from being judged twice, even by two workers at once.
//!
//! A worker claims the messages that nobody has claimed, judges those, and only
//! then waits for the claims of others. So no two can wait for each other.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock},
};

use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::model::{Answer, DetectError, Message, lock};

/// How many answers and findings one generation holds. Two take about 60 MB.
const GENERATION: usize = 200_000;

type Claim = Arc<OnceLock<Answer>>;

#[derive(Default)]
pub struct Memo(Mutex<Generations>);

/// A message that has not come up for a whole generation is forgotten.
#[derive(Default)]
struct Generations {
    young: HashMap<u128, Claim>,
    old: HashMap<u128, Claim>,
    /// The findings of the answers in `young`.
    findings: usize,
}

/// The claims that one worker must settle, even if its detector panics.
struct Owed(Vec<(u128, Claim)>);

impl Memo {
    /// Returns an answer for each message, and asks only about new ones.
    pub fn get_or_ask(
        &self,
        messages: &[&Message],
        ask: &dyn Fn(&[&Message]) -> Vec<Answer>,
    ) -> Vec<Answer> {
        if messages.is_empty() {
            return Vec::new();
        }
        let mut claims = Vec::with_capacity(messages.len());
        let mut owed = Owed(Vec::new());
        let mut new = Vec::new();
        for &message in messages {
            let key = xxh3_128_with_seed(
                message.text.as_bytes(),
                message.role as u64,
            );
            let (claim, is_new) = lock(&self.0).claim(key);
            if is_new {
                owed.0.push((key, claim.clone()));
                new.push(message);
            }
            claims.push(claim);
        }
        for ((key, claim), answer) in owed.0.iter().zip(ask(&new)) {
            lock(&self.0).note(*key, &answer);
            _ = claim.set(answer);
        }
        drop(owed);
        claims.iter().map(|claim| claim.wait().clone()).collect()
    }
}

impl Generations {
    /// Returns the claim on a message, and whether it was made just now.
    fn claim(&mut self, key: u128) -> (Claim, bool) {
        if let Some(claim) = self.young.get(&key) {
            return (claim.clone(), false);
        }
        let known = self.old.remove(&key);
        if self.young.len() + self.findings >= GENERATION {
            self.old = std::mem::take(&mut self.young);
            self.findings = 0;
        }
        let is_new = known.is_none();
        let claim = known.unwrap_or_default();
        self.young.insert(key, claim.clone());
        (claim, is_new)
    }

    fn note(&mut self, key: u128, answer: &Answer) {
        match answer {
            Ok(verdict) => self.findings += verdict.findings().len(),
            // A later copy deserves another try.
            Err(_) => {
                self.young.remove(&key);
                self.old.remove(&key);
            }
        }
    }
}

impl Drop for Owed {
    fn drop(&mut self) {
        for (_, claim) in &self.0 {
            claim.get_or_init(|| {
                Err(DetectError::stop("the detector gave no answer"))
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::model::{Role, Verdict};

    #[test]
    fn a_message_is_asked_about_once_in_each_role_unless_that_fails() {
        let memo = Memo::default();
        let asked = Cell::new(0);
        let ask = |messages: &[&Message]| -> Vec<Answer> {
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
                memo.get_or_ask(&[&user, &tool, &user, &failing], &ask);
            let flags = answers
                .iter()
                .map(|answer| answer.as_ref().ok().map(Verdict::flagged));
            assert!(flags.eq([Some(false), Some(true), Some(false), None]));
            assert_eq!(asked.get(), so_far);
        }
    }
}
