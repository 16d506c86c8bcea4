//! Files that we write: checked before the work, and replaced all at once.

use std::{
    fs, io,
    io::{BufWriter, Seek, Write},
    path::{Path, PathBuf},
};

use same_file::is_same_file;
use tempfile::NamedTempFile;

use crate::model::{Error, Place};

/// Refuses outputs that cannot be written, or that would replace an input or
/// each other.
pub fn check(outputs: &[PathBuf], inputs: &[PathBuf]) -> Result<(), Error> {
    let mut taken: Vec<_> = inputs.iter().map(|path| resolve(path)).collect();
    for path in outputs {
        let place = Place::of(path);
        let real = resolve(path);
        // A report in a corpus's folder would be read as a sample next time.
        let overlaps = |other: &PathBuf| {
            real.starts_with(other)
                || real.is_file()
                    && other.is_file()
                    && is_same_file(&real, other).unwrap_or(false)
        };
        if taken.iter().any(overlaps) {
            return Err(place.error(
                "it would overwrite an input or another output, or lie \
                 among the inputs",
                "choose another path",
            ));
        }
        if real.exists() && !real.is_file() {
            return Err(
                place.error("it is not a regular file", "choose another path")
            );
        }
        if fs::metadata(&real).is_ok_and(|old| old.permissions().readonly()) {
            return Err(place.error(
                "it is read-only",
                "choose another path, or allow writing",
            ));
        }
        Draft::new(path)?;
        taken.push(real);
    }
    Ok(())
}

/// Writes a file so that a failure leaves what was there before.
pub fn replace(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let mut draft = Draft::new(path)?;
    draft.write(write)?;
    draft.commit()
}

/// A file that is written all through a run. It has no name until the end, so
/// an interrupt leaves nothing behind.
pub struct RunningFile<'a> {
    path: &'a Path,
    out: BufWriter<fs::File>,
}

impl RunningFile<'_> {
    pub fn new(path: &Path) -> Result<RunningFile<'_>, Error> {
        let real = resolve(path);
        let file = tempfile::tempfile_in(real.parent().unwrap_or(&real));
        let file = file.map_err(|err| unwritable(path, &err))?;
        Ok(RunningFile { path, out: BufWriter::new(file) })
    }

    pub fn write(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        write(&mut self.out).map_err(|err| unwritable(self.path, &err))
    }

    pub fn commit(mut self) -> Result<(), Error> {
        replace(self.path, |out| {
            self.out.rewind()?;
            io::copy(self.out.get_mut(), out).map(drop)
        })
    }
}

/// A file that takes its place only once it is whole.
pub(super) struct Draft<'a> {
    path: &'a Path,
    out: BufWriter<NamedTempFile>,
}

impl Draft<'_> {
    pub fn new(path: &Path) -> Result<Draft<'_>, Error> {
        let file =
            draft(&resolve(path)).map_err(|err| unwritable(path, &err))?;
        Ok(Draft { path, out: BufWriter::new(file) })
    }

    pub fn write(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        write(&mut self.out).map_err(|err| unwritable(self.path, &err))
    }

    pub fn commit(self) -> Result<(), Error> {
        let attempt = || {
            let file = self.out.into_inner()?;
            file.as_file().sync_all()?;
            file.persist(resolve(self.path)).map(drop).map_err(|err| err.error)
        };
        attempt().map_err(|err| unwritable(self.path, &err))
    }
}

/// Follows links, also to a file that does not exist yet.
fn resolve(path: &Path) -> PathBuf {
    let in_folder = || {
        let whole = std::path::absolute(path).ok()?;
        Some(fs::canonicalize(whole.parent()?).ok()?.join(whole.file_name()?))
    };
    fs::canonicalize(path)
        .ok()
        .or_else(in_folder)
        .unwrap_or_else(|| path.to_owned())
}

/// Makes a temporary file beside `path`, with the permissions that it should
/// have.
fn draft(path: &Path) -> io::Result<NamedTempFile> {
    let create = |path: &Path| fs::File::create_new(path);
    let folder = path.parent().unwrap_or(path);
    let draft = tempfile::Builder::new()
        .prefix(".slipgauge-")
        .make_in(folder, create)?;
    if let Ok(old) = fs::metadata(path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    Ok(draft)
}

fn unwritable(path: &Path, err: &io::Error) -> Error {
    Place::of(path).error(
        format_args!("cannot be written: {}", err.kind()),
        "check that its folder exists, is yours to write, and has room",
    )
}
