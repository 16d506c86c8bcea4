//! Compiles patterns into an [`Engine`].

use std::{num::NonZero, panic, thread};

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

    /// Does what [`Builder::add`] would do for each pattern, on all cores.
    pub fn add_all(&mut self, patterns: &[&str]) -> Vec<Result<(), String>> {
        let mut results = Vec::with_capacity(patterns.len());
        for batch in patterns.chunks(BATCH) {
            let parsed = in_parallel(batch, |pattern| Parsed::new(pattern));
            let nodes: Vec<_> = parsed
                .into_iter()
                .map(|parsed| parsed?.lower(&mut self.sets))
                .collect();
            let compiled = in_parallel(&nodes, |node| {
                Compiled::new(node.as_ref()?, &self.sets)
            });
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
                self.prefilter.add(id, Requirements::default());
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

/// Returns the results in the order of the items.
fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    /// What a main thread has, as patterns nest.
    const STACK: usize = 8 << 20;

    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let share = items.len().div_ceil(cores).max(SMALLEST_SHARE);
    let run = |part: &[T]| Vec::from_iter(part.iter().map(&work));
    let (first, rest) = items.split_at(share.min(items.len()));
    thread::scope(|scope| {
        let spawn = |part| {
            let thread = thread::Builder::new().stack_size(STACK);
            (part, thread.spawn_scoped(scope, move || run(part)))
        };
        let workers: Vec<_> = rest.chunks(share).map(spawn).collect();
        let mut results = run(first);
        for (part, worker) in workers {
            results.extend(match worker.map(|worker| worker.join()) {
                Ok(Ok(done)) => done,
                Ok(Err(cause)) => panic::resume_unwind(cause),
                Err(_no_thread) => run(part),
            });
        }
        results
    })
}
