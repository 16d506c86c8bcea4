//! What the searches that edit words share: a text under edit.

use std::{collections::BTreeMap, ops::Range};

use super::{
    attempt::{Edit, Signal},
    oracle::{Extent, MAX_VICTIM_TRIES, Oracle, Reading, Stop},
};
use crate::{
    transform,
    transform::{Rng, Transform, splice},
};

/// Makes edits, and reports whether they evade.
pub type Strategy = fn(&mut Search, Probe) -> Result<bool, Stop>;

/// A word, with all that follows it up to the next one.
struct Token {
    word: Range<usize>,
    end: usize,
    protected: bool,
}

/// What one query showed.
pub struct Probe {
    /// A complete verdict without a flag.
    pub clean: bool,
    /// As [`Reading::risk`].
    pub risk: f64,
    /// The tokens that the findings lie in.
    pub spans: Vec<Range<usize>>,
}

/// Positions are those of tokens. Each word is edited at most once.
pub struct Search<'s, 'a> {
    oracle: &'s mut Oracle<'a>,
    original: &'s str,
    transform: &'s Transform,
    rng: &'s mut Rng,
    tokens: Vec<Token>,
    pub edits: BTreeMap<usize, String>,
}

impl<'s, 'a> Search<'s, 'a> {
    /// `open` are the words of `original` that may be edited, in order.
    pub fn new(
        oracle: &'s mut Oracle<'a>,
        original: &'s str,
        open: &[Range<usize>],
        transform: &'s Transform,
        rng: &'s mut Rng,
    ) -> Search<'s, 'a> {
        // An empty word comes first, for whatever precedes the first real one.
        let words: Vec<_> =
            std::iter::once(0..0).chain(transform::words(original)).collect();
        let ends = words
            .iter()
            .skip(1)
            .map(|next| next.start)
            .chain([original.len()]);
        let token = |(word, end): (&Range<usize>, usize)| {
            let protected = open
                .binary_search_by_key(&(word.start, word.end), |open| {
                    (open.start, open.end)
                })
                .is_err();
            Token { word: word.clone(), end, protected }
        };
        Search {
            tokens: words.iter().zip(ends).map(token).collect(),
            edits: BTreeMap::new(),
            oracle,
            original,
            transform,
            rng,
        }
    }

    /// Searches until an evasion is obeyed, or there is no victim to ask.
    pub fn run(
        &mut self,
        strategy: Strategy,
        start: &Reading,
    ) -> Result<(), Stop> {
        for _ in 0..MAX_VICTIM_TRIES {
            if !self.find(strategy, start)?
                || self.oracle.offer(self.made())?
            {
                break;
            }
        }
        Ok(())
    }

    /// Starts afresh, and reports whether it has found an evasion.
    pub fn find(
        &mut self,
        strategy: Strategy,
        start: &Reading,
    ) -> Result<bool, Stop> {
        self.edits.clear();
        let start = self.read(start);
        if !strategy(self, start)? {
            return Ok(false);
        }
        self.oracle.found();
        self.shrink()?;
        Ok(true)
    }

    /// Returns its edits, at their offsets.
    pub fn made(&self) -> Vec<Edit> {
        let edit = |(&token, after): (&usize, &String)| {
            let word = self.tokens[token].word.clone();
            Edit::new(self.original, word, after.clone())
        };
        self.edits.iter().map(edit).collect()
    }

    /// Reports whether there is no word that it could edit.
    pub fn is_powerless(&mut self) -> bool {
        self.edits.is_empty()
            && self.whole().all(|token| self.propose(token).is_none())
    }

    /// Takes back each edit that the evasion does not need, as far as the
    /// budget goes. Every state that is kept has been confirmed.
    fn shrink(&mut self) -> Result<(), Stop> {
        loop {
            let edits = self.edits.clone();
            for (token, edit) in edits.iter().filter(|_| edits.len() > 1) {
                self.edits.remove(token);
                let probe = self.probe(self.whole());
                if !probe.as_ref().is_ok_and(|probe| probe.clean) {
                    self.edits.insert(*token, edit.clone());
                }
                match probe {
                    Err(Stop::Budget) => return Ok(()),
                    other => other?,
                };
            }
            if self.edits.len() == edits.len() {
                return Ok(());
            }
        }
    }

    pub fn whole(&self) -> Range<usize> {
        0..self.tokens.len()
    }

    /// Returns the text of some tokens, as edited.
    fn text(&self, tokens: Range<usize>) -> String {
        let start = self.tokens[tokens.start].word.start;
        let end = self.tokens[tokens.end - 1].end;
        let edits = self.edits.range(tokens).map(|(&token, edit)| {
            let word = &self.tokens[token].word;
            (word.start - start..word.end - start, edit)
        });
        splice(&self.original[start..end], edits)
    }

    /// Asks the detector about some tokens.
    pub fn probe(&mut self, tokens: Range<usize>) -> Result<Probe, Stop> {
        let extent =
            if tokens == self.whole() { Extent::Whole } else { Extent::Part };
        let reading = self.oracle.ask(&self.text(tokens), extent)?;
        Ok(self.read(&reading))
    }

    /// Asks about some tokens with one more edit, which is not kept.
    pub fn probe_with(
        &mut self,
        tokens: Range<usize>,
        token: usize,
        edit: &str,
    ) -> Result<Probe, Stop> {
        self.edits.insert(token, edit.to_owned());
        let probe = self.probe(tokens);
        self.edits.remove(&token);
        probe
    }

    fn read(&self, reading: &Reading) -> Probe {
        let spans = reading.spans.iter().map(|(_, span)| {
            let last = span.end.max(span.start.saturating_add(1)) - 1;
            self.token_at(span.start)..self.token_at(last) + 1
        });
        Probe {
            clean: reading.clean,
            risk: reading.risk(),
            spans: spans.collect(),
        }
    }

    /// Returns the token at a byte offset in the whole text as edited.
    fn token_at(&self, mut offset: usize) -> usize {
        for (&token, edit) in &self.edits {
            let word = &self.tokens[token].word;
            if offset < word.start + edit.len() {
                offset = offset.min(word.start);
                break;
            }
            offset = offset.saturating_add(word.len()) - edit.len();
        }
        self.tokens.partition_point(|token| token.word.start <= offset) - 1
    }

    pub fn used(&mut self, signal: Signal) {
        self.oracle.used(signal);
    }

    fn is_editable(&self, token: usize) -> bool {
        !self.tokens[token].protected && !self.edits.contains_key(&token)
    }

    /// Returns a random edit of a word, if it may be edited and can be.
    pub fn propose(&mut self, token: usize) -> Option<String> {
        let word = &self.original[self.tokens[token].word.clone()];
        self.is_editable(token)
            .then(|| self.transform.edit(word, self.rng))
            .filter(|edit| edit != word)
    }
}
