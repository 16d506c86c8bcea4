//! Compiles patterns into an [`Engine`].

use std::{num::NonZero, thread};

use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder, prelude::*};

use crate::{
    charset::CharSets,
    engine::{Engine, Tables},
    prefilter::{self, PatternId, Requirements},
    program::Program,
    syntax::{Node, Parsed},
    table::{Lists, Packed, pack},
};

/// How many patterns are compiled together. It bounds the memory of their trees.
const BATCH: usize = 256;
/// Fewer patterns than this do not repay a thread.
const SMALLEST_SHARE: usize = 16;
/// What a main thread has, as patterns nest.
const STACK: usize = 8 << 20;

/// Builds an [`Engine`].
#[derive(Default)]
pub struct Builder {
    sets: CharSets,
    prefilter: prefilter::Builder,
    programs: Lists<u8>,
}

struct Compiled {
    program: Vec<u8>,
    requirements: Requirements,
}

impl Compiled {
    fn new(node: &Node, sets: &CharSets) -> Result<Compiled, String> {
        let program = pack(&Program::compile(node, sets)?);
        Ok(Compiled { program, requirements: Requirements::of(node, sets) })
    }
}

impl Builder {
    /// Adds the next pattern. One that is refused keeps its number and is
    /// never a candidate.
    pub fn add(&mut self, pattern: &str) -> Result<(), String> {
        let node = Node::parse(pattern, &mut self.sets);
        self.push(node.and_then(|node| Compiled::new(&node, &self.sets)))
    }

    /// Does what [`Builder::add`] would do for each pattern, on at most so
    /// many threads, or one per core.
    pub fn add_all(
        &mut self,
        patterns: &[&str],
        threads: Option<NonZero<usize>>,
    ) -> Vec<Result<(), String>> {
        let threads = threads
            .or_else(|| thread::available_parallelism().ok())
            .map_or(1, NonZero::get)
            .min(patterns.len().min(BATCH).div_ceil(SMALLEST_SHARE));
        if threads > 1 {
            let pool = ThreadPoolBuilder::new()
                .num_threads(threads)
                .stack_size(STACK);
            let add = |pool: &ThreadPool| {
                pool.install(|| self.add_in_parallel(patterns))
            };
            // Where no thread can start, this one does the work.
            if let Ok(results) = pool.build_scoped(ThreadBuilder::run, add) {
                return results;
            }
        }
        patterns.iter().map(|pattern| self.add(pattern)).collect()
    }

    /// Sets of characters are numbered as they are met, so that step is serial.
    fn add_in_parallel(
        &mut self,
        patterns: &[&str],
    ) -> Vec<Result<(), String>> {
        let mut results = Vec::with_capacity(patterns.len());
        for batch in patterns.chunks(BATCH) {
            let parsed: Vec<_> =
                batch.par_iter().map(|pattern| Parsed::new(pattern)).collect();
            let nodes: Vec<_> = parsed
                .into_iter()
                .map(|parsed| parsed?.lower(&mut self.sets))
                .collect();
            let compiled: Vec<_> = nodes
                .par_iter()
                .map(|node| Compiled::new(node.as_ref()?, &self.sets))
                .collect();
            results.extend(compiled.into_iter().map(|one| self.push(one)));
        }
        results
    }

    fn push(
        &mut self,
        compiled: Result<Compiled, String>,
    ) -> Result<(), String> {
        let id = self.programs.len() as PatternId;
        match compiled {
            Ok(Compiled { program, requirements }) => {
                self.programs.push(&program);
                self.prefilter.add(id, requirements);
                Ok(())
            }
            Err(reason) => {
                self.programs.push(&[]);
                self.prefilter.add(id, Requirements::never());
                Err(reason)
            }
        }
    }

    /// Returns the engine of all the patterns that were added.
    pub fn build(self) -> Engine {
        Engine::new(Tables {
            sets: self.sets,
            prefilter: self.prefilter.build(),
            programs: Packed::new(self.programs),
        })
    }
}
