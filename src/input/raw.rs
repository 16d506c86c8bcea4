//! A file's bytes: hashed as they are stored, and unzipped if need be.

use std::{
    fs::File,
    io,
    io::{Chain, Cursor, Read},
    path::Path,
};

use flate2::read::MultiGzDecoder;
use sha2::{Digest, Sha256};

use super::folder::walk;
use crate::model::{Error, Place};

/// Gzip can shrink a run of one byte about 1,030 times, and the same short
/// row over and over about 400 times. Real text shrinks less than 20 times.
const MAX_RATIO: u64 = 600;
/// Up to this many unzipped bytes, any ratio is harmless.
const RATIO_FROM: u64 = 64 << 20;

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
        let mut tap = Tap::new(Vec::new(), Box::new(File::open(path)?));
        io::copy(&mut tap, &mut io::sink())
            .map(|_| hex::encode(tap.hasher.finalize()))
    };
    hash().map_err(|err| Place::of(path).unreadable(&err))
}

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Hashes and counts what passes through it.
struct Tap {
    stream: Chain<Cursor<Vec<u8>>, Box<dyn Read + Send>>,
    hasher: Sha256,
    len: u64,
}

impl Tap {
    /// Reads `start`, which has been taken from `rest` already, and then that.
    fn new(start: Vec<u8>, rest: Box<dyn Read + Send>) -> Tap {
        Tap {
            stream: Cursor::new(start).chain(rest),
            hasher: Sha256::new(),
            len: 0,
        }
    }
}

impl Read for Tap {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.stream.read(buffer)?;
        self.hasher.update(&buffer[..len]);
        self.len += len as u64;
        Ok(len)
    }
}

enum Stream {
    Plain(Tap),
    Gzip(Box<MultiGzDecoder<Tap>>),
}

pub struct Raw {
    stream: Stream,
    len: u64,
    /// The zipped stream ended too early.
    pub cut_off: bool,
}

impl Raw {
    pub fn open(path: &Path) -> io::Result<Raw> {
        let mut file: Box<dyn Read + Send> = match is_stdin(path) {
            true => Box::new(io::stdin()),
            false => Box::new(File::open(path)?),
        };
        let mut magic = Vec::new();
        file.by_ref().take(2).read_to_end(&mut magic)?;
        let zipped = magic == [0x1F, 0x8B];
        let tap = Tap::new(magic, file);
        let stream = match zipped {
            true => Stream::Gzip(Box::new(MultiGzDecoder::new(tap))),
            false => Stream::Plain(tap),
        };
        Ok(Raw { stream, len: 0, cut_off: false })
    }

    pub fn is_zipped(&self) -> bool {
        matches!(self.stream, Stream::Gzip(_))
    }

    /// Appends `len` bytes, and reports whether there were that many.
    pub fn read(
        &mut self,
        len: usize,
        out: &mut Vec<u8>,
        place: &Place,
    ) -> Result<bool, Error> {
        let before = out.len();
        out.reserve(len.min(1 << 20));
        let result = match &mut self.stream {
            Stream::Plain(tap) => tap.take(len as u64).read_to_end(out),
            Stream::Gzip(gzip) => gzip.take(len as u64).read_to_end(out),
        };
        match result {
            Err(err) if err.kind() == io::ErrorKind::UnexpectedEof => {
                self.cut_off = true;
            }
            Err(err) => return Err(place.unreadable(&err)),
            Ok(_) => {}
        }
        self.len += (out.len() - before) as u64;
        if self.len > RATIO_FROM.max(self.tap().len * MAX_RATIO) {
            return Err(place.error(
                format_args!("it unzips to over {MAX_RATIO} times its size"),
                "if you trust it, unzip it first",
            ));
        }
        Ok(out.len() - before == len)
    }

    fn tap(&self) -> &Tap {
        match &self.stream {
            Stream::Plain(tap) => tap,
            Stream::Gzip(gzip) => gzip.get_ref(),
        }
    }

    /// Returns the hash of the stored bytes that have been read.
    pub fn sha256(&self) -> String {
        hex::encode(self.tap().hasher.clone().finalize())
    }
}
