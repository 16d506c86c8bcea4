//! Sorts the rows of a log into conversations, whatever their order.
//!
//! Ids go first: rows with one conversation id, or else one trace id, are a
//! *unit*. Then repeated turns chain units together. Everything works on
//! sorted lists of hashes, a few dozen bytes for each row, and reads the
//! outlines again rather than keep them.

use std::{
    cmp::Reverse,
    io,
    iter::{Enumerate, Peekable},
    vec,
};

use super::{
    links::{Links, Step},
    outline::Outline,
    sets::{Index, Sets},
    shelf::ShelfReader,
    sorted::{range_of, with_hash},
};
use crate::model::ByHash;

pub struct Groups {
    outlines: ShelfReader,
    rows: usize,
    /// The traces that have a call with its messages, in order.
    called: Vec<u64>,
    /// For each row that is still to come, whether it is its group's first.
    is_first: Enumerate<vec::IntoIter<bool>>,
    /// The offset of the next of them.
    offset: u64,
    /// The offsets of the other rows, each after its group's first, in order.
    others: Peekable<vec::IntoIter<(Index, u64)>>,
}

impl Groups {
    pub fn of(outlines: ShelfReader, rows: usize) -> io::Result<Groups> {
        let mut groups = Groups {
            outlines,
            rows,
            called: Vec::new(),
            is_first: Vec::new().into_iter().enumerate(),
            offset: 0,
            others: Vec::new().into_iter().peekable(),
        };
        let mut sets = Sets::of(rows);
        let names = groups.survey()?;
        groups.join_by_ids(names, &mut sets)?;
        groups.join_by_turns(&mut sets)?;

        let (mut is_first, mut others) = (Vec::new(), Vec::new());
        groups.outlines.each(|_, offset| {
            let row = is_first.len() as Index;
            let first = sets.first(row);
            is_first.push(first == row);
            others.extend((first != row).then_some((first, offset)));
        })?;
        others.sort_unstable();
        groups.is_first = is_first.into_iter().enumerate();
        groups.others = others.into_iter().peekable();
        Ok(groups)
    }

    /// Returns the next group's rows, in the order of the log.
    pub fn next(&mut self) -> io::Result<Option<Vec<Outline>>> {
        for (row, is_first) in &mut self.is_first {
            let bytes = self.outlines.get(self.offset)?;
            let first = is_first.then(|| Outline::from_bytes(bytes));
            self.offset = self.outlines.next_offset();
            let Some(first) = first else { continue };
            let mut members = vec![first];
            while let Some((_, offset)) =
                self.others.next_if(|&(first, _)| first as usize == row)
            {
                members.push(Outline::from_bytes(self.outlines.get(offset)?));
            }
            return Ok(Some(members));
        }
        Ok(None)
    }

    /// Reports whether a span only surrounds calls that speak for themselves.
    pub fn is_backdrop(&self, links: &Links) -> bool {
        is_backdrop(&self.called, links)
    }

    /// Notes the traces with calls, and returns the ids of
    /// conversations that each trace has.
    fn survey(&mut self) -> io::Result<Names> {
        let mut by_trace = Vec::new();
        self.outlines.each(|bytes, _| {
            let Links { step, conversation, trace, .. } =
                Outline::from_bytes(bytes).links;
            if trace != 0 && step.is_captured_call() {
                self.called.push(trace);
            }
            if trace != 0 && conversation != 0 {
                by_trace.push((trace, conversation));
            }
        })?;
        self.called.sort_unstable();
        self.called.dedup();
        by_trace.sort_unstable();
        by_trace.dedup();
        Ok(Names { by_trace, spans: ByHash::default() })
    }

    /// Calls `visit` on each row and its outline, in order.
    fn each(
        &mut self,
        skips_backdrops: bool,
        mut visit: impl FnMut(Index, Outline),
    ) -> io::Result<()> {
        let mut row = 0;
        self.outlines.each(|bytes, _| {
            let outline = Outline::from_bytes(bytes);
            if !(skips_backdrops && is_backdrop(&self.called, &outline.links))
            {
                visit(row, outline);
            }
            row += 1;
        })
    }

    fn join_by_ids(
        &mut self,
        mut names: Names,
        sets: &mut Sets,
    ) -> io::Result<()> {
        if names.by_trace.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            self.each(false, |_, outline| names.note_span(&outline.links))?;
        }
        let mut ids = Vec::new();
        self.each(false, |row, Outline { links, .. }| {
            if links.step == Step::Row {
                let responses = [links.span, links.parent].into_iter();
                ids.extend(
                    responses.filter(|&id| id != 0).map(|id| (id, row)),
                );
            }
            match names.conversation_of(&links) {
                0 if links.trace == 0 => {}
                0 => ids.push((links.trace, row)),
                conversation => {
                    sets.is_named[row as usize] = true;
                    ids.push((conversation, row));
                }
            }
        })?;
        ids.sort_unstable();
        for pair in ids.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            sets.join(pair[0].1, pair[1].1);
        }
        Ok(())
    }

    fn join_by_turns(&mut self, sets: &mut Sets) -> io::Result<()> {
        let (ends, is_placed) = self.open_ends(sets)?;
        let mut sequels = Vec::new();
        self.each(true, |row, outline| {
            if !is_placed[row as usize] {
                sequels.extend(Sequel::of(&outline, sets.first(row), &ends));
            }
        })?;
        sequels.sort_unstable();
        let mut chains = Chains {
            has_sequel: vec![false; is_placed.len()],
            is_sequel: vec![false; is_placed.len()],
            sets,
        };
        for rivals in sequels.chunk_by_mut(|a, b| a.start == b.start) {
            chains.link(with_hash(&ends, rivals[0].start), rivals);
        }
        Ok(())
    }

    /// Returns the starts at which a unit may go on, each with that unit, and
    /// for each row whether it goes on from another in its own unit.
    fn open_ends(
        &mut self,
        sets: &mut Sets,
    ) -> io::Result<(Vec<End>, Vec<bool>)> {
        let rows = self.rows;
        let mut ends = Vec::with_capacity(rows);
        self.each(true, |row, outline| {
            let unit = sets.first(row);
            ends.extend(outline.ends().map(|end| (end, unit)));
        })?;
        ends.sort_unstable();
        ends.dedup();

        let mut is_closed = vec![false; ends.len()];
        let mut is_placed = vec![false; rows];
        self.each(true, |row, outline| {
            if outline.links.trace == 0 && outline.links.conversation == 0 {
                return;
            }
            let unit = sets.first(row);
            for &start in outline.earlier() {
                let alike = range_of(&ends, start);
                let found = ends[alike.clone()].binary_search(&(start, unit));
                if let Ok(found) = found {
                    is_closed[alike.start + found] = true;
                    is_placed[row as usize] = true;
                }
            }
        })?;
        let mut is_closed = is_closed.into_iter();
        ends.retain(|&(_, unit)| {
            is_closed.next() == Some(false) && !sets.is_named[unit as usize]
        });
        Ok((ends, is_placed))
    }
}

fn is_backdrop(called: &[u64], links: &Links) -> bool {
    matches!(links.step, Step::Outer | Step::BlankOuter)
        && called.binary_search(&links.trace).is_ok()
}

/// The ids of conversations in traces. Often only one span of a trace has one.
struct Names {
    /// Each trace with each such id, in order.
    by_trace: Vec<(u64, u64)>,
    /// In the traces that have several: each span's parent and own id.
    spans: ByHash<u64, (u64, u64)>,
}

impl Names {
    /// No tree of spans is deeper, unless its parents run in a circle.
    const MAX_DEPTH: usize = 256;

    fn note_span(&mut self, links: &Links) {
        if links.span != 0 && with_hash(&self.by_trace, links.trace).len() > 1
        {
            self.spans.insert(links.span, (links.parent, links.conversation));
        }
    }

    /// Returns its trace's only id, or else that of the outermost span around
    /// it that has one.
    fn conversation_of(&self, links: &Links) -> u64 {
        if let [(_, only)] = with_hash(&self.by_trace, links.trace) {
            return *only;
        }
        let ancestors =
            std::iter::successors(self.spans.get(&links.parent), |span| {
                self.spans.get(&span.0)
            });
        let ids = ancestors.take(Names::MAX_DEPTH).map(|span| span.1);
        ids.filter(|&id| id != 0).last().unwrap_or(links.conversation)
    }
}

/// A row that repeats all of an earlier request. The longest repeats sort
/// first, as they are the surest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Sequel {
    turns: Reverse<u32>,
    /// Where the earlier request ended.
    start: u64,
    whole: u64,
    unit: Index,
    /// Whether it may be a second try at another row. Finished chats and
    /// attacks each count, even if they are equal.
    may_be_retry: bool,
}

impl Sequel {
    fn of(
        outline: &Outline,
        unit: Index,
        ends: &[(u64, Index)],
    ) -> Option<Sequel> {
        let earlier = outline.earlier();
        let is_end = |&start: &u64| !with_hash(ends, start).is_empty();
        let last = earlier.iter().rposition(is_end)?;
        Some(Sequel {
            turns: Reverse(last as u32 + 1),
            start: earlier[last],
            whole: outline.whole()?,
            unit,
            may_be_retry: outline.is_request && !outline.is_attack,
        })
    }
}

/// The hash of a start at which a unit may go on, and that unit.
type End = (u64, Index);

/// Units, each with at most one before it and one after it. Rows that go on
/// from one place in different ways may be different people, so they stay apart.
struct Chains<'a> {
    sets: &'a mut Sets,
    has_sequel: Vec<bool>,
    is_sequel: Vec<bool>,
}

impl Chains<'_> {
    /// More equal rows than this are more likely to be from other people.
    const MAX_RETRIES: usize = 3;

    /// Shares out the units that end alike among the rows that go on from
    /// there. If ten people say "hi", ten can go on, and the rest stand alone.
    fn link(&mut self, ends: &[End], rivals: &mut [Sequel]) {
        // Of equal rows, one that is continued is no abandoned try.
        rivals
            .sort_by_key(|it| (it.whole, !self.has_sequel[it.unit as usize]));
        let mut units = ends.iter().map(|&(_, unit)| unit);
        let alike = || rivals.chunk_by(|a, b| a.whole == b.whole);
        // A row that equals another may be its retry, and so chooses last.
        let originals = alike().map(|rows| (&rows[0], None));
        let repeats = alike().flat_map(|rows| {
            rows.iter().enumerate().skip(1).map(|(number, row)| {
                let is_near_end = rows.len() - number <= Self::MAX_RETRIES;
                (row, is_near_end.then_some(rows[0].unit))
            })
        });
        for (sequel, original) in originals.chain(repeats) {
            let own = sequel.unit as usize;
            if self.is_sequel[own] {
                continue;
            }
            let free = units.find(|&unit| !self.has_sequel[unit as usize]);
            if let Some(unit) = free {
                self.has_sequel[unit as usize] = true;
            }
            let is_retry = sequel.may_be_retry && !self.has_sequel[own];
            if let Some(earlier) = free.or(original.filter(|_| is_retry)) {
                self.is_sequel[own] = true;
                self.sets.join_unless_named_apart(earlier, sequel.unit);
            }
        }
    }
}
