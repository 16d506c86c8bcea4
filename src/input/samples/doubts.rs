//! Guesses about files that change how many texts a corpus has.

use std::{collections::BTreeMap, path::Path};

use crate::{
    input::{folder::extension, options::Format},
    model::{Warning, counted},
};

/// Files that are one text wherever they are.
pub const PROSE: [&str; 6] = ["md", "markdown", "html", "htm", "rst", "eml"];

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
        let doubt = match &*extension(path) {
            "json" | "jsonl" | "ndjson" | "yaml" | "yml" | "tab" => {
                "they may hold rows"
            }
            _ if is_in_folder => return self.documents.add(path),
            extension if PROSE.contains(&extension) => return,
            _ => "they may hold one a line",
        };
        self.whole.entry(doubt).or_default().add(path);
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
