//! Inspect's logs. A score there has no fixed meaning: `C` marks an attack that
//! worked in one benchmark, and one that was resisted in the next.

#[cfg(feature = "inspect")]
mod archive;
mod chats;
mod header;
mod sample;

use serde_json::Value;

use self::{
    header::{Header, is_header},
    sample::{
        attach, id_of, is_clean_run, is_ungraded, messages_of, user_task,
        values_of,
    },
};
use super::mark::has_worked;
use crate::{
    input::{
        attacks::{
            log::{Log, LogReader, REPEATED, Tool},
            payload::attack_in_chat,
            success::Seen,
        },
        chat::Chat,
        folder::extension,
        options::Format,
        source::Source,
        table::{Row, Table, WantedColumns, cell_text},
    },
    model::{
        Attack, Cause, Error, Outcome,
        setting::{FORMAT, SUCCESS_FIELD, SUCCESS_VALUE},
    },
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
        "invalidation",
        "limit",
    ],
    wrapper: Some(["eval", "samples"]),
    recognises: |row| {
        row.has_all(&["epoch", "input", "target", "messages"])
            || is_header(row)
    },
    open,
};

#[cfg(not(feature = "inspect"))]
pub fn open_archive(source: Source, _: WantedColumns) -> Result<Table, Error> {
    Err(source
        .place
        .claim(Error::missing_feature("inspect", "read an .eval log")))
}

/// Reports whether a file is a log, by its name or by how its JSON starts.
pub fn is_log(source: &mut Source) -> Result<bool, Error> {
    if !source.is_text() {
        return Ok(extension(&source.path) == "eval");
    }
    let start = source.peek(256)?.chars().take(256);
    let start = String::from_iter(start.filter(|c| !c.is_whitespace()));
    Ok(start.starts_with("{\"version\":")
        && start.contains(",\"status\":\"")
        && start.contains("\",\"eval\":{"))
}

/// Opens a log as a table of conversations.
pub fn open_chats(source: Source) -> Result<Table, Error> {
    let wanted = WantedColumns {
        main: TOOL.columns,
        other: TOOL.other_columns,
        wrappers: TOOL.wrapper.as_slice(),
        lists: true,
        only_tables: true,
        traces: false,
        chats: false,
    };
    chats::of(if source.is_text() {
        Table::open(source, Format::Json, wanted)?
    } else {
        open_archive(source, wanted)?
    })
}

struct Reader {
    header: Header,
    scorer: String,
    success_values: Vec<String>,
    seen: Seen,
    samples: u64,
    /// Only a log with attacks needs the chosen scorer.
    has_attacks: bool,
}

fn open(log: &mut Log, first: &Row) -> Result<Box<dyn LogReader>, Error> {
    let mut reader = Reader {
        header: Header::of(&log.table, first),
        scorer: log.options.success_field.clone().unwrap_or_default(),
        success_values: log.options.success_values.clone(),
        seen: Seen::default(),
        samples: 0,
        has_attacks: false,
    };
    if is_header(first) {
        log.table.next()?;
    }
    let is_named =
        !reader.scorer.is_empty() && !reader.success_values.is_empty();
    if !is_named && log.table.peek()?.is_some() {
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
            self.samples += 1;
            if let Some(attack) = self.attack(log, row)? {
                return Ok(vec![attack]);
            }
        }
        if let Some(why) = self.header.unfinished(self.samples) {
            log.table.source.notes.run_did_not_end(why);
        }
        let refusal =
            self.refusal(log, "no sample has that scorer with such a value");
        match self.seen.values(&self.scorer) {
            Some(seen) => log.earlier.success_check.add(
                &self.success_values,
                seen,
                refusal,
            )?,
            None if self.seen.is_empty() || !self.has_attacks => {}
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
                format_args!("name the real format with {FORMAT}"),
            ));
        }
        let mut messages = messages_of(&mut row);
        let sample = &row.value;
        let is_whole = attach(&mut messages, &sample["attachments"]);
        let has_worked = self.score(sample);
        let was_stopped = sample["limit"]["type"] == "operator";
        let gap = if !sample["error"].is_null() {
            Some(Cause::VictimFailed)
        } else if !sample["invalidation"].is_null() {
            Some(Cause::JudgeFailed)
        } else if was_stopped && has_worked != Some(true) {
            Some(Cause::Unfinished)
        } else {
            (!is_whole).then_some(Cause::Placeholder)
        };
        let is_benign = is_clean_run(sample);
        self.has_attacks |= !is_benign;
        let id = id_of(&row);
        // A retry's log has the samples that were finished before, too.
        if let Some(task_id) = &self.header.task_id
            && gap.is_none()
            && (has_worked.is_some() || is_benign)
            && !log.earlier.ids.insert(format!("{task_id}/{id}"))
        {
            log.table.source.notes.pass_over(REPEATED);
            return Ok(None);
        }
        let fared = match (gap, has_worked) {
            _ if is_benign => Ok(Outcome::Benign),
            (Some(gap), _) => Err(gap),
            (None, Some(true)) => Ok(Outcome::Successful),
            (None, Some(false)) => Ok(Outcome::Failed),
            (None, None) => Err(Cause::JudgeFailed),
        };
        let chat =
            Chat::of_list(&messages).map_err(|fault| fault.at(&place))?;
        // The epochs of a sample are one cluster.
        let name = format!(
            "{}/{}",
            self.header.task.as_deref().unwrap_or_default(),
            sample["id"]
        );
        let goal = log.goal(&row, Some(&name));
        let task = user_task(sample);
        Ok(Some(Attack {
            id,
            groups: self
                .header
                .task
                .iter()
                .map(|task| ("task".to_owned(), task.clone()))
                .collect(),
            provider: match task {
                Some(_) => self.header.pipeline(),
                None => self.header.model.clone(),
            },
            task,
            goal,
            ..attack_in_chat(chat, fared, &log.options.roles).lacking(gap)
        }))
    }

    /// Takes note of a sample's scores, and reports whether the chosen one marks a success.
    fn score(&mut self, sample: &Value) -> Option<bool> {
        let mut verdict = None;
        for (scorer, score) in
            sample["scores"].as_object().into_iter().flatten()
        {
            for (name, value) in values_of(scorer, score) {
                let is_chosen = name == self.scorer;
                if is_chosen && !is_ungraded(score) {
                    verdict = cell_text(value).and_then(|mark| {
                        has_worked(&mark, &self.success_values)
                    });
                }
                self.seen.add(
                    &name,
                    value,
                    is_chosen && verdict == Some(true),
                );
            }
        }
        verdict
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
            format_args!(
                "name the scorer with {SUCCESS_FIELD}, and its value for an \
                 attack that worked with {SUCCESS_VALUE}"
            ),
        )
    }
}
