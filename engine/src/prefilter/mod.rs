//! Decides which patterns can match a text, and where they can start.
//!
//! It may only skip what cannot match. One pass finds all the literals. Each
//! literal found ticks off the clauses that hold it, so the patterns that a
//! text does not touch cost nothing. A route with every clause ticked is a
//! candidate, and its literals' places narrow it to a few windows.

mod analysis;
mod gram;
mod hits;
mod opening;
mod reach;
mod search;
mod windows;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use self::{
    analysis::MAX_CLAUSES,
    gram::Gram,
    hits::{CROWD, MANY},
    search::{LiteralId, Searcher},
};
pub use self::{
    hits::Hits,
    opening::Opening,
    windows::{Route, Windows},
};
use crate::{charset::CharSets, haystack::Haystack, syntax::Node};

/// A pattern's number: how many were added before it, refused ones included.
pub type PatternId = u32;

/// One route of one pattern.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Candidate {
    pub pattern: PatternId,
    /// Its place among the pattern's routes.
    pub route: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Prefilter {
    searcher: Searcher,
    /// Every route, in the order of the patterns.
    routes: Vec<Candidate>,
    /// For each route, one bit per clause.
    needs: Vec<u8>,
    /// The routes without a clause.
    always: Vec<u32>,
    /// Each literal's clauses, as `route * MAX_CLAUSES + clause`.
    uses: Vec<u32>,
    /// Where each literal starts in `uses`, and then the end.
    use_starts: Vec<u32>,
}

#[derive(Default)]
pub struct Builder {
    ids: HashMap<Gram, LiteralId>,
    literals: Vec<Gram>,
    uses: Vec<Vec<u32>>,
    routes: Vec<Candidate>,
    needs: Vec<u8>,
}

impl Builder {
    /// Adds the next pattern, and returns its routes.
    pub fn add(
        &mut self,
        pattern: PatternId,
        node: &Node,
        sets: &CharSets,
    ) -> Vec<Route> {
        let routes = (0..).zip(analysis::routes(node, sets));
        let add = |(route, found): (u32, analysis::Route<Gram>)| {
            let first_clause = self.routes.len() * MAX_CLAUSES;
            self.routes.push(Candidate { pattern, route });
            self.needs.push((1 << found.clauses.len()) - 1);
            found.map(|clause, gram| self.literal(gram, first_clause + clause))
        };
        routes.map(add).collect()
    }

    fn literal(&mut self, gram: Gram, clause: usize) -> LiteralId {
        let id = *self.ids.entry(gram).or_insert_with(|| {
            self.literals.push(gram);
            self.uses.push(Vec::new());
            self.literals.len() as LiteralId - 1
        });
        self.uses[id as usize].push(clause as u32);
        id
    }

    pub fn build(self) -> Prefilter {
        let mut use_starts = vec![0];
        for uses in &self.uses {
            use_starts
                .push(use_starts[use_starts.len() - 1] + uses.len() as u32);
        }
        let always = (0..).zip(&self.needs).filter(|(_, needs)| **needs == 0);
        Prefilter {
            searcher: Searcher::new(&self.literals),
            routes: self.routes,
            always: always.map(|(route, _)| route).collect(),
            needs: self.needs,
            uses: self.uses.concat(),
            use_starts,
        }
    }
}

impl Prefilter {
    /// Finds the literals of `text`, and lists the routes that are possible
    /// in the order of their patterns.
    pub fn scan(&self, text: &Haystack, hits: &mut Hits) -> Vec<Candidate> {
        let Hits { tallies, chain, found, missing, ready, stages } = hits;
        found.drain(..).for_each(|id| tallies[id as usize] = (0, 0));
        tallies.resize(tallies.len().max(self.use_starts.len()), (0, 0));
        chain.clear();
        self.searcher.find(text, stages, |id, place| {
            let (count, link) = &mut tallies[id as usize];
            if *count == 0 {
                found.push(id);
            } else if *count >= MANY
                && place - chain[*link as usize].0 <= CROWD
            {
                return;
            }
            chain.push((place, *link));
            *count += 1;
            *link = chain.len() as u32 - 1;
        });

        missing.clone_from(&self.needs);
        ready.clone_from(&self.always);
        for &id in &*found {
            let uses = self.use_starts[id as usize] as usize
                ..self.use_starts[id as usize + 1] as usize;
            for &clause in &self.uses[uses] {
                let route = clause as usize / MAX_CLAUSES;
                let bit = 1 << (clause as usize % MAX_CLAUSES);
                if missing[route] == bit {
                    ready.push(route as u32);
                }
                missing[route] &= !bit;
            }
        }
        ready.sort_unstable();
        ready.iter().map(|&route| self.routes[route as usize]).collect()
    }
}
