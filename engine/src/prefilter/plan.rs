//! What is kept of the patterns' analysis, for the texts that wake them.
//!
//! Most routes are ruled out by the first clause that is looked for, so their
//! cost is that of fetching it from memory. All terms therefore lie in one flat
//! table, route after route, and equal sieves are shared.

use bytemuck::{Pod, Zeroable};

use super::{
    analysis::{self, Clause},
    gram::Gram,
    opening::Opening,
    reach::{Limit, Reach},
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

/// Something to look for, and how far before it a match can have started.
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
    /// The pass over the whole text has found its literals.
    Waking,
    Sieve(&'a Sieve),
    Shape(&'a Shape),
}

#[derive(Debug)]
pub struct Plans {
    /// A route's first clause is the one that it starts from. The others narrow
    /// it, from the rarest on.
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
            (NONE, NONE) => Sought::Waking,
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

/// A route, ready to be laid out in the tables.
pub struct Route {
    /// The literals that wake it, in terms. Without any it is always awake.
    waking: Vec<analysis::Term>,
    /// What it starts from, if not their places.
    fallback: Option<(Shape, Reach)>,
    nearby: Vec<Vec<(Sieve, Reach)>>,
    shape: Option<(Shape, Reach)>,
}

impl Route {
    pub fn new(route: analysis::Route) -> Route {
        // A stretch is only kept if it is cheaper to find than any literal.
        let is_woken = !route.has_stretch();
        let mut clauses = route.clauses.into_iter();
        let rarest = if is_woken { clauses.next() } else { None };
        let anywhere =
            rarest.is_none().then(|| (Shape::Anywhere, Reach::default()));
        Route {
            waking: rarest.map_or(Vec::new(), |clause| clause.terms),
            fallback: route.fallback.or(anywhere),
            nearby: clauses.filter_map(sieves).collect(),
            shape: route.shape,
        }
    }
}

/// Returns a clause's sieves, unless it needs pages, which a sieve cannot see.
fn sieves(clause: Clause) -> Option<Vec<(Sieve, Reach)>> {
    let mut sieves = Vec::new();
    for analysis::Term { literals, reach } in clause.terms {
        if literals.iter().any(|literal| literal.page().is_some()) {
            return None;
        }
        let literals = Vec::from_iter(literals.iter().map(Gram::symbols));
        sieves.push((Sieve::new(&literals), reach));
    }
    Some(sieves)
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
        route: &Route,
        mut wakes: impl FnMut(Option<Gram>, TermId),
    ) {
        let start = self.terms.len();
        if route.waking.is_empty() {
            wakes(None, start as TermId);
        }
        for term in &route.waking {
            for &literal in &term.literals {
                wakes(Some(literal), self.terms.len() as TermId);
            }
            if route.fallback.is_none() {
                self.push(&term.reach, NONE, NONE);
            }
        }
        self.add_shape(&route.fallback);
        self.end_clause();
        for clause in &route.nearby {
            for (sieve, reach) in clause {
                let sieve = self.sieves.number(bytemuck::bytes_of(sieve));
                self.push(reach, sieve, NONE);
            }
            self.end_clause();
        }
        self.add_shape(&route.shape);
        self.end_clause();
        let end = self.terms.len() as TermId;
        for term in &mut self.terms[start..] {
            term.route_end = end;
        }
    }

    fn add_shape(&mut self, shape: &Option<(Shape, Reach)>) {
        if let Some((shape, reach)) = shape {
            let shape = self.shapes.number(&pack(shape));
            self.push(reach, NONE, shape);
        }
    }

    fn push(&mut self, reach: &Reach, sieve: u32, shape: u32) {
        let Reach { min, near, ref far } = *reach;
        let far =
            if far.is_empty() { NONE } else { self.limits.number(&pack(far)) };
        let (clause_end, route_end) = (NONE, NONE);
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

    fn end_clause(&mut self) {
        let end = self.terms.len() as TermId;
        let terms = self.terms.iter_mut().rev();
        for term in terms.take_while(|term| term.clause_end == NONE) {
            term.clause_end = end;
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
