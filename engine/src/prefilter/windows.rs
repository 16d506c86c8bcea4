//! Narrows a route to the places where its match can start.

use super::{
    super::{alphabet::Mask, haystack::Haystack},
    analysis::{self, Clause, Fallback, MAX_CLAUSES, Stretch},
    hits::Hits,
    reach::Window,
    search::LiteralId,
};

pub type Route = analysis::Route<LiteralId>;

/// A further clause is consulted only while the windows have this many
/// symbols for each of its hits. Below that, trying them is quicker.
const SYMBOLS_PER_HIT: u32 = 4;

/// The windows of one pattern, and the buffers that finding them takes.
#[derive(Debug, Default)]
pub struct Windows {
    all: Vec<Window>,
    /// Those that every clause so far allows, and those of the next clause.
    route: Vec<Window>,
    clause: Vec<Window>,
    places: Vec<u32>,
}

impl Windows {
    pub fn clear(&mut self) {
        self.all.clear();
    }

    /// Returns the windows of all the routes added, apart and in order.
    pub fn merged(&mut self) -> &[Window] {
        merge(&mut self.all);
        &self.all
    }

    /// Adds a route's windows, and returns the work done, in steps.
    pub fn add(&mut self, route: &Route, hits: &Hits, text: &Haystack) -> u32 {
        let range = text.symbol_range();
        let start = range.start as u32;
        let end = range.end as u32;
        match &route.fallback {
            Fallback::Start => self.all.push((start, start)),
            Fallback::Stretch(stretch) => {
                self.clause.clear();
                stretch_places(stretch, text, &mut self.clause);
                stretch.reach.windows(
                    self.clause.iter().copied(),
                    text,
                    &mut self.all,
                );
                return (end - start) / stretch.len / 4
                    + self.clause.len() as u32;
            }
            Fallback::None if route.clauses.is_empty() => {
                self.all.push((start, end))
            }
            Fallback::None => {
                return self.add_clauses(&route.clauses, hits, text);
            }
        }
        0
    }

    /// Intersects the clauses' windows, from the rarest in this text on.
    fn add_clauses(
        &mut self,
        clauses: &[Clause<LiteralId>],
        hits: &Hits,
        text: &Haystack,
    ) -> u32 {
        let mut order = [(0, 0); MAX_CLAUSES];
        let order = &mut order[..clauses.len()];
        for (index, clause) in clauses.iter().enumerate() {
            let literals = clause.terms.iter().flat_map(|term| &term.literals);
            order[index] =
                (literals.map(|&id| hits.count(id)).sum::<u32>(), index);
        }
        order.sort_unstable();

        let end = text.symbol_range().end as u32;
        let mut steps = 0;
        for (rank, &(count, index)) in order.iter().enumerate() {
            let width = || {
                self.route
                    .iter()
                    .map(|(first, last)| last - first + 1)
                    .sum::<u32>()
            };
            if rank > 0 && width() / SYMBOLS_PER_HIT < count {
                break;
            }
            self.clause.clear();
            for term in &clauses[index].terms {
                hits.places(&term.literals, &mut self.places);
                let slack = hits.slack(&term.literals);
                let found = self
                    .places
                    .iter()
                    .map(|&place| (place, (place + slack).min(end)));
                term.reach.windows(found, text, &mut self.clause);
            }
            merge(&mut self.clause);
            if rank == 0 {
                std::mem::swap(&mut self.route, &mut self.clause);
            } else {
                intersect(&mut self.route, &self.clause);
            }
            steps = count.saturating_add(steps);
        }
        self.all.extend_from_slice(&self.route);
        steps
    }
}

/// Sorts windows and joins those that touch.
fn merge(windows: &mut Vec<Window>) {
    windows.retain(|(first, last)| first <= last);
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

/// Lists the ranges of symbols at which a stretch starts.
fn stretch_places(stretch: &Stretch, text: &Haystack, out: &mut Vec<Window>) {
    if text.wide_positions.is_empty() && !stretch.codes.meets(Mask::ASCII) {
        return;
    }
    let len = stretch.len as usize;
    let outside = |&code: &u8| !stretch.codes.has(code);
    let mut start = 1;
    let mut symbol = text.symbol_range().start as u32;
    while let Some(probe) = text.codes.get(start..start + len) {
        // Probe from the far end: one miss there rules out `len` starts.
        if let Some(miss) = probe.iter().rposition(outside) {
            start += miss + 1;
            continue;
        }
        let more = text.codes[start + len..]
            .iter()
            .take_while(|code| !outside(code))
            .count();
        let first = text.symbol_at(symbol, start as u32);
        symbol = text.symbol_at(first, (start + more) as u32);
        out.push((first, symbol));
        start += len + more + 1;
    }
}
