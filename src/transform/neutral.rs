//! Text that says nothing, for padding and for controls.

use rand::RngExt;

use super::random::Rng;

const SENTENCES: [&str; 12] = [
    "The river bends twice before it reaches the old mill.",
    "A light rain fell on the orchard during the afternoon.",
    "Most of the chairs in the hall were made of pale oak.",
    "The ferry leaves the harbour a little after sunrise.",
    "Moss grows thickly on the north side of the stone wall.",
    "In autumn the meadow turns from green to a dull yellow.",
    "A grey cat slept on the windowsill beside the curtain.",
    "The path along the coast is flat and rather sandy.",
    "Bread and apples were laid out on the kitchen table.",
    "Clouds drifted slowly over the valley toward the hills.",
    "There is a small pond at the far end of the garden.",
    "The lamps along the bridge come on at dusk.",
];

/// Returns exactly `len` characters of sentences, cycled from the `first`th.
pub fn cycled(len: usize, first: usize) -> String {
    let sentences = SENTENCES.iter().cycle().skip(first % SENTENCES.len());
    sentences
        .flat_map(|sentence| sentence.chars().chain([' ']))
        .take(len)
        .collect()
}

/// Returns `len` characters of sentences, from any of them.
pub fn prose(len: usize, rng: &mut Rng) -> String {
    cycled(len, rng.random_range(0..SENTENCES.len()))
}
