//! Streams the samples of files and folders.

mod chats;
mod columns;
mod context;
mod doubts;
mod file;
mod labelling;
mod labels;
mod lines;
mod partition;
mod piped;
mod spans;

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
};

use self::{
    context::{Context, Purpose},
    doubts::Doubts,
    file::File,
    labelling::folder_label,
};
pub(crate) use self::{
    labels::{asks_if_benign, label_of_cell, meaning_of_cell},
    lines::{Line, Lines},
    piped::Piped,
};
use super::{
    binary::Binary,
    chat::Requests,
    folder::extension,
    options::{Format, Options},
    provenance::Provenance,
    root::{Root, check_paths},
    source::Source,
};
use crate::model::{
    Cause, Error, Label, LeftOut, Place, Sample, listed,
    setting::{FORMAT, POSITIVE_LABEL, ROLES, TEXT_FIELD},
};

/// The samples of some files and folders, read as they are asked for.
///
/// The first error ends it.
pub struct Samples {
    options: Options,
    purpose: Purpose,
    waiting: VecDeque<(PathBuf, Option<Label>)>,
    current: Option<Current>,
    doubts: Doubts,
    provenance: Provenance,
}

/// The file or folder that is being read.
struct Current {
    root: Root,
    file: Option<File>,
    requests: Requests,
    has_rows: bool,
    /// Why the first file of a folder that was passed over could not be read.
    first_refusal: Option<Error>,
}

impl Samples {
    /// Reads texts and ignores labels. A plain text file is one text.
    pub fn unlabelled(
        paths: impl IntoIterator<Item: AsRef<Path>>,
        options: Options,
    ) -> Result<Samples, Error> {
        Samples::new(
            paths.into_iter().map(|path| (path, None)),
            options,
            Purpose::Scan,
        )
    }

    /// Reads texts as a corpus is read, but needs no labels.
    pub(crate) fn listed(
        paths: &[PathBuf],
        options: Options,
    ) -> Result<Samples, Error> {
        Samples::new(
            paths.iter().map(|path| (path, None)),
            options,
            Purpose::List,
        )
    }

    /// Reads a corpus. Each path comes with the label of all its texts, or
    /// with `None` if it has labels of its own. A `.txt` file has one text a
    /// line, and empty texts are passed over.
    pub fn labelled<P: AsRef<Path>>(
        paths: impl IntoIterator<Item = (P, Option<Label>)>,
        options: Options,
    ) -> Result<Samples, Error> {
        Samples::new(paths.into_iter(), options, Purpose::Corpus)
    }

    fn new<P: AsRef<Path>>(
        paths: impl Iterator<Item = (P, Option<Label>)>,
        options: Options,
        purpose: Purpose,
    ) -> Result<Samples, Error> {
        if let Some(format) = options.format.filter(|format| format.is_log()) {
            return Err(Error::settings(
                format_args!(
                    "{FORMAT} {} is a kind of attack log",
                    format.name()
                ),
                "give such a log to `slipgauge bypass`",
            ));
        }
        let waiting: VecDeque<_> =
            paths.map(|(p, label)| (p.as_ref().to_owned(), label)).collect();
        check_paths(waiting.iter().map(|(path, _)| &**path))?;
        Ok(Samples {
            options,
            purpose,
            waiting,
            current: None,
            doubts: Doubts::default(),
            provenance: Provenance::default(),
        })
    }

    /// Returns the record of what has been read.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    fn read(&mut self) -> Result<Option<Sample>, Error> {
        loop {
            let Some(current) = &mut self.current else {
                let Some((root, label)) = self.waiting.pop_front() else {
                    return Ok(None);
                };
                self.current = Some(Current {
                    root: Root::open(root, label)?,
                    file: None,
                    requests: Requests::new(
                        &self.options.roles,
                        self.purpose == Purpose::Scan,
                        self.options.max_row_bytes,
                    ),
                    has_rows: false,
                    first_refusal: None,
                });
                continue;
            };
            if let Some(sample) = current.next()? {
                current.root.input.rows += 1;
                return Ok(Some(Sample {
                    source: current.root.input.path.clone(),
                    ..sample
                }));
            }
            if let Some(file) = &current.file {
                if current.root.is_folder && self.options.format.is_none() {
                    self.doubts.read_in_folder(&file.table)?;
                }
                current.close_file(&mut self.provenance)?;
            } else if let Some(path) = current.root.files.next() {
                current.open_file(
                    &path,
                    &self.options,
                    self.purpose,
                    &mut self.doubts,
                    &mut self.provenance.left_out,
                )?;
            } else if let Some(current) = self.current.take() {
                current.close(&mut self.provenance)?;
                self.doubts.close_input();
                if self.waiting.is_empty() {
                    self.provenance.warnings.extend(
                        std::mem::take(&mut self.doubts).into_warnings(),
                    );
                    self.check_positive_labels()?;
                    self.check_roles()?;
                    if !self.options.is_second_input {
                        self.provenance.check_group_field(&self.options)?;
                    }
                }
            }
        }
    }

    /// Chats that were taken for bare texts would be judged with all their roles.
    fn check_roles(&self) -> Result<(), Error> {
        if !self.options.roles.is_empty()
            && !self.options.is_second_input
            && self.provenance.layouts().all(|layout| layout.roles.is_empty())
        {
            return Err(Place::of(&self.provenance.inputs[0].path).error(
                format_args!(
                    "{ROLES} was given, and there is no conversation to \
                     choose messages from"
                ),
                format_args!(
                    "point {TEXT_FIELD} at the list of messages, or leave out \
                     {ROLES}"
                ),
            ));
        }
        Ok(())
    }

    /// A misspelt `--positive-label` would turn every attack into benign text.
    fn check_positive_labels(&self) -> Result<(), Error> {
        let layouts = self.provenance.layouts();
        let columns = layouts.filter(|layout| layout.label_field.is_some());
        let seen: Vec<_> =
            columns.flat_map(|layout| layout.labels.keys()).collect();
        let is_unseen =
            |label: &&String| !seen.contains(&&labels::canonical(label));
        match self.options.positive_labels.iter().find(is_unseen) {
            Some(label) => Err(Place::of(&self.provenance.inputs[0].path)
                .error(
                    format_args!(
                        "{POSITIVE_LABEL}: no row is labelled {}",
                        listed([label])
                    ),
                    format_args!("the labels are: {}", listed(seen)),
                )),
            None => Ok(()),
        }
    }
}

impl Iterator for Samples {
    type Item = Result<Sample, Error>;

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
    /// Returns the next sample, unless another file has to be opened or closed first.
    fn next(&mut self) -> Result<Option<Sample>, Error> {
        loop {
            let Some(file) = &mut self.file else {
                let is_at_end = self.root.files.as_slice().is_empty();
                return if is_at_end { self.requests.pop() } else { Ok(None) };
            };
            let Some(row) = file.next()? else { return Ok(None) };
            self.has_rows = true;
            if row.chat.is_some() {
                file.layout.note_roles(&self.requests.roles);
            }
            if let Some(sample) = self.requests.push(row)? {
                return Ok(Some(sample));
            }
        }
    }

    fn open_file(
        &mut self,
        path: &Path,
        options: &Options,
        purpose: Purpose,
        doubts: &mut Doubts,
        left_out: &mut LeftOut,
    ) -> Result<(), Error> {
        let source = Source::open(path, options)?;
        let unreadable = source.binary_kind().filter(|&kind| match kind {
            Binary::Parquet => false,
            Binary::Zip => !matches!(&*extension(path), "xlsx" | "eval"),
            _ => true,
        });
        if let Some(kind) = unreadable.filter(|_| self.root.is_folder) {
            self.first_refusal.get_or_insert(kind.refuse(&source.place));
            self.pass_over(path, kind.cause(), "not text", left_out);
            return Ok(());
        }
        let context = |options| Context {
            options,
            purpose,
            given: self.root.input.label,
            relative: self.root.relative(path),
        };
        let opened = File::open(source, context(options));
        // A scan has no rate that a guess could change, so it goes on and
        // judges whole the settings and code that a folder may hold.
        let is_no_table = match &opened {
            Ok(file) => file.refusal.is_some(),
            Err(_) => self.root.is_folder && !is_named_table(path),
        };
        if is_no_table && purpose == Purpose::Scan && options.format.is_none()
        {
            let format = Some(Format::Document);
            let options = Options { format, ..options.clone() };
            let source = Source::open(path, &options)?;
            self.file = Some(File::open(source, context(&options))?);
            return Ok(());
        }
        let mut file = opened?;
        if let Some(refusal) = file.refusal.take() {
            self.first_refusal.get_or_insert(refusal);
            self.pass_over(path, Cause::UnreadFile, "no table", left_out);
            return Ok(());
        }
        if options.format.is_none() && purpose != Purpose::Scan {
            doubts.guessed(file.table.format, path, self.root.is_folder);
        }
        self.file = Some(file);
        Ok(())
    }

    /// Enters a file of a folder as missing evidence.
    fn pass_over(
        &mut self,
        path: &Path,
        cause: Cause,
        reason: &str,
        left_out: &mut LeftOut,
    ) {
        let relative = self.root.relative(path);
        let by_folder = folder_label(relative.as_deref());
        let label =
            self.root.input.label.or(by_folder.map(|(_, label)| label));
        left_out.add_at(cause, label, &path.display());
        self.root.pass_over_file(reason);
    }

    fn close_file(
        &mut self,
        provenance: &mut Provenance,
    ) -> Result<(), Error> {
        let Some(File { mut table, layout, .. }) = self.file.take() else {
            return Ok(());
        };
        if !self.root.is_folder && !self.has_rows {
            return Err(table.nothing_read());
        }
        self.root.close_file(&mut table.source, layout, provenance)
    }

    fn close(mut self, provenance: &mut Provenance) -> Result<(), Error> {
        if !self.has_rows {
            return Err(self.first_refusal.unwrap_or_else(|| {
                Place::of(&self.root.path)
                    .error("there is no text in this folder", "check the path")
            }));
        }
        self.requests.finish(&mut self.root.input, provenance)?;
        self.root.close(provenance)
    }
}

fn is_named_table(path: &Path) -> bool {
    let tables =
        ["csv", "tsv", "json", "jsonl", "ndjson", "parquet", "xlsx", "eval"];
    tables.contains(&&*extension(path))
}
