//! The order in which rules are best switched off.

use super::removal::{Counts, Removal, RuleSets};
use crate::stats::{ByLabel, Rate};

pub fn pool(rates: impl Iterator<Item = ByLabel<Rate>>) -> ByLabel<Rate> {
    let add = |a: Rate, b: Rate| {
        Rate::new(a.count() + b.count(), a.total() + b.total())
    };
    rates.fold(ByLabel::default(), |sum, rates| {
        ByLabel::from_fn(|l| add(sum[l], rates[l]))
    })
}

/// Returns the held-out rates of stopping each order at an in-sample rate.
pub fn expected(orders: &[RemovalOrder], aim: f64) -> ByLabel<Rate> {
    pool(orders.iter().map(|order| order.judged[order.stop(aim)]))
}

pub fn fpr(rates: &ByLabel<Rate>) -> f64 {
    rates.benign.exact_percent().unwrap_or_default()
}

/// Rules in the order of their removal, and the rates before and after each.
pub struct RemovalOrder<'a> {
    pub(super) rules: Vec<&'a str>,
    pub(super) chosen_on: Vec<ByLabel<Rate>>,
    pub(super) judged: Vec<ByLabel<Rate>>,
}

impl<'a> RemovalOrder<'a> {
    pub(super) fn new(
        sets: &RuleSets<'a>,
        chosen_on: &Counts,
        judged: &Counts,
    ) -> RemovalOrder<'a> {
        let mut removal = Removal::new(sets, chosen_on);
        let mut order = RemovalOrder {
            rules: Vec::new(),
            chosen_on: vec![rates(sets, chosen_on)],
            judged: vec![rates(sets, judged)],
        };
        while let Some(rule) = removal.worst_rule() {
            let cleared = removal.remove(rule);
            let last = order.rules.len();
            order.chosen_on.push(without(
                order.chosen_on[last],
                &cleared,
                chosen_on,
            ));
            order.judged.push(without(order.judged[last], &cleared, judged));
            order.rules.push(sets.names[rule]);
        }
        order
    }

    /// Returns the highest in-sample rate to stop at that `trials` expect to
    /// meet the budget or, failing that, to come nearest to it.
    pub(super) fn aim(&self, max_fpr: f64, trials: &[RemovalOrder]) -> f64 {
        let lower =
            self.chosen_on.iter().map(fpr).filter(|&rate| rate < max_fpr);
        let aims = [max_fpr].into_iter().chain(lower);
        let excesses =
            aims.map(|aim| (aim, fpr(&expected(trials, aim)).max(max_fpr)));
        excesses
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(max_fpr, |(aim, _)| aim)
    }

    /// Returns how many rules have to go to meet a budget.
    pub(super) fn stop(&self, max_fpr: f64) -> usize {
        self.chosen_on
            .partition_point(|rates| fpr(rates) > max_fpr)
            .min(self.rules.len())
    }
}

/// Returns the rates with every rule on.
fn rates(sets: &RuleSets, counts: &Counts) -> ByLabel<Rate> {
    ByLabel::from_fn(|label| {
        let flagged =
            counts.iter().zip(&sets.sizes).filter(|&(_, &size)| size > 0);
        Rate::new(
            flagged.map(|(count, _)| count[label]).sum::<i64>() as u64,
            counts.iter().map(|count| count[label]).sum::<i64>() as u64,
        )
    })
}

/// Returns the rates once some sets flag nothing.
fn without(
    rates: ByLabel<Rate>,
    cleared: &[usize],
    counts: &Counts,
) -> ByLabel<Rate> {
    ByLabel::from_fn(|label| {
        let gone: i64 = cleared.iter().map(|&set| counts[set][label]).sum();
        let left = rates[label].count() as i64 - gone;
        Rate::new(left as u64, rates[label].total())
    })
}
