//! What Python writes in JSON, and JSON does not allow.

use std::borrow::Cow;

/// Replaces `NaN` and `Infinity` by `null`.
pub fn without_nan(text: &str) -> Cow<'_, str> {
    mend(text, false).0
}

/// Replaces non-finite numbers by `null` and, if asked, lone surrogates by
/// U+FFFD. Lines stay where they are.
pub fn mend(text: &str, surrogates: bool) -> (Cow<'_, str>, bool) {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut out = String::new();
    let mut copied = 0;
    let mut halves = false;
    let mut at = 0;
    let mut in_string = false;
    while let Some(&byte) = text.as_bytes().get(at) {
        let (len, replacement) = match (byte, in_string) {
            (b'"', _) => {
                in_string = !in_string;
                (1, None)
            }
            (b'\\', true) => match (unit(at), unit(at + 6)) {
                (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (12, None),
                (Some(0xD800..=0xDFFF), _) if surrogates => {
                    halves = true;
                    (6, Some("\\uFFFD"))
                }
                _ => (2, None),
            },
            (b'N' | b'I' | b'-', false) => ["NaN", "Infinity", "-Infinity"]
                .iter()
                .find(|word| text[at..].starts_with(**word))
                .map_or((1, None), |word| (word.len(), Some("null"))),
            _ => (1, None),
        };
        if let Some(replacement) = replacement {
            out.extend([&text[copied..at], replacement]);
            copied = at + len;
        }
        at += len;
    }
    if copied == 0 {
        return (text.into(), false);
    }
    ((out + &text[copied..]).into(), halves)
}
