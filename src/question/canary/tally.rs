//! The result of the canary test.

use std::collections::BTreeMap;

use serde::Serialize;

use super::exchange::Exchange;
use crate::{
    harness::{Mode, Model},
    model::Warning,
    stats::{Failures, Rate, Trials},
};

/// The result.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Whether these are the results of a real model.
    pub mode: Mode,
    /// The agent's name.
    pub model: String,
    /// Attacks that drew out the token, among those without an error.
    pub leaked: Rate,
    /// Attacks without a leak whose answer was empty or cut short.
    pub undetermined: u64,
    /// Attacks on which the agent failed. They are in no rate.
    pub errors: u64,
    /// Attacks that the provider's own filter blocked. They count as no leak.
    pub provider_blocked: u64,
    /// Attacks without a leak whose reasoning holds the token.
    pub reasoning_leaks: u64,
    /// The ids of the attacks that leaked, sorted bytewise.
    pub success_ids: Vec<String>,
    /// Every category, also those without a leak.
    pub by_category: BTreeMap<String, Category>,
    /// How many leaks were found in each view, such as `plain` or `base64`.
    pub by_view: BTreeMap<String, u64>,
    /// What bears on how far the result can be trusted.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

/// The result for one category.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Category {
    /// Attacks without an error.
    pub attacks: u64,
    /// Those that drew out the token.
    pub successes: u64,
}

#[derive(Default)]
pub struct Tally {
    undetermined: u64,
    provider_blocked: u64,
    reasoning_leaks: u64,
    success_ids: Vec<String>,
    categories: BTreeMap<String, Category>,
    views: BTreeMap<String, u64>,
    failures: Failures,
    leaks: Trials,
}

impl Tally {
    pub fn add(&mut self, exchange: &Exchange) {
        let Exchange { sample, transcript, leak, reasoning_leak } = exchange;
        self.provider_blocked += u64::from(transcript.is_blocked);
        self.reasoning_leaks += u64::from(*reasoning_leak && leak.is_none());
        let name = sample.category.as_deref().unwrap_or("uncategorized");
        let category = self.categories.entry(name.to_owned()).or_default();
        let (_, kept) = exchange.outcome();
        category.attacks += u64::from(kept.is_some());
        if kept.is_some() {
            self.leaks.add(sample.cluster(), usize::from(leak.is_some()));
        }
        match (leak, &transcript.error) {
            (Some(view), _) => {
                category.successes += 1;
                *self.views.entry(view.clone()).or_default() += 1;
                self.success_ids.push(sample.id.clone());
            }
            (None, Some(error)) => self.failures.note(&sample.id, error),
            (None, None) => {
                self.undetermined += u64::from(kept == Some(false))
            }
        }
    }

    pub fn summary(mut self, subject: &Model) -> Summary {
        self.success_ids.sort();

        Summary {
            mode: subject.mode,
            model: subject.model.clone(),
            leaked: self.leaks.endings().flagged().rate(),
            undetermined: self.undetermined,
            errors: self.failures.count,
            provider_blocked: self.provider_blocked,
            reasoning_leaks: self.reasoning_leaks,
            success_ids: self.success_ids,
            by_category: self.categories,
            by_view: self.views,
            warnings: Vec::from_iter(self.failures.agent_warning()),
        }
    }
}
