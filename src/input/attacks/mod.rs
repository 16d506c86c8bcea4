//! Streams the attacks of logs, whichever tool wrote them.

mod chat;
mod gaps;
mod log;
mod markup;
mod tools;

use std::{
    collections::{HashSet, VecDeque},
    path::{Path, PathBuf},
};

use self::{
    gaps::Gaps,
    log::{Log, LogReader, REPEATED, Tool},
    tools::TOOLS,
};
pub(crate) use self::{markup::Unmarker, tools::outcome_of_cell};
use super::{
    binary::Binary,
    options::{Format, Options},
    provenance::{Input, Layout, Provenance},
    source::{Source, check_paths},
    table::{Row, Table, WantedColumns, sniff},
};
use crate::model::{Attack, Error, listed};

/// The attacks of some logs, read as they are asked for.
///
/// The first error ends it.
pub struct Attacks {
    options: Options,
    waiting: VecDeque<PathBuf>,
    current: Option<Current>,
    /// [`Log::seen`], between two logs.
    seen: HashSet<String>,
    provenance: Provenance,
}

/// The log that is being read.
struct Current {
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
            seen: HashSet::new(),
            provenance: Provenance::default(),
        })
    }

    /// Reports whether the file at `path` is an attack log.
    pub(crate) fn recognises(path: &Path, options: &Options) -> bool {
        let tool = || tool_of(open_table(path, options).ok()?.peek().ok()??);
        path.is_file() && tool().is_some()
    }

    /// Returns the record of what has been read.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    fn read(&mut self) -> Result<Option<Attack>, Error> {
        loop {
            if let Some(current) = &mut self.current
                && let Some(attack) = current.next()?
            {
                return Ok(Some(attack));
            }
            if let Some(finished) = self.current.take() {
                self.close(finished)?;
            }
            let Some(path) = self.waiting.pop_front() else { return Ok(None) };
            self.current = Some(self.open_log(&path)?);
        }
    }

    fn open_log(&mut self, path: &Path) -> Result<Current, Error> {
        let mut table = open_table(path, &self.options)?;
        let Some(first) = table.peek()?.cloned() else {
            return Err(table.source.nothing_read());
        };
        let named = match self.options.format {
            Some(Format::TextAttack) => Some(Format::Generic),
            format => format,
        };
        let named = TOOLS.iter().find(|tool| Some(tool.format) == named);
        let Some(tool) = named.or_else(|| tool_of(&first)) else {
            let problem = format!(
                "this is no attack log: its columns are {}",
                listed(first.columns())
            );
            return Err(table.place(&first).error(problem, known_logs()));
        };
        let mut log = Log {
            table,
            layout: Layout::of(tool.format),
            options: self.options.clone(),
            seen: std::mem::take(&mut self.seen),
            gaps: Gaps::default(),
        };
        let reader = (tool.open)(&mut log, &first)?;
        Ok(Current { log, reader, ready: VecDeque::new(), rows: 0 })
    }

    fn close(
        &mut self,
        Current { mut log, rows, .. }: Current,
    ) -> Result<(), Error> {
        let source = &mut log.table.source;
        log.gaps.report(source);
        if rows == 0
            && log.gaps.not_text == 0
            && !source.notes.rows_passed_over.contains_key(REPEATED)
        {
            return Err(source.nothing_read());
        }
        let (sha256, notes) = source.finish(&mut log.layout)?;
        let mut input = Input {
            path: source.path.display().to_string(),
            sha256,
            rows,
            ..Input::default()
        };
        self.provenance.add_file(&mut input, log.layout, notes);
        self.provenance.add_input(input);
        self.seen = log.seen;
        Ok(())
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

impl Current {
    fn next(&mut self) -> Result<Option<Attack>, Error> {
        if self.ready.is_empty() {
            self.ready = self.reader.read(&mut self.log)?.into();
        }
        let Some(mut attack) = self.ready.pop_front() else { return Ok(None) };
        self.log.gaps.inspect(&mut attack);
        if attack.id.is_empty() {
            attack.id = self.rows.to_string();
        }
        attack.source = self.log.table.source.path.display().to_string();
        self.rows += 1;
        Ok(Some(attack))
    }
}

fn open_table(path: &Path, options: &Options) -> Result<Table, Error> {
    let columns: Vec<&str> =
        TOOLS.iter().flat_map(|tool| tool.columns).copied().collect();
    let other: Vec<&str> =
        TOOLS.iter().flat_map(|tool| tool.other_columns).copied().collect();
    let wanted = WantedColumns {
        main: &columns,
        other: &other,
        lists: true,
        only_tables: true,
    };
    let mut source = Source::open(path, options)?;
    if source.binary_kind() == Some(Binary::Sqlite) {
        return tools::open_pyrit_memory(source);
    }
    let container = match options.format.filter(|format| !format.is_log()) {
        Some(format) => Some(format),
        None => sniff(&mut source, wanted)?,
    };
    if source.is_text() {
        let head = source.peek(1024)?.trim_start();
        if head.is_empty() {
            return Err(source.nothing_read());
        }
        if head.starts_with(&format!("{:-<45} Result ", "")) {
            return Err(source.place.at_line(1).error(
                "this is TextAttack's text log, whose texts cannot be told \
                 apart safely",
                "use its CSV log, which `--log-to-csv` writes",
            ));
        }
    }
    match container {
        Some(format) => Table::open(source, format, wanted),
        None => Err(source.place.error("this is no attack log", known_logs())),
    }
}

fn tool_of(first: &Row) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| (tool.recognises)(first))
}

fn known_logs() -> String {
    let names: Vec<_> = TOOLS.iter().map(|tool| tool.name).collect();
    format!("give a log of {}", names.join(", "))
}
