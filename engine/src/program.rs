//! Compiles a syntax tree into instructions for the [matcher](super::vm).
//!
//! Code is generated back to front, so every instruction knows which
//! characters can come next. The matcher uses that to skip choices that must
//! fail, and most `\s+` and word lists then run without any backtracking.

use serde::{Deserialize, Serialize};

use super::{
    alphabet::Mask,
    charset::{CharSets, SetId},
    syntax::{Anchor, Node, UNBOUNDED},
};

/// The place of an instruction in its program.
pub type Pc = u32;

/// Repeats of groups are unrolled; this bounds the result.
const MAX_NODES: usize = 500_000;

#[derive(Debug, Serialize, Deserialize)]
pub struct Program {
    pub insts: Vec<Inst>,
    pub start: Arm,
    pub registers: u32,
    /// The registers of [`Inst::Progress`] on which a failure may depend.
    pub unsettled: Vec<u32>,
}

/// A place to go on at, with the codes that can come next if that is to work.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Arm {
    pub pc: Pc,
    pub first: Mask,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Inst {
    /// The end of the pattern, a look-around or an atomic group.
    Match,
    /// One character from each set in turn.
    Chars {
        sets: Box<[SetId]>,
        next: Pc,
    },
    Anchor {
        anchor: Anchor,
        next: Pc,
    },
    /// Alternatives in order of preference. At the head of a loop, a failure is
    /// remembered even if only one of them was viable.
    Fork {
        arms: Box<[Arm]>,
        looping: bool,
    },
    Run(Box<Run>),
    Look {
        body: Pc,
        behind: bool,
        negated: bool,
        next: Pc,
    },
    Atomic {
        body: Pc,
        next: Pc,
    },
    /// Stores the position.
    Save {
        register: u32,
        next: Pc,
    },
    /// The text between `register` and the one after it.
    Backref {
        register: u32,
        ignore_case: bool,
        next: Pc,
    },
    /// Leaves a loop whose body consumed nothing since `register` was saved.
    Progress {
        register: u32,
        again: Pc,
        exit: Pc,
    },
}

/// A repeat of one character.
#[derive(Debug, Serialize, Deserialize)]
pub struct Run {
    pub set: SetId,
    /// A look-ahead that must fail at each character, as in `(?:(?!x).)*`.
    pub unless: Option<Pc>,
    pub min: u32,
    pub max: u32,
    pub order: Order,
    pub next: Arm,
    /// Whether only the existence of a match matters, and not which it is.
    pub any_end: bool,
}

/// The order in which the lengths of a run are tried.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    Longest,
    Shortest,
    /// What follows cannot start with one of the run's own characters.
    LongestOnly,
}

impl Program {
    pub fn compile(node: &Node, sets: &CharSets) -> Result<Program, String> {
        let mut compiler = Compiler {
            sets,
            insts: vec![Inst::Match],
            registers: 2 * captures(node),
            unsettled: Vec::new(),
            nodes: 0,
            has_backrefs: captures(node) > 0,
            scope: Scope { apart: false, backward: false, any_end: false },
        };
        let start = compiler.node(node, DONE)?;
        let Compiler { insts, registers, unsettled, .. } = compiler;
        Ok(Program { insts, start, registers, unsettled })
    }
}

/// The `Match` that every program starts with.
pub const DONE: Arm = Arm { pc: 0, first: Mask::ALL };

/// Returns one more than the highest group that `node` captures or reads.
fn captures(node: &Node) -> u32 {
    match node {
        Node::Set(_) | Node::Anchor(_) => 0,
        Node::Concat(nodes) | Node::Alt(nodes) => {
            nodes.iter().map(captures).max().unwrap_or(0)
        }
        Node::Repeat { body, .. }
        | Node::Look { body, .. }
        | Node::Atomic(body) => captures(body),
        Node::Capture { group, body } => captures(body).max(group + 1),
        Node::Backref { group, .. } => group + 1,
    }
}

#[derive(Clone, Copy)]
struct Scope {
    /// Inside a look-around or an atomic group.
    apart: bool,
    backward: bool,
    any_end: bool,
}

struct Compiler<'a> {
    sets: &'a CharSets,
    insts: Vec<Inst>,
    registers: u32,
    unsettled: Vec<u32>,
    nodes: usize,
    has_backrefs: bool,
    scope: Scope,
}

impl Compiler<'_> {
    fn emit(&mut self, inst: Inst, first: Mask) -> Arm {
        self.insts.push(inst);
        Arm { pc: self.insts.len() as Pc - 1, first }
    }

    fn node(&mut self, node: &Node, next: Arm) -> Result<Arm, String> {
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            return Err("it is too large; lower its repeat counts".into());
        }
        Ok(match *node {
            Node::Set(set) => self.chars(Box::new([set]), next),
            Node::Anchor(anchor) => {
                self.emit(Inst::Anchor { anchor, next: next.pc }, next.first)
            }
            Node::Concat(ref nodes) => self.concat(nodes, next)?,
            Node::Alt(ref nodes) => {
                let arms = nodes.iter().map(|node| self.node(node, next));
                let arms = arms.collect::<Result<_, _>>()?;
                self.fork(arms)
            }
            Node::Repeat { ref body, min, max, greedy } => {
                self.repeat(body, (min, max), greedy, next)?
            }
            Node::Look { ref body, behind, negated } => {
                let body = self.look(body, behind)?;
                let look = Inst::Look { body, behind, negated, next: next.pc };
                self.emit(look, next.first)
            }
            Node::Atomic(ref body) => {
                let scope =
                    Scope { apart: true, any_end: false, ..self.scope };
                let Arm { pc: body, first } = self.apart(body, scope)?;
                self.emit(Inst::Atomic { body, next: next.pc }, first)
            }
            Node::Capture { group, ref body } => {
                let backward = u32::from(self.scope.backward);
                let close = self.save(2 * group + 1 - backward, next);
                let body = self.node(body, close)?;
                self.save(2 * group + backward, body)
            }
            Node::Backref { group, ignore_case, outline } => {
                let first = match outline.min {
                    0 => outline.codes.union(next.first),
                    _ => outline.codes,
                };
                let register = 2 * group;
                let next = next.pc;
                self.emit(Inst::Backref { register, ignore_case, next }, first)
            }
        })
    }

    fn chars(&mut self, sets: Box<[SetId]>, next: Arm) -> Arm {
        let first = self.sets[sets[0]].codes;
        self.emit(Inst::Chars { sets, next: next.pc }, first)
    }

    fn save(&mut self, register: u32, next: Arm) -> Arm {
        self.emit(Inst::Save { register, next: next.pc }, next.first)
    }

    fn fork(&mut self, arms: Box<[Arm]>) -> Arm {
        let first = arms.iter().fold(Mask::NONE, |m, arm| m.union(arm.first));
        self.emit(Inst::Fork { arms, looping: false }, first)
    }

    fn concat(
        &mut self,
        nodes: &[Node],
        mut next: Arm,
    ) -> Result<Arm, String> {
        let set_of = |node: &&Node| match node {
            Node::Set(set) => Some(*set),
            _ => None,
        };
        let mut nodes: Vec<&Node> = nodes.iter().collect();
        if self.scope.backward {
            nodes.reverse();
        }
        let both_sets =
            |a: &&Node, b: &&Node| set_of(a).and(set_of(b)).is_some();
        for chunk in nodes.chunk_by(both_sets).rev() {
            self.nodes += chunk.len();
            next = match chunk.iter().map(set_of).collect() {
                Some(sets) => self.chars(sets, next),
                None => self.node(chunk[0], next)?,
            };
        }
        Ok(next)
    }

    /// Compiles a part that is matched by itself and never backtracked into.
    fn apart(&mut self, body: &Node, scope: Scope) -> Result<Arm, String> {
        let outer = std::mem::replace(&mut self.scope, scope);
        let body = self.node(body, DONE);
        self.scope = outer;
        body
    }

    fn look(&mut self, body: &Node, behind: bool) -> Result<Pc, String> {
        let scope = Scope {
            apart: true,
            backward: behind,
            any_end: captures(body) == 0,
        };
        Ok(self.apart(body, scope)?.pc)
    }

    fn repeat(
        &mut self,
        body: &Node,
        (min, max): (u32, u32),
        greedy: bool,
        exit: Arm,
    ) -> Result<Arm, String> {
        if let Some((set, unless)) = self.one_character(body)? {
            let codes = self.sets[set].codes;
            let order = if min == max || !codes.meets(exit.first) {
                Order::LongestOnly
            } else if greedy {
                Order::Longest
            } else {
                Order::Shortest
            };
            let any_end = self.scope.any_end;
            let run =
                Run { set, unless, min, max, order, next: exit, any_end };
            let first = if min == 0 { codes.union(exit.first) } else { codes };
            return Ok(self.emit(Inst::Run(Box::new(run)), first));
        }
        let mut next = exit;
        if max == UNBOUNDED {
            next = self.star(body, greedy, exit)?;
        } else {
            let looping = body.outline(self.sets).min == 0;
            for rounds_after in 0..max - min {
                // An empty round changes which match is found, and not whether one is.
                let more = if rounds_after == 0 || self.scope.any_end {
                    self.node(body, next)?
                } else {
                    self.optional_round(body, next, exit)?
                };
                let arms = choice(greedy, more, exit);
                next = self.emit(
                    Inst::Fork { arms, looping },
                    more.first.union(exit.first),
                );
            }
        }
        (0..min).try_fold(next, |next, _| self.node(body, next))
    }

    /// Recognises a body that always takes one character.
    fn one_character(
        &mut self,
        body: &Node,
    ) -> Result<Option<(SetId, Option<Pc>)>, String> {
        Ok(match body {
            Node::Set(set) => Some((*set, None)),
            Node::Concat(nodes) if !self.scope.backward => match &nodes[..] {
                [
                    Node::Look { body, behind: false, negated: true },
                    Node::Set(set),
                ] if captures(body) == 0 => {
                    Some((*set, Some(self.look(body, false)?)))
                }
                _ => None,
            },
            _ => None,
        })
    }

    fn star(
        &mut self,
        body: &Node,
        greedy: bool,
        exit: Arm,
    ) -> Result<Arm, String> {
        let outline = body.outline(self.sets);
        // Reserve the head, which the body jumps back to.
        let head = self.emit(Inst::Match, outline.codes.union(exit.first));
        let more = self.optional_round(body, head, exit)?;
        self.insts[head.pc as usize] =
            Inst::Fork { arms: choice(greedy, more, exit), looping: true };
        Ok(Arm { pc: head.pc, first: more.first.union(exit.first) })
    }

    /// Compiles one round of a repeat. As in Python, a round that consumes
    /// nothing is the last.
    fn optional_round(
        &mut self,
        body: &Node,
        again: Arm,
        exit: Arm,
    ) -> Result<Arm, String> {
        if body.outline(self.sets).min > 0 {
            return self.node(body, again);
        }
        let register = self.registers;
        self.registers += 1;
        // Going round again could match nothing that this round, which is being
        // tried at the same position, cannot. That makes a failure hold whatever
        // the register holds, unless it is provisional or success ends only a part.
        if self.scope.apart || self.has_backrefs {
            self.unsettled.push(register);
        }
        let check =
            Inst::Progress { register, again: again.pc, exit: exit.pc };
        let check = self.emit(check, again.first);
        let body = self.node(body, check)?;
        Ok(self.save(register, body))
    }
}

fn choice(greedy: bool, more: Arm, exit: Arm) -> Box<[Arm]> {
    Box::new(if greedy { [more, exit] } else { [exit, more] })
}
