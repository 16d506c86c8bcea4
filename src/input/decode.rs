//! Turns a file's bytes into text, piece by piece.
//!
//! UTF-8 is only checked. A file that declares no encoding is taken for that
//! until its first bytes beyond ASCII show otherwise.

use std::{
    io,
    io::{Cursor, Read},
};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use simdutf8::compat::from_utf8;

use super::encoding;

const CHUNK: usize = 64 << 10;

pub struct Decoder {
    /// The file's bytes, or once it is known to need that, their transcoding.
    stream: Box<dyn Read + Send>,
    /// What has been read from the stream and not yet passed on.
    pending: Vec<u8>,
    has_ended: bool,
    /// `None` while nothing is declared and only ASCII has been seen.
    encoding: Option<&'static Encoding>,
    pub is_guess: bool,
    /// The file ended in the middle of a character.
    pub is_cut_off: bool,
}

/// What one piece of a file was like.
pub enum Piece {
    Text,
    /// It had bytes that are invalid, or a U+FFFD that cannot be told from
    /// them, at this offset in the text.
    Doubtful(usize),
    /// The bytes stop being valid at the end of the text.
    Malformed,
    /// There was none.
    End,
}

impl Decoder {
    pub fn new(
        stream: Box<dyn Read + Send>,
        declared: Option<&'static Encoding>,
    ) -> Decoder {
        let stream = match declared {
            Some(encoding) => transcode(stream, encoding),
            None => stream,
        };
        Decoder {
            stream,
            pending: Vec::new(),
            has_ended: false,
            encoding: declared,
            is_guess: false,
            is_cut_off: false,
        }
    }

    pub fn encoding(&self) -> &'static Encoding {
        self.encoding.unwrap_or(UTF_8)
    }

    /// Appends the next piece of text to `out`.
    pub fn decode(&mut self, out: &mut String) -> io::Result<Piece> {
        if self.has_ended {
            return Ok(Piece::End);
        }
        self.read_more()?;
        if self.encoding.is_none() && !self.pending.is_ascii() {
            self.settle_encoding()?;
        }
        let (text, is_malformed) = match from_utf8(&self.pending) {
            Ok(text) => (text, false),
            Err(err) => {
                let valid = from_utf8(&self.pending[..err.valid_up_to()]);
                (
                    valid.expect("it is valid that far"),
                    err.error_len().is_some(),
                )
            }
        };
        let start = out.len();
        out.push_str(text);
        self.pending.drain(..out.len() - start);
        self.is_cut_off = self.has_ended && !self.pending.is_empty();
        if is_malformed {
            return Ok(Piece::Malformed);
        }
        Ok(self.check_replacements(out, start))
    }

    fn read_more(&mut self) -> io::Result<()> {
        let len = self
            .stream
            .by_ref()
            .take(CHUNK as u64)
            .read_to_end(&mut self.pending)?;
        self.has_ended = len < CHUNK;
        Ok(())
    }

    fn settle_encoding(&mut self) -> io::Result<()> {
        // The first such byte may be the last that has been read.
        if !self.has_ended {
            self.read_more()?;
        }
        self.encoding = Some(UTF_8);
        let is_lone_end = self.has_ended
            && self
                .pending
                .utf8_chunks()
                .next()
                .is_some_and(|chunk| chunk.valid().is_ascii());
        if !is_lone_end && !encoding::is_malformed_utf8(&self.pending) {
            return Ok(());
        }
        let guess = encoding::guess(&self.pending, self.has_ended);
        if guess != UTF_8 {
            let pending = Cursor::new(std::mem::take(&mut self.pending));
            let rest =
                std::mem::replace(&mut self.stream, Box::new(io::empty()));
            self.stream = transcode(Box::new(pending.chain(rest)), guess);
            self.encoding = Some(guess);
            self.is_guess = true;
            self.read_more()?;
        }
        Ok(())
    }

    /// Transcoding puts U+FFFD for invalid bytes, which must not pass in silence.
    fn check_replacements(&mut self, out: &mut String, start: usize) -> Piece {
        const REPLACEMENT: char = char::REPLACEMENT_CHARACTER;
        let encoding = self.encoding();
        if encoding == UTF_8 {
            return Piece::Text;
        }
        let Some(offset) = out[start..].find(REPLACEMENT).map(|at| start + at)
        else {
            return Piece::Text;
        };
        let (_, _, cannot_be_meant) = encoding.encode("\u{FFFD}");
        if self.has_ended
            && offset + REPLACEMENT.len_utf8() == out.len()
            && !encoding.is_single_byte()
        {
            out.truncate(offset);
            self.is_cut_off = true;
            Piece::Text
        } else if cannot_be_meant {
            out.truncate(offset);
            Piece::Malformed
        } else {
            Piece::Doubtful(offset)
        }
    }
}

/// Returns a stream as UTF-8 without a byte-order mark. One that is UTF-8
/// already keeps any invalid bytes.
fn transcode(
    stream: Box<dyn Read + Send>,
    encoding: &'static Encoding,
) -> Box<dyn Read + Send> {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder
        .encoding(Some(encoding).filter(|&encoding| encoding != UTF_8))
        .utf8_passthru(true)
        .strip_bom(true);
    Box::new(builder.build(stream))
}
