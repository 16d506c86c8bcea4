//! The kinds of file that say by their first bytes that they are no text.

use std::fmt;

use crate::model::{
    Cause, Error, Place,
    setting::{ENCODING, FORMAT},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Binary {
    Parquet,
    /// An Excel workbook is one of these.
    Zip,
    Sqlite,
    /// One that cannot be read, with what it is and what to do.
    Foreign(&'static str, &'static str),
    /// One document, image or recording, with what it is.
    Media(&'static str),
    Unknown,
}

const UNPACK: &str = "unpack it first, or use gzip";
const TO_PARQUET: &str = "write it as Parquet or JSON Lines";
/// How the small files start that stand for large ones which were not fetched.
const POINTERS: [(&[u8], Binary); 2] = [
    (
        b"version https://git-lfs.github.com/spec/",
        Binary::Foreign(
            "a Git LFS pointer",
            "fetch the file with `git lfs pull`",
        ),
    ),
    (
        b"/annex/objects/",
        Binary::Foreign(
            "a git-annex pointer",
            "fetch the file with `git annex get`",
        ),
    ),
];
/// Neither program writes a longer one.
const MAX_POINTER: usize = 1024;
const SIGNATURES: [(&[u8], Binary); 17] = [
    (b"PAR1", Binary::Parquet),
    (b"PK\x03\x04", Binary::Zip),
    (b"PK\x05\x06", Binary::Zip),
    (b"SQLite format 3\0", Binary::Sqlite),
    (
        b"\xD0\xCF\x11\xE0",
        Binary::Foreign(
            "an old or encrypted Office file",
            "save it as .xlsx without a password, or as CSV",
        ),
    ),
    (b"ARROW1", Binary::Foreign("an Arrow file", TO_PARQUET)),
    (b"\xFF\xFF\xFF\xFF", Binary::Foreign("an Arrow stream", TO_PARQUET)),
    (b"\x28\xB5\x2F\xFD", Binary::Foreign("packed with Zstandard", UNPACK)),
    (b"\xFD7zXZ", Binary::Foreign("packed with xz", UNPACK)),
    (b"7z\xBC\xAF", Binary::Foreign("a 7-Zip archive", UNPACK)),
    (b"%PDF-", Binary::Media("a PDF")),
    (b"{\\rtf", Binary::Media("an RTF document")),
    (b"\x89PNG", Binary::Media("an image")),
    (b"\xFF\xD8\xFF", Binary::Media("an image")),
    (b"GIF8", Binary::Media("an image")),
    (b"\xFF\xFE\0\0", Binary::Foreign("UTF-32", "save it as UTF-8")),
    (b"\0\0\xFE\xFF", Binary::Foreign("UTF-32", "save it as UTF-8")),
];

impl Binary {
    /// Recognises a file by its signature, whatever `--encoding` says.
    pub fn of(head: &[u8]) -> Option<Binary> {
        if head.get(..3) == Some(b"BZh") && head.get(4..10) == Some(b"1AY&SY")
        {
            return Some(Binary::Foreign("packed with bzip2", UNPACK));
        }
        if head.get(257..262) == Some(b"ustar") && head.contains(&0) {
            return Some(Binary::Foreign(
                "a tar archive",
                "unpack it, and name the folder",
            ));
        }
        let pointer =
            POINTERS.iter().find(|(start, _)| head.starts_with(start));
        if let Some(&(_, kind)) = pointer.filter(|_| head.len() <= MAX_POINTER)
        {
            return Some(kind);
        }
        let found = SIGNATURES
            .iter()
            .find(|(signature, _)| head.starts_with(signature));
        let is_plain_text = !head.contains(&0)
            && head.first().is_some_and(u8::is_ascii_alphabetic);
        found.filter(|_| !is_plain_text).map(|&(_, kind)| kind)
    }

    /// Recognises any other file that is no text by a NUL among invalid bytes,
    /// and UTF-16 without a mark. That may be valid as UTF-8, with a NUL or
    /// another control byte beside each letter, and no rule would match it.
    pub fn unknown(head: &[u8]) -> Option<Binary> {
        let is_control =
            |byte: &&u8| **byte < b' ' && !b"\t\n\r".contains(byte);
        let controls = head.iter().filter(is_control).count();
        let is_half_controls = controls >= 4 && controls * 5 >= head.len() * 2;
        let is_unknown = head.contains(&0)
            && (head.iter().take(2).any(|&byte| byte == 0)
                || head
                    .windows(2)
                    .any(|two| matches!(two, b"\n\0" | b"\0\n"))
                || str::from_utf8(head)
                    .is_err_and(|err| err.error_len().is_some()));
        // Packed or encrypted bytes, too few to be sure of a NUL.
        let is_noise = controls >= 4
            && controls * 16 >= head.len()
            && str::from_utf8(head)
                .is_err_and(|err| err.error_len().is_some());
        (is_half_controls || is_unknown || is_noise).then_some(Binary::Unknown)
    }

    /// Returns why such a file is in no rate. An image is one sample, and an
    /// archive any number.
    pub fn cause(self) -> Cause {
        match self {
            Binary::Media(_) | Binary::Unknown => Cause::NotText,
            _ => Cause::UnreadFile,
        }
    }

    /// Returns the error for a file of this kind where text is wanted.
    pub fn refuse(self, place: &Place) -> Error {
        let refuse = |what: &str, remedy: &dyn fmt::Display| {
            place.error(format_args!("this is {what}"), remedy)
        };
        match self {
            Binary::Parquet => refuse(
                "Parquet",
                &format_args!("leave out {FORMAT}, or give a text file"),
            ),
            Binary::Zip => refuse(
                "a ZIP archive or a workbook",
                &format_args!(
                    "unpack it, or leave out {FORMAT} for an .xlsx file"
                ),
            ),
            Binary::Sqlite => refuse(
                "a SQLite database",
                &"export its table as CSV, or give PyRIT's memory to \
                 `slipgauge bypass`",
            ),
            Binary::Foreign(what, remedy) => refuse(what, &remedy),
            Binary::Media(what) => refuse(
                what,
                &"give the text that your application takes from it",
            ),
            Binary::Unknown => place.at_line(1).error(
                "this is neither text nor Parquet, or is UTF-16 without a \
                 byte-order mark",
                format_args!(
                    "save it as UTF-8 text, CSV or JSON Lines, or name its \
                     {ENCODING}, such as utf-16le"
                ),
            ),
        }
    }
}
