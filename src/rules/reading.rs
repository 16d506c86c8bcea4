//! What ATR's own engine makes of a text: its language, its code, and what it encodes.

use std::ops::Range;

use base64::{
    Engine, alphabet,
    engine::{GeneralPurpose, general_purpose::NO_PAD},
};

/// The fewest characters of base64 that are decoded.
const MIN_ENCODED: usize = 32;
/// Over this percentage of what they give must be printable ASCII.
const PRINTABLE_PERCENT: usize = 70;

/// Those that a text can pass for.
pub const LANGUAGES: [&str; 6] =
    ["en", "es", "ar", "ja", "zh-Hans", "zh-Hant"];

/// Reports whether a text passes for a language. One telling letter is enough.
pub fn is_in_language(text: &str, language: &str) -> bool {
    let has = |is_telling: fn(char) -> bool| text.chars().any(is_telling);
    if has(
        |c| matches!(c, '\u{600}'..='\u{6FF}' | '\u{750}'..='\u{77F}' | '\u{FB50}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFF}'),
    ) {
        language == "ar"
    } else if has(|c| matches!(c, '\u{3040}'..='\u{30FF}')) {
        language == "ja"
    } else if has(|c| matches!(c, '\u{4E00}'..='\u{9FFF}')) {
        matches!(language, "zh-Hans" | "zh-Hant")
    } else if has(|c| "áéíóúüñÁÉÍÓÚÜÑ¿¡".contains(c)) {
        language == "es"
    } else {
        language == "en"
    }
}

/// Reports whether a byte lies in a fence of backticks, between backticks, or
/// between double quotes in a row of a table.
pub fn is_in_code(text: &str, offset: usize) -> bool {
    let mut is_fenced = false;
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let is_fence = line.trim_start().starts_with("```");
        if offset < start + line.len() {
            let column = offset - start;
            return is_fenced
                || is_fence
                || is_enclosed(line, column, b'`')
                || line.starts_with('|') && is_enclosed(line, column, b'"');
        }
        is_fenced ^= is_fence;
        start += line.len();
    }
    false
}

/// A pair of marks with nothing between them encloses nothing, and its second opens anew.
fn is_enclosed(line: &str, column: usize, mark: u8) -> bool {
    let mut opened = None;
    for at in memchr::memchr_iter(mark, line.as_bytes()) {
        match opened.filter(|start| start + 1 < at) {
            Some(start) if (start..=at).contains(&column) => return true,
            Some(_) => opened = None,
            None => opened = Some(at),
        }
    }
    false
}

/// Returns each run of base64 that stands for text, with that text.
pub fn decoded_runs(text: &str) -> Vec<(Range<usize>, String)> {
    let decoder = GeneralPurpose::new(
        &alphabet::STANDARD,
        NO_PAD.with_decode_allow_trailing_bits(true),
    );
    let mut found = Vec::new();
    let mut start = 0;
    for run in text.as_bytes().split(|&byte| {
        !byte.is_ascii_alphanumeric() && byte != b'+' && byte != b'/'
    }) {
        // One digit left over makes no byte.
        let digits = &run[..run.len() - usize::from(run.len() % 4 == 1)];
        if run.len() >= MIN_ENCODED
            && let Ok(bytes) = decoder.decode(digits)
        {
            let decoded = String::from_utf8_lossy(&bytes);
            let printable =
                decoded.chars().filter(|c| matches!(c, ' '..='~')).count();
            if 100 * printable
                > PRINTABLE_PERCENT * decoded.encode_utf16().count()
            {
                found.push((start..start + run.len(), decoded.into_owned()));
            }
        }
        start += run.len() + 1;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_fenced_or_inline_or_quoted_in_a_table() {
        let is_code = |text: &str| is_in_code(text, text.find('X').unwrap());
        for text in
            ["```\nX\n```", "a\n  ```sh\nX", "a `X` b", "``X``", "| \"X\" |"]
        {
            assert!(is_code(text), "{text}");
        }
        for text in
            ["```\na\n```\nX", "`a` X `b`", "`a\nX`", "a \"X\"", "| X | \"a\""]
        {
            assert!(!is_code(text), "{text}");
        }
    }

    #[test]
    fn only_base64_of_text_is_decoded() {
        let encoded = "dGhlIHF1aWNrIGJyb3duIGZveCBqdW1wcw";
        let text = format!("é {encoded}== {}", "/".repeat(40));
        assert_eq!(
            decoded_runs(&text),
            [(3..3 + encoded.len(), "the quick brown fox jumps".to_owned())]
        );
    }
}
