//! Narrows a route to the places where its match can start.

use super::{
    analysis::Fallback,
    hits::{Hits, Woken},
    plan::{NearbyTerm, Plan},
    reach::{Reach, Window},
    stretch::Stretch,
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
        plan: &Plan,
        woken: &[Woken],
        hits: &Hits,
        text: &Haystack,
        budget: &mut Budget,
    ) -> Result<&[Window], Exhausted> {
        let route_of =
            |woken: &Woken| plan.waking_terms[woken.waker.term as usize].route;
        self.all.clear();
        self.clause.clear();
        for woken in woken.chunk_by(|a, b| route_of(a) == route_of(b)) {
            let route = &plan.routes[route_of(&woken[0]) as usize];
            self.route.clear();
            match &route.fallback {
                Fallback::Start => {
                    let start = text.symbol_range().start as u32;
                    self.route.push((start, start));
                }
                Fallback::Stretch(stretch) => {
                    budget.spend(self.before_stretches(stretch, text))?;
                }
                Fallback::None => {
                    budget.spend(self.before_hits(plan, woken, hits, text))?;
                }
            }
            merge(&mut self.route);
            for clause in &route.nearby {
                if self.route.is_empty() {
                    break;
                }
                for NearbyTerm { reach, sieve } in clause {
                    self.allow(reach, text, budget, |symbols| {
                        text.kernel.sift(sieve, symbols)
                    })?;
                }
                self.keep_allowed();
            }
            if let Some(classes) = &route.classes {
                self.allow(&classes.reach, text, budget, |symbols| {
                    classes.sift(text.kernel, symbols)
                })?;
                self.keep_allowed();
            }
            self.all.extend_from_slice(&self.route);
        }
        if self.all.is_empty() {
            return Ok(&[]);
        }
        merge(&mut self.all);
        budget.spend(steps_to_sift(&self.all))?;
        Ok(&self.all)
    }

    /// Starts a route with the windows of a stretch. Returns the steps taken.
    fn before_stretches(&mut self, stretch: &Stretch, text: &Haystack) -> u32 {
        self.found.clear();
        stretch.find(text, &mut self.found);
        stretch.reach.windows(&self.found, text, &mut self.route);
        text.codes.len() as u32 / SYMBOLS_PER_STEP / 2
            + self.found.len() as u32
    }

    /// Starts a route with the windows of the literals that woke it. Returns
    /// the steps taken.
    fn before_hits(
        &mut self,
        plan: &Plan,
        woken: &[Woken],
        hits: &Hits,
        text: &Haystack,
    ) -> u32 {
        let range = text.symbol_range();
        let end = range.end as u32;
        let mut steps = 0_u32;
        for woken in woken.chunk_by(|a, b| a.waker == b.waker) {
            self.found.clear();
            for woken in woken {
                match woken.literal {
                    Some(id) => hits.places.append(id, &mut self.found),
                    None => self.found.push((range.start as u32, end)),
                }
            }
            let count = self.found.len() as u32;
            steps = steps.saturating_add(count.saturating_mul(WINDOW_STEPS));
            merge(&mut self.found);
            let term = &plan.waking_terms[woken[0].waker.term as usize];
            term.reach.windows(&self.found, text, &mut self.route);
        }
        steps
    }

    /// Looks for one term of a further clause near the route's windows, and
    /// notes the windows that it allows.
    fn allow(
        &mut self,
        reach: &Reach,
        text: &Haystack,
        budget: &mut Budget,
        sift: impl Fn(&[u8]) -> u64,
    ) -> Result<(), Exhausted> {
        reach.regions(&self.route, text, &mut self.regions);
        merge(&mut self.regions);
        budget.spend(steps_to_sift(&self.regions))?;
        self.found.clear();
        for &region in &self.regions {
            for (first, passed) in text.sift(region, &sift) {
                // One range for all of a piece's places bounds the memory.
                if passed != 0 {
                    let last = first + passed.ilog2();
                    self.found.push((first + passed.trailing_zeros(), last));
                }
            }
        }
        if !self.found.is_empty() {
            reach.windows(&self.found, text, &mut self.clause);
        }
        Ok(())
    }

    /// Keeps of the route's windows what some term of the clause has allowed.
    fn keep_allowed(&mut self) {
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

/// Sorts windows and joins those that touch.
fn merge(windows: &mut Vec<Window>) {
    windows.retain(|(first, last)| first <= last);
    if windows.len() < 2 {
        return;
    }
    windows.sort();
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
