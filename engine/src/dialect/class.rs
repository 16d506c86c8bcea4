//! Character classes, with case folded as Python folds it.

use std::fmt::Write;

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use super::{
    cursor::Cursor,
    escape::{self, Escape, Named},
};

/// The dotted and dotless i each match only one of `i` and `I`, which no
/// folding into equivalence classes can express.
const TURKISH: [(char, char); 4] =
    [('i', 'İ'), ('İ', 'i'), ('I', 'ı'), ('ı', 'I')];

pub struct Class {
    negated: bool,
    ignore_case: bool,
    /// Inclusive ranges of code points, surrogates included.
    ranges: Vec<(u32, u32)>,
    /// Named classes, in the target syntax.
    named: String,
}

impl Class {
    pub fn of(start: u32, end: u32, ignore_case: bool) -> Class {
        Class { ranges: vec![(start, end)], ..Class::empty(ignore_case) }
    }

    fn empty(ignore_case: bool) -> Class {
        let ranges = Default::default();
        let named = Default::default();
        Class { negated: false, ignore_case, ranges, named }
    }

    /// Reads the class that follows a `[`.
    pub fn parse(
        input: &mut Cursor,
        ignore_case: bool,
    ) -> Result<Class, String> {
        let mut class = Class::empty(ignore_case);
        class.negated = input.eat("^");
        // A `]` that comes first is a member, so read before testing.
        loop {
            if let Some(start) = class.item(input)? {
                class.range(start, input)?;
            }
            if input.eat("]") {
                return Ok(class);
            }
        }
    }

    /// Reads one item. A named class is added; a code point is returned.
    fn item(&mut self, input: &mut Cursor) -> Result<Option<u32>, String> {
        let named = match input.next().ok_or("a closing `]` is missing")? {
            '\\' => match Escape::parse(input, true)? {
                Escape::Point(point) => return Ok(Some(point)),
                Escape::Named(named) => named,
                _ => return Err("a class holds an assertion".into()),
            },
            '[' => match posix(input)? {
                Some(named) => named,
                None => return Ok(Some('['.into())),
            },
            c => return Ok(Some(c.into())),
        };
        self.named.push_str(&named.spell(self.ignore_case));
        Ok(None)
    }

    fn range(&mut self, start: u32, input: &mut Cursor) -> Result<(), String> {
        if input.0.starts_with("-]") || !input.eat("-") {
            self.ranges.push((start, start));
            return Ok(());
        }
        match self.item(input)? {
            Some(end) if end < start => {
                return Err("a range in a class runs backwards".into());
            }
            Some(end) => self.ranges.push((start, end)),
            None => self.ranges.extend([start, '-'.into()].map(|p| (p, p))),
        }
        Ok(())
    }

    /// Returns the characters encoded by `high` and this class's members.
    pub fn after_high(&self, high: u32, ignore_case: bool) -> Class {
        let (first, last) = escape::LOW.into_inner();
        let ranges = self
            .ranges
            .iter()
            .map(|&(start, end)| (start.max(first), end.min(last)))
            .filter(|(start, end)| start <= end && !self.negated)
            .map(|(s, e)| (escape::pair(high, s), escape::pair(high, e)))
            .collect();
        Class { ranges, ..Class::empty(ignore_case) }
    }

    /// Returns the listed characters in all their cases. Surrogates drop
    /// out, as no text holds them.
    fn members(&self) -> ClassUnicode {
        let listed = ClassUnicode::new(self.ranges.iter().filter_map(|r| {
            let start = char::from_u32(r.0).unwrap_or('\u{E000}');
            let end = char::from_u32(r.1).unwrap_or('\u{D7FF}');
            (start <= end).then(|| ClassUnicodeRange::new(start, end))
        }));
        let mut members = listed.clone();
        if self.ignore_case {
            members.case_fold_simple();
            for (c, twin) in TURKISH {
                if listed.iter().any(|r| (r.start()..=r.end()).contains(&c)) {
                    members.push(ClassUnicodeRange::new(twin, twin));
                }
            }
        }
        members
    }

    pub fn write(&self, out: &mut String) {
        let members = self.members();
        if members.ranges().is_empty() && self.named.is_empty() {
            out.push_str(if self.negated { r"[\s\S]" } else { r"[^\s\S]" });
            return;
        }
        out.push_str(if self.negated { "[^" } else { "[" });
        out.push_str(&self.named);
        for range in members.iter() {
            write_char(range.start(), out);
            if range.end() > range.start() {
                out.push('-');
                write_char(range.end(), out);
            }
        }
        out.push(']');
    }
}

fn write_char(c: char, out: &mut String) {
    if c.is_alphanumeric() {
        out.push(c);
    } else {
        write!(out, r"\x{{{:X}}}", u32::from(c)).expect("strings grow");
    }
}

/// Reads the rest of a `[:name:]`, if that is what follows.
fn posix<'a>(input: &mut Cursor<'a>) -> Result<Option<Named<'a>>, String> {
    let mut ahead = *input;
    if !ahead.eat(":") {
        return Ok(None);
    }
    let name =
        ahead.take(usize::MAX, |b| b.is_ascii_alphabetic() || *b == b'^');
    if !ahead.eat(":]") {
        return Ok(None);
    }
    *input = ahead;
    Ok(Some(match name {
        "alpha" | "upper" | "lower" | "ascii" | "cntrl" => {
            Named::Property { name, negated: false }
        }
        "alnum" => Named::Plain(r"\p{Alphabetic}0-9"),
        "blank" => Named::Plain(r"\t\p{Zs}"),
        "digit" => Named::Plain("0-9"),
        "space" => Named::Plain(r"\s"),
        "word" => Named::Plain(r"\w"),
        "xdigit" => Named::Plain("0-9A-Fa-f"),
        _ => return Err(format!("the class `[:{name}:]` is not supported")),
    }))
}
