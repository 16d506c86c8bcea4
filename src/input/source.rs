//! An open file, as a stream of text that knows its line.

use std::{
    io,
    io::Read,
    path::{Path, PathBuf},
};

use super::{
    binary::Binary,
    decode::{Decoder, declared},
    limit::Limit,
    notes::Notes,
    options::Options,
    raw,
    raw::{Raw, Stored},
};
use crate::model::{
    Error, Place,
    setting::{ENCODING, FORMAT},
};

pub struct Source {
    pub path: PathBuf,
    pub place: Place,
    pub notes: Notes,
    /// The number of the line that is read next.
    pub line: u64,
    pub limit: Limit,
    /// LF, or CR in a file that has no LF.
    line_end: u8,
    pub stored: Stored,
    content: Content,
    /// Decoded text, of which `read` bytes have been consumed.
    text: String,
    read: usize,
}

enum Content {
    Text(Decoder),
    Binary { stream: Box<dyn Read + Send>, kind: Binary, is_zipped: bool },
}

/// A line of text, without its ending.
pub struct Line<'a> {
    pub number: u64,
    pub text: &'a str,
    /// Whether it had an ending.
    pub whole: bool,
}

impl Source {
    pub fn open(path: &Path, options: &Options) -> Result<Source, Error> {
        let place = Place::of(if raw::is_stdin(path) {
            "<stdin>".as_ref()
        } else {
            path
        });
        if path.is_dir() {
            return Err(
                place.error("this is a folder", "name the files in it")
            );
        }
        let Raw { stream, head, stored, is_zipped } =
            Raw::open(path).map_err(|err| raw::explain(&err, &place))?;
        let declared = declared(&head, options.encoding.as_deref())?;
        let unknown = || Binary::unknown(&head).filter(|_| declared.is_none());
        let content = match Binary::of(&head).or_else(unknown) {
            Some(kind) => Content::Binary { stream, kind, is_zipped },
            None => Content::Text(Decoder::new(stream, declared)),
        };
        Ok(Source {
            path: path.to_owned(),
            notes: Notes::of(&place, options),
            limit: Limit::of(&place, options),
            place,
            line: 1,
            line_end: if ends_lines_with_cr(&head) { b'\r' } else { b'\n' },
            stored,
            content,
            text: String::new(),
            read: 0,
        })
    }

    pub fn is_text(&self) -> bool {
        self.decoder().is_some()
    }

    pub fn binary_kind(&self) -> Option<Binary> {
        match self.content {
            Content::Binary { kind, .. } => Some(kind),
            Content::Text(_) => None,
        }
    }

    /// Decodes some more, and reports whether there was any more.
    pub fn fill(&mut self) -> Result<bool, Error> {
        let decoder = match &mut self.content {
            Content::Text(decoder) => decoder,
            Content::Binary { kind, .. } => {
                return Err(kind.refuse(&self.place));
            }
        };
        if decoder.has_ended {
            return Ok(false);
        }
        let consumed = self.text.floor_char_boundary(self.read);
        self.text.drain(..consumed);
        self.read -= consumed;

        let is_valid = decoder
            .decode(&mut self.text)
            .map_err(|err| raw::explain(&err, &self.place))?;
        if is_valid {
            return Ok(true);
        }
        let encoding = decoder.encoding().name();
        let line = self.line + self.lines_in(self.buffered());
        Err(self.place.at_line(line).error(
            format_args!("this line is not valid {encoding}"),
            format_args!(
                "save the whole file as UTF-8, or name its encoding with \
                 {ENCODING}"
            ),
        ))
    }

    fn lines_in(&self, text: &[u8]) -> u64 {
        memchr::memchr_iter(self.line_end, text).count() as u64
    }

    /// Returns what has been decoded and not consumed.
    pub fn buffered(&self) -> &[u8] {
        &self.text.as_bytes()[self.read..]
    }

    pub fn consume(&mut self, len: usize) {
        self.line += self.lines_in(&self.buffered()[..len]);
        self.read += len;
    }

    /// Returns at least `len` bytes of text, or all that is left.
    pub fn peek(&mut self, len: usize) -> Result<&str, Error> {
        while self.buffered().len() < len && self.fill()? {}
        Ok(&self.text[self.read..])
    }

    /// Returns the length of the next line with its ending, or of all that
    /// is left, giving up soon after `most` bytes.
    pub fn line_len(&mut self, most: usize) -> Result<usize, Error> {
        let mut searched = 0;
        loop {
            if let Some(at) =
                memchr::memchr(self.line_end, &self.buffered()[searched..])
            {
                return Ok(searched + at + 1);
            }
            searched = self.buffered().len();
            if searched > most || !self.fill()? {
                return Ok(searched);
            }
        }
    }

    /// Reads a line. Unicode's other line breaks are part of its text.
    pub fn next_line(&mut self) -> Result<Option<Line<'_>>, Error> {
        let len = self.line_len(self.limit.row_bytes)?;
        let number = self.line;
        self.limit.check_row(len, number)?;
        let text = &self.text[self.read..self.read + len];
        self.read += len;
        let bare = text
            .strip_suffix(char::from(self.line_end))
            .map(|t| t.strip_suffix('\r').unwrap_or(t));
        self.line += u64::from(bare.is_some());
        let line =
            Line { number, text: bare.unwrap_or(text), whole: bare.is_some() };
        Ok((len > 0).then_some(line))
    }

    /// Reads the rest as one text.
    pub fn document(&mut self) -> Result<String, Error> {
        let len = self.peek(self.limit.row_bytes.saturating_add(1))?.len();
        self.limit.check_row(len, 1)?;
        self.take_rest()
    }

    /// Reads the rest, for a format that has to be parsed whole.
    pub fn whole_file(&mut self) -> Result<String, Error> {
        let len = self.peek(self.limit.file_bytes().saturating_add(1))?.len();
        self.limit.check_file(len)?;
        self.take_rest()
    }

    fn take_rest(&mut self) -> Result<String, Error> {
        let mut text = std::mem::take(&mut self.text);
        text.drain(..std::mem::take(&mut self.read));
        if self.is_cut_off() {
            self.notes.cut_off(self.line + self.lines_in(text.as_bytes()))?;
        }
        Ok(text)
    }

    /// Reads a binary file to its end. Returns its bytes, unless they can be
    /// had again from its path.
    #[cfg_attr(
        not(any(
            feature = "cache",
            feature = "inspect",
            feature = "parquet",
            feature = "xlsx"
        )),
        allow(dead_code, reason = "each binary format has a feature")
    )]
    pub fn binary(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let most = self.limit.file_bytes() as u64;
        let Content::Binary { stream, is_zipped, .. } = &mut self.content
        else {
            return Err(self.place.error(
                "this is a text file",
                format_args!("leave out {FORMAT}, or name the right one"),
            ));
        };
        let explain = |err| raw::explain(&err, &self.place);
        if !*is_zipped && !raw::is_stdin(&self.path) && self.path.is_file() {
            io::copy(stream, &mut io::sink()).map_err(explain)?;
            return Ok(None);
        }
        let mut bytes = Vec::new();
        stream
            .take(most.saturating_add(1))
            .read_to_end(&mut bytes)
            .map_err(explain)?;
        self.limit.check_file(bytes.len())?;
        Ok(Some(bytes))
    }

    /// Reports whether the end, once reached, fell inside a character or a
    /// zipped block.
    pub fn is_cut_off(&self) -> bool {
        self.stored.is_cut_off()
            || self.decoder().is_some_and(Decoder::is_cut_off)
    }

    /// Returns its decoder, if it is text.
    pub fn decoder(&self) -> Option<&Decoder> {
        match &self.content {
            Content::Text(decoder) => Some(decoder),
            Content::Binary { .. } => None,
        }
    }
}

/// Reports whether a file starts with lines ended by CR alone.
fn ends_lines_with_cr(head: &[u8]) -> bool {
    !head.contains(&b'\n') && head.contains(&b'\r')
}

pub fn count_lines(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}
