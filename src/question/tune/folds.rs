//! Chooses an order of removal without each fold, and judges it on that fold.

use std::collections::BTreeMap;

use super::{
    order::{RemovalOrder, pool},
    removal::{Counts, Fired, RuleSets},
};
use crate::{
    model::Error,
    run::Runner,
    stats::{ByLabel, Rate},
};

/// Within a fold's own validation, more are pooled, or the work would grow with their square.
const MAX_INNER_FOLDS: usize = 10;

/// The texts, dealt into folds.
pub struct Folds<'a> {
    sets: RuleSets<'a>,
    counts: Vec<Counts>,
}

/// For each fold, what the others chose.
pub struct Choices<'a> {
    pub orders: Vec<RemovalOrder<'a>>,
    /// How many rules of each order go.
    stops: Vec<usize>,
}

impl<'a> Choices<'a> {
    pub fn held_out(&self) -> ByLabel<Rate> {
        let choices = self.orders.iter().zip(&self.stops);
        pool(choices.map(|(order, &stop)| order.judged[stop]))
    }

    /// Returns the rules that are off for each fold.
    pub fn excluded(&self) -> impl Iterator<Item = &[&'a str]> {
        let choices = self.orders.iter().zip(&self.stops);
        choices.map(|(order, &stop)| &order.rules[..stop])
    }
}

impl<'a> Folds<'a> {
    /// Takes each set with its number, the rules that stay on,
    /// and the counts by fold and by that number.
    pub fn new(
        sets: &'a BTreeMap<Fired, usize>,
        kept: &[String],
        counts: &[Counts],
    ) -> Folds<'a> {
        let in_order =
            |fold: &Counts| sets.values().map(|&set| fold[set]).collect();
        Folds {
            sets: RuleSets::new(&Vec::from_iter(sets.keys()), kept),
            counts: counts.iter().map(in_order).collect(),
        }
    }

    /// Returns the order that all the texts choose.
    pub fn whole(&self) -> RemovalOrder<'a> {
        RemovalOrder::new(&self.sets, &self.sum(&self.counts), &self.sum([]))
    }

    /// Lets the other folds choose an order for each, and where to stop in it.
    pub fn cross_validate(
        &self,
        max_fpr: f64,
        runner: &Runner,
    ) -> Result<Choices<'a>, Error> {
        let all = self.sum(&self.counts);
        let folds = runner.map(self.counts.len(), |held| {
            let order = self.hold_out(&all, &self.counts[held]);
            let aim = order.aim(max_fpr, &self.inner_orders(held));
            let stop = order.stop(aim);
            (order, stop)
        })?;
        let (orders, stops) = folds.into_iter().unzip();
        Ok(Choices { orders, stops })
    }

    /// Returns the orders of a cross-validation without one fold.
    fn inner_orders(&self, held: usize) -> Vec<RemovalOrder<'a>> {
        let mut others: Vec<&Counts> = self.counts.iter().collect();
        others.remove(held);
        let group = |first| {
            self.sum(
                others.iter().copied().skip(first).step_by(MAX_INNER_FOLDS),
            )
        };
        let groups: Vec<Counts> =
            (0..others.len().min(MAX_INNER_FOLDS)).map(group).collect();
        if groups.len() < 2 {
            return Vec::new();
        }
        let all = self.sum(&groups);
        groups.iter().map(|held| self.hold_out(&all, held)).collect()
    }

    fn hold_out(&self, all: &Counts, held: &Counts) -> RemovalOrder<'a> {
        let rest = all.iter().zip(held).map(|(all, held)| {
            ByLabel::from_fn(|label| all[label] - held[label])
        });
        RemovalOrder::new(&self.sets, &rest.collect(), held)
    }

    fn sum<'c>(&self, folds: impl IntoIterator<Item = &'c Counts>) -> Counts {
        let mut sums = vec![ByLabel::<i64>::default(); self.sets.sizes.len()];
        for fold in folds {
            for (sum, count) in sums.iter_mut().zip(fold) {
                sum.malicious += count.malicious;
                sum.benign += count.benign;
            }
        }
        sums
    }
}
