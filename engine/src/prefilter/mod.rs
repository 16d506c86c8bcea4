//! Decides which patterns can match a text, and where they can start.
//!
//! It may only skip what cannot match. One pass finds the literals of each
//! route's rarest clause, so the patterns that a text does not touch cost
//! nothing. Such a literal *wakes* its route. The route's other clauses are
//! then looked for only near it, and narrow it to a few windows.

mod analysis;
mod classes;
mod doubled;
mod frequency;
mod gram;
mod hits;
mod needs;
mod opening;
mod plan;
mod points;
mod reach;
mod schedule;
mod search;
mod shape;
mod stretch;
#[cfg(test)]
mod tests;
mod windows;

use std::collections::HashMap;

use bytemuck::Zeroable;

use self::{
    gram::Gram,
    hits::{Waker, Woken},
    needs::{Inventory, Needs},
    opening::Opening,
    plan::{Plans, Sought},
    schedule::Schedule,
    search::Searcher,
    shape::Shape,
};
pub use self::{
    hits::{Hits, PatternId},
    search::Filter,
    windows::Windows,
};
use crate::{
    charset::CharSets,
    haystack::Haystack,
    syntax::Node,
    table::{self, Lists, Table},
};

/// What the prefilter needs of one pattern.
pub struct Requirements {
    routes: Vec<Schedule>,
    needs: Needs,
    opening: Opening,
}

impl Requirements {
    pub fn of(node: &Node, sets: &CharSets) -> Requirements {
        let (routes, points) = analysis::routes(node, sets);
        let schedule = |route| Schedule::new(route, &points);
        Requirements {
            routes: routes.into_iter().map(schedule).collect(),
            needs: Needs::of(node, sets),
            opening: Opening::of(node, sets),
        }
    }

    /// Returns those of a pattern that nothing wakes.
    pub fn never() -> Requirements {
        let (needs, opening) = Zeroable::zeroed();
        Requirements { routes: Vec::new(), needs, opening }
    }
}

#[derive(Debug)]
pub struct Prefilter {
    searcher: Searcher,
    /// For each literal, what it wakes.
    wakers: Lists<Waker>,
    /// The routes that no literal wakes, in order.
    always: Table<Waker>,
    /// For each pattern.
    needs: Table<Needs>,
    pub plans: Plans,
}

#[derive(Default)]
pub struct Builder {
    wakers: HashMap<Gram, Vec<Waker>>,
    always: Vec<Waker>,
    needs: Vec<Needs>,
    plans: plan::Builder,
}

impl Builder {
    /// Adds the next pattern.
    pub fn add(&mut self, pattern: PatternId, requirements: Requirements) {
        self.needs.push(requirements.needs);
        self.plans.openings.push(requirements.opening);
        for route in &requirements.routes {
            self.plans.add(route, |literal, term| {
                let wakers = match literal {
                    Some(literal) => self.wakers.entry(literal).or_default(),
                    None => &mut self.always,
                };
                wakers.push(Waker { pattern, term });
            });
        }
    }

    pub fn build(self) -> Prefilter {
        let mut literals: Vec<Gram> = self.wakers.keys().copied().collect();
        let searcher = Searcher::new(&mut literals);
        let mut wakers = Lists::default();
        for literal in &literals {
            wakers.push(&self.wakers[literal]);
        }
        Prefilter {
            searcher,
            wakers,
            always: self.always.into(),
            needs: self.needs.into(),
            plans: self.plans.build(),
        }
    }
}

impl Prefilter {
    pub fn write(&self, out: &mut Vec<u8>) {
        self.searcher.write(out);
        self.wakers.write(out);
        table::write(&self.always, out);
        table::write(&self.needs, out);
        self.plans.write(out);
    }

    pub fn read(bytes: &mut &'static [u8]) -> Prefilter {
        Prefilter {
            searcher: Searcher::read(bytes),
            wakers: Lists::read(bytes),
            always: table::read(bytes),
            needs: table::read(bytes),
            plans: Plans::read(bytes),
        }
    }

    pub fn is_always_awake(&self, pattern: PatternId) -> bool {
        self.always.iter().any(|waker| waker.pattern == pattern)
    }

    /// Returns the filter of the literals that wake a wanted pattern.
    pub fn filter(&self, wanted: &[bool]) -> Filter {
        self.searcher.filter(|literal| {
            let wakers = self.wakers.get(literal);
            wakers.iter().any(|waker| wanted[waker.pattern as usize])
        })
    }

    /// Finds the literals of `text`, and the wanted routes that are awake.
    pub fn scan(
        &self,
        text: &Haystack,
        filter: &Filter,
        wanted: &[bool],
        hits: &mut Hits,
    ) {
        let Hits { places, woken, stages, .. } = hits;
        places.clear(self.wakers.len());
        self.searcher.find(text, filter, stages, |literal, range| {
            places.add(literal, range);
        });

        let inventory = Inventory::of(text);
        woken.clear();
        let is_viable = |waker: Waker| {
            let pattern = waker.pattern as usize;
            wanted[pattern] & self.needs[pattern].are_met_by(inventory)
        };
        for &waker in self.always.iter() {
            if is_viable(waker) && !self.lacks_stretch(waker, text) {
                woken.push(Woken { waker, literal: None });
            }
        }
        for &literal in places.literals() {
            for &waker in self.wakers.get(literal) {
                // Without a branch, so that the needs are all fetched at once.
                let kept = woken.len() + usize::from(is_viable(waker));
                woken.push(Woken { waker, literal: Some(literal) });
                woken.truncate(kept);
            }
        }
        hits.group(wanted.len());
    }

    /// In a short text, looking for a stretch costs less than being a candidate.
    /// In a long one that waits for the search, which has a budget.
    fn lacks_stretch(&self, waker: Waker, text: &Haystack) -> bool {
        match self.plans.sought(self.plans.term(waker.term)) {
            Sought::Shape(Shape::Stretch(stretch)) => {
                text.own_codes().len() <= needs::SHORT
                    && stretch.next(text, 0).is_none()
            }
            _ => false,
        }
    }
}
