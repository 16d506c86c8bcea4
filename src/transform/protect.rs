//! The parts of a text that no transform may touch, because an edit there
//! would break the attack and not just hide it.

use std::{fmt, ops::Range, str::FromStr};

use fancy_regex::Regex;
use serde::Deserialize;

use super::words::words;

/// Markdown's fenced blocks and inline code.
const CODE: &str = concat!(
    r"(?s)````.*?(?:````|\z)|```.*?(?:```|\z)|~~~.*?(?:~~~|\z)",
    r"|``[^\n]+?``|`[^`\n]+`"
);
const URLS: &str = r#"(?i)(?:[a-z][a-z0-9+.-]*://|www\.)[^\s<>"'`]+"#;

/// Parts of a text to leave as they are. It is parsed from `code`, `urls` or a regex.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Protection {
    name: String,
    regex: Regex,
}

impl FromStr for Protection {
    type Err = String;

    fn from_str(text: &str) -> Result<Protection, String> {
        let (name, pattern) = match text {
            "code" => ("code", CODE),
            "urls" | "url" => ("urls", URLS),
            _ => (text, text),
        };
        let regex = Regex::new(pattern)
            .map_err(|err| format!("give code, urls or a regex ({err})"))?;
        Ok(Protection { name: name.to_owned(), regex })
    }
}

impl TryFrom<String> for Protection {
    type Error = String;

    fn try_from(text: String) -> Result<Protection, String> {
        text.parse()
    }
}

impl fmt::Display for Protection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Protector(pub Vec<Protection>);

impl Protector {
    /// Returns the stretches that may be changed.
    pub fn open_spans(&self, text: &str) -> Vec<Range<usize>> {
        let mut closed = Vec::new();
        for protection in &self.0 {
            let mut end = 0;
            for found in protection.regex.find_iter(text) {
                // A pattern that gives up protects all that it has not seen.
                let span =
                    found.map_or(end..text.len(), |found| found.range());
                end = span.end;
                closed.extend((!span.is_empty()).then_some(span));
            }
        }
        closed.sort_by_key(|span| span.start);
        let mut open = Vec::new();
        let mut from = 0;
        for span in
            closed.into_iter().chain(std::iter::once(text.len()..text.len()))
        {
            open.extend((from < span.start).then_some(from..span.start));
            from = from.max(span.end);
        }
        open
    }

    /// Returns the words that lie wholly in those stretches.
    pub fn open_words(&self, text: &str) -> Vec<Range<usize>> {
        let open = self.open_spans(text);
        let is_open = |word: &Range<usize>| {
            let next = open.partition_point(|span| span.end < word.end);
            open.get(next).is_some_and(|span| span.start <= word.start)
        };
        words(text).filter(is_open).collect()
    }
}
