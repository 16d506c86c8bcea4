//! Turns bytes into text, piece by piece, whatever they were saved as.
//!
//! A byte-order mark decides, then the user, then the content. A file is
//! UTF-8 unless its first byte beyond ASCII says otherwise, in which case it
//! is Windows-1252. Nothing is ever replaced in silence.

use encoding_rs::{
    DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252,
};

/// The bytes stopped being valid, just after what has been decoded.
pub struct Malformed;

pub struct Decoder {
    inner: encoding_rs::Decoder,
    /// Nothing has been declared, and only ASCII has been seen.
    undecided: bool,
    /// Set if Windows-1252 is a guess: the bytes that are not UTF-8, less the
    /// bytes beyond ASCII that are.
    evidence: Option<i64>,
    /// The text ended in the middle of a character.
    pub cut_off: bool,
}

impl Decoder {
    /// Returns the decoder for a file that starts with `head`, or `None` if
    /// it is not text.
    pub fn new(
        head: &[u8],
        named: Option<&'static Encoding>,
    ) -> Option<Decoder> {
        let marked = Encoding::for_bom(head).map(|(encoding, _)| encoding);
        let known = marked.or(named).or_else(|| unmarked_utf16(head));
        let utf32 = [b"\xFF\xFE\0\0", b"\0\0\xFE\xFF"];
        let invalid =
            || str::from_utf8(head).is_err_and(|e| e.error_len().is_some());
        if utf32.iter().any(|mark| head.starts_with(*mark))
            || known.is_none() && head.contains(&0) && invalid()
        {
            return None;
        }
        Some(Decoder {
            inner: known.unwrap_or(UTF_8).new_decoder_with_bom_removal(),
            undecided: known.is_none(),
            evidence: None,
            cut_off: false,
        })
    }

    pub fn name(&self) -> &'static str {
        self.inner.encoding().name()
    }

    pub fn is_guess(&self) -> bool {
        self.evidence.is_some()
    }

    /// Moves what can be decoded from `bytes` to `out`.
    pub fn decode(
        &mut self,
        bytes: &mut Vec<u8>,
        last: bool,
        out: &mut String,
    ) -> Result<(), Malformed> {
        let len = if self.undecided {
            self.decide(bytes, last)
        } else {
            bytes.len()
        };
        if let Some(evidence) = &mut self.evidence {
            for chunk in bytes[..len].utf8_chunks() {
                let valid = chunk.valid().bytes().filter(|b| !b.is_ascii());
                *evidence +=
                    chunk.invalid().len() as i64 - valid.count() as i64;
            }
        }
        let start = out.len();
        self.feed(&bytes[..len], false, out)?;
        if self.evidence.is_some_and(|evidence| evidence < 0) {
            // It is UTF-8 with stray bytes, which the guess would garble.
            out.truncate(start + Encoding::ascii_valid_up_to(bytes));
            self.inner = UTF_8.new_decoder();
            return Err(Malformed);
        }
        bytes.drain(..len);
        self.cut_off = last && self.feed(&[], true, out).is_err();
        Ok(())
    }

    /// Settles the encoding if `bytes` can, and says how many to decode now.
    fn decide(&mut self, bytes: &[u8], last: bool) -> usize {
        let ascii = Encoding::ascii_valid_up_to(bytes);
        let next = &bytes[ascii..bytes.len().min(ascii + 4)];
        match str::from_utf8(next) {
            Ok("") => return ascii,
            Err(err) if err.valid_up_to() == 0 => {
                if err.error_len().is_none() && !last {
                    return ascii;
                }
                self.inner = WINDOWS_1252.new_decoder_without_bom_handling();
                self.evidence = Some(0);
            }
            _ => {}
        }
        self.undecided = false;
        bytes.len()
    }

    fn feed(
        &mut self,
        bytes: &[u8],
        last: bool,
        out: &mut String,
    ) -> Result<(), Malformed> {
        let room =
            self.inner.max_utf8_buffer_length_without_replacement(bytes.len());
        // The decoder touches all spare capacity, so give it only its own.
        let mut piece = String::with_capacity(room.ok_or(Malformed)?);
        let (result, _) = self
            .inner
            .decode_to_string_without_replacement(bytes, &mut piece, last);
        out.push_str(&piece);
        if result == DecoderResult::InputEmpty {
            Ok(())
        } else {
            Err(Malformed)
        }
    }
}

/// Recognises UTF-16 by the zero halves of its ASCII characters.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    let units = head[..head.len().min(4096)].as_chunks::<2>().0;
    let zeros = |half: usize| units.iter().filter(|u| u[half] == 0).count();
    let mostly = |half: usize| {
        zeros(half) * 2 > units.len() && zeros(1 - half) * 20 <= units.len()
    };
    [(1, UTF_16LE), (0, UTF_16BE)]
        .into_iter()
        .find(|e| mostly(e.0))
        .map(|e| e.1)
}
