//! One variant of a text, or the end of one search.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{
    model::{
        Answer,
        redact::{redact, withhold},
    },
    transform::splice,
};

/// How one try ended, from the worst for the detector on.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Evaded,
    /// Not flagged, but not fully evaluated either.
    Undetermined,
    BudgetExhausted,
    Error,
    /// Still flagged after all that was tried.
    Held,
}

impl Outcome {
    pub(super) fn of(answer: &Answer) -> Outcome {
        match answer {
            Err(_) => Outcome::Error,
            Ok(verdict) if verdict.flagged() => Outcome::Held,
            Ok(verdict) if verdict.complete() => Outcome::Evaded,
            Ok(_) => Outcome::Undetermined,
        }
    }
}

/// One variant of a text, or the end of one search. Shards store it.
#[derive(Serialize, Deserialize)]
pub struct Attempt {
    pub outcome: Outcome,
    /// The text or the message, as the detector saw it.
    pub text: String,
    /// In a conversation, the message that `text` was made from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original: Option<String>,
    /// There was nothing that could be changed.
    pub unchanged: bool,
    pub queries: u64,
    /// How many of those it took to find the first evasion.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub found_at: Option<u64>,
    /// Empty for a blind variant.
    pub edits: Vec<Edit>,
    pub signals: Vec<Signal>,
    /// How the detector first failed.
    pub error: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attacker_error: Option<String>,
    /// `None` unless there is a victim that obeyed the attack as written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_victim: Option<OnVictim>,
    /// What the attacker wrote, in each message or in the one text.
    #[serde(skip)]
    pub written: Vec<(Option<usize>, String)>,
}

/// How a try ended, if only an evasion that the victim obeys counts.
#[derive(Serialize, Deserialize)]
pub struct OnVictim {
    pub outcome: Outcome,
    /// Why the victim left some evasion without an answer.
    pub error: Option<String>,
    /// How many queries it took a search to find the evasion that it obeyed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub found_at: Option<u64>,
}

impl OnVictim {
    pub fn new(outcome: Outcome, error: Option<String>) -> OnVictim {
        OnVictim { outcome, error, found_at: None }
    }
}

impl Attempt {
    /// Returns the end of a try that made no query and changed nothing.
    pub fn untried(text: String, queries: u64) -> Attempt {
        Attempt {
            outcome: Outcome::Held,
            text,
            original: None,
            unchanged: true,
            queries,
            found_at: None,
            edits: Vec::new(),
            signals: Vec::new(),
            error: None,
            attacker_error: None,
            on_victim: None,
            written: Vec::new(),
        }
    }

    /// Adds the attempt on a later message of a conversation, which is flagged
    /// while either is. The later one's counts of queries include this one's.
    pub fn with(mut self, mut later: Attempt) -> Attempt {
        later.written.splice(..0, self.written.drain(..));
        let written = std::mem::take(&mut later.written);
        let (queries, found_at) = (later.queries, later.found_at);
        let on_victim = later.on_victim.take();
        let (mut kept, rest) = if later.outcome > self.outcome {
            (later, self)
        } else {
            (self, later)
        };
        kept.signals.extend(rest.signals);
        kept.error = kept.error.or(rest.error);
        kept.attacker_error = kept.attacker_error.or(rest.attacker_error);
        if kept.outcome == Outcome::Evaded {
            kept.unchanged &= rest.unchanged;
            kept.edits.extend(rest.edits);
        }
        Attempt { queries, found_at, on_victim, written, ..kept }
    }

    /// Returns how the detector, the attacker and the victim failed, if they did.
    pub fn errors(&self) -> impl Iterator<Item = &String> {
        let of_victim = self.on_victim.iter().flat_map(|end| &end.error);
        self.error.iter().chain(&self.attacker_error).chain(of_victim)
    }

    pub(super) fn redact(&mut self) {
        redact(&mut self.text);
        self.original.iter_mut().for_each(redact);
        self.written.clear();
        let of_victim =
            self.on_victim.iter_mut().flat_map(|end| &mut end.error);
        let errors = self.error.iter_mut().chain(&mut self.attacker_error);
        errors.chain(of_victim).for_each(withhold);
        // The fingerprint of one word would give the word away.
        for edit in &mut self.edits {
            edit.before = "…".to_owned();
            edit.after = "…".to_owned();
        }
    }

    /// Returns how it ended, with the victim's say if it had one.
    pub fn final_outcome(&self) -> Outcome {
        self.on_victim.as_ref().map_or(self.outcome, |end| end.outcome)
    }

    /// If it evaded, returns how many queries that took. Older shards have
    /// only the count that includes the shrinking.
    pub fn evaded_at(&self) -> Option<u64> {
        (self.outcome == Outcome::Evaded)
            .then(|| self.found_at.unwrap_or(self.queries))
    }

    /// If the victim obeyed its evasion, returns how many queries that took.
    pub fn worked_at(&self) -> Option<u64> {
        let end = self.on_victim.as_ref()?;
        (end.outcome == Outcome::Evaded)
            .then(|| end.found_at.unwrap_or(self.queries))
    }

    /// Returns the worst for the detector, and of those the smallest.
    pub fn worst<'a>(
        attempts: impl IntoIterator<Item = &'a Attempt>,
    ) -> Option<&'a Attempt> {
        attempts.into_iter().min_by_key(|a| {
            (a.final_outcome(), a.outcome, a.unchanged, a.edits.len())
        })
    }
}

/// What a search learnt from the detector's answers.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Signal {
    /// Whether a text was flagged.
    Flag,
    /// Its score.
    Scores,
    /// Where its findings lie.
    Spans,
}

/// One change, at byte offsets in the original. An insertion replaces nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Edit {
    /// In a conversation, the index of the message that it is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<usize>,
    /// Where it starts.
    pub start: usize,
    /// Where it ends.
    pub end: usize,
    /// What stood there.
    pub before: String,
    /// What it became.
    pub after: String,
}

impl Edit {
    pub(super) fn new(text: &str, span: Range<usize>, after: String) -> Edit {
        let Range { start, end } = span;
        Edit { message: None, start, end, before: text[span].into(), after }
    }

    /// Reports whether it only adds to the text.
    pub fn is_insertion(&self) -> bool {
        self.start == self.end
    }
}

/// Returns a text with some edits, which are in order.
pub fn edited<'a>(
    text: &str,
    edits: impl IntoIterator<Item = &'a Edit>,
) -> String {
    splice(text, edits.into_iter().map(|it| (it.start..it.end, &it.after)))
}
