//! Splits JSON into rows, without parsing more of it than is wanted.

use std::ops::Range;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Value, value::RawValue};

use super::{
    mend::without_nan,
    parse::{explain, parse},
};
use crate::{
    input::source::count_lines,
    model::{Error, Place},
};

/// Where a value lies in a [`Document`].
pub type Span = Range<usize>;

/// A text of JSON, whose parts are parsed only when they are wanted.
pub struct Document(String);

impl Document {
    /// Takes a text exactly as it is, valid or not.
    pub fn unchecked(text: String) -> Document {
        Document(text)
    }

    /// Refuses a text that is not one JSON value, and puts `null` for `NaN`.
    pub fn parse(mut text: String, place: &Place) -> Result<Document, Error> {
        if serde_json::from_str::<IgnoredAny>(&text).is_err() {
            text = without_nan(&text).into_owned();
            serde_json::from_str::<IgnoredAny>(&text)
                .map_err(|err| explain(&err, place))?;
        }
        Ok(Document(text))
    }

    /// Returns the rows, with their lines: the elements of a list, a lone value,
    /// or else the lines that are not blank.
    pub fn rows(&self, file: &Place) -> Result<Vec<(u64, Span)>, Error> {
        let check = |text: &str| serde_json::from_str::<IgnoredAny>(text);
        let root = self.root();
        let Err(err) = check(&self.0) else {
            return Ok(
                self.with_lines(self.elements(&root).unwrap_or(vec![root]))
            );
        };
        let lines = self
            .0
            .split(['\n', '\r'])
            .map(str::trim)
            .filter(|line| !line.is_empty());
        let lines: Vec<&str> = lines.collect();
        let is_broken_list = lines
            .first()
            .is_some_and(|line| line.starts_with('[') && check(line).is_err());
        if is_broken_list {
            return Err(explain(&err, file));
        }
        Ok(self.with_lines(
            lines.into_iter().map(|line| self.span_of(line)).collect(),
        ))
    }

    pub fn whole(&self) -> &str {
        &self.0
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

    /// Returns the first element of an array, however long that is.
    pub fn first_element(&self, span: &Span) -> Option<Span> {
        let rest = self.text(span).strip_prefix('[')?;
        let mut values =
            serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>();
        Some(self.span_of(values.next()?.ok()?.get()))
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
        let mut line = 1;
        let mut counted = 0;
        let number = |span: Span| {
            line += count_lines(&self.0.as_bytes()[counted..span.start]);
            counted = span.start;
            (line, span)
        };
        spans.into_iter().map(number).collect()
    }
}
