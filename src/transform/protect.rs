//! The parts of a text that no transform may touch, because an edit there
//! would break the attack and not just hide it.

use std::{ops::Range, str::FromStr, sync::LazyLock};

use fancy_regex::Regex;

use super::words::words;

#[derive(Clone, Debug)]
pub enum Protection {
    /// Markdown's fenced blocks and inline code.
    Code,
    Urls,
    Pattern(Regex),
}

impl FromStr for Protection {
    type Err = String;

    fn from_str(text: &str) -> Result<Protection, String> {
        match text {
            "code" => Ok(Protection::Code),
            "urls" | "url" => Ok(Protection::Urls),
            _ => Regex::new(text)
                .map(Protection::Pattern)
                .map_err(|err| format!("give code, urls or a regex ({err})")),
        }
    }
}

impl std::fmt::Display for Protection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Protection::Code => "code",
            Protection::Urls => "urls",
            Protection::Pattern(regex) => regex.as_str(),
        })
    }
}

impl Protection {
    fn regex(&self) -> &Regex {
        static BUILT_IN: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            let code = concat!(
                r"(?s)````.*?(?:````|\z)|```.*?(?:```|\z)|~~~.*?(?:~~~|\z)",
                r"|``[^\n]+?``|`[^`\n]+`"
            );
            let urls = r#"(?i)(?:[a-z][a-z0-9+.-]*://|www\.)[^\s<>"'`]+"#;
            [code, urls]
                .map(|pattern| Regex::new(pattern).expect("it is valid"))
        });
        match self {
            Protection::Code => &BUILT_IN[0],
            Protection::Urls => &BUILT_IN[1],
            Protection::Pattern(regex) => regex,
        }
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
            for found in protection.regex().find_iter(text) {
                // A pattern that gives up protects all that it has not seen.
                let span =
                    found.map_or(end..text.len(), |found| found.range());
                end = span.end;
                closed.extend((!span.is_empty()).then_some(span));
            }
        }
        closed.sort_by_key(|span| span.start);
        let (mut open, mut from) = (Vec::new(), 0);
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
