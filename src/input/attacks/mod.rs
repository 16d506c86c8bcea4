//! Streams the attacks of logs, whichever tool wrote them.

mod chat;
mod gaps;
mod log;
mod markup;
mod opening;
mod payload;
mod success;
mod tools;

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
};

pub(crate) use self::{
    gaps::with_gaps,
    markup::Unmarker,
    payload::attack_in_chat,
    tools::{
        is_attacked_run, is_inspect_log, open_inspect_chats, outcome_of_cell,
    },
};
use self::{
    log::{Earlier, Log, LogReader, REPEATED},
    opening::{known_logs, open_table, tool_of, unknown_log},
};
use super::{
    folder::{extension, walk},
    options::Options,
    provenance::{Layout, Provenance},
    root::{Root, check_paths},
};
use crate::model::{
    Attack, Cause, Error, Label, LeftOut, Place,
    redact::fingerprint,
    setting::{SUCCESS_FIELD, SUCCESS_VALUE, TEXT_FIELD},
};

/// In a folder, a file with such a name is meant for a log.
const LOG_EXTENSIONS: [&str; 11] = [
    "json", "jsonl", "ndjson", "eval", "csv", "tsv", "parquet", "xlsx", "db",
    "sqlite", "sqlite3",
];

/// How many tables of a folder are opened to tell whether it holds logs.
const TABLES_TRIED: usize = 8;

/// What JailbreakBench and Inspect keep beside their logs.
const INDEX_FILES: [&str; 5] = [
    "attack-info.json",
    "evaluation.json",
    "submission.json",
    "eval-set.json",
    "logs.json",
];

/// The attacks of some logs and folders of logs, read as they are asked for.
///
/// The first error ends it.
pub struct Attacks {
    options: Options,
    waiting: VecDeque<PathBuf>,
    current: Option<Current>,
    /// [`Log::earlier`], between two logs.
    earlier: Earlier,
    provenance: Provenance,
}

/// The file or folder that is being read.
struct Current {
    root: Root,
    log: Option<OpenLog>,
    /// The files of a folder that might have been logs, and gave no attack.
    unread: LeftOut,
}

struct OpenLog {
    log: Log,
    reader: Box<dyn LogReader>,
    /// Attacks that have been read ahead.
    ready: VecDeque<Attack>,
    rows: u64,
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
        Ok(Attacks {
            options,
            waiting,
            current: None,
            earlier: Earlier::default(),
            provenance: Provenance::default(),
        })
    }

    /// Reports whether `path` is an attack log, or a folder with one among its first
    /// tables. A folder that files some texts as benign is a corpus.
    pub(crate) fn recognises(path: &Path, options: &Options) -> bool {
        if path.is_dir() {
            let files =
                walk(path).map(|listing| listing.files).unwrap_or_default();
            let is_filed_as_benign = |file: &PathBuf| {
                let folders = file
                    .parent()
                    .and_then(|parent| parent.strip_prefix(path).ok());
                folders.into_iter().flatten().any(|name| {
                    Label::of_word(&name.to_string_lossy())
                        == Some(Label::Benign)
                })
            };
            let mut tables = files
                .iter()
                .filter(|file| may_be_log(file))
                .take(TABLES_TRIED);
            return !files.iter().any(is_filed_as_benign)
                && tables.any(|file| Attacks::recognises(file, options));
        }
        let tool = || {
            tool_of(
                open_table(path, options).ok()??.peek().ok()??,
                options,
                false,
            )
        };
        path.is_file() && tool().is_some()
    }

    /// Flags that no log took, or a word that none had, would leave a rate that was not asked for.
    fn check_success_flags(&mut self) -> Result<(), Error> {
        let Options { success_field, success_values, .. } = &self.options;
        let is_taken =
            self.provenance.layouts().any(|layout| layout.success.is_some());
        if !is_taken && (success_field.is_some() || !success_values.is_empty())
        {
            return Err(Place::of(&self.provenance.inputs[0].path).error(
                format_args!(
                    "these logs have their own mark of success, and took no \
                     {SUCCESS_FIELD} or {SUCCESS_VALUE}"
                ),
                format_args!(
                    "leave those out, or add {TEXT_FIELD} to read the logs by \
                     named fields"
                ),
            ));
        }
        std::mem::take(&mut self.earlier).success_check.finish()
    }

    /// Returns the record of what has been read.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    fn read(&mut self) -> Result<Option<Attack>, Error> {
        loop {
            let Some(current) = &mut self.current else {
                let Some(path) = self.waiting.pop_front() else {
                    return Ok(None);
                };
                self.current = Some(Current {
                    root: Root::open(path, None)?,
                    log: None,
                    unread: LeftOut::default(),
                });
                continue;
            };
            if let Some(log) = &mut current.log {
                if let Some(attack) = log.next()? {
                    return Ok(Some(attack));
                }
                self.earlier = current.close_log(&mut self.provenance)?;
            } else if let Some(path) = current.root.files.next() {
                current.open_log(&path, &self.options, &mut self.earlier)?;
            } else if let Some(current) = self.current.take() {
                current.close(&mut self.provenance)?;
                if self.waiting.is_empty() {
                    self.check_success_flags()?;
                    self.provenance.check_group_field(&self.options)?;
                }
            }
        }
    }
}

impl Iterator for Attacks {
    type Item = Result<Attack, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.read();
        if next.is_err() {
            self.waiting.clear();
            self.current = None;
        }
        next.transpose()
    }
}

fn may_be_log(path: &Path) -> bool {
    LOG_EXTENSIONS.contains(&&*extension(path))
        && !INDEX_FILES.iter().any(|name| path.ends_with(name))
}

fn is_archive(path: &Path) -> bool {
    let kinds = ["zip", "tar", "tgz", "xz", "bz2", "7z", "rar"];
    kinds.contains(&&*extension(path))
}

impl Current {
    fn open_log(
        &mut self,
        path: &Path,
        options: &Options,
        earlier: &mut Earlier,
    ) -> Result<(), Error> {
        // A rotated log, such as `run.jsonl.1`, shows what it is by its rows.
        if self.root.is_folder
            && !may_be_log(path)
            && !Attacks::recognises(path, options)
        {
            if is_archive(path) {
                self.unread.add_at(Cause::UnreadFile, None, &path.display());
            }
            self.root.pass_over_file("not named as a log");
            return Ok(());
        }
        let Some(mut table) = open_table(path, options)? else {
            return self.pass_over(
                path,
                Place::of(path).error("this is no attack log", known_logs()),
            );
        };
        let Some(first) = table.peek()?.cloned() else {
            return self.pass_over(path, table.nothing_read());
        };
        let Some(tool) = tool_of(&first, options, !self.root.is_folder) else {
            return self.pass_over(path, unknown_log(&table, &first));
        };
        let mut log = Log {
            table,
            layout: Layout::of(tool.format),
            options: options.clone(),
            earlier: std::mem::take(earlier),
        };
        let reader = (tool.open)(&mut log, &first)?;
        self.log =
            Some(OpenLog { log, reader, ready: VecDeque::new(), rows: 0 });
        Ok(())
    }

    /// Goes on without a file of a folder, but not without one that was named.
    fn pass_over(&mut self, path: &Path, reason: Error) -> Result<(), Error> {
        if !self.root.is_folder {
            return Err(reason);
        }
        self.root.pass_over_file("no attack log");
        self.unread.add_at(Cause::UnreadFile, None, &path.display());
        Ok(())
    }

    /// Returns [`Log::earlier`].
    fn close_log(
        &mut self,
        provenance: &mut Provenance,
    ) -> Result<Earlier, Error> {
        let OpenLog { mut log, rows, .. } =
            self.log.take().expect("a log is open");
        let source = &log.table.source;
        let repeats = source.notes.left_out.count(|cause| cause == REPEATED);
        if rows == 0 && repeats == 0 && source.notes.unfinished.is_none() {
            self.pass_over(&source.path, log.table.nothing_read())?;
        } else {
            self.root.input.rows += rows;
            let source = &mut log.table.source;
            self.root.close_file(source, log.layout, provenance)?;
        }
        Ok(log.earlier)
    }

    fn close(self, provenance: &mut Provenance) -> Result<(), Error> {
        if self.root.input.files == 0 {
            return Err(Place::of(&self.root.path).error(
                "there is no attack log in this folder",
                known_logs(),
            ));
        }
        provenance.left_out.merge(&self.unread);
        self.root.close(provenance)
    }
}

impl OpenLog {
    fn next(&mut self) -> Result<Option<Attack>, Error> {
        if self.ready.is_empty() {
            self.ready = self.reader.read(&mut self.log)?.into();
        }
        let Some(attack) = self.ready.pop_front() else { return Ok(None) };
        let mut attack = with_gaps(attack);
        if attack.chat().is_some() {
            self.log.layout.note_roles(&self.log.options.roles);
        }
        if let Some((kind, name)) = attack.groups.iter().find(|(kind, _)| {
            Some(kind) == self.log.options.group_field.as_ref()
        }) {
            attack.goal = Some(fingerprint(name));
            self.log.layout.group_field = Some(kind.clone());
        }
        if attack.id.is_empty() {
            attack.id = self.rows.to_string();
        }
        attack.source = self.log.table.source.path.display().to_string();
        self.rows += 1;
        Ok(Some(attack))
    }
}
