//! Narrows a route to the places where its match can start.

use super::{
    hits::{Hits, Woken},
    plan::{Plans, Sought, Term},
    reach::Window,
    shape::{self, Shape},
};
use crate::{
    budget::{Budget, Exhausted},
    haystack::Haystack,
};

/// What it costs to look at a window at all, in steps.
const WINDOW_STEPS: u32 = 4;
/// How many symbols are sifted in a step.
const SYMBOLS_PER_STEP: u32 = 16;

/// The windows of one pattern, and the buffers that finding them takes.
#[derive(Debug, Default)]
pub struct Windows {
    all: Vec<Window>,
    /// Those that every clause so far allows, and those of the next clause.
    route: Vec<Window>,
    clause: Vec<Window>,
    /// Where a term could be, and where it is.
    regions: Vec<Window>,
    found: Vec<Window>,
}

impl Windows {
    /// Returns the windows of a pattern's woken routes, apart and in order.
    pub fn of(
        &mut self,
        plans: &Plans,
        woken: &[Woken],
        hits: &Hits,
        text: &Haystack,
        budget: &mut Budget,
    ) -> Result<&[Window], Exhausted> {
        let term_of = |woken: &Woken| plans.term(woken.waker.term);
        let share_a_route =
            |a: &Woken, b: &Woken| term_of(a).route_end > b.waker.term;
        self.all.clear();
        self.clause.clear();
        for woken in woken.chunk_by(share_a_route) {
            self.route.clear();
            for woken in woken.chunk_by(|a, b| a.waker == b.waker) {
                let term = term_of(&woken[0]);
                budget
                    .spend(self.find_first(plans, term, woken, hits, text))?;
                plans.reach(term).windows(&self.found, text, &mut self.route);
            }
            merge(&mut self.route);

            let Term { clause_end, route_end, .. } = *term_of(&woken[0]);
            for id in clause_end..route_end {
                if self.route.is_empty() {
                    break;
                }
                let term = plans.term(id);
                if let Sought::Known = plans.sought(term) {
                    budget.spend(self.move_back(plans, term, text))?;
                    continue;
                }
                self.allow(plans, term, text, budget)?;
                if term.clause_end == id + 1 {
                    self.keep_allowed();
                }
            }
            if !self.route.is_empty() {
                self.all.extend_from_slice(&self.route);
            }
        }
        if !self.all.is_empty() {
            merge(&mut self.all);
            budget.spend(steps_to_sift(&self.all))?;
        }
        Ok(&self.all)
    }

    /// Finds the places of a term that a route starts from, in the whole text.
    /// Returns the steps taken.
    fn find_first(
        &mut self,
        plans: &Plans,
        term: &Term,
        woken: &[Woken],
        hits: &Hits,
        text: &Haystack,
    ) -> u32 {
        self.found.clear();
        let mut steps = 0;
        if let Sought::Shape(shape) = plans.sought(term) {
            let range = text.symbol_range();
            let whole = (range.start as u32, range.end as u32);
            shape.find(&[whole], text, &mut self.found);
            if let Shape::Stretch(_) = shape {
                steps = text.last_position() / SYMBOLS_PER_STEP / 4;
            }
        } else {
            for literal in woken.iter().filter_map(|woken| woken.literal) {
                hits.places.append(literal, &mut self.found);
            }
        }
        let count = self.found.len() as u32;
        if woken.len() > 1 {
            merge(&mut self.found);
        }
        count.saturating_mul(WINDOW_STEPS).saturating_add(steps)
    }

    /// Makes the route's windows those of an earlier point of the pattern.
    /// Returns the steps taken.
    fn move_back(
        &mut self,
        plans: &Plans,
        term: &Term,
        text: &Haystack,
    ) -> u32 {
        std::mem::swap(&mut self.route, &mut self.found);
        self.route.clear();
        plans.reach(term).windows(&self.found, text, &mut self.route);
        merge(&mut self.route);
        self.found.len() as u32
    }

    /// Looks for one term of a further clause near the route's windows, and
    /// notes the windows that it allows.
    fn allow(
        &mut self,
        plans: &Plans,
        term: &Term,
        text: &Haystack,
        budget: &mut Budget,
    ) -> Result<(), Exhausted> {
        let Windows { route, clause, regions, found, .. } = self;
        let reach = plans.reach(term);
        reach.regions(route, text, regions);
        merge(regions);
        budget.spend(steps_to_sift(regions))?;
        found.clear();
        match plans.sought(term) {
            Sought::Sieve(sieve) => {
                shape::sift(regions, text, |at| text.passes(sieve, at), found);
            }
            Sought::Shape(shape) => shape.find(regions, text, found),
            Sought::Known => unreachable!("those are not looked for"),
        }
        if !found.is_empty() {
            reach.windows(found, text, clause);
        }
        Ok(())
    }

    /// Keeps of the route's windows what some term of the clause has allowed.
    fn keep_allowed(&mut self) {
        if self.clause.is_empty() {
            self.route.clear();
            return;
        }
        merge(&mut self.clause);
        intersect(&mut self.route, &self.clause);
        self.clause.clear();
    }
}

fn steps_to_sift(windows: &[Window]) -> u32 {
    let steps = |(first, last): &Window| {
        WINDOW_STEPS + (last - first) / SYMBOLS_PER_STEP
    };
    windows.iter().map(steps).sum()
}

/// Sorts windows, joins those that touch, and drops the empty ones.
#[inline]
fn merge(windows: &mut Vec<Window>) {
    match windows[..] {
        [] => {}
        [(first, last)] if first <= last => {}
        _ => merge_several(windows),
    }
}

fn merge_several(windows: &mut Vec<Window>) {
    windows.retain(|(first, last)| first <= last);
    // Being stable, this sort makes use of the runs that already ascend.
    windows.sort_by_key(|&(first, _)| first);
    windows.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1 + 1;
        if touches {
            kept.1 = kept.1.max(next.1);
        }
        touches
    });
}

/// Keeps what also lies in `others`. Both are merged.
fn intersect(windows: &mut Vec<Window>, others: &[Window]) {
    let count = windows.len();
    let mut i = 0;
    let mut j = 0;
    while i < count && j < others.len() {
        let a = windows[i];
        let b = others[j];
        if a.0.max(b.0) <= a.1.min(b.1) {
            windows.push((a.0.max(b.0), a.1.min(b.1)));
        }
        *(if a.1 < b.1 { &mut i } else { &mut j }) += 1;
    }
    windows.drain(..count);
}
