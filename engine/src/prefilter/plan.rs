//! What is kept of a pattern's analysis, for the texts that wake it.

use serde::{Deserialize, Serialize};

use super::{
    analysis::{self, Fallback},
    classes::Classes,
    gram::Gram,
    needs::Needs,
    opening::Opening,
    reach::Reach,
};
use crate::{charset::CharSets, kernel::Sieve, syntax::Node, table::pack};

#[derive(Debug, Serialize, Deserialize)]
pub struct Plan {
    /// The terms of each route's rarest clause, in the order of the routes.
    pub waking_terms: Vec<WakingTerm>,
    pub routes: Vec<Route>,
    pub opening: Opening,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct WakingTerm {
    pub route: u32,
    pub reach: Reach,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Route {
    pub fallback: Fallback,
    /// The clauses that do not wake it, from the rarest on.
    pub nearby: Vec<Vec<NearbyTerm>>,
    pub classes: Option<Box<Classes>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct NearbyTerm {
    pub reach: Reach,
    pub sieve: Sieve,
}

/// What the prefilter needs of one pattern. By default nothing wakes it.
#[derive(Default)]
pub struct Requirements {
    pub(super) plan: Vec<u8>,
    pub(super) needs: Needs,
    /// The literals of each waking term, or `None` if it is always awake.
    pub(super) waking_terms: Vec<Option<Vec<Gram>>>,
}

impl Requirements {
    pub fn of(node: &Node, sets: &CharSets) -> Requirements {
        let mut plan = Plan {
            waking_terms: Vec::new(),
            routes: Vec::new(),
            opening: Opening::of(node, sets),
        };
        let mut waking_terms = Vec::new();
        for (route, found) in (0..).zip(analysis::routes(node, sets)) {
            let mut clauses = found.clauses.into_iter();
            if let Some(rarest) = clauses.next() {
                for analysis::Term { literals, reach } in rarest.terms {
                    plan.waking_terms.push(WakingTerm { route, reach });
                    waking_terms.push(Some(literals));
                }
            } else {
                let reach = Reach::across(&[]);
                plan.waking_terms.push(WakingTerm { route, reach });
                waking_terms.push(None);
            }
            plan.routes.push(Route {
                fallback: found.fallback,
                nearby: clauses.filter_map(nearby).collect(),
                classes: found.classes.map(Box::new),
            });
        }
        Requirements {
            plan: pack(&plan),
            needs: Needs::of(node, sets),
            waking_terms,
        }
    }
}

/// Returns a clause's sieves, unless it needs pages, which a sieve cannot see.
fn nearby(clause: analysis::Clause) -> Option<Vec<NearbyTerm>> {
    let mut terms = Vec::new();
    for analysis::Term { literals, reach } in clause.terms {
        if literals.iter().any(|literal| literal.page().is_some()) {
            return None;
        }
        let literals = Vec::from_iter(literals.iter().map(Gram::symbols));
        terms.push(NearbyTerm { reach, sieve: Sieve::new(&literals) });
    }
    Some(terms)
}
