//! A file or folder that was named, and the record of what has been read of it.

use std::path::{Path, PathBuf};

use super::{
    folder::walk,
    provenance::{Input, Layout, Provenance},
    raw::{is_stdin, sha256},
    source::Source,
};
use crate::model::{Error, Label, Place};

/// Refuses a path that is not there, before any work is done on the others.
pub fn check_paths<'a>(
    paths: impl Iterator<Item = &'a Path>,
) -> Result<(), Error> {
    for path in paths.filter(|path| !is_stdin(path)) {
        path.metadata().map_err(|err| Place::of(path).unreadable(&err))?;
    }
    Ok(())
}

pub struct Root {
    pub path: PathBuf,
    pub is_folder: bool,
    pub input: Input,
    /// Those that are still to be read.
    pub files: std::vec::IntoIter<PathBuf>,
    /// The lines whose hash is a folder's.
    manifest: String,
}

impl Root {
    pub fn open(path: PathBuf, label: Option<Label>) -> Result<Root, Error> {
        let mut input = Input {
            path: path.display().to_string(),
            label,
            ..Input::default()
        };
        let is_folder = path.is_dir();
        let mut files = vec![path.clone()];
        if is_folder {
            let listing = walk(&path)?;
            files = listing.files;
            input.files_passed_over = listing.passed_over;
        }
        Ok(Root {
            path,
            is_folder,
            input,
            files: files.into_iter(),
            manifest: String::new(),
        })
    }

    /// Returns a file's path below it, if it is a folder.
    pub fn relative(&self, file: &Path) -> Option<String> {
        let below =
            file.strip_prefix(&self.path).ok().filter(|_| self.is_folder)?;
        Some(
            Vec::from_iter(below.iter().map(|part| part.to_string_lossy()))
                .join("/"),
        )
    }

    pub fn pass_over_file(&mut self, reason: &str) {
        *self.input.files_passed_over.entry(reason.to_owned()).or_default() +=
            1;
    }

    /// Records a file that has been read to its end.
    pub fn close_file(
        &mut self,
        source: &mut Source,
        mut layout: Layout,
        provenance: &mut Provenance,
    ) -> Result<(), Error> {
        if source.is_cut_off() {
            source.notes.cut_off(source.line)?;
        }
        if let Some(decoder) = source.decoder() {
            let encoding = decoder.encoding().name();
            layout.encoding = Some(encoding.to_owned());
            if decoder.is_guess {
                let doubt = format_args!(
                    "it is not UTF-8, and was read as {encoding}; if that is \
                     wrong, name the encoding with --encoding"
                );
                source.notes.warn("guessed_encoding", None, doubt);
            }
        }
        let sha256 = source.stored.sha256();
        match self.relative(&source.path) {
            Some(name) => self.manifest.extend([&sha256, "  ", &name, "\n"]),
            None => self.input.sha256 = sha256,
        }
        provenance.add_file(&mut self.input, layout, &source.notes);
        Ok(())
    }

    pub fn close(mut self, provenance: &mut Provenance) -> Result<(), Error> {
        if self.is_folder {
            self.input.sha256 = sha256(self.manifest.as_bytes());
        }
        provenance.add_input(self.input)
    }
}
