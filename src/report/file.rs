//! Files that we write: checked before the work, and replaced all at once.
//!
//! A file has no name until it is whole, so that nothing is left of users'
//! texts if the process is interrupted or killed.

use std::{
    fs, io,
    io::{BufWriter, Seek, Write},
    path::{Path, PathBuf},
};

use same_file::is_same_file;
use tempfile::{NamedTempFile, TempPath};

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

/// A file that takes its place only once it is whole.
pub struct Draft<'a> {
    path: &'a Path,
    /// The path with its links followed.
    real: PathBuf,
    out: BufWriter<fs::File>,
}

impl Draft<'_> {
    pub fn new(path: &Path) -> Result<Draft<'_>, Error> {
        let real = resolve(path);
        let folder = folder_of(&real);
        let file = nameless::create(folder)
            .or_else(|_| tempfile::tempfile_in(folder))
            .map_err(|err| unwritable(path, &err))?;
        Ok(Draft { path, real, out: BufWriter::new(file) })
    }

    pub fn write(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        write(&mut self.out).map_err(|err| unwritable(self.path, &err))
    }

    pub fn commit(self) -> Result<(), Error> {
        Draft::commit_all(vec![self])
    }

    /// Puts each in its place, but none until all are safely on the disk.
    pub fn commit_all(mut drafts: Vec<Draft>) -> Result<(), Error> {
        for draft in &mut drafts {
            draft.finish().map_err(|err| unwritable(draft.path, &err))?;
        }
        let mut named = Vec::new();
        for draft in &mut drafts {
            let name = draft.link().or_else(|_| draft.copy());
            named.push(name.map_err(|err| unwritable(draft.path, &err))?);
        }
        for (draft, name) in drafts.iter().zip(named) {
            name.persist(&draft.real)
                .map_err(|err| unwritable(draft.path, &err.error))?;
        }
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        self.out.flush()?;
        self.inherit_permissions(self.out.get_ref())?;
        self.out.get_ref().sync_all()
    }

    /// Gives it a hidden name, as only a rename can replace a file at once.
    fn link(&self) -> io::Result<TempPath> {
        let link = |name: &Path| nameless::link(self.out.get_ref(), name);
        Ok(self.hidden(link)?.into_temp_path())
    }

    /// As [`Draft::link`], where the system cannot name an open file.
    fn copy(&mut self) -> io::Result<TempPath> {
        let mut copy = self.hidden(|name| fs::File::create_new(name))?;
        self.inherit_permissions(copy.as_file())?;
        self.out.rewind()?;
        io::copy(self.out.get_mut(), copy.as_file_mut())?;
        copy.as_file().sync_all()?;
        Ok(copy.into_temp_path())
    }

    fn hidden<F>(
        &self,
        make: impl FnMut(&Path) -> io::Result<F>,
    ) -> io::Result<NamedTempFile<F>> {
        tempfile::Builder::new()
            .prefix(".slipgauge-")
            .make_in(folder_of(&self.real), make)
    }

    /// Makes a file as private as the one that it will replace.
    fn inherit_permissions(&self, file: &fs::File) -> io::Result<()> {
        match fs::metadata(&self.real) {
            Ok(old) => file.set_permissions(old.permissions()),
            Err(_) => Ok(()),
        }
    }
}

/// Files that are made without a name, and can be given one later.
#[cfg(target_os = "linux")]
mod nameless {
    use std::{fs::File, io, os::fd::AsRawFd, path::Path};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    pub fn create(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        // The mode of any new file, which the umask narrows.
        Ok(open(folder, flags, Mode::from_raw_mode(0o666))?.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let open_file = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(linkat(CWD, open_file, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use std::{fs::File, io, path::Path};

    pub fn create(_: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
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

fn unwritable(path: &Path, err: &io::Error) -> Error {
    Place::of(path).error(
        format_args!("cannot be written: {}", err.kind()),
        "check that its folder exists, is yours to write, and has room",
    )
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_draft_that_cannot_be_linked_is_copied_as_privately() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report");
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
        let mut draft = Draft::new(&path).unwrap();
        draft.out = BufWriter::new(tempfile::tempfile().unwrap());
        draft.write(|out| out.write_all(b"new")).unwrap();
        draft.commit().unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        let mode = path.metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o640);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
