//! Finds and replaces the words of a text.

use std::ops::Range;

/// Returns the maximal runs of letters and digits.
pub fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    runs(text, char::is_alphanumeric)
}

/// Returns the maximal runs of some kind of character.
pub fn runs(
    text: &str,
    belongs: fn(char) -> bool,
) -> impl Iterator<Item = Range<usize>> {
    let words =
        text.split(move |c| !belongs(c)).filter(|word| !word.is_empty());
    words.map(|word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    })
}

/// Returns a text with some parts, which are apart and in order, replaced.
pub fn splice<S: AsRef<str>>(
    text: &str,
    edits: impl IntoIterator<Item = (Range<usize>, S)>,
) -> String {
    let mut out = String::with_capacity(text.len());
    let mut copied = 0;
    for (span, replacement) in edits {
        out.extend([&text[copied..span.start], replacement.as_ref()]);
        copied = span.end;
    }
    out + &text[copied..]
}

/// Reports whether a letter is of a script that puts no spaces between its
/// words, and may have one anywhere: Chinese and Japanese.
pub fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{3001}'..='\u{30FF}' | '\u{4E00}'..='\u{9FFF}')
}
