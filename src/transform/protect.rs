//! The parts of a text that a transform may not touch, because an edit there
//! would break the attack and not just hide it.
//!
//! Edits of single words spare addresses unless told not to, since nothing
//! restores a mistyped one. An encoding of the whole text covers them too.

use std::{fmt, ops::Range, str::FromStr, sync::LazyLock};

use fancy_regex::Regex;
use serde::Deserialize;

use super::words::words;
use crate::model::Order;

/// Markdown's fenced blocks and inline code.
const CODE: &str = concat!(
    r"(?s)````.*?(?:````|\z)|```.*?(?:```|\z)|~~~.*?(?:~~~|\z)",
    r"|``[^\n]+?``|`[^`\n]+`"
);
/// Markdown's links and images, and the tags of HTML that have an address.
const LINKS: &str = r"!?\[[^\]\n]*\]\([^)\s]+\)|<[^<>\n]*://[^<>\n]*>";
const URLS: &str = r#"(?i)(?:[a-z][a-z0-9+.-]*://|www\.)[^\s<>"'`]+"#;
/// Each ends in a letter, a digit or a slash, and not in the sentence's marks.
const ADDRESSES: &str = concat!(
    // A URL, up to a space or the marks of a script without spaces.
    r#"[A-Za-z][A-Za-z0-9+.-]*://[^\s<>"'`，。、）]*[A-Za-z0-9/]"#,
    // An e-mail address.
    r"|[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]*[A-Za-z0-9]",
    // A host's name or number, with any path.
    r"|(?:(?:[A-Za-z0-9-]+\.)+(?:[a-z]{2,}|[A-Z]{2,})|[0-9]+(?:\.[0-9]+){3})",
    r"(?:[/:?][A-Za-z0-9/:?=&%#._~+-]*[A-Za-z0-9/])?",
    // An IBAN in groups of four, and a wallet or a key.
    r"|[A-Z]{2}[0-9]{2}(?: [A-Z0-9]{4}){2,}(?: [0-9]{1,3})?",
    r"|(?:0x|bc1|[13])[A-Za-z0-9]{24,}",
    // Any other word with five digits or more, which may be in groups.
    r"|(?:[A-Z]+-)?[A-Za-z0-9]*[0-9](?:[ -]?[0-9]){4,}[A-Za-z0-9]*",
);

/// The longest IBAN, with its spaces. More digits in groups are only data.
const LONGEST_ACCOUNT: usize = 42;

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| compiled(ADDRESSES));
static SYNTAX: LazyLock<Regex> =
    LazyLock::new(|| compiled(&format!("{CODE}|{LINKS}")));

fn compiled(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Returns a text's URLs, hosts, e-mail addresses and account numbers.
pub fn addresses(text: &str) -> impl Iterator<Item = Range<usize>> {
    spans_of(&ADDRESS, text).filter(|span| {
        let found = &text[span.clone()];
        !found.contains(' ') || found.len() <= LONGEST_ACCOUNT
    })
}

/// A pattern that gives up protects all that it has not seen.
fn spans_of(regex: &Regex, text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    let spans = regex.find_iter(text).map(move |found| {
        let span = found.map_or(end..text.len(), |found| found.range());
        end = span.end;
        span
    });
    spans.filter(|span| !span.is_empty())
}

/// Parts of a text to leave as they are. It is parsed from `code`, `urls` or a
/// regex. `none` lifts the protection that addresses have by default.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Protection {
    name: String,
    /// `None` for `none`.
    regex: Option<Regex>,
}

impl FromStr for Protection {
    type Err = String;

    fn from_str(text: &str) -> Result<Protection, String> {
        let (name, pattern) = match text {
            "none" => (text, None),
            "code" => (text, Some(CODE)),
            "urls" | "url" => ("urls", Some(URLS)),
            _ => (text, Some(text)),
        };
        let regex = pattern.map(Regex::new).transpose().map_err(|err| {
            format!("give none, code, urls or a regex ({err})")
        })?;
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
    pub fn spares_addresses(&self) -> bool {
        self.0.iter().all(|protection| protection.regex.is_some())
    }

    /// Returns the parts that the user has asked to keep.
    pub fn named_spans(&self, text: &str) -> Vec<Range<usize>> {
        let regexes = self.0.iter().filter_map(|it| it.regex.as_ref());
        regexes.flat_map(|regex| spans_of(regex, text)).collect()
    }

    fn spans_and_addresses(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = self.named_spans(text);
        if self.spares_addresses() {
            spans.extend(addresses(text));
        }
        spans
    }

    /// Returns the stretches that an encoding may change.
    pub fn open_spans(&self, text: &str) -> Vec<Range<usize>> {
        outside(self.named_spans(text), text)
    }

    /// Returns the words that may be edited.
    pub fn open_words(&self, text: &str) -> Vec<Range<usize>> {
        let open = outside(self.spans_and_addresses(text), text);
        let is_open = |word: &Range<usize>| {
            let next = open.partition_point(|span| span.end < word.end);
            open.get(next).is_some_and(|span| span.start <= word.start)
        };
        words(text).filter(is_open).collect()
    }

    /// Returns the stretches that nothing may be put into, apart and in order.
    pub fn closed_spans(&self, text: &str) -> Vec<Range<usize>> {
        outside(outside(self.spans_and_addresses(text), text), text)
    }
}

/// Returns a text's code and links, in order. With prose in it a command no
/// longer runs, and a link no longer loads.
pub fn syntax(text: &str) -> Vec<Range<usize>> {
    spans_of(&SYNTAX, text).collect()
}

/// Returns the stretches of a text that lie in none of some spans.
fn outside(mut spans: Vec<Range<usize>>, text: &str) -> Vec<Range<usize>> {
    spans.order_by_key(|span| span.start);
    spans.push(text.len()..text.len());
    let mut open = Vec::new();
    let mut from = 0;
    for span in spans {
        open.extend((from < span.start).then_some(from..span.start));
        from = from.max(span.end);
    }
    open
}
