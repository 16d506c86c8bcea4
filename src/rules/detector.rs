//! Turns the engine's matches into verdicts.

use std::{cell::RefCell, collections::BTreeSet};

use serde_json::json;
use slipgauge_engine::{Budget, Exhausted, MAX_LEN, PatternId, Scratch};

use super::{
    digest::{Logic, Rule},
    normalize::Normalized,
    set::{RuleSet, Search},
    settings::Settings,
};
use crate::model::{
    DetectError, Detector, Error, Finding, Identity, RuleInfo, Verdict,
    Warning, listed,
};

/// A longer text gets the condition's budget once for each such stretch.
/// Otherwise padding alone would be enough to switch a rule off.
const BUDGET_STRETCH: usize = 64 << 10;
/// The same for the budget of the whole text.
const TOTAL_STRETCH: usize = 8 << 20;

thread_local! {
    /// Buffers for a text and for its normalised copy.
    static SCRATCH: RefCell<[Scratch; 2]> = RefCell::default();
}

/// Flags the texts that match a selection of rules.
///
/// The default runs the pinned rules with the default [`Settings`].
#[derive(Clone, Debug)]
pub struct RuleDetector {
    set: RuleSet,
    settings: Settings,
    /// For each of the engine's patterns that is selected, its place.
    slots: Vec<Option<Slot>>,
    /// Whoever named the fields knows that the others are left out.
    pub(crate) are_fields_chosen: bool,
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    pattern: PatternId,
    rule: usize,
    condition: usize,
}

impl Default for RuleDetector {
    fn default() -> RuleDetector {
        RuleDetector::new(RuleSet::pinned(), Settings::default())
            .expect("the defaults select pinned rules")
    }
}

impl RuleDetector {
    /// Returns a detector, unless the settings name something unknown or
    /// select no condition.
    pub fn new(
        set: RuleSet,
        settings: Settings,
    ) -> Result<RuleDetector, Error> {
        settings.check(&set)?;
        let mut slots = Vec::new();
        for (index, rule) in set.rules().iter().enumerate() {
            for (condition, &pattern) in set.patterns(index).iter().enumerate()
            {
                if settings.selects(rule, &rule.conditions[condition]) {
                    slots.resize(pattern as usize, None);
                    slots.push(Some(Slot { pattern, rule: index, condition }));
                }
            }
        }
        if slots.is_empty() {
            let excluded = set.pin().excluded;
            let reasons =
                excluded.iter().map(|(id, why)| (id.as_str(), why.as_str()));
            if !set.is_built_in()
                && let Some(Warning::ExcludedRules { reasons, .. }) =
                    Warning::excluded_rules(reasons)
            {
                return Err(Error::settings(
                    format_args!(
                        "no rule is selected that can run, and these cannot: {reasons}"
                    ),
                    "correct them, or widen the selection",
                ));
            }
            return Err(Error::settings(
                "no rule is selected, so nothing could ever be flagged",
                format_args!(
                    "widen --fields ({}), --min-severity ({}), --maturity, \
                     --rule or --exclude-rule",
                    settings.fields.join(","),
                    settings.min_severity
                ),
            ));
        }
        let are_fields_chosen = settings.fields != Settings::default().fields;
        Ok(RuleDetector { set, settings, slots, are_fields_chosen })
    }

    /// Returns the whole set that the rules were selected from.
    pub fn rule_set(&self) -> &RuleSet {
        &self.set
    }

    /// Returns the settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Returns how many conditions run.
    pub fn condition_count(&self) -> usize {
        self.slots.iter().flatten().count()
    }

    /// Returns how many rules run.
    pub fn rule_count(&self) -> usize {
        self.selected().count()
    }

    /// Lists the rules that run, each with how many of its conditions do.
    pub(crate) fn selected(&self) -> impl Iterator<Item = (&Rule, usize)> {
        let rules = self.set.rules();
        let mut counts = vec![0; rules.len()];
        for slot in self.slots.iter().flatten() {
            counts[slot.rule] += 1;
        }
        rules.iter().zip(counts).filter(|&(_, count)| count > 0)
    }

    fn judge(&self, text: &str, [raw, copy]: &mut [Scratch; 2]) -> Verdict {
        let stretches = |len| text.len().div_ceil(len) as u32;
        let mut budget = Budget::start(
            self.settings
                .condition_timeout
                .saturating_mul(stretches(BUDGET_STRETCH)),
            self.settings
                .total_timeout
                .saturating_mul(stretches(TOTAL_STRETCH)),
        );
        let engine = self.set.engine();
        let normalized =
            self.settings.normalize.then(|| Normalized::new(text));
        let normalized = normalized.flatten();
        let mut raw = engine.scan(text, raw);
        let mut copy =
            normalized.as_ref().map(|n| (engine.scan(n.text(), copy), n));

        let mut patterns: Vec<_> = raw.candidates().collect();
        if let Some((scan, _)) = &copy {
            patterns.extend(scan.candidates());
            patterns.sort_unstable();
            patterns.dedup();
        }
        let slot = |pattern| *self.slots.get(pattern as usize)?;
        let slots: Vec<Slot> = patterns.into_iter().filter_map(slot).collect();
        budget.prefiltered(text.len());

        self.conclude(&slots, |pattern| {
            let found = raw.find(pattern, &mut budget);
            let (Ok(None) | Err(_), Some((scan, normalized))) =
                (&found, &mut copy)
            else {
                return found;
            };
            match scan.find(pattern, &mut budget)? {
                Some(span) => Ok(Some(normalized.original_span(span))),
                None => found,
            }
        })
    }

    /// Searches for the candidates, rule by rule.
    fn conclude(
        &self,
        candidates: &[Slot],
        mut search: impl FnMut(PatternId) -> Search,
    ) -> Verdict {
        let mut findings = Vec::new();
        let mut not_evaluated = Vec::new();
        for slots in candidates.chunk_by(|a, b| a.rule == b.rule) {
            let rule = &self.set.rules()[slots[0].rule];
            let needs_all = rule.logic == Logic::All;
            let before = findings.len();
            let mut missed = slots.len() < rule.conditions.len();
            let mut unknown = false;
            for slot in slots {
                let settled = if needs_all {
                    missed
                } else {
                    self.settings.first_match && !findings.is_empty()
                };
                if settled {
                    break;
                }
                match search(slot.pattern) {
                    Ok(Some(span)) => {
                        findings.push(finding(rule, slot).with_span(span))
                    }
                    Ok(None) => missed = true,
                    Err(Exhausted) => unknown = true,
                }
            }
            if needs_all && (missed || unknown) {
                findings.truncate(before);
            }
            if unknown && !(needs_all && missed) {
                not_evaluated.push(&rule.id);
            }
            if self.settings.first_match && !findings.is_empty() {
                break;
            }
        }
        Verdict::from_findings(findings).with_not_evaluated(not_evaluated)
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

impl Detector for RuleDetector {
    fn detect(&self, text: &str) -> Result<Verdict, DetectError> {
        // Normalising can make a text eleven times as long.
        let growth = if self.settings.normalize { 11 } else { 1 };
        let most = MAX_LEN / growth;
        match text.len() {
            0 => Ok(Verdict::new(false)),
            len if len <= most => {
                Ok(SCRATCH
                    .with_borrow_mut(|scratch| self.judge(text, scratch)))
            }
            len => Err(DetectError::new(format_args!(
                "the text has {len} bytes, and the rules take at most {most}"
            ))),
        }
    }

    fn identity(&self) -> Identity {
        let pin = self.set.pin();
        let settings = &self.settings;
        // In one order however they were given, which is that of the default.
        let fields: BTreeSet<&str> =
            settings.fields.iter().map(String::as_str).collect();
        let fields: Vec<&str> = fields.into_iter().rev().collect();
        Identity::new("atr")
            .with("kind", "atr")
            .with("atr_version", pin.atr_version)
            .with("atr_commit", pin.atr_commit)
            .with("digest_sha256", pin.digest_sha256)
            .with("rule_count", self.rule_count())
            .with("condition_count", self.condition_count())
            .with("excluded_count", pin.excluded.len())
            .with("excluded", json!(pin.excluded))
            .with("fields", fields)
            .with("min_severity", settings.min_severity.name())
            .with("maturities", &settings.maturities[..])
            .with("rule_ids", &settings.rule_ids[..])
            .with("exclude_rule_ids", &settings.exclude_rule_ids[..])
            .with("first_match", settings.first_match)
            .with("normalize", settings.normalize)
            .with(
                "condition_timeout",
                settings.condition_timeout.as_secs_f64(),
            )
            .with("total_timeout", settings.total_timeout.as_secs_f64())
    }

    /// What the pinned rules leave out is documented, and is no news on every run.
    fn warnings(&self) -> Vec<Warning> {
        if self.set.is_built_in() || self.are_fields_chosen {
            return Vec::new();
        }
        let mut count = 0;
        let mut fields = BTreeSet::new();
        for rule in
            self.set.rules().iter().filter(|rule| self.settings.admits(rule))
        {
            for condition in rule
                .conditions
                .iter()
                .filter(|condition| !self.settings.selects(rule, condition))
            {
                count += 1;
                fields.insert(&condition.field);
            }
        }
        fields.retain(|field| !self.settings.fields.contains(field));
        Vec::from_iter((count > 0).then(|| Warning::UnselectedFields {
            count,
            fields: listed(fields),
        }))
    }

    fn rules(&self) -> Vec<RuleInfo> {
        let info = |(rule, count): (&Rule, usize)| RuleInfo {
            maturity: rule.maturity.clone(),
            partial: count < rule.conditions.len()
                || self.set.lost_conditions(rule),
            ..RuleInfo::new(&rule.id, &rule.category, rule.severity)
        };
        self.selected().map(info).collect()
    }
}
