//! Which encoding a file is in. A byte-order mark decides, then the user, and
//! then chardetng.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::model::{Error, quoted};

/// Reads the value of `--encoding`.
pub fn named(name: &str) -> Result<&'static Encoding, Error> {
    Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
        Error::settings(
            format_args!("--encoding: unknown encoding {}", quoted(name)),
            "use a name such as utf-8, utf-16, windows-1251 or shift_jis",
        )
    })
}

/// Returns the encoding that the start of a file, or else the user, declares.
pub fn declared(
    head: &[u8],
    named: Option<&'static Encoding>,
) -> Option<&'static Encoding> {
    let marked = Encoding::for_bom(head).map(|(encoding, _)| encoding);
    marked.or(named).or_else(|| unmarked_utf16(head))
}

/// Reports whether a file that starts like this is no text that we can read.
pub fn is_binary(head: &[u8], declared: Option<&'static Encoding>) -> bool {
    let is_utf32 =
        head.starts_with(b"\xFF\xFE\0\0") || head.starts_with(b"\0\0\xFE\xFF");
    is_utf32
        || declared.is_none() && head.contains(&0) && is_malformed_utf8(head)
}

/// A character that is only cut off at the end does not count.
pub fn is_malformed_utf8(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_err_and(|err| err.error_len().is_some())
}

/// Names the encoding of a text that is not valid UTF-8. One that is UTF-8 for
/// the most part stays so, and is refused at its stray bytes, since any other
/// encoding would garble the rest.
pub fn guess(bytes: &[u8], is_whole: bool) -> &'static Encoding {
    let mut balance = 0;
    for chunk in bytes.utf8_chunks() {
        balance +=
            chunk.valid().bytes().filter(|byte| !byte.is_ascii()).count()
                as i64;
        balance -= chunk.invalid().len() as i64;
    }
    if balance > 0 {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, is_whole);
    detector.guess(None, Utf8Detection::Deny)
}

/// Recognises UTF-16 by the zero halves of its ASCII characters, which
/// chardetng does not do. Such a file would otherwise pass for UTF-8 with a
/// NUL after each letter, and no rule would match it.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    let units = head[..head.len().min(4096)].as_chunks::<2>().0;
    let zeros =
        |half: usize| units.iter().filter(|unit| unit[half] == 0).count();
    let is_mostly_zero = |half: usize| {
        zeros(half) * 2 > units.len() && zeros(1 - half) * 20 <= units.len()
    };
    if is_mostly_zero(1) {
        Some(UTF_16LE)
    } else if is_mostly_zero(0) {
        Some(UTF_16BE)
    } else {
        None
    }
}
