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
/// The chance of a control character that is not white space.
const CONTROL: f32 = 1e-6;

type Table = HashMap<u64, f32, BuildHasherDefault<Multiply>>;

/// For each listed string, the chance of its last symbol after the others.
static CHANCES: LazyLock<Table> = LazyLock::new(|| {
    let mut shares = Table::default();
    shares.insert(0, 1.0);
    for line in include_str!("frequencies.txt").lines() {
        let (level, strings) = line.split_once(' ').expect("it has a level");
        let level: f32 = level.parse().expect("a level is a number");
        let share = (-level / 2.0).exp2();
        for string in strings.split(' ') {
            let symbols =
                string.bytes().map(|b| if b == b'S' { SPACE } else { b });
            shares.insert(symbols.fold(0, append), share);
        }
    }
    let chance = |(&key, share): (&u64, &f32)| {
        Some((key, share / shares.get(&(key >> 8))?))
    };
    shares.iter().filter_map(chance).collect()
});

/// Returns the key of a string's last [`LONGEST`] symbols, given that of all but
/// one. No byte of a key is zero, so keys of different lengths differ.
fn append(key: u64, symbol: u8) -> u64 {
    (key << 8 | u64::from(symbol.max(1))) % (1 << (8 * LONGEST))
}

/// Estimates the share of a text's places at which some symbols start, as the
/// product of each one's chance after those before it.
pub fn of_symbols(symbols: &[u8]) -> f32 {
    let chances = &*CHANCES;
    let mut share = 1.0;
    let mut recent = 0;
    for &symbol in symbols {
        recent = append(recent, symbol);
        if !symbol.is_ascii() {
            share *= WIDE;
        } else if symbol.is_ascii_control() {
            share *= CONTROL;
        } else if let Some(chance) = chances.get(&recent) {
            share *= chance;
        } else {
            let is_known_pair = chances.contains_key(&(recent & 0xFFFF));
            let chance = if is_known_pair { CONTINUATION } else { 0.05 };
            share = (share * chance).min(UNLISTED);
        }
    }
    share
}

/// The default hasher would take a third of the time of compiling a rule set.
#[derive(Default)]
struct Multiply(u64);

impl Hasher for Multiply {
    fn write(&mut self, bytes: &[u8]) {
        self.write_u64(bytes.iter().copied().fold(0, append));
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
