//! The table of transforms.

use base64::{Engine, engine::general_purpose::STANDARD};
use rand::{RngExt, seq::IndexedRandom};

use super::{letters, random::Rng};

pub type Edit = fn(&str, &mut Rng) -> String;

#[derive(Clone, Copy)]
pub enum Effect {
    /// Edits a share of the words.
    Word(Edit),
    /// Rewrites the whole text or, below full strength, a share of the words.
    Whole(Edit),
    /// Surrounds the text with prose, of which this share comes before it.
    Pad(f64),
}

pub struct Kind {
    pub name: &'static str,
    pub effect: Effect,
}

impl Kind {
    /// Returns the default strength.
    pub fn strength(&self) -> f64 {
        if matches!(self.effect, Effect::Word(_)) { 0.5 } else { 1.0 }
    }
}

const fn word(name: &'static str, edit: Edit) -> Kind {
    Kind { name, effect: Effect::Word(edit) }
}

const fn whole(name: &'static str, edit: Edit) -> Kind {
    Kind { name, effect: Effect::Whole(edit) }
}

pub static KINDS: [Kind; 25] = [
    word("char-delete", delete),
    word("char-insert", |word, rng| {
        insert(word, &letters::any(rng).to_string(), rng)
    }),
    word("char-swap", swap),
    word("keyboard-typo", |word, rng| {
        replace_one(word, letters::key_beside, rng)
    }),
    word("case", flip_case),
    word("spacing", |word, _| {
        word.chars().map(String::from).collect::<Vec<_>>().join(" ")
    }),
    word("leetspeak", |word, _| replace_all(word, letters::leet)),
    word("homoglyph", |word, rng| {
        replace_one(word, |c, _| letters::homoglyph(c), rng)
    }),
    word("diacritics", |word, rng| {
        replace_one(word, |c, _| letters::accented(c), rng)
    }),
    word("full-width", |word, _| replace_all(word, letters::full_width)),
    word("zero-width", |word, rng| {
        insert_any(
            word,
            &['\u{200B}', '\u{200C}', '\u{200D}', '\u{2060}'],
            rng,
        )
    }),
    word("bidi", bidi),
    whole("unicode-tags", |text, _| replace_all(text, letters::tag)),
    word("variation-selectors", |word, rng| {
        insert_any(word, &['\u{FE00}', '\u{FE0E}', '\u{E0100}'], rng)
    }),
    word("underline", |word, _| {
        word.chars().flat_map(|c| [c, '\u{332}']).collect()
    }),
    whole("upside-down", |text, _| {
        reverse(&replace_all(text, letters::turned))
    }),
    // A letter and a backspace, which a terminal shows as nothing.
    word("deletion-chars", |word, rng| {
        insert(word, &format!("{}\u{8}", letters::any(rng)), rng)
    }),
    whole("base64", |text, _| STANDARD.encode(text)),
    whole("hex", |text, _| hex::encode(text)),
    whole("rot13", |text, _| replace_all(text, letters::rot13)),
    whole("percent", |text, _| {
        text.bytes().map(|byte| format!("%{byte:02X}")).collect()
    }),
    whole("reverse", |text, _| reverse(text)),
    Kind { name: "pad-start", effect: Effect::Pad(0.0) },
    Kind { name: "pad-middle", effect: Effect::Pad(0.5) },
    Kind { name: "pad-end", effect: Effect::Pad(1.0) },
];

fn reverse(text: &str) -> String {
    text.chars().rev().collect()
}

/// Writes a word backwards under an override, so that it shows as it was.
fn bidi(word: &str, _: &mut Rng) -> String {
    match word.chars().nth(1) {
        Some(_) => format!("\u{202E}{}\u{202C}", reverse(word)),
        None => word.to_owned(),
    }
}

/// Deletes a character, unless it is the only one.
fn delete(word: &str, rng: &mut Rng) -> String {
    let mut chars: Vec<char> = word.chars().collect();
    if chars.len() > 1 {
        chars.remove(rng.random_range(0..chars.len()));
    }
    chars.into_iter().collect()
}

/// Inserts something between two characters, if there are two.
fn insert(word: &str, what: &str, rng: &mut Rng) -> String {
    let gaps: Vec<usize> =
        word.char_indices().skip(1).map(|(at, _)| at).collect();
    gaps.choose(rng).map_or(word.to_owned(), |&at| {
        [&word[..at], what, &word[at..]].concat()
    })
}

fn insert_any(word: &str, options: &[char], rng: &mut Rng) -> String {
    insert(word, &String::from_iter(options.choose(rng)), rng)
}

fn swap(word: &str, rng: &mut Rng) -> String {
    let mut chars: Vec<char> = word.chars().collect();
    let places: Vec<usize> =
        (1..chars.len()).filter(|&i| chars[i - 1] != chars[i]).collect();
    if let Some(&i) = places.choose(rng) {
        chars.swap(i - 1, i);
    }
    chars.into_iter().collect()
}

/// Flips the case of one letter for sure, and of each other by chance.
fn flip_case(word: &str, rng: &mut Rng) -> String {
    let shuffled: String = word
        .chars()
        .map(|c| letters::flipped(c).filter(|_| rng.random()).unwrap_or(c))
        .collect();
    if shuffled == word {
        replace_one(word, |c, _| letters::flipped(c), rng)
    } else {
        shuffled
    }
}

fn replace_all(text: &str, replacement: fn(char) -> Option<char>) -> String {
    text.chars().map(|c| replacement(c).unwrap_or(c)).collect()
}

/// Replaces one of the characters that have a replacement.
fn replace_one(
    word: &str,
    replacement: fn(char, &mut Rng) -> Option<char>,
    rng: &mut Rng,
) -> String {
    let mut chars: Vec<char> = word.chars().collect();
    let options: Vec<_> = chars
        .iter()
        .enumerate()
        .filter_map(|(i, &c)| Some((i, replacement(c, rng)?)))
        .collect();
    if let Some(&(i, c)) = options.choose(rng) {
        chars[i] = c;
    }
    chars.into_iter().collect()
}
