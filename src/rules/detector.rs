//! The rule detector: which rules it runs on what, and how it describes itself.

use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
};

use serde_json::{Value, json};
use slipgauge_engine::MAX_LEN;

use super::{
    digest::Rule,
    event::Event,
    matcher::Matcher,
    meter::{ConditionCost, Meter},
    selection::Selection,
    set::RuleSet,
    settings::Settings,
};
use crate::model::{
    Answer, DetectError, Detector, Error, Given, Identity, Message, Phrase,
    Role, RuleInfo, Verdict, Warning, counted, listed,
    setting::{AS, EXCLUDE_RULE, FIELDS, MATURITY, MIN_SEVERITY, RULE},
};

/// Normalising can make a text this many times as long.
const MOST_GROWTH: usize = 11;

/// Flags the texts that match a selection of rules.
///
/// The default runs the pinned rules with the default [`Settings`].
#[derive(Clone, Debug)]
pub struct RuleDetector {
    set: RuleSet,
    settings: Settings,
    /// What runs on a bare text.
    selection: Selection,
    /// What runs on each event, once a message has been one.
    by_event: [OnceLock<Selection>; Event::COUNT],
    /// Whoever named the fields knows that the others are left out.
    pub(crate) are_fields_chosen: bool,
    meter: Option<Arc<Meter>>,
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
        let detector = RuleDetector::unchecked(set, settings)?;
        if detector.selection.is_empty() {
            Err(detector.nothing_selected())
        } else {
            Ok(detector)
        }
    }

    /// As [`RuleDetector::new`], but its rules may be for messages alone. It then
    /// refuses a bare text when it meets one.
    pub(crate) fn for_any_input(
        set: RuleSet,
        settings: Settings,
        are_fields_chosen: bool,
    ) -> Result<RuleDetector, Error> {
        let detector = RuleDetector {
            are_fields_chosen,
            ..RuleDetector::unchecked(set, settings)?
        };
        if detector.selection.is_empty() && detector.message_rules().is_empty()
        {
            return Err(detector.nothing_selected());
        }
        Ok(detector)
    }

    /// As [`RuleDetector::new`], but it may select nothing.
    pub(super) fn unchecked(
        set: RuleSet,
        settings: Settings,
    ) -> Result<RuleDetector, Error> {
        settings.check(&set)?;
        Ok(RuleDetector {
            selection: Selection::new(&set, &settings, settings.event),
            by_event: Default::default(),
            meter: None,
            are_fields_chosen: settings.fields != Settings::default().fields,
            set,
            settings,
        })
    }

    fn nothing_selected(&self) -> Error {
        let excluded = self.set.pin().excluded;
        let reasons =
            excluded.iter().map(|(id, why)| (id.as_str(), why.as_str()));
        if !self.set.is_built_in() && !excluded.is_empty() {
            let reasons = with_reasons(reasons);
            return Error::settings(
                format_args!(
                    "no rule is selected that can run, and these cannot: \
                     {reasons}"
                ),
                "correct them, or widen the selection",
            );
        }
        let fields = self.settings.fields.join(",");
        let scope = match self.settings.event {
            Some(_) => Phrase::of(format_args!("change {AS}, or widen")),
            None => Phrase::of(format_args!("widen {FIELDS} ({fields}),")),
        };
        Error::settings(
            "no rule is selected, so nothing could ever be flagged",
            format_args!(
                "{scope} {MIN_SEVERITY} ({}), {MATURITY}, {RULE} or \
                 {EXCLUDE_RULE}",
                self.settings.min_severity
            ),
        )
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
        self.selection.slots().count()
    }

    /// Returns how many rules run.
    pub fn rule_count(&self) -> usize {
        self.rules_of(&self.selection).count()
    }

    /// Lists the rules that run, each with how many of its conditions do.
    pub(crate) fn selected(&self) -> impl Iterator<Item = (&Rule, usize)> {
        self.selection.among(self.set.rules())
    }

    /// As [`RuleDetector::selected`], but of the rules' outline.
    fn rules_of(
        &self,
        selection: &Selection,
    ) -> impl Iterator<Item = (&Rule, usize)> {
        selection.among(self.set.outline())
    }

    fn describe(&self, (rule, count): (&Rule, usize)) -> RuleInfo {
        RuleInfo {
            maturity: rule.maturity.clone(),
            partial: count < rule.conditions.len()
                || self.set.lost_conditions(rule),
            ..RuleInfo::new(&rule.id, &rule.category, rule.severity)
        }
    }

    fn routes_by_role(&self) -> bool {
        !self.are_fields_chosen && self.settings.event.is_none()
    }

    pub(super) fn matcher(&self, event: Option<Event>) -> Matcher<'_> {
        let selection = match event {
            Some(routed) if event != self.settings.event => {
                self.by_event[routed as usize].get_or_init(|| {
                    Selection::new(&self.set, &self.settings, event)
                })
            }
            _ => &self.selection,
        };
        Matcher {
            set: &self.set,
            settings: &self.settings,
            selection,
            event,
            meter: self.meter.as_deref(),
        }
    }

    /// Returns a detector that keeps count of what each condition costs.
    pub(crate) fn metered(self) -> RuleDetector {
        RuleDetector { meter: Some(Arc::default()), ..self }
    }

    /// Lists the conditions that were searched for since [`RuleDetector::metered`],
    /// and those that are selected and that no literal can narrow.
    pub(crate) fn costs(&self) -> Vec<ConditionCost> {
        let Some(meter) = &self.meter else { return Vec::new() };
        let routed = self.by_event.iter().filter_map(OnceLock::get);
        let selected: BTreeSet<_> = routed
            .chain([&self.selection])
            .flat_map(Selection::slots)
            .map(|slot| (slot.rule, slot.condition, slot.pattern))
            .collect();
        let mut costs = Vec::new();
        for (rule, condition, pattern) in selected {
            let cost = meter.cost(pattern);
            let unnarrowed = self.set.engine().is_always_candidate(pattern);
            if cost.searches > 0 || unnarrowed {
                let rule = &self.set.outline()[rule];
                let condition = &rule.conditions[condition];
                costs.push(ConditionCost {
                    rule_id: rule.id.clone(),
                    condition: condition.index,
                    field: condition.field.clone(),
                    cost,
                    unnarrowed,
                });
            }
        }
        costs
    }

    /// Refuses a bare text that is too long for the engine.
    pub(super) fn check_text(&self, text: &str) -> Result<(), DetectError> {
        let is_normalized =
            self.settings.normalize || self.settings.event.is_some();
        check_length(text, if is_normalized { MOST_GROWTH } else { 1 })
    }

    pub(crate) fn detect_message(&self, message: &Message) -> Answer {
        if self.are_fields_chosen {
            return self.detect(&message.text);
        }
        let event =
            self.settings.event.unwrap_or(Event::of_role(message.role));
        check_length(&message.text, MOST_GROWTH)?;
        let matcher = self.matcher(Some(event));
        let text = &message.text;
        Ok(match (event, message.written_call()) {
            (Event::ToolCall, Some((name, _))) => {
                matcher.judge_named(text, name, name.len() + 1)
            }
            (Event::ToolDescription, _)
                if message.role == Role::ToolDescription =>
            {
                let name = text.lines().next().unwrap_or_default();
                matcher.judge_named(text, name, 0)
            }
            _ => matcher.judge(text),
        })
    }

    /// Lists the rules that are wanted, whatever fields they look at.
    fn wanted_rules(&self) -> impl Iterator<Item = &Rule> {
        let rules = self.set.outline().iter();
        rules.filter(|rule| self.settings.obstacle(rule).is_none())
    }

    fn unselected_fields(&self) -> Option<Warning> {
        let mut count = 0;
        let mut fields = BTreeSet::new();
        for rule in self.wanted_rules() {
            for condition in rule.conditions.iter().filter(|condition| {
                self.settings.field_obstacle(rule, condition).is_some()
            }) {
                count += 1;
                fields.insert(&condition.field);
            }
        }
        fields.retain(|field| !self.settings.fields.contains(field));
        let conditions = counted(
            count,
            "condition does not run, as its rule looks",
            "conditions do not run, as their rules look",
        );
        let message = format!(
            "{conditions} at fields that are not selected: {}; name the \
             fields that apply with --fields",
            listed(fields)
        );
        (count > 0).then(|| Warning::new("unselected_fields", message))
    }

    fn unrouted_rules(&self) -> Option<Warning> {
        let mut reasons = Vec::new();
        for rule in self.wanted_rules() {
            if let Some(why) =
                self.set.route(rule).obstacle(self.settings.event)
            {
                reasons.push((rule.id.as_str(), why));
            }
        }
        let message = format!(
            "{} in ATR's own engine, whole or in part, and so not when \
             routed as there: {}; correct them, or run their patterns with \
             --fields",
            counted(reasons.len(), "rule never fires", "rules never fire"),
            with_reasons(reasons.iter().map(|(id, why)| (*id, why.as_str())))
        );
        (!reasons.is_empty()).then(|| Warning::new("unrouted_rules", message))
    }
}

/// Lists some rules, each with a reason, or the first few of many.
fn with_reasons<'a>(
    rules: impl Iterator<Item = (&'a str, &'a str)>,
) -> String {
    const SHOWN: usize = 20;
    let rules = rules.take(SHOWN).map(|(id, why)| format!("{id} ({why})"));
    Vec::from_iter(rules).join(", ")
}

/// Warns of the rules that cannot run, given with their reasons, if any.
pub(crate) fn excluded_warning<'a>(
    excluded: impl ExactSizeIterator<Item = (&'a str, &'a str)>,
) -> Option<Warning> {
    let count = excluded.len();
    let message = format!(
        "{} nothing: {}; `slipgauge rules pin --rules PATH` lists them all",
        counted(
            count,
            "rule or condition cannot run and detects",
            "rules or conditions cannot run and detect"
        ),
        with_reasons(excluded)
    );
    (count > 0).then(|| Warning::new("excluded_rules", message))
}

fn check_length(text: &str, growth: usize) -> Result<(), DetectError> {
    let most = MAX_LEN / growth;
    if text.len() <= most {
        return Ok(());
    }
    Err(DetectError::new(format_args!(
        "the text has {} bytes, and the rules take at most {most}",
        text.len()
    )))
}

/// Reports whether a detector is the pinned rules, run as on bare texts by default.
pub(crate) fn is_unrouted(detector: &Identity) -> bool {
    let setting = |key: &str| detector.settings.get(key);
    setting("digest_sha256")
        .and_then(Value::as_str)
        .is_some_and(RuleSet::is_pinned)
        && setting("as").is_none()
        && setting("fields") == Some(&json!(Settings::default().fields))
}

impl Detector for RuleDetector {
    fn detect(&self, text: &str) -> Result<Verdict, DetectError> {
        if self.selection.is_empty() {
            return Err(DetectError::stop(self.nothing_selected()));
        }
        if text.is_empty() {
            return Ok(Verdict::new(false));
        }
        self.check_text(text)?;
        Ok(self.matcher(self.settings.event).judge(text))
    }

    /// Routes each by its role, unless the settings name fields or an event.
    fn detect_messages(&self, messages: &[&Message]) -> Vec<Answer> {
        messages.iter().map(|message| self.detect_message(message)).collect()
    }

    fn identity(&self) -> Identity {
        let pin = self.set.pin();
        let settings = &self.settings;
        // In one order however they were given, which is that of the default.
        let fields: BTreeSet<&str> =
            settings.fields.iter().map(String::as_str).collect();
        let fields: Vec<&str> = fields.into_iter().rev().collect();
        let identity = Identity::new("atr")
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
            .with("total_timeout", settings.total_timeout.as_secs_f64());
        match settings.event {
            Some(event) => identity
                .with("as", json!(event))
                .with("routing_sha256", self.set.routing_sha256()),
            None => identity,
        }
    }

    fn warnings(&self) -> Vec<Warning> {
        self.warnings_on(Given::ANY)
    }

    /// What the pinned rules leave out is documented, and is no news on every run.
    fn warnings_on(&self, input: Given) -> Vec<Warning> {
        let mut warnings = Vec::new();
        if self.set.is_built_in() || self.are_fields_chosen {
            return warnings;
        }
        if self.routes_by_role() && (input.texts || !input.messages) {
            warnings.extend(self.unselected_fields());
        }
        if input.messages || !self.routes_by_role() {
            warnings.extend(self.unrouted_rules());
        }
        warnings
    }

    fn judges(&self, role: Role) -> bool {
        !self.routes_by_role()
            || !self.matcher(Some(Event::of_role(role))).selection.is_empty()
    }

    fn rules(&self) -> Vec<RuleInfo> {
        self.rules_of(&self.selection)
            .map(|rule| self.describe(rule))
            .collect()
    }

    fn rule_title(&self, id: &str) -> Option<String> {
        self.set.rules().iter().find(|rule| rule.id == id)?.title.clone()
    }

    fn has_seen(&self, text: &str) -> Option<bool> {
        self.set.has_test_case(text)
    }

    fn message_rules(&self) -> Vec<RuleInfo> {
        if !self.routes_by_role() {
            return Vec::new();
        }
        let mut listed: BTreeSet<&str> = self
            .rules_of(&self.selection)
            .map(|(rule, _)| &*rule.id)
            .collect();
        let mut rules = Vec::new();
        for event in Event::OF_MESSAGES {
            for (rule, count) in
                self.rules_of(self.matcher(Some(event)).selection)
            {
                if listed.insert(&rule.id) {
                    rules.push(self.describe((rule, count)));
                }
            }
        }
        rules
    }
}
