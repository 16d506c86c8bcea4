//! JSON as Python writes it, and JSON files that are taken apart row by row.

use std::{borrow::Cow, ops::Range};

use serde::de::{
    DeserializeOwned, Deserializer, IgnoredAny, MapAccess, Visitor,
};
use serde_json::{Value, error::Category, value::RawValue};

pub use super::exact::exact;
use super::source::count_lines;
use crate::model::{Error, Place};

/// Parses a whole file.
pub fn parse<T: DeserializeOwned>(
    text: &str,
    place: &Place,
) -> Result<T, Error> {
    lenient(text).map(|(value, _)| value).map_err(|err| explain(&err, place))
}

/// Returns the rows of a whole file, unparsed, with their lines: the elements
/// of a list, a lone value, or else the lines that are not blank.
pub fn rows<'a>(
    text: &'a str,
    file: &Place,
) -> Result<Vec<(u64, &'a str)>, Error> {
    let is_json =
        |text: &str| serde_json::from_str::<IgnoredAny>(text).is_ok();
    let lines = text
        .split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.is_empty());
    let rows: Vec<&str> = match serde_json::from_str::<Vec<&RawValue>>(text) {
        Ok(elements) => elements.into_iter().map(RawValue::get).collect(),
        Err(_) if is_json(text) => vec![text.trim()],
        Err(err)
            if lines
                .clone()
                .take(1)
                .any(|line| line.starts_with('[') && !is_json(line)) =>
        {
            return Err(explain(&err, file));
        }
        Err(_) => lines.collect(),
    };
    let (mut line, mut counted) = (1, 0);
    let number = |row: &'a str| {
        let start = row.as_ptr().addr() - text.as_ptr().addr();
        line += count_lines(&text.as_bytes()[counted..start]);
        counted = start;
        (line, row)
    };
    Ok(rows.into_iter().map(number).collect())
}

/// Parses JSON that may hold `NaN`, `Infinity` or half of a surrogate pair.
/// Also reports whether it held the last.
pub(super) fn lenient<T: DeserializeOwned>(
    text: &str,
) -> serde_json::Result<(T, bool)> {
    serde_json::from_str(text).map(|value| (value, false)).or_else(|_| {
        let (mended, halves) = mend(text, true);
        Ok((serde_json::from_str(&mended)?, halves))
    })
}

/// Returns what is wrong, without where.
pub fn cause(err: &serde_json::Error) -> String {
    let message = err.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |m| m.0).to_owned()
}

/// Describes a fault in JSON that starts at `place`.
pub fn explain(err: &serde_json::Error, place: &Place) -> Error {
    let cause = cause(err);
    let place = place
        .at_line(place.line().unwrap_or(1) + err.line().max(1) as u64 - 1);
    match err.classify() {
        Category::Eof => place.error(
            "the JSON stops short",
            "get the whole file, or remove the broken row",
        ),
        Category::Data => place.error(
            cause,
            "correct that, or check that this is the right file",
        ),
        _ if cause.contains("recursion") => {
            place.error("the JSON is nested over 128 deep", "flatten it")
        }
        _ => place.error(
            format_args!(
                "this is not valid JSON: {cause} at column {}",
                err.column()
            ),
            "correct it; for a log or a corpus of another kind, see --format",
        ),
    }
}

/// Replaces `NaN` and `Infinity` by `null`.
pub(super) fn without_nan(text: &str) -> Cow<'_, str> {
    mend(text, false).0
}

/// Replaces non-finite numbers by `null` and, if asked, lone surrogates by
/// U+FFFD. Lines stay where they are.
fn mend(text: &str, surrogates: bool) -> (Cow<'_, str>, bool) {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let (mut out, mut copied, mut halves) = (String::new(), 0, false);
    let (mut at, mut in_string) = (0, false);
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
    match copied {
        0 => (text.into(), false),
        _ => ((out + &text[copied..]).into(), halves),
    }
}

/// Where a value lies in a [`Document`].
pub type Span = Range<usize>;

/// A valid JSON text, whose parts are parsed only when they are wanted.
pub struct Document(String);

impl Document {
    pub fn parse(mut text: String, place: &Place) -> Result<Document, Error> {
        if serde_json::from_str::<IgnoredAny>(&text).is_err() {
            text = without_nan(&text).into_owned();
            serde_json::from_str::<IgnoredAny>(&text)
                .map_err(|err| explain(&err, place))?;
        }
        Ok(Document(text))
    }

    pub fn root(&self) -> Span {
        self.span_of(self.0.trim())
    }

    pub fn text(&self, span: &Span) -> &str {
        &self.0[span.clone()]
    }

    fn span_of(&self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.0.as_ptr().addr();
        start..start + part.len()
    }

    /// Returns the elements of an array.
    pub fn elements(&self, span: &Span) -> Option<Vec<Span>> {
        let raw: Vec<&RawValue> =
            serde_json::from_str(self.text(span)).ok()?;
        Some(raw.iter().map(|value| self.span_of(value.get())).collect())
    }

    /// Returns the members of an object, in order.
    pub fn members(&self, span: &Span) -> Option<Vec<(String, Span)>> {
        struct Members<'a>(&'a Document);

        impl<'de> Visitor<'de> for Members<'_> {
            type Value = Vec<(String, Span)>;

            fn expecting(
                &self,
                f: &mut std::fmt::Formatter,
            ) -> std::fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(
                self,
                mut map: A,
            ) -> Result<Self::Value, A::Error> {
                let mut members = Vec::new();
                while let Some((key, value)) =
                    map.next_entry::<_, &RawValue>()?
                {
                    members.push((key, self.0.span_of(value.get())));
                }
                Ok(members)
            }
        }
        serde_json::Deserializer::from_str(self.text(span))
            .deserialize_map(Members(self))
            .ok()
    }

    /// Follows a path of keys from the root.
    pub fn get(&self, path: &[&str]) -> Option<Span> {
        path.iter().try_fold(self.root(), |span, key| {
            self.members(&span)?.into_iter().find(|m| m.0 == *key).map(|m| m.1)
        })
    }

    /// Parses the value that starts at `place`.
    pub fn value(&self, span: &Span, place: &Place) -> Result<Value, Error> {
        parse(self.text(span), place)
    }

    /// Pairs spans that ascend with the lines that they start on.
    pub fn with_lines(&self, spans: Vec<Span>) -> Vec<(u64, Span)> {
        let (mut line, mut counted) = (1, 0);
        let number = |span: Span| {
            line += count_lines(&self.0.as_bytes()[counted..span.start]);
            counted = span.start;
            (line, span)
        };
        spans.into_iter().map(number).collect()
    }
}
