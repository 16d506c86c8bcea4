//! Records that wait in a temporary file, so that memory does not grow with
//! the text of a log.

use std::{
    io,
    io::{BufReader, BufWriter, Read, Seek, Write},
};

use tempfile::SpooledTempFile;

/// A shelf of up to this many bytes needs no file.
const IN_MEMORY: usize = 16 << 20;
/// Each record starts with its length.
const PREFIX: usize = size_of::<u64>();

pub struct Shelf {
    file: BufWriter<SpooledTempFile>,
    len: u64,
}

impl Default for Shelf {
    fn default() -> Shelf {
        let file = SpooledTempFile::new(IN_MEMORY);
        Shelf { file: BufWriter::with_capacity(64 << 10, file), len: 0 }
    }
}

impl Shelf {
    /// Adds a record, and returns its offset.
    pub fn put(&mut self, record: &[u8]) -> io::Result<u64> {
        let offset = self.len;
        self.file.write_all(&(record.len() as u64).to_le_bytes())?;
        self.file.write_all(record)?;
        self.len += (PREFIX + record.len()) as u64;
        Ok(offset)
    }

    pub fn into_reader(self) -> io::Result<ShelfReader> {
        let mut file = self.file.into_inner()?;
        file.rewind()?;
        Ok(ShelfReader {
            file: BufReader::new(file),
            len: self.len,
            at: 0,
            record: Vec::new(),
        })
    }
}

pub struct ShelfReader {
    file: BufReader<SpooledTempFile>,
    len: u64,
    at: u64,
    record: Vec<u8>,
}

impl ShelfReader {
    pub fn get(&mut self, offset: u64) -> io::Result<&[u8]> {
        self.file.seek_relative(offset as i64 - self.at as i64)?;
        let mut len = [0; PREFIX];
        self.file.read_exact(&mut len)?;
        self.record.resize(u64::from_le_bytes(len) as usize, 0);
        self.file.read_exact(&mut self.record)?;
        self.at = offset + (PREFIX + self.record.len()) as u64;
        Ok(&self.record)
    }

    /// Returns the offset of the record after the last that was read.
    pub fn next_offset(&self) -> u64 {
        self.at
    }

    /// Calls `visit` on each record and its offset, in order.
    pub fn each(
        &mut self,
        mut visit: impl FnMut(&[u8], u64),
    ) -> io::Result<()> {
        let mut offset = 0;
        while offset < self.len {
            visit(self.get(offset)?, offset);
            offset = self.at;
        }
        Ok(())
    }
}
