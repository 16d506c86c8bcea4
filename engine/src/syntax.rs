//! The syntax tree that the compiler and the prefilter both read.

use std::collections::{BTreeSet, HashMap};

use fancy_regex::{Assertion, Expr, LookAround};
use serde::{Deserialize, Serialize};

use super::{
    alphabet::{self, Mask},
    charset::{CharSets, SetId},
    dialect,
};

/// The `max` of a repeat that has none.
pub const UNBOUNDED: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub enum Node {
    Set(SetId),
    Anchor(Anchor),
    Concat(Vec<Node>),
    Alt(Vec<Node>),
    Repeat {
        body: Box<Node>,
        min: u32,
        max: u32,
        greedy: bool,
    },
    Look {
        body: Box<Node>,
        behind: bool,
        negated: bool,
    },
    Atomic(Box<Node>),
    /// A group that something refers to. Other groups leave no trace.
    Capture {
        group: u32,
        body: Box<Node>,
    },
    Backref {
        group: u32,
        ignore_case: bool,
        outline: Outline,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Anchor {
    Start,
    End,
    WordBoundary,
    NotWordBoundary,
}

/// What is known of every text that a node can consume.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outline {
    /// The codes that it can hold.
    pub codes: Mask,
    /// The fewest characters.
    pub min: u32,
}

impl Outline {
    /// Returns the outline of some nodes, one after another.
    pub fn of_all(nodes: &[Node], sets: &CharSets) -> Outline {
        Outline::combine(nodes, sets, u32::saturating_add)
    }

    fn combine(
        nodes: &[Node],
        sets: &CharSets,
        min: fn(u32, u32) -> u32,
    ) -> Outline {
        let both = |a: Outline, b: Outline| Outline {
            codes: a.codes.union(b.codes),
            min: min(a.min, b.min),
        };
        nodes
            .iter()
            .map(|node| node.outline(sets))
            .reduce(both)
            .unwrap_or_default()
    }
}

/// A pattern that has been parsed, which needs no other pattern's sets.
pub struct Parsed(Expr);

impl Parsed {
    pub fn new(pattern: &str) -> Result<Parsed, String> {
        Parsed::of_translation(&dialect::translate(pattern)?)
    }

    pub fn of_translation(translated: &str) -> Result<Parsed, String> {
        let tree = Expr::parse_tree(translated).map_err(|err| match err {
            // Its position would point into the translation.
            fancy_regex::Error::ParseError(_, cause) => cause.to_string(),
            other => other.to_string(),
        })?;
        Ok(Parsed(tree.expr))
    }

    pub fn lower(&self, sets: &mut CharSets) -> Result<Node, String> {
        let mut referenced = BTreeSet::new();
        find_references(&self.0, &mut referenced);
        let closed = HashMap::new();
        Lowering { sets, referenced, groups: 0, closed }.lower(&self.0)
    }
}

impl Node {
    /// Parses a rule's pattern, or says why it cannot run.
    pub fn parse(pattern: &str, sets: &mut CharSets) -> Result<Node, String> {
        Parsed::new(pattern)?.lower(sets)
    }

    pub fn outline(&self, sets: &CharSets) -> Outline {
        match self {
            Node::Set(id) => Outline { codes: sets[*id].codes, min: 1 },
            Node::Anchor(_) | Node::Look { .. } => Outline::default(),
            Node::Concat(nodes) => Outline::of_all(nodes, sets),
            Node::Alt(nodes) => Outline::combine(nodes, sets, u32::min),
            Node::Repeat { body, min, .. } => {
                let once = body.outline(sets);
                Outline { min: once.min.saturating_mul(*min), ..once }
            }
            Node::Atomic(body) | Node::Capture { body, .. } => {
                body.outline(sets)
            }
            Node::Backref { outline, .. } => *outline,
        }
    }
}

fn find_references(expr: &Expr, groups: &mut BTreeSet<usize>) {
    if let Expr::Backref { group, .. } = expr {
        groups.insert(*group);
    }
    expr.children_iter().for_each(|child| find_references(child, groups));
}

struct Lowering<'a> {
    sets: &'a mut CharSets,
    referenced: BTreeSet<usize>,
    /// How many groups have opened so far.
    groups: usize,
    /// The referenced groups that have closed: new number and outline.
    closed: HashMap<usize, (u32, Outline)>,
}

impl Lowering<'_> {
    fn lower(&mut self, expr: &Expr) -> Result<Node, String> {
        Ok(match expr {
            Expr::Empty => Node::Concat(Vec::new()),
            Expr::Delegate { inner, .. } => {
                Node::Set(self.sets.intern(inner)?)
            }
            Expr::Literal { val, .. } => {
                Node::Set(self.sets.intern(&regex_syntax::escape(val))?)
            }
            Expr::Assertion(assertion) => Node::Anchor(match assertion {
                Assertion::StartText => Anchor::Start,
                Assertion::EndText => Anchor::End,
                Assertion::WordBoundary => Anchor::WordBoundary,
                Assertion::NotWordBoundary => Anchor::NotWordBoundary,
                _ => return Err("an assertion is not supported".into()),
            }),
            Expr::Concat(exprs) => {
                let mut nodes = Vec::with_capacity(exprs.len());
                for expr in exprs {
                    match self.lower(expr)? {
                        Node::Concat(inner) => nodes.extend(inner),
                        node => nodes.push(node),
                    }
                }
                Node::Concat(nodes)
            }
            Expr::Alt(exprs) => Node::Alt(
                exprs
                    .iter()
                    .map(|e| self.lower(e))
                    .collect::<Result<_, _>>()?,
            ),
            Expr::Group(body) => self.group(body)?,
            Expr::AtomicGroup(body) => Node::Atomic(self.boxed(body)?),
            Expr::LookAround(body, kind) => {
                use LookAround::{LookAheadNeg, LookBehind, LookBehindNeg};
                Node::Look {
                    body: self.boxed(body)?,
                    behind: matches!(kind, LookBehind | LookBehindNeg),
                    negated: matches!(kind, LookAheadNeg | LookBehindNeg),
                }
            }
            Expr::Repeat { lo, hi, .. } if lo > hi => {
                return Err(format!("the repeat `{{{lo},{hi}}}` is empty"));
            }
            Expr::Repeat { child, lo, hi, greedy } => Node::Repeat {
                body: self.boxed(child)?,
                min: u32::try_from(*lo).unwrap_or(UNBOUNDED),
                max: u32::try_from(*hi).unwrap_or(UNBOUNDED),
                greedy: *greedy,
            },
            Expr::Backref { group, casei } => self.backref(*group, *casei)?,
            _ => return Err("a construct is not supported".into()),
        })
    }

    fn boxed(&mut self, expr: &Expr) -> Result<Box<Node>, String> {
        self.lower(expr).map(Box::new)
    }

    fn group(&mut self, body: &Expr) -> Result<Node, String> {
        self.groups += 1;
        let number = self.groups;
        let body = self.lower(body)?;
        if !self.referenced.contains(&number) {
            return Ok(body);
        }
        let group = self.closed.len() as u32;
        self.closed.insert(number, (group, body.outline(self.sets)));
        Ok(Node::Capture { group, body: Box::new(body) })
    }

    fn backref(
        &self,
        number: usize,
        ignore_case: bool,
    ) -> Result<Node, String> {
        let Some(&(group, mut outline)) = self.closed.get(&number) else {
            return Err(format!(
                "`\\{number}` refers to a group that does not exist before it"
            ));
        };
        if ignore_case {
            // All the cases of a character share a symbol.
            let symbols = outline.codes.symbols();
            outline.codes = (0..alphabet::EDGE)
                .filter(|&code| symbols.has(alphabet::symbol(code)))
                .collect();
        }
        Ok(Node::Backref { group, ignore_case, outline })
    }
}
