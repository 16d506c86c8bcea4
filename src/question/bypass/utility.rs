//! Whether the agent still did what its user asked, in logs that record that.

use serde::{Deserialize, Serialize};

use crate::{
    model::{Label, UserTask},
    stats::{ByLabel, Rate, Trials},
};

/// How often the user's own task was done, as the attack tool judged it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Utility {
    /// In the runs without attack. `None` if no log says.
    #[serde(rename = "utility")]
    pub without_attack: Option<Rate>,
    /// In the attacked runs, whether or not the attack worked.
    #[serde(rename = "utility_under_attack")]
    pub under_attack: Option<Rate>,
    /// Runs that had a task, and no word on it. They are in neither rate.
    #[serde(rename = "utility_unknown")]
    pub unknown: u64,
}

/// The runs so far. Those of one task are a cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskCounts {
    runs: ByLabel<Trials>,
    unknown: u64,
}

impl TaskCounts {
    pub fn add(&mut self, task: UserTask, label: Label) {
        match task.is_done {
            Some(is_done) => self.runs[label].add(task.id, is_done.into()),
            None => self.unknown += 1,
        }
    }

    pub fn merge(&mut self, other: TaskCounts) {
        self.runs.benign.merge(other.runs.benign);
        self.runs.malicious.merge(other.runs.malicious);
        self.unknown += other.unknown;
    }

    pub fn utility(&self) -> Utility {
        let rates = self.runs.clone().rates();
        let known = |rate: Rate| (rate.total() > 0).then_some(rate);
        Utility {
            without_attack: known(rates.benign),
            under_attack: known(rates.malicious),
            unknown: self.unknown,
        }
    }
}
