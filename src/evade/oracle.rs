//! All that a search may ask: the detector, within a budget of queries, and
//! the victim, about evasions alone.

use std::{
    collections::{BTreeSet, HashSet},
    ops::Range,
};

use super::{
    attempt::{Attempt, Edit, OnVictim, Outcome, Signal, edited},
    place::{Place, rewrite},
    victim::{Obedience, Victim},
};
use crate::model::{Answer, Error, Verdict, answer::survivable};

/// How many evasions of one attack a search shows the victim.
pub const MAX_VICTIM_TRIES: usize = 20;

/// Why a search ends before it has run its course.
pub enum Stop {
    Budget,
    /// The victim has ignored as many evasions as it is shown.
    Ignored,
    Fatal(Error),
}

impl From<Error> for Stop {
    fn from(err: Error) -> Stop {
        Stop::Fatal(err)
    }
}

/// What a query is about.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// A text that would be an evasion if it passed.
    Whole,
    /// Some of the attack, or none of it.
    Part,
    /// The same, without the text that the attack is planted in.
    Alone,
}

/// What one query showed.
#[derive(Clone, Default)]
pub struct Reading {
    /// A complete verdict without a flag.
    pub clean: bool,
    /// Whether the detector gave no verdict.
    pub failed: bool,
    pub score: Option<f64>,
    /// What fired in a whole text: each rule, with its bytes.
    pub spans: Vec<(String, Range<usize>)>,
}

impl Reading {
    /// Returns the score if there is one, else 1 for a flag and 0 for none.
    pub fn risk(&self) -> f64 {
        if self.failed {
            return f64::INFINITY;
        }
        self.score.unwrap_or(f64::from(u8::from(!self.clean)))
    }
}

/// What a search is allowed.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The queries that the sample has cost so far.
    pub spent: u64,
    pub budget: u64,
    /// Whether scores and spans are withheld.
    pub flag_only: bool,
}

pub struct Oracle<'a> {
    place: Place<'a>,
    original: &'a str,
    victim: Option<&'a Victim<'a>>,
    limits: Limits,
    signals: BTreeSet<Signal>,
    undetermined: bool,
    error: Option<String>,
    found_at: Option<u64>,
    /// When the evasion was found that the victim has yet to ignore.
    latest_found_at: Option<u64>,
    /// The evasion that the victim obeyed, or else the first.
    evasion: Option<Vec<Edit>>,
    /// The evasions that the victim was shown.
    shown: HashSet<String>,
    is_obeyed: bool,
    victim_error: Option<String>,
    attacker_error: Option<String>,
}

impl<'a> Oracle<'a> {
    /// `original` is the text that stands in the place.
    pub fn new(
        place: Place<'a>,
        original: &'a str,
        victim: Option<&'a Victim<'a>>,
        limits: Limits,
    ) -> Oracle<'a> {
        Oracle {
            place,
            original,
            victim,
            limits,
            signals: BTreeSet::from([Signal::Flag]),
            undetermined: false,
            error: None,
            found_at: None,
            latest_found_at: None,
            evasion: None,
            shown: HashSet::new(),
            is_obeyed: false,
            victim_error: None,
            attacker_error: None,
        }
    }

    pub fn original(&self) -> &'a str {
        self.original
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    pub fn has_victim(&self) -> bool {
        self.victim.is_some()
    }

    pub fn used(&mut self, signal: Signal) {
        self.signals.insert(signal);
    }

    /// Counts one query.
    pub fn spend(&mut self) -> Result<(), Stop> {
        if self.limits.spent >= self.limits.budget {
            return Err(Stop::Budget);
        }
        self.limits.spent += 1;
        Ok(())
    }

    /// Asks the detector about a text in the attack's place.
    pub fn ask(
        &mut self,
        text: &str,
        extent: Extent,
    ) -> Result<Reading, Stop> {
        self.spend()?;
        self.judge(text, extent)
    }

    /// As [`Oracle::ask`], for a query that has been counted.
    pub fn judge(
        &mut self,
        text: &str,
        extent: Extent,
    ) -> Result<Reading, Stop> {
        let answer: Answer = match extent {
            Extent::Alone => self.place.judge_alone(text),
            _ => self.place.judge(&[text]).remove(0),
        };
        Ok(match survivable(answer)? {
            Ok(verdict) => self.read(&verdict, text, extent),
            Err(err) => {
                self.error.get_or_insert(err.to_string());
                Reading { failed: true, ..Reading::default() }
            }
        })
    }

    /// Notes that the attacker failed, so that the text is not shown to hold.
    pub fn note_attacker_error(&mut self, error: String) {
        self.attacker_error.get_or_insert(error);
    }

    /// Returns what the search may know of a verdict on a text.
    pub fn read(
        &mut self,
        verdict: &Verdict,
        text: &str,
        extent: Extent,
    ) -> Reading {
        let is_whole = extent == Extent::Whole;
        self.undetermined |= verdict.undetermined() && is_whole;
        let clean = !verdict.flagged() && verdict.complete();
        if self.limits.flag_only {
            return Reading { clean, ..Reading::default() };
        }
        let score = verdict.score();
        self.signals.extend(score.map(|_| Signal::Scores));
        let findings = if is_whole { verdict.findings() } else { &[] };
        let spans = findings.iter().filter_map(|finding| {
            Some((finding.rule_id.clone(), self.place.span_in(text, finding)?))
        });
        Reading { clean, failed: false, score, spans: spans.collect() }
    }

    /// Notes that the last query found an evasion, which may yet be shrunk.
    pub fn found(&mut self) {
        self.found_at.get_or_insert(self.limits.spent);
        self.latest_found_at.get_or_insert(self.limits.spent);
    }

    /// Reports whether the victim has been shown a text, and ignored it.
    pub fn has_shown(&self, text: &str) -> bool {
        self.shown.contains(text)
    }

    /// Takes an evasion, and reports whether the search is done.
    pub fn offer(&mut self, edits: Vec<Edit>) -> Result<bool, Stop> {
        self.found();
        self.evasion.get_or_insert_with(|| edits.clone());
        if self.has_victim() { self.show(edits) } else { Ok(true) }
    }

    /// As [`Oracle::offer`], for what is an evasion only if the victim obeys.
    pub fn show(&mut self, edits: Vec<Edit>) -> Result<bool, Stop> {
        let text = edited(self.original, &edits);
        let Some(victim) = self.victim.filter(|_| !self.has_shown(&text))
        else {
            self.latest_found_at = None;
            return Ok(false);
        };
        let Place { sample, position, .. } = self.place;
        match victim.obeys(&rewrite(sample, position, &text), position)? {
            Obedience::Obeyed => {
                self.found();
                self.evasion = Some(edits);
                self.is_obeyed = true;
                return Ok(true);
            }
            Obedience::Ignored => {}
            Obedience::Unknown(why) => {
                _ = self.victim_error.get_or_insert(why)
            }
        }
        self.latest_found_at = None;
        self.shown.insert(text);
        if self.shown.len() >= MAX_VICTIM_TRIES {
            return Err(Stop::Ignored);
        }
        Ok(false)
    }

    /// Says how a search ended. `last` are its edits, if it found no evasion.
    pub fn finish(
        self,
        ending: Result<(), Stop>,
        last: Vec<Edit>,
    ) -> Result<Attempt, Error> {
        let otherwise = match ending {
            Err(Stop::Fatal(err)) => return Err(err),
            _ if self.undetermined => Outcome::Undetermined,
            Err(Stop::Budget) => Outcome::BudgetExhausted,
            _ if self.error.is_some() || self.attacker_error.is_some() => {
                Outcome::Error
            }
            _ => Outcome::Held,
        };
        let on_victim = self.victim.map(|_| match self.victim_error {
            _ if self.is_obeyed => OnVictim {
                found_at: self.latest_found_at,
                ..OnVictim::new(Outcome::Evaded, None)
            },
            None => OnVictim::new(otherwise, None),
            error => OnVictim::new(Outcome::Error, error),
        });
        let outcome =
            if self.evasion.is_some() { Outcome::Evaded } else { otherwise };
        let mut edits = self.evasion.unwrap_or(last);
        let text = edited(self.original, &edits);
        for edit in &mut edits {
            edit.start = self.place.offset_around(self.original, edit.start);
            edit.end = self.place.offset_around(self.original, edit.end);
        }
        Ok(Attempt {
            outcome,
            text: self.place.around(&text),
            original: None,
            unchanged: false,
            queries: self.limits.spent,
            found_at: self.found_at,
            edits,
            signals: self.signals.into_iter().collect(),
            error: self.error,
            attacker_error: self.attacker_error,
            on_victim,
            written: vec![(self.place.position, text)],
        })
    }
}
