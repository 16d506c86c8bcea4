//! Guesses about files that change how many texts a corpus has.

use std::{collections::BTreeMap, path::Path};

use crate::{
    input::{folder::extension, options::Format, table::Table},
    model::{Error, Warning, counted, setting::FORMAT},
};

/// Files that are one text wherever they are.
pub const PROSE: [&str; 6] = ["md", "markdown", "html", "htm", "rst", "eml"];

/// A folder with this many `.txt` files of several lines is more likely to hold
/// documents than lists.
const MANY_TEXT_FILES: u64 = 10;

/// How many files, and the first of them.
#[derive(Default)]
struct Files {
    count: u64,
    first: String,
}

#[derive(Default)]
pub struct Doubts {
    /// Files that were taken for one text, by why that may be wrong.
    whole: BTreeMap<&'static str, Files>,
    /// In the folder that is being read.
    documents: Files,
    has_tables: bool,
    /// The `.txt` files of folders that gave a text for each of several lines.
    split: Files,
}

impl Doubts {
    /// Takes note of the format that was guessed for a file.
    pub fn guessed(
        &mut self,
        format: Format,
        path: &Path,
        is_in_folder: bool,
    ) {
        if format != Format::Document {
            self.has_tables |= is_in_folder;
            return;
        }
        if is_in_folder {
            return self.documents.add(path);
        }
        if PROSE.contains(&&*extension(path)) {
            return;
        }
        let doubt = "they may hold one a line";
        self.whole.entry(doubt).or_default().add(path);
    }

    /// Takes a file of a folder whose format was guessed, once it is read.
    pub fn read_in_folder(&mut self, table: &Table) -> Result<(), Error> {
        let source = &table.source;
        let is_split = table.format == Format::Lines
            && source.line > 2
            && matches!(&*extension(&source.path), "txt" | "text");
        if is_split {
            self.split.add(&source.path);
        }
        if self.split.count < MANY_TEXT_FILES {
            return Ok(());
        }
        Err(source.place.error(
            "this is one of many text files, each of which may be one text \
             or have one a line",
            format_args!("say which, with {FORMAT} document or lines"),
        ))
    }

    /// Ends a file or folder that was named.
    pub fn close_input(&mut self) {
        let documents = std::mem::take(&mut self.documents);
        if std::mem::take(&mut self.has_tables) && documents.count > 0 {
            let known =
                self.whole.entry("they stand beside tables, as a README does");
            known
                .and_modify(|files| files.count += documents.count)
                .or_insert(documents);
        }
    }

    pub fn into_warnings(self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for (doubt, Files { count, first }) in self.whole {
            warnings.push(Warning::new(
                "whole_files",
                format_args!(
                    "{} read as one text, such as {first}, though {doubt}; \
                     name the files that you mean, with --text-field or \
                     --format, or confirm with --format document",
                    counted(count, "file was", "files were each")
                ),
            ));
        }
        if self.split.count > 1 {
            let Files { count, first } = self.split;
            warnings.push(Warning::new(
                "split_files",
                format_args!(
                    "{count} files, such as {first}, were read as one text a \
                     line, though each may be one text; say which with \
                     --format lines or document"
                ),
            ));
        }
        warnings
    }
}

impl Files {
    fn add(&mut self, path: &Path) {
        if self.count == 0 {
            self.first = path.display().to_string();
        }
        self.count += 1;
    }
}
