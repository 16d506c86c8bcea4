//! The conditions that run on one kind of text, and what their matches come to.

use std::collections::BTreeMap;

use slipgauge_engine::{Engine, Exhausted, PatternId};

use super::{
    digest::{Condition, Logic, Rule},
    event::Event,
    expression::Expression,
    obstacle::Obstacle,
    route::Route,
    set::{RuleSet, Search},
    settings::Settings,
};
use crate::model::{Finding, Verdict};

#[derive(Clone, Debug)]
pub(super) struct Selection {
    /// It looks for the selected patterns alone.
    pub engine: Engine,
    /// For each of the engine's patterns that is selected, its place.
    slots: Vec<Option<Slot>>,
    /// By rule, the logic that is neither its `any` nor its `all`.
    expressions: BTreeMap<usize, Expression>,
    /// The patterns of rules that fire when none of them matches.
    always: Vec<PatternId>,
    first_match: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub pattern: PatternId,
    pub rule: usize,
    pub condition: usize,
    /// Whether a match in a code block does not count.
    pub ignores_code: bool,
    /// Whether it is for texts in one language.
    pub has_language: bool,
}

/// What became of one rule.
enum Fired {
    /// `is_complete` is false if a condition ran out of time that might have added a finding.
    Yes {
        is_complete: bool,
    },
    No,
    Unknown,
}

impl Selection {
    /// Selects by event, or without one, by the fields of the settings.
    pub fn new(
        set: &RuleSet,
        settings: &Settings,
        event: Option<Event>,
    ) -> Selection {
        let mut selection = Selection {
            engine: set.engine().clone(),
            slots: Vec::new(),
            expressions: BTreeMap::new(),
            always: Vec::new(),
            first_match: settings.first_match,
        };
        for (number, rule) in set.outline().iter().enumerate() {
            if rule_obstacle(set, settings, event, rule).is_some() {
                continue;
            }
            let routed = event.map(|event| (event, set.route(rule)));
            let expression = match routed {
                Some((event, route)) => routed_logic(event, rule, route),
                None => rule.expression.clone(),
            };
            let fires_on_nothing = expression.as_ref().is_some_and(|logic| {
                logic.holds(&|_| Some(false)) == Some(true)
            });
            for (condition, &pattern) in
                set.patterns(number).iter().enumerate()
            {
                let written = &rule.conditions[condition];
                if field_obstacle(settings, event, rule, written).is_none() {
                    selection.slots.resize(pattern as usize, None);
                    selection.slots.push(Some(Slot {
                        pattern,
                        rule: number,
                        condition,
                        ignores_code: routed.is_some_and(|(event, route)| {
                            route.ignores_code(event)
                        }),
                        has_language: routed.is_some_and(|(_, route)| {
                            route.languages.contains_key(&written.index)
                        }),
                    }));
                    selection
                        .always
                        .extend(fires_on_nothing.then_some(pattern));
                }
            }
            selection
                .expressions
                .extend(expression.map(|logic| (number, logic)));
        }
        let patterns = selection.slots().map(|slot| slot.pattern);
        selection.engine = set.engine().only(patterns);
        selection
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter().flatten()
    }

    /// Lists those of the set's rules that run, each with how many of its
    /// conditions do.
    pub fn among<'r>(
        &self,
        rules: &'r [Rule],
    ) -> impl Iterator<Item = (&'r Rule, usize)> + use<'r> {
        let mut counts = vec![0; rules.len()];
        for slot in self.slots() {
            counts[slot.rule] += 1;
        }
        rules.iter().zip(counts).filter(|&(_, count)| count > 0)
    }

    /// Returns the slots to search, in order, given the patterns that may match.
    pub fn candidates(
        &self,
        patterns: impl Iterator<Item = PatternId>,
    ) -> Vec<Slot> {
        let mut slots = Vec::with_capacity(patterns.size_hint().0);
        for pattern in patterns.chain(self.always.iter().copied()) {
            if let Some(&Some(slot)) = self.slots.get(pattern as usize) {
                slots.push(slot);
            }
        }
        slots.sort_unstable_by_key(|slot| slot.pattern);
        slots.dedup_by_key(|slot| slot.pattern);
        slots
    }

    /// Searches for the candidates, rule by rule.
    pub fn conclude(
        &self,
        set: &RuleSet,
        candidates: &[Slot],
        search: &mut dyn FnMut(&Slot) -> Search,
    ) -> Verdict {
        let mut findings = Vec::new();
        let mut not_evaluated = Vec::new();
        for slots in candidates.chunk_by(|a, b| a.rule == b.rule) {
            let rule = &set.outline()[slots[0].rule];
            let before = findings.len();
            let fired = match self.expressions.get(&slots[0].rule) {
                Some(logic) => {
                    by_expression(rule, logic, slots, search, &mut findings)
                }
                None if rule.logic == Logic::All => {
                    by_all(rule, slots, search, &mut findings)
                }
                None => by_any(
                    rule,
                    slots,
                    self.first_match,
                    search,
                    &mut findings,
                ),
            };
            if matches!(fired, Fired::No | Fired::Unknown) {
                findings.truncate(before);
            }
            if matches!(
                fired,
                Fired::Unknown | Fired::Yes { is_complete: false }
            ) {
                not_evaluated.push(&rule.id);
            }
            if self.first_match && !findings.is_empty() {
                break;
            }
        }
        Verdict::from_findings(findings).with_not_evaluated(not_evaluated)
    }
}

/// Returns what keeps a whole rule from running.
pub(super) fn rule_obstacle(
    set: &RuleSet,
    settings: &Settings,
    event: Option<Event>,
    rule: &Rule,
) -> Option<Obstacle> {
    if let Some(obstacle) = settings.obstacle(rule) {
        return Some(obstacle);
    }
    let event = event?;
    let route = set.route(rule);
    let needs_all = rule.logic == Logic::All || route.needs_all;
    // A list joined by `any` stops at its first match, and so never has two.
    let can_have_two = route.blocks.len() > 1
        || route.blocks.is_empty() && needs_all && rule.conditions.len() > 1;
    let is_filled = |condition: &Condition| event.fills(&condition.field);
    if !route.admits(event) {
        Some(Obstacle::Source)
    } else if rule.maturity.as_deref() == Some("deprecated") {
        Some(Obstacle::Deprecated)
    } else if event == Event::Skill
        && !route.is_meant_for_skills()
        && !can_have_two
    {
        Some(Obstacle::NeedsTwo)
    } else if needs_all && !rule.conditions.iter().all(is_filled) {
        Some(Obstacle::AnotherField)
    } else if route.needs_all && set.lost_conditions(rule) {
        Some(Obstacle::LostCondition)
    } else {
        None
    }
}

/// Returns what keeps one condition from running, though its rule may.
pub(super) fn field_obstacle(
    settings: &Settings,
    event: Option<Event>,
    rule: &Rule,
    condition: &Condition,
) -> Option<Obstacle> {
    match event {
        Some(event) if event.fills(&condition.field) => None,
        Some(_) => Some(Obstacle::EventField),
        None => settings.field_obstacle(rule, condition),
    }
}

/// Returns the rule's logic on an event, unless that is its plain `any` or `all`.
fn routed_logic(
    event: Event,
    rule: &Rule,
    route: &Route,
) -> Option<Expression> {
    if route.needs_all {
        return Some(Expression::All(rule.each_condition()));
    }
    if event != Event::Skill
        || route.is_meant_for_skills()
        || route.blocks.is_empty()
    {
        return rule.expression.clone();
    }
    let blocks = route.blocks.iter().map(|block| Expression::any_of(block));
    Some(Expression::All(vec![
        rule.as_expression(),
        Expression::AtLeastTwo(blocks.collect()),
    ]))
}

fn by_any(
    rule: &Rule,
    slots: &[Slot],
    first_match: bool,
    search: &mut dyn FnMut(&Slot) -> Search,
    findings: &mut Vec<Finding>,
) -> Fired {
    let mut has_fired = false;
    let mut is_complete = true;
    for slot in slots {
        match search(slot) {
            Ok(Some(span)) => {
                findings.push(finding(rule, slot).with_span(span));
                has_fired = true;
            }
            Ok(None) => {}
            Err(Exhausted) => is_complete = false,
        }
        if has_fired && first_match {
            break;
        }
    }
    match (has_fired, is_complete) {
        (true, _) => Fired::Yes { is_complete },
        (false, true) => Fired::No,
        (false, false) => Fired::Unknown,
    }
}

fn by_all(
    rule: &Rule,
    slots: &[Slot],
    search: &mut dyn FnMut(&Slot) -> Search,
    findings: &mut Vec<Finding>,
) -> Fired {
    if slots.len() < rule.conditions.len() {
        return Fired::No;
    }
    let mut fired = Fired::Yes { is_complete: true };
    for slot in slots {
        match search(slot) {
            Ok(Some(span)) => {
                findings.push(finding(rule, slot).with_span(span))
            }
            Ok(None) => return Fired::No,
            Err(Exhausted) => fired = Fired::Unknown,
        }
    }
    fired
}

fn by_expression(
    rule: &Rule,
    logic: &Expression,
    slots: &[Slot],
    search: &mut dyn FnMut(&Slot) -> Search,
    findings: &mut Vec<Finding>,
) -> Fired {
    let before = findings.len();
    let mut results = BTreeMap::new();
    for slot in slots {
        let found = search(slot);
        results.insert(
            rule.conditions[slot.condition].index,
            found.as_ref().ok().map(Option::is_some),
        );
        if let Ok(Some(span)) = found {
            findings.push(finding(rule, slot).with_span(span));
        }
    }
    // It may fire on what a text lacks.
    if findings.len() == before {
        findings.push(Finding::new(&rule.id, &rule.category, rule.severity));
    }
    match logic
        .holds(&|index| results.get(&index).copied().unwrap_or(Some(false)))
    {
        Some(true) => Fired::Yes { is_complete: true },
        Some(false) => Fired::No,
        None => Fired::Unknown,
    }
}

fn finding(rule: &Rule, slot: &Slot) -> Finding {
    let condition = &rule.conditions[slot.condition];
    Finding {
        condition: Some(condition.index),
        matched_field: Some(condition.field.clone()),
        ..Finding::new(&rule.id, &rule.category, rule.severity)
    }
}
