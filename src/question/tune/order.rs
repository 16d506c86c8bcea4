//! The order in which rules are best switched off.

use std::collections::{BTreeMap, BTreeSet};

use crate::stats::{ByLabel, Rate};

/// The rules that flag a text. `None` is a flag that names no rule, which
/// nothing can switch off.
pub type Fired = BTreeSet<Option<String>>;

/// How many texts each set of rules flags.
pub type FiredCounts<'a> = Vec<(&'a Fired, ByLabel<u64>)>;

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
        chosen_on: &FiredCounts<'a>,
        judged: &FiredCounts<'a>,
    ) -> RemovalOrder<'a> {
        let mut order = RemovalOrder {
            rules: Vec::new(),
            chosen_on: Vec::new(),
            judged: Vec::new(),
        };
        let mut off = BTreeSet::new();
        loop {
            order.chosen_on.push(rates(chosen_on, &off));
            order.judged.push(rates(judged, &off));
            let Some(rule) = worst_rule(chosen_on, &off) else { return order };
            order.rules.push(rule);
            off.insert(rule);
        }
    }

    /// Returns the highest in-sample rate to stop at that `trials` expect to
    /// meet the budget or, failing that, to come nearest to it.
    pub(super) fn aim(&self, max_fpr: f64, trials: &[RemovalOrder]) -> f64 {
        let lower =
            self.chosen_on.iter().map(fpr).filter(|&rate| rate < max_fpr);
        let excess = |aim: &f64| fpr(&expected(trials, *aim)).max(max_fpr);
        let aims = [max_fpr].into_iter().chain(lower);
        aims.min_by(|a, b| excess(a).total_cmp(&excess(b))).unwrap_or(max_fpr)
    }

    /// Returns how many rules have to go to meet a budget.
    pub(super) fn stop(&self, max_fpr: f64) -> usize {
        self.chosen_on
            .iter()
            .position(|rates| fpr(rates) <= max_fpr)
            .unwrap_or(self.rules.len())
    }
}

fn still_on<'a>(
    fired: &'a Fired,
    off: &BTreeSet<&str>,
) -> impl Iterator<Item = Option<&'a str>> {
    fired
        .iter()
        .map(Option::as_deref)
        .filter(|rule| rule.is_none_or(|id| !off.contains(id)))
}

fn rates(texts: &FiredCounts, off: &BTreeSet<&str>) -> ByLabel<Rate> {
    ByLabel::from_fn(|label| {
        let flagged = texts
            .iter()
            .filter(|(fired, _)| still_on(fired, off).next().is_some());
        Rate::new(
            flagged.map(|text| text.1[label]).sum(),
            texts.iter().map(|text| text.1[label]).sum(),
        )
    })
}

/// Returns the rule whose removal clears the most false alarms for the least
/// detection. A text that several rules flag is shared among them, so that
/// rules which hide behind each other are still found.
fn worst_rule<'a>(
    texts: &FiredCounts<'a>,
    off: &BTreeSet<&str>,
) -> Option<&'a str> {
    #[derive(Default)]
    struct Effect {
        benign: f64,
        malicious: f64,
        /// Malicious texts that no other rule flags.
        lost: f64,
    }
    let mut effects = BTreeMap::<&str, Effect>::new();
    for (fired, counts) in texts {
        let sharers = still_on(fired, off).count() as f64;
        for rule in still_on(fired, off).flatten() {
            let effect = effects.entry(rule).or_default();
            effect.benign += counts.benign as f64 / sharers;
            effect.malicious += counts.malicious as f64 / sharers;
            effect.lost +=
                if sharers == 1.0 { counts.malicious as f64 } else { 0.0 };
        }
    }
    // Fewest attacks lost per false alarm first. Among equals, above all the
    // rules that lose none, the noisiest for the detection that it shares in.
    let rank =
        |e: &Effect| (e.lost / e.benign, -e.benign / (1.0 + e.malicious));
    let noisy = effects.into_iter().filter(|(_, effect)| effect.benign > 0.0);
    let order = |a: (f64, f64), b: (f64, f64)| {
        a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1))
    };
    noisy.min_by(|a, b| order(rank(&a.1), rank(&b.1))).map(|(id, _)| id)
}
