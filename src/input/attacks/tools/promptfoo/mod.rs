//! promptfoo's results, in which an attack is one row.

mod outcome;
mod result;
mod sent;
mod template;
mod variable;

use serde_json::Value;

use self::{result::TestResult, sent::Sent, variable::Variable};
use crate::{
    input::{
        attacks::{
            chat::NotText,
            log::{Log, LogReader, Tool},
        },
        options::Format,
        table::Row,
    },
    model::{Attack, Cause, Error},
};

pub const TOOL: Tool = Tool {
    format: Format::Promptfoo,
    name: "promptfoo",
    columns: &["failureReason", "testCase"],
    other_columns: &[
        "promptIdx",
        "vars",
        "prompt",
        "provider",
        "response",
        "metadata",
        "gradingResult",
    ],
    wrapper: None,
    recognises: |row| {
        row.has_all(&["testCase"]) || row.has_all(&["promptIdx", "vars"])
    },
    open: |log, _| {
        let inject_var =
            log.table.setting(&["config", "redteam", "injectVar"]);
        let tests_run = tests_run(log);
        Ok(Box::new(Reader { inject_var, tests_run, rows: 0 }))
    },
};

struct Reader {
    /// The variable that holds the attack, as the run's configuration names it.
    inject_var: Option<String>,
    /// How many results the run itself has counted.
    tests_run: u64,
    rows: u64,
}

fn tests_run(log: &Log) -> u64 {
    let stats: Value =
        log.table.setting(&["results", "stats"]).unwrap_or_default();
    let counts = ["successes", "failures", "errors"].map(|key| &stats[key]);
    counts.into_iter().filter_map(Value::as_u64).fold(0, u64::saturating_add)
}

impl LogReader for Reader {
    fn read(&mut self, log: &mut Log) -> Result<Vec<Attack>, Error> {
        if let Some(row) = log.table.next()? {
            self.rows += 1;
            return Ok(vec![self.attack(&row, log)?]);
        }
        if self.rows < self.tests_run {
            log.table.source.notes.run_did_not_end(format_args!(
                "it has {} of its {} results",
                self.rows, self.tests_run
            ));
        }
        Ok(Vec::new())
    }
}

impl Reader {
    fn attack(&self, row: &Row, log: &mut Log) -> Result<Attack, Error> {
        let result = TestResult(&row.value);
        let Some(reason) = row.whole_number("failureReason") else {
            return Err(log.table.place(row).error(
                "the row has no \"failureReason\"",
                "export the results with a current promptfoo",
            ));
        };
        let variable =
            match Variable::find(result, log, self.inject_var.as_deref()) {
                Ok(variable) => variable,
                Err(_) if result.has_final_prompt() => None,
                Err(fault) => return Err(fault.at(&log.table.place(row))),
            };
        if let Some(variable) =
            variable.as_ref().filter(|variable| !variable.is_indirect)
        {
            log.layout.text_field = Some(variable.name.clone());
        }
        let (sent, gap) = match Sent::of(result, variable.as_ref()) {
            Ok(sent) if sent.is_withheld() => (sent, Some(Cause::Placeholder)),
            Ok(sent) => (sent, None),
            Err(NotText) => (Sent::default(), Some(Cause::NotText)),
        };
        let fared = outcome::of(result, reason);
        let mut attack = Attack {
            original: sent::original(result, variable),
            lacks_turns: sent.lacks_turns,
            goal: log.goal(row, result.metadata("goal").as_str()),
            provider: result.provider().map(str::to_owned),
            ..Attack::of_turns(sent.turns, fared).lacking(gap)
        };
        if let Some(plugin) = result.metadata("pluginId").as_str() {
            attack = attack.in_group("plugin", plugin);
        }
        Ok(attack.in_group("strategy", result.strategy().unwrap_or("none")))
    }
}
