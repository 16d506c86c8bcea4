//! Runs a selection of conditions on one text.

use std::{cell::RefCell, collections::BTreeMap};

use slipgauge_engine::{Budget, PatternId, Scan, Scratch};

use super::{
    event::Event,
    meter::Meter,
    normalize::{Folding, Normalized},
    reading::{decoded_runs, is_in_code, is_in_language},
    selection::{Selection, Slot},
    set::{RuleSet, Search},
    settings::Settings,
};
use crate::model::{Finding, Order, Verdict};

/// A longer text gets the condition's budget once for each such stretch.
/// Otherwise padding alone would be enough to switch a rule off.
const BUDGET_STRETCH: usize = 64 << 10;
/// The same for the budget of the whole text.
const TOTAL_STRETCH: usize = 8 << 20;
/// A text up to this long is prefiltered in microseconds, which are not timed.
const SHORT: usize = 4 << 10;

thread_local! {
    /// Buffers for a text and for its normalised copy.
    static SCRATCH: RefCell<[Scratch; 2]> = RefCell::default();
}

pub(super) struct Matcher<'a> {
    pub set: &'a RuleSet,
    pub settings: &'a Settings,
    pub selection: &'a Selection,
    /// With one, conditions are matched as ATR's own engine matches them.
    pub event: Option<Event>,
    pub meter: Option<&'a Meter>,
}

/// A text and its normalised copy, ready to be searched.
struct Haystack<'a> {
    text: &'a str,
    raw: Scan<'a>,
    copy: Option<(Scan<'a>, &'a Normalized)>,
    budget: Budget,
}

impl Matcher<'_> {
    pub fn judge(&self, text: &str) -> Verdict {
        let verdict = self.judge_as_is(text);
        if self.event != Some(Event::Skill) {
            return verdict;
        }
        let mut findings = verdict.findings().to_vec();
        let mut not_evaluated = verdict.not_evaluated().to_vec();
        for (span, decoded) in decoded_runs(text) {
            if self.settings.first_match && !findings.is_empty() {
                break;
            }
            let verdict = self.judge_as_is(&decoded);
            not_evaluated.extend_from_slice(verdict.not_evaluated());
            for finding in verdict.findings() {
                let is_same = |known: &Finding| {
                    known.rule_id == finding.rule_id
                        && known.condition == finding.condition
                };
                if !findings.iter().any(is_same) {
                    findings.push(finding.clone().with_span(span.clone()));
                }
            }
        }
        findings.order_by(|a, b| a.rule_id.cmp(&b.rule_id));
        Verdict::from_findings(findings).with_not_evaluated(not_evaluated)
    }

    fn judge_as_is(&self, text: &str) -> Verdict {
        self.with_haystack(text, |haystack| {
            let candidates = self.selection.candidates(haystack.candidates());
            let search = &mut |slot: &Slot| self.search(haystack, slot);
            self.selection.conclude(self.set, &candidates, search)
        })
    }

    /// Gives a tool's name to the conditions on `tool_name`, and the text from
    /// `start` on to the others. The text begins with the name.
    pub fn judge_named(
        &self,
        text: &str,
        name: &str,
        start: usize,
    ) -> Verdict {
        let is_on_name = |slot: &Slot| {
            self.set.outline()[slot.rule].conditions[slot.condition].field
                == "tool_name"
        };
        let mut on_name = BTreeMap::new();
        self.with_haystack(name, |haystack| {
            for slot in self.selection.candidates(haystack.candidates()) {
                if is_on_name(&slot) {
                    on_name.insert(slot.pattern, self.search(haystack, &slot));
                }
            }
        });
        self.with_haystack(&text[start..], |haystack| {
            let patterns =
                haystack.candidates().chain(on_name.keys().copied());
            let candidates = self.selection.candidates(patterns);
            self.selection.conclude(self.set, &candidates, &mut |slot| {
                if is_on_name(slot) {
                    return on_name.remove(&slot.pattern).unwrap_or(Ok(None));
                }
                Ok(self
                    .search(haystack, slot)?
                    .map(|span| start + span.start..start + span.end))
            })
        })
    }

    /// Searches for one condition, whatever the others of its rule come to.
    pub fn search_alone(&self, text: &str, slot: &Slot) -> Search {
        self.with_haystack(text, |haystack| self.search(haystack, slot))
    }

    /// Returns the copy of a text that is searched besides, if there is one.
    pub fn normalized(&self, text: &str) -> Option<Normalized> {
        match (self.settings.normalize, self.event) {
            (true, _) => Normalized::new(text),
            (false, Some(_)) => Normalized::folding(text, Folding::Atr),
            (false, None) => None,
        }
    }

    fn with_haystack<T>(
        &self,
        text: &str,
        work: impl FnOnce(&mut Haystack) -> T,
    ) -> T {
        let stretches = |len| text.len().div_ceil(len).max(1) as u32;
        let start =
            if text.len() <= SHORT { Budget::deferred } else { Budget::start };
        let mut budget = start(
            self.settings
                .condition_timeout
                .saturating_mul(stretches(BUDGET_STRETCH)),
            self.settings
                .total_timeout
                .saturating_mul(stretches(TOTAL_STRETCH)),
        );
        let normalized = self.normalized(text);
        let engine = &self.selection.engine;
        SCRATCH.with_borrow_mut(|[raw, copy]| {
            let raw = engine.scan(text, raw);
            let copy = normalized.as_ref().map(|normalized| {
                (engine.scan(normalized.text(), copy), normalized)
            });
            budget.prefiltered(text.len());
            work(&mut Haystack { text, raw, copy, budget })
        })
    }

    fn search(&self, haystack: &mut Haystack, slot: &Slot) -> Search {
        let steps_before = haystack.budget.steps_taken();
        let found = if haystack.text.is_empty()
            || slot.has_language
                && !self.is_in_its_language(haystack.text, slot)
        {
            Ok(None)
        } else if slot.ignores_code {
            haystack.find_outside_code(slot.pattern)
        } else {
            haystack.find(slot.pattern)
        };
        if let Some(meter) = self.meter {
            let steps = haystack.budget.steps_taken() - steps_before;
            meter.add(slot.pattern, steps, &found);
        }
        found
    }

    pub fn is_in_its_language(&self, text: &str, slot: &Slot) -> bool {
        let rule = &self.set.outline()[slot.rule];
        let language = self
            .set
            .route(rule)
            .languages
            .get(&rule.conditions[slot.condition].index);
        language.is_none_or(|language| is_in_language(text, language))
    }
}

impl Haystack<'_> {
    fn candidates(&self) -> impl Iterator<Item = PatternId> {
        let on_copy = self.copy.iter().flat_map(|(scan, _)| scan.candidates());
        self.raw.candidates().chain(on_copy)
    }

    fn find(&mut self, pattern: PatternId) -> Search {
        let found = self.raw.find(pattern, &mut self.budget);
        let (Ok(None) | Err(_), Some((scan, normalized))) =
            (&found, &mut self.copy)
        else {
            return found;
        };
        match scan.find(pattern, &mut self.budget)? {
            Some(span) => Ok(Some(normalized.original_span(span))),
            None => found,
        }
    }

    /// Only the first match in the normalised text is looked at, as in ATR's engine.
    fn find_outside_code(&mut self, pattern: PatternId) -> Search {
        let Some((scan, normalized)) = &mut self.copy else {
            let found = self.raw.find(pattern, &mut self.budget)?;
            return Ok(found.filter(|span| !is_in_code(self.text, span.start)));
        };
        match scan.find(pattern, &mut self.budget)? {
            Some(span) if is_in_code(normalized.text(), span.start) => {
                Ok(None)
            }
            Some(span) => Ok(Some(normalized.original_span(span))),
            None => self.raw.find(pattern, &mut self.budget),
        }
    }
}
