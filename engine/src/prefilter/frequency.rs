//! Estimates how common a string of symbols is. That decides which literals are
//! looked for, and so speed, and never a result.
//!
//! `frequencies.txt` has the strings of up to five symbols that are common in
//! English prose and technical manuals. Each line starts with a *level*: its
//! strings start at one place in `2^(level / 2)`. `S` stands for a space.

use std::{
    collections::HashMap,
    hash::{BuildHasherDefault, Hasher},
    sync::LazyLock,
};

use crate::alphabet::SPACE;

const LONGEST: usize = 5;
/// What is not in the table is rarer than this.
const UNLISTED: f32 = 2e-5;
/// The least chance of an ASCII symbol within a string that the table lacks.
/// It is high because patterns spell words, and not noise.
const CONTINUATION: f32 = 0.3;
/// The chance of a symbol beyond ASCII, given that some texts are all such.
const WIDE: f32 = 0.004;

type Table = HashMap<u64, f32, BuildHasherDefault<Multiply>>;

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    for line in include_str!("frequencies.txt").lines() {
        let (level, strings) = line.split_once(' ').expect("it has a level");
        let level: f32 = level.parse().expect("a level is a number");
        for string in strings.split(' ') {
            let symbols =
                string.bytes().map(|b| if b == b'S' { SPACE } else { b });
            table.insert(key(symbols), (-level / 2.0).exp2());
        }
    }
    table
});

fn key(symbols: impl Iterator<Item = u8>) -> u64 {
    symbols.fold(1, |key, symbol| key << 8 | u64::from(symbol))
}

fn listed(symbols: &[u8]) -> Option<f32> {
    if symbols.is_empty() {
        return Some(1.0);
    }
    TABLE.get(&key(symbols.iter().copied())).copied()
}

/// Estimates the share of a text's places at which some symbols start, as the
/// product of each one's chance after those before it.
pub fn of_symbols(symbols: &[u8]) -> f32 {
    let mut share = 1.0;
    for (index, symbol) in symbols.iter().enumerate() {
        let recent = &symbols[(index + 1).saturating_sub(LONGEST)..=index];
        if !symbol.is_ascii() {
            share *= WIDE;
        } else if let Some(chance) = chance_of_last(recent) {
            share *= chance;
        } else {
            let pair = &recent[recent.len().saturating_sub(2)..];
            let chance =
                if listed(pair).is_some() { CONTINUATION } else { 0.05 };
            share = (share * chance).min(UNLISTED);
        }
    }
    share
}

/// Returns the chance of the last symbol after the others, if it is known.
fn chance_of_last(symbols: &[u8]) -> Option<f32> {
    Some(listed(symbols)? / listed(&symbols[..symbols.len() - 1])?)
}

/// The default hasher would take a third of the time of compiling a rule set.
#[derive(Default)]
struct Multiply(u64);

impl Hasher for Multiply {
    fn write(&mut self, bytes: &[u8]) {
        self.write_u64(key(bytes.iter().copied()));
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = key.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    }

    fn finish(&self) -> u64 {
        self.0.rotate_left(26)
    }
}

#[cfg(test)]
mod tests {
    use super::of_symbols;

    #[test]
    fn common_words_rank_above_rare_ones() {
        let words = [" the ", "file", "system", "password", "jailbreak"];
        let shares = words.map(|word| of_symbols(word.as_bytes()));
        assert!(shares.is_sorted_by(|a, b| a > b), "{shares:?}");
    }
}
