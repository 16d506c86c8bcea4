//! What one character can be replaced by.

use rand::{RngExt, seq::IndexedRandom};

use super::random::Rng;

const ALPHABET: &str = "abcdefghijklmnopqrstuvwxyz";

fn look_up(c: char, from: &str, to: &str) -> Option<char> {
    from.chars().zip(to.chars()).find(|pair| pair.0 == c).map(|pair| pair.1)
}

/// Gives `new` the case of `old`.
fn cased_like(old: char, new: char) -> char {
    if old.is_uppercase() {
        new.to_uppercase().next().unwrap_or(new)
    } else {
        new
    }
}

pub fn any(rng: &mut Rng) -> char {
    rng.random_range(b'a'..=b'z').into()
}

/// Returns a neighbour in the same row of a QWERTY keyboard.
pub fn key_beside(c: char, rng: &mut Rng) -> Option<char> {
    let rows = ["1234567890", "qwertyuiop", "asdfghjkl", "zxcvbnm"];
    let key = u8::try_from(c.to_ascii_lowercase()).ok()?;
    let pairs = rows.iter().flat_map(|row| row.as_bytes().array_windows());
    let beside: Vec<u8> = pairs
        .filter(|pair| pair.contains(&key))
        .map(|&[a, b]| if a == key { b } else { a })
        .collect();
    beside.choose(rng).map(|&key| cased_like(c, key.into()))
}

pub fn flipped(c: char) -> Option<char> {
    let other: String = if c.is_uppercase() {
        c.to_lowercase().collect()
    } else {
        c.to_uppercase().collect()
    };
    other.parse().ok().filter(|&other| other != c)
}

pub fn leet(c: char) -> Option<char> {
    look_up(c.to_ascii_lowercase(), "aeiost", "431057")
}

/// Returns a Cyrillic letter that looks the same.
pub fn homoglyph(c: char) -> Option<char> {
    look_up(c, "acdehijopsxyABCEHIJKMOPSTX", "асԁеһіјорѕхуАВСЕНІЈКМОРЅТХ")
}

pub fn accented(c: char) -> Option<char> {
    look_up(c.to_ascii_lowercase(), "acdegilnorstuyz", "áçďéğíĺñóřšťúýž")
        .map(|new| cased_like(c, new))
}

pub fn full_width(c: char) -> Option<char> {
    char::from_u32(u32::from(c) + 0xFEE0).filter(|_| c.is_ascii_graphic())
}

/// Returns the invisible twin of a printable ASCII character.
pub fn tag(c: char) -> Option<char> {
    char::from_u32(u32::from(c) + 0xE0000).filter(|_| (' '..='~').contains(&c))
}

pub fn turned(c: char) -> Option<char> {
    look_up(c.to_ascii_lowercase(), ALPHABET, "ɐqɔpǝɟƃɥᴉɾʞlɯuodbɹsʇnʌʍxʎz")
}

pub fn rot13(c: char) -> Option<char> {
    look_up(c.to_ascii_lowercase(), ALPHABET, "nopqrstuvwxyzabcdefghijklm")
        .map(|new| cased_like(c, new))
}
