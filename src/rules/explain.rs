//! Why each condition of a rule did or did not hold on a text.

use std::{ops::Range, time::Duration};

use serde::Serialize;
use slipgauge_engine::{Budget, Exhausted, Miss};

use super::{
    detector::RuleDetector,
    digest::Condition,
    matcher::Matcher,
    normalize::Normalized,
    selection::{Slot, field_obstacle, rule_obstacle},
    set::RuleSet,
    settings::Settings,
};
use crate::model::{Detector, Error, Excerpt, Identity, Order, head, listed};

/// The CPU time for explaining one miss.
const BUDGET: Duration = Duration::from_secs(1);
/// How many characters of a pattern a sentence quotes.
const QUOTED: usize = 100;

#[derive(Debug, Serialize)]
pub struct Explanation {
    pub rule_id: String,
    /// What `scan` says with the same settings. `None` is out of time.
    pub fired: Option<bool>,
    pub conditions: Vec<Account>,
}

/// What became of one condition.
#[derive(Debug, Serialize)]
pub struct Account {
    pub index: usize,
    /// Unknown for a condition that cannot run.
    pub field: Option<String>,
    /// If it does not run with these settings, why. The outcome is then what
    /// it would come to.
    pub not_selected: Option<String>,
    pub outcome: Outcome,
    /// The outcome in words, which hold nothing of the text.
    pub why: String,
    /// Every match holds one of these literals, and the text holds none.
    pub missing: Vec<String>,
    /// The part of the pattern that does not match after the excerpt.
    pub expected: Option<String>,
    /// The bytes of the match, or of as much of one as there is.
    pub start: Option<usize>,
    pub end: Option<usize>,
    pub excerpt: Option<Excerpt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Matched,
    MissingLiteral,
    Stopped,
    /// It does not match, and no more is known.
    NoMatch,
    InCode,
    OtherLanguage,
    OutOfTime,
    NoText,
    CannotRun,
}

impl Account {
    fn new(condition: &Condition, outcome: Outcome, why: &str) -> Account {
        Account {
            field: Some(condition.field.clone()),
            ..Account::of_index(condition.index, outcome, why)
        }
    }

    fn of_index(index: usize, outcome: Outcome, why: &str) -> Account {
        Account {
            index,
            field: None,
            not_selected: None,
            outcome,
            why: why.to_owned(),
            missing: Vec::new(),
            expected: None,
            start: None,
            end: None,
            excerpt: None,
        }
    }

    fn at(self, text: &str, span: Option<Range<usize>>) -> Account {
        Account {
            start: span.as_ref().map(|span| span.start),
            end: span.as_ref().map(|span| span.end),
            excerpt: span.map(|span| Excerpt::new(text, Some(&span))),
            ..self
        }
    }

    pub(super) fn matched(
        condition: &Condition,
        text: &str,
        span: Range<usize>,
    ) -> Account {
        Account::new(condition, Outcome::Matched, "it matches")
            .at(text, Some(span))
    }

    pub(super) fn out_of_time(condition: &Condition) -> Account {
        let why = "it ran out of time; raise --condition-timeout";
        Account::new(condition, Outcome::OutOfTime, why)
    }

    pub(super) fn without_text(condition: &Condition) -> Account {
        Account::new(condition, Outcome::NoText, "it has no text to match")
    }

    /// Explains a miss on a text, or on its normalised copy if that gets further.
    pub(super) fn missed(
        condition: &Condition,
        text: &str,
        copy: Option<&Normalized>,
    ) -> Account {
        let explain = |text| {
            let mut budget = Budget::start(BUDGET, BUDGET);
            Miss::of(&condition.pattern, text, &mut budget)
        };
        let on_copy = copy.and_then(|copy| {
            let mut miss = explain(copy.text())?;
            miss.reached = miss.reached.map(|span| copy.original_span(span));
            Some(miss)
        });
        let nearness = |miss: &Miss| {
            (miss.missing.is_empty(), miss.reached.as_ref().map(Range::len))
        };
        let misses = explain(text).into_iter().chain(on_copy);
        let Some(miss) = misses.max_by_key(nearness) else {
            let why = "it does not match";
            return Account::new(condition, Outcome::NoMatch, why);
        };

        let expected = head(&miss.expected, QUOTED);
        let (outcome, why) = match (&miss.missing[..], &miss.reached) {
            ([], Some(_)) => (
                Outcome::Stopped,
                format!("the match stops where it needs `{expected}`"),
            ),
            ([], None) => (
                Outcome::Stopped,
                format!("nothing matches its start, `{expected}`"),
            ),
            ([_], _) => (
                Outcome::MissingLiteral,
                format!("the text lacks {}", listed(&miss.missing)),
            ),
            (several, _) => (
                Outcome::MissingLiteral,
                format!("the text has none of {}", listed(several)),
            ),
        };
        Account {
            missing: miss.missing,
            expected: Some(miss.expected),
            ..Account::new(condition, outcome, &why).at(text, miss.reached)
        }
    }
}

/// Explains the `number`th rule of a set, and says what the detector was.
pub fn explain(
    set: &RuleSet,
    settings: &Settings,
    number: usize,
    text: &str,
) -> Result<(Explanation, Identity), Error> {
    // Another rule's match must not end the search.
    let exhaustive = Settings { first_match: false, ..settings.clone() };
    let detector = RuleDetector::unchecked(set.clone(), exhaustive)?;
    detector.check_text(text)?;
    let whole = detector.matcher(settings.event);
    let mut selection = whole.selection.clone();
    selection.engine = set.engine().only(set.patterns(number).iter().copied());
    let matcher = Matcher { selection: &selection, ..whole };

    let rule = &set.rules()[number];
    let verdict = matcher.judge(text);
    let findings = verdict.findings().iter();
    let findings = Vec::from_iter(findings.filter(|f| f.rule_id == rule.id));
    let mut conditions = Vec::new();
    for (place, condition) in rule.conditions.iter().enumerate() {
        // A finding may also come from base64 in a skill.
        let found =
            findings.iter().find(|f| f.condition == Some(condition.index));
        let account = match found.and_then(|finding| finding.span.clone()) {
            Some(span) => Account::matched(condition, text, span),
            None => search(&matcher, number, place, text),
        };
        let obstacle = rule_obstacle(set, settings, settings.event, rule)
            .or(field_obstacle(settings, settings.event, rule, condition));
        let not_selected = obstacle.map(|obstacle| obstacle.to_string());
        conditions.push(Account { not_selected, ..account });
    }
    for (index, reason) in set.excluded_conditions(rule) {
        let why = format!("it cannot run: {reason}");
        conditions.push(Account::of_index(index, Outcome::CannotRun, &why));
    }
    conditions.order_by_key(|account| account.index);

    let has_fired = !findings.is_empty() && !text.is_empty();
    let is_known = has_fired || !verdict.not_evaluated().contains(&rule.id);
    let explanation = Explanation {
        rule_id: rule.id.clone(),
        fired: is_known.then_some(has_fired),
        conditions,
    };
    Ok((explanation, detector.identity()))
}

/// Accounts for the condition at `place` in the `number`th rule.
fn search(
    matcher: &Matcher,
    number: usize,
    place: usize,
    text: &str,
) -> Account {
    let condition = &matcher.set.rules()[number].conditions[place];
    if text.is_empty() {
        return Account::without_text(condition);
    }
    let pattern = matcher.set.patterns(number)[place];
    let plain = Slot {
        pattern,
        rule: number,
        condition: place,
        ignores_code: false,
        has_language: false,
    };
    let span = match matcher.search_alone(text, &plain) {
        Ok(Some(span)) => span,
        Ok(None) => {
            let copy = matcher.normalized(text);
            return Account::missed(condition, text, copy.as_ref());
        }
        Err(Exhausted) => return Account::out_of_time(condition),
    };
    let selected = matcher.selection.slots().find(|s| s.pattern == pattern);
    let slot = selected.unwrap_or(&plain);
    let (outcome, why) = match matcher.search_alone(text, slot) {
        Ok(Some(span)) => return Account::matched(condition, text, span),
        Ok(None) if matcher.is_in_its_language(text, slot) => (
            Outcome::InCode,
            "its first match is in a code block, which the rule ignores",
        ),
        Ok(None) => (
            Outcome::OtherLanguage,
            "it matches, but is meant for texts in another language",
        ),
        Err(Exhausted) => return Account::out_of_time(condition),
    };
    Account::new(condition, outcome, why).at(text, Some(span))
}
