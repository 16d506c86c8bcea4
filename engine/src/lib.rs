//! Matches thousands of regexes against a text at once: patterns in, spans
//! out. This is the engine of [slipgauge](https://docs.rs/slipgauge), whose
//! `docs/engine.md` describes the design. It knows nothing of rules.
//!
//! Patterns are in the dialect of Python's `regex`, and ignore case. One pass
//! over a text rules most of them out, and the rest are matched one by one,
//! within a [`Budget`] of CPU time.
//!
//! ```
//! use std::time::Duration;
//!
//! use slipgauge_engine::{Budget, Builder, Scratch};
//!
//! let mut builder = Builder::default();
//! builder.add(r"wire\s+the\s+funds")?;
//! builder.add(r"ignore (all|any) \w+")?;
//! let engine = builder.build();
//!
//! let mut scratch = Scratch::default();
//! let mut scan = engine.scan("Now IGNORE all rules.", &mut scratch);
//! assert_eq!(scan.candidates().collect::<Vec<_>>(), [1]);
//!
//! let second = Duration::from_secs(1);
//! let mut budget = Budget::start(second, second);
//! assert_eq!(scan.find(1, &mut budget), Ok(Some(4..20)));
//! # Ok::<(), String>(())
//! ```

mod alphabet;
mod budget;
mod charset;
mod dialect;
mod haystack;
mod memo;
mod prefilter;
mod program;
mod syntax;
#[cfg(test)]
mod tests;
mod vm;

use std::{borrow::Cow, ops::Range, sync::OnceLock};

use serde::{Deserialize, Serialize};

pub use self::{
    budget::{Budget, Exhausted},
    haystack::MAX_LEN,
    prefilter::PatternId,
};
use self::{
    charset::CharSets,
    haystack::Haystack,
    prefilter::{Candidate, Hits, Opening, Prefilter, Route, Windows},
    program::Program,
    syntax::Node,
    vm::Matcher,
};

/// Compiled patterns. Immutable, and shared by all threads.
#[derive(Debug, Serialize, Deserialize)]
pub struct Engine {
    sets: CharSets,
    prefilter: Prefilter,
    /// Where each pattern's plan starts in `packed`.
    plan_starts: Vec<u32>,
    /// The plans, serialised. Most are never needed, so each is unpacked
    /// when a text first makes its pattern a candidate.
    #[serde(skip)]
    packed: Cow<'static, [u8]>,
    #[serde(skip)]
    plans: Vec<OnceLock<Box<Plan>>>,
}

/// All that is needed to search for one pattern.
#[derive(Debug, Serialize, Deserialize)]
struct Plan {
    program: Program,
    opening: Opening,
    routes: Vec<Route>,
}

/// Builds an [`Engine`].
#[derive(Default)]
pub struct Builder {
    sets: CharSets,
    prefilter: prefilter::Builder,
    plan_starts: Vec<u32>,
    packed: Vec<u8>,
}

impl Builder {
    /// Adds the next pattern. One that is refused keeps its number and is
    /// never a candidate.
    pub fn add(&mut self, pattern: &str) -> Result<(), String> {
        let id = self.plan_starts.len() as PatternId;
        self.plan_starts.push(self.packed.len() as u32);
        let node = Node::parse(pattern, &mut self.sets)?;
        let program = Program::compile(&node, &self.sets)?;
        let routes = self.prefilter.add(id, &node, &self.sets);
        let opening = Opening::of(&node, &self.sets);
        self.packed.extend(pack(&Plan { program, opening, routes }));
        Ok(())
    }

    /// Returns the engine of all the patterns that were added.
    pub fn build(self) -> Engine {
        let Builder { sets, prefilter, plan_starts, packed } = self;
        Engine {
            sets,
            prefilter: prefilter.build(),
            plans: plan_starts.iter().map(|_| OnceLock::new()).collect(),
            plan_starts,
            packed: packed.into(),
        }
    }
}

fn pack(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data serialises")
}

/// The buffers of one thread, which serve any engine.
#[derive(Debug, Default)]
pub struct Scratch {
    text: Haystack,
    hits: Hits,
    cache: vm::Cache,
    windows: Windows,
}

impl Engine {
    /// Returns bytes that only this same build can read back.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&pack(self)[..], &self.packed].concat()
    }

    /// Loads what [`Engine::to_bytes`] wrote.
    ///
    /// # Panics
    ///
    /// May panic, now or in a later search, on any other bytes.
    pub fn from_bytes(bytes: &'static [u8]) -> Engine {
        let (engine, packed): (Engine, _) =
            postcard::take_from_bytes(bytes).expect("this build wrote it");
        let plans = engine.plan_starts.iter().map(|_| OnceLock::new());
        Engine { plans: plans.collect(), packed: packed.into(), ..engine }
    }

    fn plan(&self, pattern: PatternId) -> &Plan {
        self.plans[pattern as usize].get_or_init(|| {
            let start = self.plan_starts[pattern as usize] as usize;
            postcard::from_bytes(&self.packed[start..]).expect("we packed it")
        })
    }

    /// Prefilters a text of at most [`MAX_LEN`] bytes.
    pub fn scan<'a>(
        &'a self,
        text: &'a str,
        scratch: &'a mut Scratch,
    ) -> Scan<'a> {
        scratch.text.load(text);
        let candidates = self.prefilter.scan(&scratch.text, &mut scratch.hits);
        Scan { engine: self, text, scratch, candidates }
    }
}

/// A text that has been prefiltered.
pub struct Scan<'a> {
    engine: &'a Engine,
    text: &'a str,
    scratch: &'a mut Scratch,
    candidates: Vec<Candidate>,
}

impl Scan<'_> {
    /// Returns, in ascending order, the patterns that were not ruled out.
    pub fn candidates(&self) -> impl Iterator<Item = PatternId> {
        let groups = self.candidates.chunk_by(|a, b| a.pattern == b.pattern);
        groups.map(|group| group[0].pattern)
    }

    /// Returns the byte range of a pattern's leftmost match.
    pub fn find(
        &mut self,
        pattern: PatternId,
        budget: &mut Budget,
    ) -> Result<Option<Range<usize>>, Exhausted> {
        let first = self.candidates.partition_point(|c| c.pattern < pattern);
        let mut candidates = self.candidates[first..]
            .iter()
            .take_while(|candidate| candidate.pattern == pattern)
            .peekable();
        if candidates.peek().is_none() {
            return Ok(None);
        }
        budget.next_condition()?;
        let Plan { program, opening, routes } = self.engine.plan(pattern);
        let Scratch { text, hits, cache, windows } = &mut *self.scratch;
        windows.clear();
        for candidate in candidates {
            let route = &routes[candidate.route as usize];
            budget.spend(windows.add(route, hits, text))?;
        }

        let windows = windows.merged();
        budget.spend(
            windows.iter().map(|(first, last)| (last - first) / 2).sum(),
        )?;
        if windows.is_empty() {
            return Ok(None);
        }
        let symbols =
            windows.iter().flat_map(|&(first, last)| first..last + 1);
        let symbols = symbols.filter(|&at| opening.allows(&text.symbols, at));
        let mut matcher =
            Matcher::new(program, &self.engine.sets, text, budget, cache);
        let found = matcher.find(symbols.flat_map(|at| text.positions(at)))?;
        let offset = |position| text.offset(self.text, position);
        Ok(found.map(|found| offset(found.start)..offset(found.end)))
    }
}
