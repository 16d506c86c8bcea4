//! Derives from a pattern what every match of it must contain.
//!
//! A match takes one of the pattern's *routes*. A route needs all of its
//! *clauses*, and a clause needs any one of its literals, at a known
//! [`Point`] of the pattern. Leaving out a clause is always safe, so the
//! estimates here decide speed and never a result.

use super::{
    super::{
        charset::CharSets,
        syntax::{Anchor, Node, Outline},
    },
    classes::Classes,
    doubled::Doubled,
    gram::{self, Gram, Grams},
    points::{Point, Points, ROOT},
    reach::Width,
    shape::Shape,
    stretch::Stretch,
};

/// The most clauses kept for a route.
const MAX_CLAUSES: usize = 4;
/// Each literal costs as much as if it were found this often.
const LITERAL_COST: f32 = 1e-7;
/// A clause more frequent than this rules out too little to be a second one.
const TOO_FREQUENT: f32 = 1.0 / 100.0;

/// One way to match. With no clause and no fallback it can start anywhere.
#[derive(Clone, Debug, Default)]
pub struct Route {
    pub clauses: Vec<Clause>,
    /// What tells where it can start, if not the places of the literals.
    pub fallback: Option<(Shape, Point)>,
    /// What narrows it further, after the clauses.
    pub shape: Option<(Shape, Point)>,
}

#[derive(Clone, Debug)]
pub struct Clause {
    pub terms: Vec<Term>,
    /// About how often it is found.
    pub cost: f32,
}

/// Literals that share a point of the pattern.
#[derive(Clone, Debug)]
pub struct Term {
    pub literals: Vec<Gram>,
    pub point: Point,
}

impl Clause {
    pub fn literals(&self) -> impl Iterator<Item = &Gram> {
        self.terms.iter().flat_map(|term| &term.literals)
    }

    /// Reports whether `other` is known to be found wherever this is.
    fn implies(&self, other: &Clause) -> bool {
        /// Comparing two long lists of words would take quadratic time.
        const MOST_COMPARED: usize = 128;

        let others = || other.literals().take(MOST_COMPARED);
        self.literals().all(|long| others().any(|short| long.contains(short)))
    }
}

impl Route {
    fn require(&mut self, other: Route) {
        for clause in other.clauses.iter() {
            self.add(clause);
        }
        if other.fallback_cost() < self.fallback_cost() {
            self.fallback = other.fallback;
        }
        self.shape = self.shape.take().or(other.shape);
    }

    /// Keeps a clause if it is among the rarest that tell something new.
    fn add(&mut self, clause: &Clause) {
        let rank = self.clauses.partition_point(|c| c.cost <= clause.cost);
        let rarer = &self.clauses[..rank];
        if rank == MAX_CLAUSES || rarer.iter().any(|c| c.implies(clause)) {
            return;
        }
        self.clauses.retain(|c| c.cost <= clause.cost || !clause.implies(c));
        self.clauses.insert(rank, clause.clone());
        self.clauses.truncate(MAX_CLAUSES);
    }

    fn fallback_cost(&self) -> f32 {
        match &self.fallback {
            Some((Shape::Stretch(stretch), _)) => stretch.cost,
            Some(_) => 0.0,
            None => f32::INFINITY,
        }
    }

    /// Drops whatever costs more than it saves.
    fn prune(&mut self) {
        let best = self.clauses.first().map_or(f32::INFINITY, |c| c.cost);
        if best < self.fallback_cost() {
            self.fallback = None;
        }
        let needed = usize::from(!self.has_stretch());
        let rare = self.clauses.partition_point(|c| c.cost < TOO_FREQUENT);
        self.clauses.truncate(rare.max(needed));
    }

    pub fn has_stretch(&self) -> bool {
        matches!(self.fallback, Some((Shape::Stretch(_), _)))
    }
}

/// Returns the routes of a pattern, and the points that they name.
pub fn routes(node: &Node, sets: &CharSets) -> (Vec<Route>, Points) {
    let mut analysis = Analysis { sets, points: Points::default() };
    let mut routes = analysis.routes(node, ROOT);
    routes.iter_mut().for_each(Route::prune);
    (routes, analysis.points)
}

/// Weakens several routes into one that holds whenever any of them does.
fn blend(routes: &[Route]) -> Route {
    let lens = routes.iter().map(|route| route.clauses.len());
    if lens.clone().any(|len| len == 0) {
        return Route::default();
    }
    let clause = |rank: usize| {
        let picks = routes.iter().map(|r| &r.clauses[rank % r.clauses.len()]);
        let terms =
            picks.clone().flat_map(|clause| clause.terms.clone()).collect();
        Clause { terms, cost: picks.map(|clause| clause.cost).sum() }
    };
    let clauses = (0..lens.max().unwrap_or(0).min(2)).map(clause).collect();
    Route { clauses, ..Route::default() }
}

/// A part of a concatenation: a plain string, or any other single node.
struct Part<'a> {
    nodes: &'a [Node],
    grams: Grams,
    /// Where it starts.
    point: Point,
}

struct Analysis<'a> {
    sets: &'a CharSets,
    points: Points,
}

impl Analysis<'_> {
    /// Returns the routes of a node that starts at a point.
    fn routes(&mut self, node: &Node, start: Point) -> Vec<Route> {
        match node {
            Node::Concat(nodes) => self.concat(nodes, start),
            Node::Alt(nodes) => nodes
                .iter()
                .flat_map(|node| self.routes(node, start))
                .collect(),
            Node::Atomic(body) | Node::Capture { body, .. } => {
                self.routes(body, start)
            }
            _ => self.concat(std::slice::from_ref(node), start),
        }
    }

    /// Returns what a node needs beyond the grams that it starts with.
    fn inside(&mut self, part: &Part) -> Option<Vec<Route>> {
        let inner = match part.nodes {
            [Node::Look { body, behind: false, negated: false }] => body,
            _ if part.grams.are_exact() => return None,
            [Node::Repeat { body, min: 1.., .. }] => body,
            [
                node @ (Node::Alt(_)
                | Node::Concat(_)
                | Node::Atomic(_)
                | Node::Capture { .. }),
            ] => node,
            _ => return None,
        };
        Some(self.routes(inner, part.point))
    }

    fn concat(&mut self, nodes: &[Node], start: Point) -> Vec<Route> {
        let parts = self.parts(nodes, start);
        let mut choices: Vec<_> =
            parts.iter().filter_map(|part| self.inside(part)).collect();
        let mut common = self.clauses(&parts);
        for part in &parts {
            common.require(self.stretch(part.nodes, part.point));
        }
        common.require(self.stretch(nodes, start));
        common.shape = self.shape(nodes, &parts);
        if nodes.iter().any(|node| matches!(node, Node::Anchor(Anchor::Start)))
        {
            common.fallback = Some((Shape::Start, ROOT));
        }

        // Multiplying out every choice would explode. One is multiplied out
        // if the rest is weak without it, and the others are blended.
        choices.sort_by_key(Vec::len);
        let widest = choices.pop().unwrap_or_else(|| vec![Route::default()]);
        choices.iter().for_each(|routes| common.require(blend(routes)));
        if widest.len() > 1 && common.clauses.len() > 1 {
            common.require(blend(&widest));
            return vec![common];
        }
        let extend = |mut route: Route| {
            route.require(common.clone());
            route
        };
        widest.into_iter().map(extend).collect()
    }

    fn parts<'n>(&mut self, nodes: &'n [Node], start: Point) -> Vec<Part<'n>> {
        let sets = self.sets;
        let is_letter = |node: &Node| match node {
            Node::Set(id) => sets[*id].symbols.len() == 1,
            _ => false,
        };
        let strings = nodes.chunk_by(|a, b| is_letter(a) && is_letter(b));
        let mut next = start;
        let part = |nodes: &'n [Node]| {
            let mut grams = Grams::empty_string();
            let mut width = Width::default();
            for node in nodes {
                grams = grams.then(&Grams::of(node, sets));
                width = width.then(Width::of(node, sets));
            }
            let point = next;
            next = self.points.add(point, width);
            Part { nodes, grams, point }
        };
        strings.map(part).collect()
    }

    /// Picks the rarest clauses that do not overlap.
    fn clauses(&self, parts: &[Part]) -> Route {
        let by_cost = |a: &Choice, b: &Choice| a.cost.total_cmp(&b.cost);
        let cheapest = |start: usize| {
            let pages = self.pages(&parts[start]);
            let choices = prefixes(&parts[start..]).into_iter().chain(pages);
            choices.min_by(by_cost).map(|choice| (start, choice))
        };
        let mut candidates: Vec<_> =
            (0..parts.len()).filter_map(cheapest).collect();
        candidates.sort_by(|a, b| by_cost(&a.1, &b.1));

        let mut taken = vec![false; parts.len()];
        let mut route = Route::default();
        for (start, choice) in candidates {
            let Choice { cost, literals, .. } = choice;
            let span = start..start + choice.parts;
            if route.clauses.len() < MAX_CLAUSES
                && !taken[span.clone()].contains(&true)
            {
                let terms = vec![Term { literals, point: parts[start].point }];
                route.add(&Clause { terms, cost });
                taken[span].fill(true);
            }
        }
        route
    }

    /// Requires the characters of nodes that start at a point.
    fn stretch(&self, nodes: &[Node], start: Point) -> Route {
        let Outline { codes, min: len } = Outline::of_all(nodes, self.sets);
        // A shorter one would never be chosen.
        if len < 2 {
            return Route::default();
        }
        Route {
            fallback: Some((Shape::Stretch(Stretch::new(codes, len)), start)),
            ..Route::default()
        }
    }

    /// Returns the first shape among some nodes, which `parts` divide.
    fn shape(
        &self,
        mut nodes: &[Node],
        parts: &[Part],
    ) -> Option<(Shape, Point)> {
        for part in parts {
            let shape = Classes::of(nodes, self.sets)
                .map(Shape::Classes)
                .or_else(|| Doubled::of(nodes, self.sets).map(Shape::Doubled));
            if let Some(shape) = shape {
                return Some((shape, part.point));
            }
            nodes = &nodes[part.nodes.len()..];
        }
        None
    }

    /// Returns the pages of a part that is a class beyond ASCII. A single
    /// character is left to its symbol, as its page is common in its script.
    fn pages(&self, part: &Part) -> Option<Choice> {
        let node = match &part.nodes[0] {
            Node::Repeat { body, min: 1.., .. } => body,
            node => node,
        };
        let Node::Set(id) = node else { return None };
        let pages = self
            .sets
            .pages(*id)
            .filter(|_| self.sets[*id].symbols.len() > 1)?;
        Some(Choice::new(1, pages.iter().map(Gram::of_page).collect()))
    }
}

/// Literals that could be a clause.
struct Choice {
    cost: f32,
    /// How many parts they span.
    parts: usize,
    literals: Vec<Gram>,
}

impl Choice {
    fn new(parts: usize, literals: Vec<Gram>) -> Choice {
        let cost = literals.iter().map(|l| l.frequency() + LITERAL_COST).sum();
        Choice { cost, parts, literals }
    }
}

/// Lists the literals that start with `parts`, from the shortest on.
fn prefixes(parts: &[Part]) -> Vec<Choice> {
    let mut choices = Vec::new();
    let mut grams = Grams::empty_string();
    for (len, part) in (1..=gram::MAX_LEN).zip(parts) {
        grams = grams.then(&part.grams);
        choices.extend(
            grams.literals().map(|literals| Choice::new(len, literals)),
        );
        if grams.are_finished() {
            break;
        }
    }
    choices
}
