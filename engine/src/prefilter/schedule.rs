//! Puts the clauses of a route in the order in which they are looked for.
//!
//! In `a.{0,200}b\s+c`, the `b` is beside the `c`, though the match may have
//! started far before both. So windows are not at first those of the start of
//! the match, but of the *pivot*: the last point of the pattern that comes
//! before all the clauses so far. They move back as the pivot does.

use super::{
    analysis::{Clause, Route},
    gram::Gram,
    points::{Point, Points, ROOT},
    reach::Reach,
    shape::Shape,
};
use crate::kernel::Sieve;

/// However near a clause must be, it is looked for at about this many places.
const LEAST_WIDTH: f32 = 8.0;

/// The terms of each clause. The first clause gives the windows, and the others
/// narrow or move them.
pub struct Schedule(pub Vec<Vec<Term>>);

pub struct Term {
    pub target: Target,
    /// From it back to the pivot.
    pub reach: Reach,
}

pub enum Target {
    /// Literals that wake the route.
    Waking(Vec<Gram>),
    /// A shape, and the literals that wake the route if it comes first. Without
    /// any the route is always awake.
    Shape(Shape, Vec<Gram>),
    Sieve(Box<Sieve>),
    /// The windows so far, which move back to the next pivot.
    Windows,
}

impl Schedule {
    pub fn new(route: Route, points: &Points) -> Schedule {
        // A stretch is only kept if it is cheaper to find than any literal.
        let is_woken = !route.has_stretch();
        let mut clauses = route.clauses.iter();
        let rarest = if is_woken { clauses.next() } else { None };
        let waking =
            || rarest.iter().flat_map(|c| c.literals()).copied().collect();

        let mut builder = Builder { points, pivot: ROOT, clauses: Vec::new() };
        match (route.fallback, rarest) {
            (Some((shape, point)), _) => {
                builder.add_shape(shape, waking(), point)
            }
            (None, Some(rarest)) => builder.add_clause(rarest, Target::Waking),
            (None, None) => {
                builder.add_shape(Shape::Anywhere, Vec::new(), ROOT)
            }
        }
        // A sieve cannot see pages.
        let mut nearby: Vec<&Clause> = clauses
            .filter(|clause| clause.literals().all(|l| l.page().is_none()))
            .collect();
        while let Some(best) = builder.most_telling(&nearby) {
            builder.add_clause(nearby.remove(best), sieve);
        }
        if let Some((shape, point)) = route.shape {
            builder.add_shape(shape, Vec::new(), point);
        }
        builder.come_before(ROOT);
        Schedule(builder.clauses)
    }
}

fn sieve(literals: Vec<Gram>) -> Target {
    let symbols = Vec::from_iter(literals.iter().map(Gram::symbols));
    Target::Sieve(Box::new(Sieve::new(&symbols)))
}

struct Builder<'a> {
    points: &'a Points,
    pivot: Point,
    clauses: Vec<Vec<Term>>,
}

impl Builder<'_> {
    /// Returns the last point that comes before all the terms of a clause.
    fn fork_of(&self, clause: &Clause) -> Point {
        let points = clause.terms.iter().map(|term| term.point);
        points.reduce(|a, b| self.points.fork(a, b)).unwrap_or(ROOT)
    }

    /// Returns the clause that is least likely to be found near a window.
    fn most_telling(&self, clauses: &[&Clause]) -> Option<usize> {
        let chance = |clause: &&Clause| {
            let pivot = self.points.fork(self.pivot, self.fork_of(clause));
            let slack = |point| self.points.reach(pivot, point).slack();
            let widest = clause.terms.iter().map(|term| slack(term.point));
            clause.cost
                * (LEAST_WIDTH
                    + slack(self.pivot)
                    + widest.fold(0.0, f32::max))
        };
        let chances = clauses.iter().map(chance).enumerate();
        chances.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    }

    /// Moves the pivot back until it comes before a point.
    fn come_before(&mut self, point: Point) {
        if self.clauses.is_empty() {
            self.pivot = point;
            return;
        }
        let pivot = self.points.fork(self.pivot, point);
        let reach = self.points.reach(pivot, self.pivot);
        if reach != Reach::default() {
            self.clauses.push(vec![Term { target: Target::Windows, reach }]);
        }
        self.pivot = pivot;
    }

    fn add_shape(&mut self, shape: Shape, waking: Vec<Gram>, point: Point) {
        self.come_before(point);
        let reach = self.points.reach(self.pivot, point);
        self.clauses
            .push(vec![Term { target: Target::Shape(shape, waking), reach }]);
    }

    /// Adds a term for each reach that the literals of a clause have.
    fn add_clause(
        &mut self,
        clause: &Clause,
        target: fn(Vec<Gram>) -> Target,
    ) {
        self.come_before(self.fork_of(clause));
        let mut groups: Vec<(Reach, Vec<Gram>)> = Vec::new();
        for term in &clause.terms {
            let reach = self.points.reach(self.pivot, term.point);
            match groups.iter_mut().find(|(other, _)| *other == reach) {
                Some((_, literals)) => literals.extend(&term.literals),
                None => groups.push((reach, term.literals.clone())),
            }
        }
        let term =
            |(reach, literals)| Term { target: target(literals), reach };
        self.clauses.push(groups.into_iter().map(term).collect());
    }
}
