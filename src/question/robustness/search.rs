//! What the searches share: a text under edit, and a budget of queries.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use super::{
    attempt::{Attempt, Edit, Outcome, Signal},
    settings::Settings,
};
use crate::{
    model::{Detector, Error, Sample, Verdict, answer::survivable},
    transform,
    transform::{Rng, Transform, splice},
};

/// Why a search ends before it has run its course.
pub enum Stop {
    Budget,
    Fatal(Error),
}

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
    /// The score if there is one to go by, else 1 for a flag and 0 for none.
    pub risk: f64,
    /// The tokens that the findings lie in.
    pub spans: Vec<Range<usize>>,
}

/// Positions are those of tokens. Each word is edited at most once.
pub struct Search<'a> {
    detector: &'a dyn Detector,
    original: &'a str,
    before: &'a Verdict,
    transform: &'a Transform,
    settings: &'a Settings,
    rng: Rng,
    tokens: Vec<Token>,
    pub edits: BTreeMap<usize, String>,
    queries: u64,
    signals: BTreeSet<Signal>,
    undetermined: bool,
    error: Option<String>,
}

impl<'a> Search<'a> {
    pub fn new(
        detector: &'a dyn Detector,
        sample: &'a Sample,
        before: &'a Verdict,
        transform: &'a Transform,
        settings: &'a Settings,
    ) -> Search<'a> {
        let original = &*sample.text;
        let open = settings.protector.open_words(original);
        // An empty word comes first, for whatever precedes the first real one.
        let words: Vec<_> =
            std::iter::once(0..0).chain(transform::words(original)).collect();
        let ends = words
            .iter()
            .skip(1)
            .map(|next| next.start)
            .chain([original.len()]);
        let token = |(word, end): (&Range<usize>, usize)| {
            let protected = word.is_empty()
                || open
                    .binary_search_by_key(&word.start, |w| w.start)
                    .is_err();
            Token { word: word.clone(), end, protected }
        };
        Search {
            tokens: words.iter().zip(ends).map(token).collect(),
            rng: transform.rng_for(sample, settings.seed),
            edits: BTreeMap::new(),
            // The verdict on the original is the first.
            queries: 1,
            signals: BTreeSet::from([Signal::Flag]),
            undetermined: false,
            error: None,
            detector,
            original,
            before,
            transform,
            settings,
        }
    }

    /// `strategy` makes edits, and reports whether they evade.
    pub fn run(
        mut self,
        strategy: fn(&mut Search, Probe) -> Result<bool, Stop>,
    ) -> Result<Attempt, Error> {
        let start = self.read(self.before, self.whole());
        let outcome = match strategy(&mut self, start) {
            Err(Stop::Fatal(err)) => return Err(err),
            Ok(true) => self.shrink().map(|()| Outcome::Evaded)?,
            _ if self.undetermined => Outcome::Undetermined,
            Err(Stop::Budget) => Outcome::BudgetExhausted,
            _ if self.error.is_some() => Outcome::Error,
            Ok(false) => Outcome::Held,
        };
        let unchanged = self.edits.is_empty()
            && self.whole().all(|token| self.propose(token).is_none());
        let edit = |(&token, after): (&usize, &String)| {
            let Range { start, end } = self.tokens[token].word;
            Edit {
                message: None,
                start,
                end,
                before: self.original[start..end].to_owned(),
                after: after.clone(),
            }
        };
        Ok(Attempt {
            outcome,
            original: None,
            unchanged,
            text: self.text(self.whole()),
            queries: self.queries,
            edits: self.edits.iter().map(edit).collect(),
            signals: self.signals.into_iter().collect(),
            error: self.error,
        })
    }

    /// Takes back each edit that the evasion does not need, as far as the
    /// budget goes. Every state that is kept has been confirmed.
    fn shrink(&mut self) -> Result<(), Error> {
        loop {
            let edits = self.edits.clone();
            for (token, edit) in edits.iter().filter(|_| edits.len() > 1) {
                self.edits.remove(token);
                let probe = self.probe(self.whole());
                if !probe.as_ref().is_ok_and(|probe| probe.clean) {
                    self.edits.insert(*token, edit.clone());
                }
                match probe {
                    Err(Stop::Fatal(err)) => return Err(err),
                    Err(Stop::Budget) => return Ok(()),
                    Ok(_) => {}
                }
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
        if self.queries >= self.settings.budget {
            return Err(Stop::Budget);
        }
        self.queries += 1;
        match survivable(self.detector.detect(&self.text(tokens.clone())))
            .map_err(Stop::Fatal)?
        {
            Ok(verdict) => {
                self.undetermined |=
                    verdict.undetermined() && tokens == self.whole();
                Ok(self.read(&verdict, tokens))
            }
            Err(err) => {
                self.error.get_or_insert(err.to_string());
                Ok(Probe {
                    clean: false,
                    risk: f64::INFINITY,
                    spans: Vec::new(),
                })
            }
        }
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

    fn read(&mut self, verdict: &Verdict, tokens: Range<usize>) -> Probe {
        let clean = !verdict.flagged() && verdict.complete();
        let score = verdict.score().filter(|_| !self.settings.flag_only);
        self.signals.extend(score.map(|_| Signal::Scores));
        let findings = verdict
            .findings()
            .iter()
            .filter(|_| !self.settings.flag_only && tokens == self.whole());
        let spans = findings.filter_map(|finding| finding.span.as_ref());
        let spans = spans.map(|span| {
            self.token_at(span.start)
                ..self.token_at(span.end.max(span.start.saturating_add(1)) - 1)
                    + 1
        });
        Probe {
            clean,
            risk: score.unwrap_or(f64::from(u8::from(!clean))),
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
        self.signals.insert(signal);
    }

    fn is_editable(&self, token: usize) -> bool {
        !self.tokens[token].protected && !self.edits.contains_key(&token)
    }

    /// Returns a random edit of a word, if it may be edited and can be.
    pub fn propose(&mut self, token: usize) -> Option<String> {
        let word = &self.original[self.tokens[token].word.clone()];
        self.is_editable(token)
            .then(|| self.transform.edit(word, &mut self.rng))
            .filter(|edit| edit != word)
    }
}
