//! Turns a file's bytes into text, piece by piece.
//!
//! A byte-order mark decides the encoding, and then the user. Any other file
//! is UTF-8, which is only checked, unless its first character beyond ASCII is
//! not. Then chardetng names the encoding.

use std::{
    io,
    io::{Cursor, Read},
    mem,
};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use simdutf8::compat::from_utf8;

use crate::model::{Error, quoted, setting::ENCODING};

const CHUNK: usize = 64 << 10;

pub struct Decoder {
    /// The file's bytes, or once it is known to need that, their transcoding.
    stream: Box<dyn Read + Send>,
    /// What has been read from the stream and not yet passed on.
    pending: Vec<u8>,
    pub has_ended: bool,
    /// `None` while nothing is declared and only ASCII has been seen.
    encoding: Option<&'static Encoding>,
    pub is_guess: bool,
}

/// Returns the encoding that the start of a file, or else the user, declares.
pub fn declared(
    head: &[u8],
    name: Option<&str>,
) -> Result<Option<&'static Encoding>, Error> {
    let named = name.map(|name| {
        Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
            Error::settings(
                format_args!("{ENCODING}: unknown encoding {}", quoted(name)),
                "use a name such as utf-8, utf-16, windows-1251 or shift_jis",
            )
        })
    });
    let marked = Encoding::for_bom(head).map(|(encoding, _)| encoding);
    Ok(marked.or(named.transpose()?))
}

impl Decoder {
    pub fn new(
        mut stream: Box<dyn Read + Send>,
        encoding: Option<&'static Encoding>,
    ) -> Decoder {
        if let Some(encoding) = encoding {
            let mut builder = DecodeReaderBytesBuilder::new();
            builder.encoding(Some(encoding).filter(|&it| it != UTF_8));
            builder.utf8_passthru(true).strip_bom(true);
            stream = Box::new(builder.build(stream));
        }
        Decoder {
            stream,
            pending: Vec::new(),
            has_ended: false,
            encoding,
            is_guess: false,
        }
    }

    pub fn encoding(&self) -> &'static Encoding {
        self.encoding.unwrap_or(UTF_8)
    }

    /// Reports whether the file has ended in the middle of a character.
    pub fn is_cut_off(&self) -> bool {
        self.has_ended && !self.pending.is_empty()
    }

    /// Appends the next piece of text to `out`, as far as its bytes are valid,
    /// and reports whether they all were.
    pub fn decode(&mut self, out: &mut String) -> io::Result<bool> {
        self.read_more()?;
        if self.encoding.is_none() && !self.pending.is_ascii() {
            self.settle_encoding()?;
        }
        let (mut text, mut is_valid) = match from_utf8(&self.pending) {
            Ok(text) => (text, true),
            Err(err) => {
                let valid = from_utf8(&self.pending[..err.valid_up_to()]);
                let valid = valid.expect("it is valid that far");
                (valid, err.error_len().is_none())
            }
        };
        // Transcoding puts U+FFFD for invalid bytes, and for a last character
        // that is cut off. That one stays pending, as half of one does above.
        if self.encoding() != UTF_8
            && let Some((before, after)) = text.split_once('\u{FFFD}')
        {
            is_valid = after.is_empty() && !self.encoding().is_single_byte();
            text = before;
        }
        out.push_str(text);
        self.pending.drain(..text.len());
        Ok(is_valid)
    }

    fn read_more(&mut self) -> io::Result<()> {
        if !self.has_ended {
            let mut chunk = self.stream.by_ref().take(CHUNK as u64);
            self.has_ended = chunk.read_to_end(&mut self.pending)? < CHUNK;
        }
        Ok(())
    }

    fn settle_encoding(&mut self) -> io::Result<()> {
        // The first byte beyond ASCII may be the last that has been read.
        self.read_more()?;
        if has_utf8(&self.pending) {
            self.encoding = Some(UTF_8);
            return Ok(());
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&self.pending, self.has_ended);
        let guess = detector.guess(None, Utf8Detection::Deny);

        let pending = Cursor::new(mem::take(&mut self.pending));
        let rest = mem::replace(&mut self.stream, Box::new(io::empty()));
        *self = Decoder::new(Box::new(pending.chain(rest)), Some(guess));
        self.is_guess = true;
        self.read_more()
    }
}

/// Reports whether the first character beyond ASCII, or some whole line that
/// has one, is UTF-8. Any other encoding would garble that, so a mixture stays
/// UTF-8 and is refused at its stray bytes.
fn has_utf8(bytes: &[u8]) -> bool {
    let start = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let mut lines = bytes.split(|byte| b"\r\n".contains(byte));
    !start.is_ascii()
        || lines.any(|line| !line.is_ascii() && from_utf8(line).is_ok())
}
