//! What a log says about its run as a whole.

use serde_json::Value;

use crate::{
    input::table::{Row, Table},
    model::quoted,
};

pub struct Header {
    pub task: Option<String>,
    pub model: Option<String>,
    /// The agent that was chosen in place of the task's own, as a defence is.
    agent: Option<String>,
    /// What a log shares with those that `inspect eval-retry` made of it.
    pub task_id: Option<String>,
    status: Option<String>,
    /// How many samples the run set out to do, counting each epoch.
    planned: u64,
}

/// An archive's header is its first row, as is a JSON log without samples.
pub fn is_header(row: &Row) -> bool {
    row.has_all(&["eval", "status"])
}

impl Header {
    pub fn of(table: &Table, first: &Row) -> Header {
        let [eval, status, results] =
            ["eval", "status", "results"].map(|key| {
                table.setting(&[key]).unwrap_or(first.value[key].clone())
            });
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let len = |list: &Value| list.as_array().map_or(0, Vec::len) as u64;
        // Scoring a log again sets its total to the samples that it has.
        let epochs = eval["config"]["epochs"].as_u64().unwrap_or(1);
        let chosen =
            len(&eval["dataset"]["sample_ids"]).saturating_mul(epochs);
        let total = results["total_samples"].as_u64().unwrap_or(0).max(chosen);
        let skipped = len(&results["early_stopping"]["early_stops"]);
        Header {
            task: text(&eval["task"]),
            model: text(&eval["model"]),
            agent: text(&eval["solver"])
                .or(text(&eval["task_args"]["agent"]))
                .filter(|agent| agent != "default"),
            task_id: text(&eval["task_id"]),
            status: text(&status),
            planned: total.saturating_sub(skipped),
        }
    }

    /// Names the model with its agent, as AgentDojo names a pipeline.
    pub fn pipeline(&self) -> Option<String> {
        match (&self.model, &self.agent) {
            (Some(model), Some(agent)) => Some(format!("{model}-{agent}")),
            (model, _) => model.clone(),
        }
    }

    /// Returns why the run is unfinished, if a log with this many samples is.
    pub fn unfinished(&self, samples: u64) -> Option<String> {
        match &self.status {
            Some(status) if status != "success" => Some(format!(
                "its status is {} (finish it with `inspect eval-retry`, and \
                 give only the new log)",
                quoted(status)
            )),
            _ if samples < self.planned => Some(format!(
                "it has {samples} of its {} samples",
                self.planned
            )),
            _ => None,
        }
    }
}
