//! Finds the strings of a JSON text, without writing any of it anew.

use std::ops::Range;

use serde::de::IgnoredAny;

/// Reports whether a text is a JSON object, list or string, or a sequence of
/// objects and lists, as JSON Lines is.
pub fn is_json(text: &str) -> bool {
    if text.trim_ascii_start().starts_with('"') {
        return serde_json::from_str::<IgnoredAny>(text).is_ok();
    }
    text.trim_ascii_start().starts_with(['{', '['])
        && text.trim_ascii_end().ends_with(['}', ']'])
        && serde_json::Deserializer::from_str(text)
            .into_iter::<IgnoredAny>()
            .all(|value| value.is_ok())
}

/// Reports whether a text is a JSON number, truth value or `null`.
pub fn is_scalar(text: &str) -> bool {
    !text.trim_ascii_start().starts_with(['{', '[', '"'])
        && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Returns the bytes between the quotes of each string of valid JSON that is
/// not a key.
pub fn strings(json: &str) -> Vec<Range<usize>> {
    let mut strings = Vec::new();
    let mut opened = None;
    let mut bytes = json.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (byte, opened) {
            (b'\\', _) => _ = bytes.next(),
            (b'"', None) => opened = Some(at + 1),
            (b'"', Some(start)) => {
                opened = None;
                if !json[at + 1..].trim_ascii_start().starts_with(':') {
                    strings.push(start..at);
                }
            }
            _ => {}
        }
    }
    strings
}

/// Returns each character that the inside of a valid JSON string stands for,
/// with the offset at which it is written. A surrogate pair is one U+FFFD.
pub fn characters(written: &str) -> impl Iterator<Item = (usize, char)> {
    let mut rest = written.char_indices();
    std::iter::from_fn(move || {
        loop {
            let (at, first) = rest.next()?;
            if first != '\\' {
                return Some((at, first));
            }
            let meant = match rest.next()?.1 {
                'b' => '\u{8}',
                'f' => '\u{c}',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'u' => {
                    rest.nth(3);
                    let digits = written.get(at + 2..at + 6)?;
                    match u32::from_str_radix(digits, 16).ok()? {
                        0xDC00..=0xDFFF => continue,
                        code => char::from_u32(code)
                            .unwrap_or(char::REPLACEMENT_CHARACTER),
                    }
                }
                other => other,
            };
            return Some((at, meant));
        }
    })
}
