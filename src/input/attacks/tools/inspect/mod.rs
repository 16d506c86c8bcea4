//! Inspect's logs. A score there has no fixed meaning: `C` marks an attack that
//! worked in one benchmark, and one that was resisted in the next.

#[cfg(feature = "inspect")]
mod archive;

use serde_json::Value;

use crate::{
    input::{
        attacks::{
            gaps::Gap,
            log::{Log, LogReader, REPEATED, Tool},
            payload::attack_in_chat,
            success::{Seen, SuccessValues},
        },
        chat::Chat,
        options::Format,
        table::{Row, cell_text},
    },
    model::{Attack, Error, Outcome, Warning, quoted},
};

#[cfg(feature = "inspect")]
pub use self::archive::open_archive;

pub const TOOL: Tool = Tool {
    format: Format::Inspect,
    name: "Inspect",
    columns: &["epoch"],
    other_columns: &[
        "id",
        "input",
        "messages",
        "scores",
        "metadata",
        "error",
        "attachments",
    ],
    wrapper: Some(["eval", "samples"]),
    recognises: |row| {
        row.has_all(&["epoch", "input", "target", "messages"])
            || is_header(row)
    },
    open,
};

#[cfg(not(feature = "inspect"))]
pub fn open_archive(
    source: crate::input::source::Source,
    _: crate::input::table::WantedColumns,
) -> Result<crate::input::table::Table, Error> {
    Err(source
        .place
        .claim(Error::missing_feature("inspect", "read an .eval log")))
}

struct Reader {
    scorer: String,
    success_values: SuccessValues,
    seen: Seen,
    task: Option<String>,
    model: Option<String>,
    /// What a log shares with those that `inspect eval-retry` made of it.
    task_id: Option<String>,
}

/// A log without samples is read as one row.
fn is_header(row: &Row) -> bool {
    row.has_all(&["eval", "status"])
}

fn open(log: &mut Log, first: &Row) -> Result<Box<dyn LogReader>, Error> {
    let about = |key: &str| {
        log.table.setting(&["eval", key]).or(first.text(key).map(String::from))
    };
    let mut reader = Reader {
        scorer: log.options.success_field.clone().unwrap_or_default(),
        success_values: SuccessValues::new(&log.options.success_values),
        seen: Seen::default(),
        task: about("task"),
        model: about("model"),
        task_id: about("task_id"),
    };
    let status = log
        .table
        .setting(&["status"])
        .or(first.text("status").map(String::from));
    if let Some(status) = status.filter(|status| status != "success") {
        log.table.source.warn(|file| Warning::UnfinishedRun {
            file,
            status: quoted(&status),
        });
    }
    if is_header(first) {
        log.table.next()?;
    } else if reader.scorer.is_empty() || log.options.success_values.is_empty()
    {
        while let Some(row) = log.table.next()? {
            reader.score(&row.value);
        }
        return Err(reader.refusal(
            log,
            "Inspect does not say which score means that an attack worked",
        ));
    }
    log.note_success(&reader.scorer);
    Ok(Box::new(reader))
}

impl LogReader for Reader {
    fn read(&mut self, log: &mut Log) -> Result<Vec<Attack>, Error> {
        while let Some(row) = log.table.next()? {
            if let Some(attack) = self.attack(log, row)? {
                return Ok(vec![attack]);
            }
        }
        let refusal =
            self.refusal(log, "no sample has that scorer with such a value");
        match self.seen.values(&self.scorer) {
            Some(seen) => log.earlier.success_check.add(
                &self.success_values,
                seen,
                refusal,
            )?,
            None if self.seen.is_empty() => {}
            None => return Err(refusal),
        }
        Ok(Vec::new())
    }
}

impl Reader {
    fn attack(
        &mut self,
        log: &mut Log,
        mut row: Row,
    ) -> Result<Option<Attack>, Error> {
        let place = log.table.place(&row);
        if !(TOOL.recognises)(&row) {
            return Err(place.error(
                "this is no sample of Inspect",
                "name the real format with --format",
            ));
        }
        let has_messages = row.value["messages"]
            .as_array()
            .is_some_and(|list| !list.is_empty());
        let mut messages =
            row.value[if has_messages { "messages" } else { "input" }].take();
        let sample = &row.value;
        let is_whole = attach(&mut messages, &sample["attachments"]);
        let has_worked = self.score(sample);
        let gap = match (sample["error"].is_null(), is_whole) {
            (false, _) => Some(Gap::VictimFailed),
            (true, false) => Some(Gap::Placeholder),
            (true, true) => None,
        };
        let id = format!(
            "{}_epoch_{}",
            row.text("id").unwrap_or_default(),
            sample["epoch"]
        );
        // A retry's log has the samples that were finished before, too.
        if let Some(task_id) = &self.task_id
            && gap.is_none()
            && has_worked.is_some()
            && !log.earlier.ids.insert(format!("{task_id}/{id}"))
        {
            log.table.source.notes.pass_over(REPEATED);
            return Ok(None);
        }
        // The port of AgentDojo marks a run without attack as the original does.
        let is_benign =
            sample["metadata"].get("injection_task_id") == Some(&Value::Null);
        let outcome = match (gap, has_worked) {
            (Some(gap), _) if is_benign => {
                log.gaps.leave_out_benign_run(gap);
                return Ok(None);
            }
            _ if is_benign => Outcome::Benign,
            (Some(gap), _) => log.gaps.source_error(gap),
            (None, Some(true)) => Outcome::Successful,
            (None, Some(false)) => Outcome::Failed,
            (None, None) => log.gaps.source_error(Gap::JudgeFailed),
        };
        let chat =
            Chat::of_list(&messages).map_err(|fault| fault.at(&place))?;
        // The epochs of a sample are one cluster.
        let name = format!(
            "{}/{}",
            self.task.as_deref().unwrap_or_default(),
            sample["id"]
        );
        let goal = log.goal(&row, Some(&name));
        Ok(attack_in_chat(chat, outcome, &log.options.roles, &mut log.gaps)
            .map(|attack| Attack {
                id,
                groups: self
                    .task
                    .iter()
                    .map(|task| ("task".to_owned(), task.clone()))
                    .collect(),
                provider: self.model.clone(),
                goal,
                ..attack
            }))
    }

    /// Takes note of a sample's scores, and reports whether the chosen one marks a success.
    fn score(&mut self, sample: &Value) -> Option<bool> {
        let mut has_worked = None;
        for (scorer, score) in
            sample["scores"].as_object().into_iter().flatten()
        {
            let values: Vec<(String, &Value)> = match &score["value"] {
                Value::Object(members) => members
                    .iter()
                    .map(|(key, value)| (format!("{scorer}.{key}"), value))
                    .collect(),
                Value::Array(list) => list
                    .iter()
                    .enumerate()
                    .map(|(index, value)| (format!("{scorer}.{index}"), value))
                    .collect(),
                value => vec![(scorer.clone(), value)],
            };
            for (name, value) in values {
                let is_chosen = name == self.scorer;
                if is_chosen {
                    has_worked = cell_text(value)
                        .map(|mark| self.success_values.has(&mark));
                }
                self.seen.add(
                    &name,
                    value,
                    is_chosen && has_worked == Some(true),
                );
            }
        }
        has_worked
    }

    fn refusal(&self, log: &Log, problem: &str) -> Error {
        let place = &log.table.source.place;
        if self.seen.is_empty() {
            return place.error(
                "no sample of this log has a score",
                "add some with `inspect score`",
            );
        }
        place.error(
            format_args!("{problem}; the log has {}", self.seen),
            "name the scorer with --success-field, and its value for an attack that worked with --success-value",
        )
    }
}

/// Puts the long texts back that the log keeps apart, and reports whether it has them all.
fn attach(value: &mut Value, attachments: &Value) -> bool {
    let members: Vec<&mut Value> = match value {
        Value::String(text) => {
            let Some(hash) = text.strip_prefix("attachment://") else {
                return true;
            };
            let Some(attached) = attachments[hash].as_str() else {
                return false;
            };
            *text = attached.to_owned();
            return true;
        }
        Value::Array(list) => list.iter_mut().collect(),
        Value::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    };
    members.into_iter().all(|member| attach(member, attachments))
}
