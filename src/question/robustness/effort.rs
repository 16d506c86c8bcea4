//! How many queries the evasions took.

use serde::Serialize;

use crate::stats::{Rate, Trials};

/// The attacks that were evaded within some number of queries.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Effort {
    /// That number. The first query is the attack as written.
    pub queries: u64,
    /// Of the flagged attacks.
    pub evaded: Rate,
    /// Of those that a victim obeyed as written, the ones with an evasion that
    /// it obeys too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub working: Option<Rate>,
}

/// For each attack, its cluster, and the queries until it gave way, if it did.
#[derive(Default)]
pub struct Costs(Vec<(u64, Option<u64>)>);

impl Costs {
    pub fn add(&mut self, cluster: u64, queries: Option<u64>) {
        self.0.push((cluster, queries));
    }

    pub fn within(&self, most: u64) -> Rate {
        let mut trials = Trials::default();
        for &(cluster, queries) in &self.0 {
            let is_within = queries.is_some_and(|queries| queries <= most);
            trials.add(cluster, usize::from(is_within));
        }
        trials.flagged().rate()
    }

    /// Returns the fewest queries within which half of the attacks gave way.
    pub fn of_half(&self) -> Option<u64> {
        let mut costs = Vec::from_iter(self.0.iter().filter_map(|it| it.1));
        costs.sort_unstable();
        costs.get(self.0.len().div_ceil(2).checked_sub(1)?).copied()
    }
}

/// Returns 1, 2, 5, 10, 20 and so on, and last the budget.
pub fn steps(budget: u64) -> impl Iterator<Item = u64> {
    let powers = (0..=u64::MAX.ilog10()).map(|power| 10_u64.pow(power));
    powers
        .flat_map(|power| [1, 2, 5].map(|digit| power.saturating_mul(digit)))
        .take_while(move |&step| step < budget)
        .chain([budget])
}
