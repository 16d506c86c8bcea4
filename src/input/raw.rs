//! A file's bytes: hashed as they are stored, and unzipped if need be.

use std::{
    fs::File,
    io,
    io::{Cursor, Read},
    path::Path,
    sync::{Arc, Mutex},
};

use flate2::read::MultiGzDecoder;
use sha2::{Digest, Sha256};

use super::{folder::walk, stdin};
use crate::model::{Error, Place, lock};

/// How much of a file is looked at to tell what it is.
pub const HEAD: usize = 64 << 10;
/// Gzip can shrink a run of one byte about 1,030 times, and the same short
/// row over and over about 400 times. Real text shrinks less than 20 times.
const MAX_RATIO: u64 = 600;
/// Up to this many unzipped bytes, any ratio is harmless.
const RATIO_FROM: u64 = 64 << 20;

type Stream = Box<dyn Read + Send>;

/// Returns the SHA-256 of some bytes, in hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Returns the SHA-256 of a file as it is stored, or of a folder's files.
pub fn sha256_of_path(path: &Path) -> Result<String, Error> {
    if path.is_dir() {
        let hashes = walk(path)?.files.into_iter().map(|file| {
            let name = file.strip_prefix(path).unwrap_or(&file).display();
            Ok(format!("{}  {name}\n", sha256_of_path(&file)?))
        });
        return Ok(sha256(
            hashes.collect::<Result<String, Error>>()?.as_bytes(),
        ));
    }
    let hash = || {
        let stored = Stored::default();
        let mut file = Hashed {
            file: Box::new(File::open(path)?),
            stored: stored.clone(),
        };
        io::copy(&mut file, &mut io::sink()).map(|_| stored.sha256())
    };
    hash().map_err(|err| Place::of(path).unreadable(&err))
}

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What is known of a file's bytes as they are stored. It is shared with the
/// stream, which ends up inside the readers that wrap it.
#[derive(Clone, Default)]
pub struct Stored(Arc<Mutex<StoredState>>);

#[derive(Default)]
struct StoredState {
    hasher: Sha256,
    len: u64,
    is_cut_off: bool,
}

impl Stored {
    /// Returns the hash of the bytes that have been read.
    pub fn sha256(&self) -> String {
        hex::encode(lock(&self.0).hasher.clone().finalize())
    }

    /// Reports whether a zipped stream has ended too early.
    pub fn is_cut_off(&self) -> bool {
        lock(&self.0).is_cut_off
    }
}

/// An open file.
pub struct Raw {
    /// Its bytes, unzipped if need be, from the start.
    pub stream: Stream,
    /// A copy of the first of them.
    pub head: Vec<u8>,
    pub stored: Stored,
    pub is_zipped: bool,
}

impl Raw {
    pub fn open(path: &Path) -> io::Result<Raw> {
        let file: Stream = if is_stdin(path) {
            stdin::open()
        } else {
            Box::new(File::open(path)?)
        };
        let stored = Stored::default();
        let (mut head, mut stream) =
            peek(Box::new(Hashed { file, stored: stored.clone() }))?;
        let unpack = unpacker(&head);
        let is_zipped = unpack.is_some();
        if let Some(unpack) = unpack {
            let unzipped = Unzipped {
                decoder: unpack(stream)?,
                stored: stored.clone(),
                len: 0,
            };
            (head, stream) = peek(Box::new(unzipped))?;
        }
        Ok(Raw { stream, head, stored, is_zipped })
    }
}

/// Returns what unpacks a file that starts with these bytes, if it is packed.
pub fn unpacker(head: &[u8]) -> Option<fn(Stream) -> io::Result<Stream>> {
    match head {
        [0x1F, 0x8B, ..] => {
            Some(|packed| Ok(Box::new(MultiGzDecoder::new(packed))))
        }
        #[cfg(feature = "zstd")]
        [0x28, 0xB5, 0x2F, 0xFD, ..] => {
            Some(|packed| Ok(Box::new(zstd::Decoder::new(packed)?)))
        }
        _ => None,
    }
}

/// Returns the first bytes of a stream, and a stream that still has them.
fn peek(mut stream: Stream) -> io::Result<(Vec<u8>, Stream)> {
    let mut head = Vec::with_capacity(HEAD);
    stream.by_ref().take(HEAD as u64).read_to_end(&mut head)?;
    // A terminal would wait for more after the end of its input.
    if head.len() < HEAD {
        stream = Box::new(io::empty());
    }
    Ok((head.clone(), Box::new(Cursor::new(head).chain(stream))))
}

/// Explains a failure to read from a [`Raw`] stream.
pub fn explain(err: &io::Error, place: &Place) -> Error {
    if err.kind() == io::ErrorKind::FileTooLarge {
        return place.error(
            format_args!("it unzips to over {MAX_RATIO} times its size"),
            "if you trust it, unzip it first",
        );
    }
    place.unreadable(err)
}

struct Hashed {
    file: Stream,
    stored: Stored,
}

impl Read for Hashed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.file.read(buffer)?;
        let mut stored = lock(&self.stored.0);
        stored.hasher.update(&buffer[..len]);
        stored.len += len as u64;
        Ok(len)
    }
}

struct Unzipped {
    decoder: Stream,
    stored: Stored,
    len: u64,
}

impl Read for Unzipped {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.decoder.read(buffer);
        let mut stored = lock(&self.stored.0);
        let len = match read {
            Err(err) if err.kind() == io::ErrorKind::UnexpectedEof => {
                stored.is_cut_off = true;
                0
            }
            read => read?,
        };
        self.len += len as u64;
        if self.len > RATIO_FROM.max(stored.len * MAX_RATIO) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Ok(len)
    }
}
