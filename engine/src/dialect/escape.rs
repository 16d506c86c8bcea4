//! What a backslash introduces.

use std::ops::RangeInclusive;

use super::cursor::Cursor;

pub const HIGH: RangeInclusive<u32> = 0xD800..=0xDBFF;
pub const LOW: RangeInclusive<u32> = 0xDC00..=0xDFFF;

/// Returns the code point that a surrogate pair encodes.
pub fn pair(high: u32, low: u32) -> u32 {
    0x10000 + ((high - HIGH.start()) << 10) + (low - LOW.start())
}

pub enum Escape<'a> {
    /// A code point, which may be a lone surrogate.
    Point(u32),
    Named(Named<'a>),
    /// An assertion, already in the target syntax.
    Assertion(&'static str),
    /// A reference to a group by its number or name.
    Backref(&'a str),
}

/// A class with a name, which case folding does not widen.
pub enum Named<'a> {
    /// A class already in the target syntax.
    Plain(&'static str),
    Property {
        name: &'a str,
        negated: bool,
    },
}

impl Named<'_> {
    /// Spells the class as an item of a bracketed class.
    pub fn spell(&self, ignore_case: bool) -> String {
        let (name, negated) = match *self {
            Named::Plain(source) => return source.to_owned(),
            Named::Property { name, negated } => (name, negated),
        };
        let key = name.to_lowercase().replace(['_', ' ', '-'], "");
        let name = match key.as_str() {
            _ if !ignore_case => name,
            "lu" | "ll" | "lt" | "uppercaseletter" | "lowercaseletter"
            | "titlecaseletter" => "LC",
            "upper" | "lower" | "uppercase" | "lowercase" => "Cased",
            _ => name,
        };
        format!(r"\{}{{{name}}}", if negated { 'P' } else { 'p' })
    }
}

impl<'a> Escape<'a> {
    /// Reads the escape that follows a backslash.
    pub fn parse(
        input: &mut Cursor<'a>,
        in_class: bool,
    ) -> Result<Escape<'a>, String> {
        if input.0.starts_with(|c: char| c.is_ascii_digit()) {
            return numeric(input, in_class);
        }
        let plain = |source| Escape::Named(Named::Plain(source));
        let c = input.next().ok_or("the pattern ends in a backslash")?;
        Ok(match c {
            'a' => Escape::Point(0x07),
            'b' if in_class => Escape::Point(0x08),
            't' => Escape::Point(0x09),
            'n' => Escape::Point(0x0A),
            'v' => Escape::Point(0x0B),
            'f' => Escape::Point(0x0C),
            'r' => Escape::Point(0x0D),
            'x' => Escape::Point(hex(input, 2)?),
            'U' => Escape::Point(hex(input, 8)?),
            'u' => Escape::Point(utf16(input)?),
            'd' => plain(r"\d"),
            'D' => plain(r"\D"),
            's' => plain(r"\s"),
            'S' => plain(r"\S"),
            'w' => plain(r"\w"),
            'W' => plain(r"\W"),
            'h' => plain(r"\t\p{Zs}"),
            'p' | 'P' => property(input, c == 'P')?,
            'b' => Escape::Assertion(r"\b"),
            'B' if !in_class => Escape::Assertion(r"\B"),
            'A' if !in_class => Escape::Assertion(r"\A"),
            'Z' | 'z' if !in_class => Escape::Assertion(r"\z"),
            'g' | 'k' if !in_class && input.eat("<") => {
                Escape::Backref(input.until(">")?)
            }
            _ if c.is_ascii_alphabetic() => {
                return Err(format!("the escape `\\{c}` is not supported"));
            }
            _ => Escape::Point(c.into()),
        })
    }
}

/// Reads an octal escape or a group number, told apart as Python does.
fn numeric<'a>(
    input: &mut Cursor<'a>,
    in_class: bool,
) -> Result<Escape<'a>, String> {
    let mut ahead = *input;
    let octal = ahead.take(3, |b| (b'0'..=b'7').contains(b));
    if !(in_class || octal.len() == 3 || octal.starts_with('0')) {
        return Ok(Escape::Backref(input.take(2, u8::is_ascii_digit)));
    }
    *input = ahead;
    u32::from_str_radix(octal, 8)
        .map(Escape::Point)
        .map_err(|_| "a class holds `\\8` or `\\9`".into())
}

fn hex(input: &mut Cursor, digits: usize) -> Result<u32, String> {
    let braced = input.eat("{");
    let taken =
        input.take(if braced { 8 } else { digits }, |b| b.is_ascii_hexdigit());
    let whole = if braced { input.eat("}") } else { taken.len() == digits };
    u32::from_str_radix(taken, 16)
        .ok()
        .filter(|&point| whole && point <= char::MAX.into())
        .ok_or_else(|| "a hexadecimal escape is not a code point".into())
}

fn utf16(input: &mut Cursor) -> Result<u32, String> {
    let unit = hex(input, 4)?;
    let mut ahead = *input;
    if HIGH.contains(&unit)
        && ahead.eat(r"\u")
        && let Ok(low) = hex(&mut ahead, 4)
        && LOW.contains(&low)
    {
        *input = ahead;
        return Ok(pair(unit, low));
    }
    Ok(unit)
}

fn property<'a>(
    input: &mut Cursor<'a>,
    mut negated: bool,
) -> Result<Escape<'a>, String> {
    let name = if input.eat("{") {
        negated ^= input.eat("^");
        input.until("}")?
    } else {
        input.take(1, u8::is_ascii_alphabetic)
    };
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_ -=:".contains(c);
    if name.is_empty() || !name.chars().all(is_plain) {
        return Err(format!("`{name}` is not the name of a property"));
    }
    Ok(Escape::Named(Named::Property { name, negated }))
}
