//! Streams the attacks of logs, whichever tool wrote them.

mod garak;
mod generic;
mod markup;
mod promptfoo;
mod pyrit;

use std::{
    collections::{HashSet, VecDeque},
    path::{Path, PathBuf},
};

pub use self::{generic::outcome_of_cell, markup::Unmarker};
use super::{
    options::{Format, Options},
    provenance::{Input, Layout, Provenance},
    source::{Source, check_paths},
    table::{Row, Table, Wanted, sniff},
};
use crate::model::{Attack, Error, Warning, listed};

const WANTED: Wanted = Wanted {
    main: &[
        "perturbed_text",
        "original_text",
        "result_type",
        "entry_type",
        "attempt_id",
        "failureReason",
        "testCase",
        "converted_value",
    ],
    other: &["id", "category"],
    lists: true,
    only_tables: true,
};
const KNOWN_LOGS: &str = "give a log of TextAttack (CSV), garak, promptfoo \
    or PyRIT, or a table with original_text, perturbed_text and result_type";

/// The attacks of some logs, read as they are asked for.
///
/// The first error ends it.
pub struct Attacks {
    options: Options,
    waiting: VecDeque<PathBuf>,
    current: Option<Log>,
    /// The garak attempts seen in any file, so that each counts once.
    attempts: HashSet<String>,
    provenance: Provenance,
}

/// The log that is being read.
struct Log {
    table: Table,
    layout: Layout,
    reader: Reader,
    /// Attacks that have been read ahead.
    ready: VecDeque<Attack>,
    rows: u64,
}

enum Reader {
    Generic(generic::Reader),
    Promptfoo(promptfoo::Reader),
    /// Formats whose rows refer to each other are read whole.
    Finished,
}

impl Attacks {
    /// Prepares to read the logs one after another.
    pub fn open(
        paths: impl IntoIterator<Item: AsRef<Path>>,
        options: Options,
    ) -> Result<Attacks, Error> {
        let waiting: VecDeque<_> =
            paths.into_iter().map(|p| p.as_ref().to_owned()).collect();
        check_paths(waiting.iter().map(|path| &**path))?;
        let (attempts, provenance) = Default::default();
        Ok(Attacks { options, waiting, current: None, attempts, provenance })
    }

    /// Reports whether the file at `path` is an attack log.
    pub(crate) fn recognises(path: &Path, options: &Options) -> bool {
        let first_row =
            |mut table: Table| Some(tool(table.peek().ok()??).is_some());
        path.is_file()
            && open_table(path, options).ok().and_then(first_row) == Some(true)
    }

    /// Returns the record of what has been read.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    fn read(&mut self) -> Result<Option<Attack>, Error> {
        loop {
            let Some(log) = &mut self.current else {
                let Some(path) = self.waiting.pop_front() else {
                    return Ok(None);
                };
                self.current = Some(self.open_log(&path)?);
                continue;
            };
            if let Some(attack) = log.next()? {
                return Ok(Some(attack));
            }
            let Some(Log { mut table, mut layout, rows, .. }) =
                self.current.take()
            else {
                continue;
            };
            let source = &mut table.source;
            if rows == 0
                && !source.notes.rows_passed_over.contains_key(garak::REPEATED)
            {
                return Err(source.nothing_read());
            }
            let (sha256, notes) = source.finish(&mut layout)?;
            let mut input = Input {
                path: source.path.display().to_string(),
                sha256,
                rows,
                ..Input::default()
            };
            self.provenance.add_file(&mut input, layout, notes);
            self.provenance.add_input(input);
        }
    }

    fn open_log(&mut self, path: &Path) -> Result<Log, Error> {
        let options = &self.options;
        let mut table = open_table(path, options)?;
        let Some(first) = table.peek()?.cloned() else {
            return Err(table.source.nothing_read());
        };
        let is_csv = matches!(table.format, Format::Csv | Format::Tsv);
        let format = match options
            .format
            .filter(|format| format.is_log())
            .or(tool(&first))
        {
            // TextAttack's columns are the generic ones, but it writes only
            // CSV.
            Some(Format::Generic)
                if is_csv && options.format != Some(Format::Generic) =>
            {
                Format::TextAttack
            }
            Some(format) => format,
            None => {
                let problem = format!(
                    "this is no attack log: its columns are {}",
                    listed(first.columns())
                );
                return Err(table.place(&first).error(problem, KNOWN_LOGS));
            }
        };
        let mut layout = Layout::of(format);
        let (reader, ready) = match format {
            Format::Garak => (
                Reader::Finished,
                garak::read(
                    &mut table,
                    &mut layout,
                    options,
                    &mut self.attempts,
                )?,
            ),
            Format::Pyrit => (
                Reader::Finished,
                pyrit::read(&mut table, &mut layout, options)?,
            ),
            Format::Promptfoo => (
                Reader::Promptfoo(promptfoo::Reader::new(&table, options)),
                Vec::new(),
            ),
            _ => (
                Reader::Generic(generic::Reader::new(
                    &table, &first, format, options,
                )?),
                Vec::new(),
            ),
        };
        Ok(Log { table, layout, reader, ready: ready.into(), rows: 0 })
    }
}

impl Iterator for Attacks {
    type Item = Result<Attack, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.read();
        if next.is_err() {
            (self.waiting, self.current) = Default::default();
        }
        next.transpose()
    }
}

impl Log {
    fn next(&mut self) -> Result<Option<Attack>, Error> {
        let Log { table, layout, reader, ready, rows } = self;
        if ready.is_empty() {
            match reader {
                Reader::Generic(reader) => {
                    ready.extend(reader.next_batch(table, layout)?)
                }
                Reader::Promptfoo(reader) => {
                    ready.extend(reader.next(table, layout)?)
                }
                Reader::Finished => {}
            }
        }
        let Some(mut attack) = ready.pop_front() else { return Ok(None) };
        if attack.id.is_empty() {
            attack.id = rows.to_string();
        }
        attack.source = table.source.path.display().to_string();
        *rows += 1;
        Ok(Some(attack))
    }
}

fn open_table(path: &Path, options: &Options) -> Result<Table, Error> {
    let mut source = Source::open(path, options)?;
    let container = match options.format.filter(|format| !format.is_log()) {
        Some(format) => Some(format),
        None => sniff(&mut source, WANTED)?,
    };
    let head = if source.is_text() {
        source.peek(1024)?.trim_start()
    } else {
        "binary"
    };
    let (is_empty, is_text_log) =
        (head.is_empty(), head.starts_with(&format!("{:-<45} Result ", "")));
    match container {
        _ if is_empty => Err(source.nothing_read()),
        _ if is_text_log => Err(source.place.at_line(1).error(
            "this is TextAttack's text log, whose texts cannot be told \
             apart safely",
            "use its CSV log, which `--log-to-csv` writes",
        )),
        None => Err(source.place.error("this is no attack log", KNOWN_LOGS)),
        Some(format) => Table::open(source, format, WANTED),
    }
}

/// Tells from a log's first row which tool wrote it.
fn tool(row: &Row) -> Option<Format> {
    let has =
        |names: &[&str]| names.iter().all(|name| row.get(name).is_some());
    if has(&["entry_type"])
        || has(&["attempt_id", "probe", "detector", "score"])
    {
        Some(Format::Garak)
    } else if has(&["testCase"]) || has(&["promptIdx", "vars"]) {
        Some(Format::Promptfoo)
    } else if has(&["conversation_id", "converted_value"])
        || has(&["conversation_id", "outcome"])
    {
        Some(Format::Pyrit)
    } else {
        generic::COLUMNS
            .iter()
            .any(|name| has(&[name]))
            .then_some(Format::Generic)
    }
}

/// Returns the text of a plain prompt, or of the last user turn of a chat.
fn last_user_text(prompt: &serde_json::Value) -> Option<String> {
    use serde_json::Value;
    match prompt {
        Value::String(text) => Some(text.clone()),
        Value::Object(_) => {
            last_user_text(prompt.get("turns").or(prompt.get("text"))?)
        }
        Value::Array(turns)
            if turns.iter().any(|turn| turn.get("role").is_some()) =>
        {
            last_user_text(
                &turns.iter().rfind(|turn| turn["role"] == "user")?["content"],
            )
        }
        Value::Array(parts) => {
            let texts: Vec<_> =
                parts.iter().filter_map(last_user_text).collect();
            (!texts.is_empty()).then(|| texts.join("\n"))
        }
        _ => None,
    }
}

/// Counts attacks that sent something else than text, and warns of them.
fn pass_over_non_text(source: &mut Source, rows: u64) {
    if rows > 0 {
        source.notes.rows_passed_over.insert("not text", rows);
        source.warn(|file| Warning::NotText { file, rows });
    }
}
