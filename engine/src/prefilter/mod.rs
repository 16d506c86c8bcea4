//! Decides which patterns can match a text, and where they can start.
//!
//! It may only skip what cannot match. One pass finds the literals of each
//! route's rarest clause, so the patterns that a text does not touch cost
//! nothing. Such a literal *wakes* its route. The route's other clauses are
//! then looked for only near it, and narrow it to a few windows.

mod analysis;
mod classes;
mod frequency;
mod gram;
mod hits;
mod needs;
mod opening;
mod plan;
mod reach;
mod search;
mod stretch;
mod windows;

use std::collections::HashMap;

use self::{
    gram::Gram,
    hits::{Waker, Woken},
    needs::{Inventory, Needs},
    plan::Plan,
    search::Searcher,
};
pub use self::{
    hits::{Hits, PatternId},
    plan::Requirements,
    search::Filter,
    windows::Windows,
};
use crate::{
    haystack::Haystack,
    table::{self, Lists, Packed, Table},
};

#[derive(Debug)]
pub struct Prefilter {
    searcher: Searcher,
    /// For each literal, what it wakes.
    wakers: Lists<Waker>,
    /// The routes without a clause, in order.
    always: Table<Waker>,
    /// For each pattern.
    needs: Table<Needs>,
    plans: Packed<Plan>,
}

#[derive(Default)]
pub struct Builder {
    wakers: HashMap<Gram, Vec<Waker>>,
    always: Vec<Waker>,
    needs: Vec<Needs>,
    plans: Lists<u8>,
}

impl Builder {
    /// Adds the next pattern.
    pub fn add(&mut self, pattern: PatternId, requirements: Requirements) {
        self.plans.push(&requirements.plan);
        self.needs.push(requirements.needs);
        for (term, literals) in (0..).zip(requirements.waking_terms) {
            let waker = Waker { pattern, term };
            match literals {
                Some(literals) => {
                    for literal in literals {
                        self.wakers.entry(literal).or_default().push(waker);
                    }
                }
                None => self.always.push(waker),
            }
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
            plans: Packed::new(self.plans),
        }
    }
}

impl Prefilter {
    pub fn write(&self, out: &mut Vec<u8>) {
        self.searcher.write(out);
        self.wakers.write(out);
        table::write(&self.always, out);
        table::write(&self.needs, out);
        self.plans.bytes.write(out);
    }

    pub fn read(bytes: &mut &'static [u8]) -> Prefilter {
        Prefilter {
            searcher: Searcher::read(bytes),
            wakers: Lists::read(bytes),
            always: table::read(bytes),
            needs: table::read(bytes),
            plans: Packed::new(Lists::read(bytes)),
        }
    }

    pub fn plan(&self, pattern: PatternId) -> &Plan {
        self.plans.get(pattern)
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
        let mut wake = |wakers: &[Waker], literal| {
            for &waker in wakers {
                let pattern = waker.pattern as usize;
                if wanted[pattern] & self.needs[pattern].are_met_by(inventory)
                {
                    woken.push(Woken { waker, literal });
                }
            }
        };
        wake(&self.always, None);
        for &literal in places.literals() {
            wake(self.wakers.get(literal), Some(literal));
        }
        hits.group(wanted.len());
    }
}
