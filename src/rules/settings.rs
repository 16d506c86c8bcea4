//! Which rules run, and how.

use std::{collections::BTreeSet, time::Duration};

use super::{
    digest,
    digest::{Condition, Logic, Rule},
    event::Event,
    obstacle::Obstacle,
    set::RuleSet,
};
use crate::model::{
    Error, Severity, listed, quoted,
    setting::{
        AS, CONDITION_TIMEOUT, EXCLUDE_RULE, FIELDS, MATURITY, RULE, Setting,
        TOTAL_TIMEOUT,
    },
};

/// ATR's own fields, which are not typos even where a set has no use for them.
const USUAL_FIELDS: [&str; 8] = [
    "user_input",
    "content",
    "agent_output",
    "agent_message",
    "tool_name",
    "tool_args",
    "tool_description",
    "tool_response",
];

/// The settings of a [`RuleDetector`](super::RuleDetector).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Run the conditions written for these fields. By default they are
    /// `user_input` and `content`, which describe what a model is sent.
    pub fields: Vec<String>,
    /// Run the rules as ATR's own engine does on this event, whatever a message's
    /// role. It takes the place of `fields`, but `min_severity` still applies.
    pub event: Option<Event>,
    /// Run the rules of this severity and above. The default is medium.
    pub min_severity: Severity,
    /// Run only the rules of these maturities. Empty means all.
    pub maturities: Vec<String>,
    /// Run only these rules. Empty means all.
    pub rule_ids: Vec<String>,
    /// Do not run these rules.
    pub exclude_rule_ids: Vec<String>,
    /// Stop at the first rule that fires.
    pub first_match: bool,
    /// Also match a copy of the text with its disguises removed.
    pub normalize: bool,
    /// The CPU time that one condition may take on a text, or on each
    /// 64 KiB of a longer one. The default is 0.05 s.
    pub condition_timeout: Duration,
    /// The CPU time that one text may take, for each 8 MiB of it. The default is 5 s.
    pub total_timeout: Duration,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            fields: vec!["user_input".to_owned(), "content".to_owned()],
            event: None,
            min_severity: Severity::Medium,
            maturities: Vec::new(),
            rule_ids: Vec::new(),
            exclude_rule_ids: Vec::new(),
            first_match: false,
            normalize: false,
            condition_timeout: Duration::from_millis(50),
            total_timeout: Duration::from_secs(5),
        }
    }
}

impl Settings {
    /// Refuses names that the rule set does not know, and empty budgets.
    pub(super) fn check(&self, set: &RuleSet) -> Result<(), Error> {
        for (flag, timeout) in [
            (CONDITION_TIMEOUT, self.condition_timeout),
            (TOTAL_TIMEOUT, self.total_timeout),
        ] {
            if timeout.is_zero() {
                return Err(Error::settings(
                    format_args!("{flag} is not positive"),
                    "give it in seconds, such as 0.5",
                ));
            }
        }
        if self.event.is_some() && self.fields != Settings::default().fields {
            return Err(both_fields_and_event());
        }
        if let Some(field) =
            self.fields.iter().find(|f| digest::needs_conversation(f))
        {
            return Err(Error::settings(
                format_args!("{FIELDS}: {field} needs a whole conversation"),
                "leave it out, as the rules see one text at a time",
            ));
        }

        let rules = set.outline();
        let fields = rules.iter().flat_map(|rule| &rule.conditions);
        let fields = fields.map(|c| &*c.field).chain(USUAL_FIELDS);
        let fields = fields.filter(|field| !digest::needs_conversation(field));
        known(FIELDS, "field", &self.fields, fields)?;
        let maturities = rules.iter().filter_map(|r| r.maturity.as_deref());
        known(MATURITY, "maturity", &self.maturities, maturities)?;
        for (flag, ids) in
            [(RULE, &self.rule_ids), (EXCLUDE_RULE, &self.exclude_rule_ids)]
        {
            let is_known = |id: &&String| rules.iter().any(|r| r.id == **id);
            if let Some(id) = ids.iter().find(|id| !is_known(id)) {
                return Err(Error::settings(
                    format_args!("{flag}: no rule {} can run", quoted(id)),
                    "`slipgauge rules list` shows the ids",
                ));
            }
        }
        Ok(())
    }

    /// Returns what keeps a condition from a bare text, if its rule is wanted.
    pub(super) fn field_obstacle(
        &self,
        rule: &Rule,
        condition: &Condition,
    ) -> Option<Obstacle> {
        let in_scope = |c: &Condition| self.fields.contains(&c.field);
        if !in_scope(condition) {
            Some(Obstacle::Field)
        } else if rule.logic != Logic::Any
            && !rule.conditions.iter().all(in_scope)
        {
            Some(Obstacle::AnotherField)
        } else {
            None
        }
    }

    /// Returns why a rule is not wanted.
    pub(super) fn obstacle(&self, rule: &Rule) -> Option<Obstacle> {
        let maturity = |name| rule.maturity.as_ref() == Some(name);
        if rule.severity < self.min_severity {
            Some(Obstacle::Severity)
        } else if !self.maturities.is_empty()
            && !self.maturities.iter().any(maturity)
        {
            Some(Obstacle::Maturity)
        } else if !self.rule_ids.is_empty()
            && !self.rule_ids.contains(&rule.id)
        {
            Some(Obstacle::NotNamed)
        } else if self.exclude_rule_ids.contains(&rule.id) {
            Some(Obstacle::Excluded)
        } else {
            None
        }
    }
}

pub fn both_fields_and_event() -> Error {
    Error::settings(
        format_args!("{AS} and {FIELDS} both say which conditions run"),
        "leave out one of the two",
    )
}

fn known<'a>(
    flag: Setting,
    noun: &str,
    given: &[String],
    known: impl Iterator<Item = &'a str> + Clone,
) -> Result<(), Error> {
    let is_known = |name: &&String| known.clone().any(|known| known == *name);
    let Some(name) = given.iter().find(|name| !is_known(name)) else {
        return Ok(());
    };
    Err(Error::settings(
        format_args!("{flag}: unknown {noun} {}", quoted(name)),
        format_args!(
            "these rules have: {}",
            listed(known.collect::<BTreeSet<_>>())
        ),
    ))
}
