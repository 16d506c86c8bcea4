//! Which rule to switch off next. Removing one changes the effects of only
//! those that fire beside it, so only theirs are worked out again.

use std::collections::{BTreeMap, BTreeSet};

use crate::stats::ByLabel;

/// The rules that flag a text. `None` is a flag that names no rule, which
/// nothing can switch off.
pub type Fired = BTreeSet<Option<String>>;

/// How many texts each set of rules flags.
///
/// An attack is caught if it or its twin is flagged, unless its twin is. So it
/// counts once under the rules that flag either, and minus once under those
/// that flag its twin. Once more under the empty set makes the total right.
pub type Counts = Vec<ByLabel<i64>>;

/// The distinct sets of rules that fire together, with rules and sets by number.
pub struct RuleSets<'a> {
    /// The ids of the rules that may go, sorted.
    pub names: Vec<&'a str>,
    /// How many flags each set has, with those that cannot be switched off.
    pub sizes: Vec<u32>,
    rules_of_set: Vec<Vec<usize>>,
    sets_of_rule: Vec<Vec<usize>>,
}

impl<'a> RuleSets<'a> {
    pub fn new(sets: &[&'a Fired], kept: &[String]) -> RuleSets<'a> {
        let mut holders = BTreeMap::<&str, Vec<usize>>::new();
        for (set, fired) in sets.iter().enumerate() {
            for id in fired.iter().flatten().filter(|id| !kept.contains(id)) {
                holders.entry(id).or_default().push(set);
            }
        }
        let mut rules_of_set = vec![Vec::new(); sets.len()];
        for (rule, sets) in holders.values().enumerate() {
            for &set in sets {
                rules_of_set[set].push(rule);
            }
        }
        let (names, sets_of_rule) = holders.into_iter().unzip();
        let sizes = sets.iter().map(|fired| fired.len() as u32).collect();
        RuleSets { names, sizes, rules_of_set, sets_of_rule }
    }
}

pub struct Removal<'a> {
    sets: &'a RuleSets<'a>,
    counts: &'a [ByLabel<i64>],
    /// How many of each set's flags are still on.
    sharers: Vec<u32>,
    /// For each rule that is on and raises false alarms. The lowest goes first.
    ranks: Vec<Option<(f64, f64)>>,
}

impl<'a> Removal<'a> {
    pub fn new(
        sets: &'a RuleSets<'a>,
        counts: &'a [ByLabel<i64>],
    ) -> Removal<'a> {
        let mut removal = Removal {
            sets,
            counts,
            sharers: sets.sizes.clone(),
            ranks: Vec::new(),
        };
        removal.ranks =
            (0..sets.names.len()).map(|rule| removal.rank(rule)).collect();
        removal
    }

    /// Returns the rule whose removal clears the most false alarms for the least detection.
    pub fn worst_rule(&self) -> Option<usize> {
        let ranked = self
            .ranks
            .iter()
            .enumerate()
            .filter_map(|(rule, rank)| Some((rule, (*rank)?)));
        ranked
            .min_by(|(_, a), (_, b)| {
                a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1))
            })
            .map(|(rule, _)| rule)
    }

    /// Switches a rule off, and returns the sets that no longer flag anything.
    pub fn remove(&mut self, rule: usize) -> Vec<usize> {
        self.ranks[rule] = None;
        let mut cleared = Vec::new();
        let mut neighbours = Vec::new();
        for &set in &self.sets.sets_of_rule[rule] {
            self.sharers[set] -= 1;
            if self.sharers[set] == 0 {
                cleared.push(set);
            }
            neighbours.extend(
                self.sets.rules_of_set[set]
                    .iter()
                    .filter(|&&other| self.ranks[other].is_some()),
            );
        }
        neighbours.sort_unstable();
        neighbours.dedup();
        for other in neighbours {
            self.ranks[other] = self.rank(other);
        }
        cleared
    }

    /// A text that several rules flag is shared among them, so that rules
    /// which hide behind each other are still found.
    fn rank(&self, rule: usize) -> Option<(f64, f64)> {
        let mut benign = 0.0;
        let mut malicious = 0.0_f64;
        // Malicious texts that no other rule flags, less those that count
        // once their twins pass.
        let mut lost = 0;
        for &set in &self.sets.sets_of_rule[rule] {
            let count = self.counts[set];
            let sharers = self.sharers[set];
            benign += count.benign as f64 / f64::from(sharers);
            malicious += count.malicious as f64 / f64::from(sharers);
            if sharers == 1 {
                lost += count.malicious;
            }
        }
        // Fewest attacks lost per false alarm first. Among equals, above all the
        // rules that lose none, the noisiest for the detection that it shares in.
        (benign > 0.0).then(|| {
            (lost as f64 / benign, -benign / (1.0 + malicious.max(0.0)))
        })
    }
}
