//! Compiled patterns, and the search for them in one text.

use std::{
    ops::Range,
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    budget::{Budget, Exhausted},
    charset::CharSets,
    haystack::Haystack,
    prefilter::{Filter, Hits, PatternId, Prefilter, Windows},
    program::Program,
    table::{Lists, Packed},
    vm::{self, Matcher},
};

/// Compiled patterns. Immutable, and shared by all threads.
#[derive(Clone, Debug)]
pub struct Engine {
    pub(crate) tables: Arc<Tables>,
    /// For each pattern, whether it can be a candidate.
    wanted: Vec<bool>,
    /// Made for the first text, from the literals of the wanted patterns.
    filter: OnceLock<Arc<Filter>>,
}

#[derive(Debug)]
pub struct Tables {
    pub sets: CharSets,
    pub prefilter: Prefilter,
    pub programs: Packed<Program>,
}

/// The buffers of one thread, which serve any engine.
#[derive(Debug, Default)]
pub struct Scratch {
    pub(crate) text: Haystack,
    hits: Hits,
    pub(crate) cache: vm::Cache,
    windows: Windows,
}

impl Engine {
    pub(crate) fn new(tables: Tables) -> Engine {
        let wanted = vec![true; tables.programs.bytes.len()];
        Engine { tables: Arc::new(tables), wanted, filter: OnceLock::new() }
    }

    /// Returns an engine that looks for these patterns alone, and is the faster
    /// for it. They keep their numbers, and their tables are shared.
    ///
    /// # Panics
    ///
    /// Panics on a number that no pattern has.
    pub fn only(
        &self,
        patterns: impl IntoIterator<Item = PatternId>,
    ) -> Engine {
        let mut wanted = vec![false; self.wanted.len()];
        for pattern in patterns {
            wanted[pattern as usize] = self.wanted[pattern as usize];
        }
        Engine { tables: self.tables.clone(), wanted, filter: OnceLock::new() }
    }

    /// Reports whether no literal can rule a pattern out, so that it is a
    /// candidate in every text that has the characters for it.
    pub fn is_always_candidate(&self, pattern: PatternId) -> bool {
        self.tables.prefilter.is_always_awake(pattern)
    }

    /// Returns bytes that only this same build can read back, on a processor
    /// with the same byte order.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.tables.sets.write(&mut out);
        self.tables.prefilter.write(&mut out);
        self.tables.programs.bytes.write(&mut out);
        out.extend(self.wanted.iter().map(|&is_wanted| u8::from(is_wanted)));
        out
    }

    /// Loads what [`Engine::to_bytes`] wrote. The bytes are used in place if
    /// their address is a multiple of eight, and are otherwise copied.
    ///
    /// # Panics
    ///
    /// May panic, now or in a later search, on any other bytes.
    pub fn from_bytes(mut bytes: &'static [u8]) -> Engine {
        let tables = Tables {
            sets: CharSets::read(&mut bytes),
            prefilter: Prefilter::read(&mut bytes),
            programs: Packed::new(Lists::read(&mut bytes)),
        };
        let wanted = bytes.iter().map(|&byte| byte != 0).collect();
        Engine { wanted, ..Engine::new(tables) }
    }

    /// Prefilters a text of at most [`MAX_LEN`](crate::MAX_LEN) bytes.
    pub fn scan<'a>(
        &'a self,
        text: &'a str,
        scratch: &'a mut Scratch,
    ) -> Scan<'a> {
        let prefilter = &self.tables.prefilter;
        let filter =
            self.filter.get_or_init(|| prefilter.filter(&self.wanted).into());
        scratch.text.load(text);
        prefilter.scan(&scratch.text, filter, &self.wanted, &mut scratch.hits);
        Scan { tables: &self.tables, text, scratch }
    }
}

/// As [`Engine::to_bytes`].
impl Serialize for Engine {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.to_bytes().serialize(out)
    }
}

/// As [`Engine::from_bytes`], on bytes that are never freed.
impl<'de> Deserialize<'de> for Engine {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Engine, D::Error> {
        Ok(Engine::from_bytes(Vec::deserialize(from)?.leak()))
    }
}

/// A text that has been prefiltered.
pub struct Scan<'a> {
    tables: &'a Tables,
    text: &'a str,
    scratch: &'a mut Scratch,
}

impl Scan<'_> {
    /// Returns, in ascending order, the patterns that were not ruled out.
    pub fn candidates(&self) -> impl Iterator<Item = PatternId> {
        self.scratch.hits.patterns().iter().copied()
    }

    /// Returns the byte range of a pattern's leftmost match.
    pub fn find(
        &mut self,
        pattern: PatternId,
        budget: &mut Budget,
    ) -> Result<Option<Range<usize>>, Exhausted> {
        let Tables { sets, prefilter, programs } = self.tables;
        let Scratch { text, hits, cache, windows } = &mut *self.scratch;
        let woken = hits.woken(pattern);
        if woken.is_empty() {
            return Ok(None);
        }
        budget.next_condition()?;
        let plans = &prefilter.plans;
        let windows = windows.of(plans, woken, hits, text, budget)?;
        if windows.is_empty() {
            return Ok(None);
        }
        let opening = plans.opening(pattern);
        let mut symbols = opening.starts(windows, text).peekable();
        if symbols.peek().is_none() {
            return Ok(None);
        }
        let program = programs.get(pattern);
        let mut matcher = Matcher::new(program, sets, text, budget, cache);
        let found = matcher.find(symbols.flat_map(|at| text.positions(at)))?;
        let offset = |position| text.offset(self.text, position);
        Ok(found.map(|found| offset(found.start)..offset(found.end)))
    }
}
