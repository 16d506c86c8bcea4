//! Decides which patterns can match a text, and where they can start.
//!
//! It may only skip what cannot match. One pass finds all the literals. Each
//! literal found ticks off the clauses that hold it, so the patterns that a
//! text does not touch cost nothing. A route with every clause ticked is a
//! candidate, and its literals' places narrow it to a few windows.

mod analysis;
mod gram;
mod reach;
mod search;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use self::{
    analysis::{Clause, MAX_CLAUSES, Stretch},
    gram::Gram,
    reach::Window,
    search::{LiteralId, Searcher},
};
use super::{
    PatternId, alphabet::Mask, charset::CharSets, haystack::Haystack,
    syntax::Node,
};

pub type Route = analysis::Route<LiteralId>;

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

/// Where the literals are in one text. Its buffers serve any prefilter.
#[derive(Debug, Default)]
pub struct Hits {
    /// For each literal, how often it was found and its last link in `chain`.
    tallies: Vec<(u32, u32)>,
    /// A place, and the link of the same literal's previous place.
    chain: Vec<(u32, u32)>,
    found: Vec<LiteralId>,
    /// For each route, the clauses that it still needs.
    missing: Vec<u8>,
    ready: Vec<u32>,
    places: Vec<u32>,
}

impl Prefilter {
    /// Finds the literals of `text`, and lists the routes that are possible
    /// in the order of their patterns.
    pub fn scan(&self, text: &Haystack, hits: &mut Hits) -> Vec<Candidate> {
        let Hits { tallies, chain, found, missing, ready, .. } = hits;
        found.drain(..).for_each(|id| tallies[id as usize] = (0, 0));
        tallies.resize(tallies.len().max(self.use_starts.len()), (0, 0));
        chain.clear();
        self.searcher.find(text, |id, place| {
            let (count, link) = &mut tallies[id as usize];
            if *count == 0 {
                found.push(id);
            }
            chain.push((place, *link));
            (*count, *link) = (*count + 1, chain.len() as u32 - 1);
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

impl Hits {
    /// Adds the windows in which a match that takes `route` can start, and
    /// returns the work done, in steps.
    pub fn windows(
        &mut self,
        route: &Route,
        text: &Haystack,
        out: &mut Vec<Window>,
    ) -> u32 {
        let range = text.symbol_range();
        let (floor, symbols) = (range.start as u32, &text.symbols[..]);
        let rarest = match &route.clauses[..] {
            [only] => Some(only),
            clauses => clauses.iter().min_by_key(|c| self.count(c)),
        };
        if let Some(clause) = rarest {
            let mut steps = 0;
            for term in &clause.terms {
                self.gather(&term.literals);
                term.reach.windows(&self.places, symbols, floor, out);
                steps += self.places.len() as u32;
            }
            steps
        } else if let Some(stretch) = &route.stretch {
            self.places.clear();
            stretch_places(stretch, text, &mut self.places);
            stretch.reach.windows(&self.places, symbols, floor, out);
            range.len() as u32 / stretch.len / 4 + self.places.len() as u32
        } else {
            out.push((floor, range.end as u32));
            0
        }
    }

    fn count(&self, clause: &Clause<LiteralId>) -> u32 {
        let literals = clause.terms.iter().flat_map(|term| &term.literals);
        literals.map(|&id| self.tallies[id as usize].0).sum()
    }

    /// Fills `places` with those of the literals, in ascending order.
    fn gather(&mut self, literals: &[LiteralId]) {
        self.places.clear();
        for &id in literals {
            let (count, mut link) = self.tallies[id as usize];
            for _ in 0..count {
                let place;
                (place, link) = self.chain[link as usize];
                self.places.push(place);
            }
        }
        // A merge sort, which makes short work of a few descending runs.
        self.places.sort();
    }
}

/// Lists every place at which a stretch starts.
fn stretch_places(stretch: &Stretch, text: &Haystack, out: &mut Vec<u32>) {
    if !stretch.symbols.meets(Mask::ASCII.union(text.wide_symbols)) {
        return;
    }
    let (range, len) = (text.symbol_range(), stretch.len as usize);
    let outside = |&symbol: &u8| !stretch.symbols.has(symbol);
    let mut start = range.start;
    while start + len <= range.end {
        // Probe from the far end: one miss there rules out `len` starts.
        match text.symbols[start..start + len].iter().rposition(outside) {
            Some(miss) => start += miss + 1,
            None => {
                let rest = &text.symbols[start + len..range.end];
                let more = rest.iter().position(outside).unwrap_or(rest.len());
                out.extend(start as u32..=(start + more) as u32);
                start += len + more + 1;
            }
        }
    }
}

/// Sorts windows and joins those that touch.
pub fn merge(windows: &mut Vec<Window>) {
    windows.sort();
    windows.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1 + 1;
        if touches {
            kept.1 = kept.1.max(next.1);
        }
        touches
    });
}
