//! What is kept of the patterns' analysis, for the texts that wake them.
//!
//! Most routes are ruled out by the first clause that is looked for, so their
//! cost is that of fetching it from memory. All terms therefore lie in one flat
//! table, route after route, and equal sieves are shared.

use bytemuck::{Pod, Zeroable};

use super::{
    gram::Gram,
    opening::Opening,
    reach::{Limit, Reach},
    schedule::{Schedule, Target},
    shape::Shape,
};
use crate::{
    kernel::Sieve,
    table::{self, Distinct, Lists, Packed, Table, pack},
};

/// The place of a term in [`Plans`].
pub type TermId = u32;

/// Stands in a [`Term`] for what it lacks.
const NONE: u32 = u32::MAX;

/// Something to look for, and how far before it a window can lie.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Term {
    /// As in [`Reach`], but the limits go by their number.
    min: u32,
    near: u32,
    far: u32,
    sieve: u32,
    shape: u32,
    /// The first term after those of its clause, and after those of its route.
    pub clause_end: TermId,
    pub route_end: TermId,
}

/// How the places of a term are found.
pub enum Sought<'a> {
    /// They are known. In a route's first clause they are those of the literals
    /// that woke it, and later on they are its windows.
    Known,
    Sieve(&'a Sieve),
    Shape(&'a Shape),
}

#[derive(Debug)]
pub struct Plans {
    /// Those of each route, as in its [`Schedule`].
    terms: Table<Term>,
    sieves: Table<Sieve>,
    limits: Packed<Vec<Limit>>,
    shapes: Packed<Shape>,
    /// For each pattern.
    openings: Table<Opening>,
}

impl Plans {
    #[inline]
    pub fn term(&self, id: TermId) -> &Term {
        &self.terms[id as usize]
    }

    #[inline]
    pub fn reach(&self, term: &Term) -> Reach<&[Limit]> {
        let far =
            if term.far == NONE { &[][..] } else { self.limits.get(term.far) };
        Reach { min: term.min, near: term.near, far }
    }

    #[inline]
    pub fn sought(&self, term: &Term) -> Sought<'_> {
        match (term.sieve, term.shape) {
            (NONE, NONE) => Sought::Known,
            (NONE, shape) => Sought::Shape(self.shapes.get(shape)),
            (sieve, _) => Sought::Sieve(&self.sieves[sieve as usize]),
        }
    }

    pub fn opening(&self, pattern: u32) -> &Opening {
        &self.openings[pattern as usize]
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        table::write(&self.terms, out);
        table::write(&self.sieves, out);
        self.limits.bytes.write(out);
        self.shapes.bytes.write(out);
        table::write(&self.openings, out);
    }

    pub fn read(bytes: &mut &'static [u8]) -> Plans {
        Plans {
            terms: table::read(bytes),
            sieves: table::read(bytes),
            limits: Packed::new(Lists::read(bytes)),
            shapes: Packed::new(Lists::read(bytes)),
            openings: table::read(bytes),
        }
    }
}

#[derive(Default)]
pub struct Builder {
    terms: Vec<Term>,
    sieves: Distinct,
    limits: Distinct,
    shapes: Distinct,
    pub openings: Vec<Opening>,
}

impl Builder {
    /// Adds a route, and reports each literal that wakes one of its terms. No
    /// literal means that the term is always awake.
    pub fn add(
        &mut self,
        schedule: &Schedule,
        mut wakes: impl FnMut(Option<Gram>, TermId),
    ) {
        let start = self.terms.len() as TermId;
        let route_end = start + schedule.0.iter().flatten().count() as TermId;
        for clause in &schedule.0 {
            let clause_end = (self.terms.len() + clause.len()) as TermId;
            for term in clause {
                let id = self.terms.len() as TermId;
                let (mut sieve, mut shape) = (NONE, NONE);
                let mut waking = &[][..];
                match &term.target {
                    Target::Waking(literals) => waking = literals,
                    Target::Shape(sought, literals) => {
                        shape = self.shapes.number(&pack(sought));
                        waking = literals;
                    }
                    Target::Sieve(sought) => {
                        sieve =
                            self.sieves.number(bytemuck::bytes_of(&**sought));
                    }
                    Target::Windows => {}
                }
                if id == start && shape != NONE && waking.is_empty() {
                    wakes(None, id);
                }
                for &literal in waking {
                    wakes(Some(literal), id);
                }
                let Reach { min, near, ref far } = term.reach;
                let far = if far.is_empty() {
                    NONE
                } else {
                    self.limits.number(&pack(far))
                };
                self.terms.push(Term {
                    min,
                    near,
                    far,
                    sieve,
                    shape,
                    clause_end,
                    route_end,
                });
            }
        }
    }

    pub fn build(self) -> Plans {
        Plans {
            terms: self.terms.into(),
            sieves: bytemuck::pod_collect_to_vec(self.sieves.lists.items())
                .into(),
            limits: Packed::new(self.limits.lists),
            shapes: Packed::new(self.shapes.lists),
            openings: self.openings.into(),
        }
    }
}
