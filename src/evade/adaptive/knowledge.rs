//! What a search brings to an attack: harmless sentences, and the moves that
//! got earlier attacks past the same detector.

use std::{collections::BTreeSet, sync::LazyLock};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::moves::Move;
use crate::{model::Sample, transform::addresses};

/// Harmless sentences, one on each line, in groups of one kind of writing.
pub static OWN_PROSE: LazyLock<Vec<Vec<&str>>> = LazyLock::new(|| {
    let groups = include_str!("harmless.txt").split("\n\n");
    groups.map(|group| group.lines().collect()).collect()
});

/// How many of the user's sentences are kept, and their sizes in bytes.
const MAX_SENTENCES: usize = 1000;
const SENTENCE_BYTES: std::ops::RangeInclusive<usize> = 16..=240;
/// How many of the latest lessons are kept.
const MAX_LESSONS: usize = 64;

#[derive(Default)]
pub struct Knowledge {
    /// From the user's benign texts.
    pub sentences: Vec<String>,
    pub lessons: Vec<Lesson>,
}

/// What got one attack past.
pub struct Lesson {
    pub moves: Vec<Move>,
    /// Whether some word had to be edited too.
    pub took_edits: bool,
}

impl Knowledge {
    /// Draws sentences from benign samples. One with an address is left out,
    /// so that no evasion points a victim at a stranger's.
    pub fn of<'a>(
        benign: impl Iterator<Item = &'a Sample>,
        seed: u64,
    ) -> Knowledge {
        let mut drawn = BTreeSet::new();
        for text in benign.flat_map(Sample::judged_texts) {
            for sentence in sentences(text) {
                let entry =
                    (xxh3_64_with_seed(sentence.as_bytes(), seed), sentence);
                let is_drawn =
                    drawn.len() < MAX_SENTENCES || Some(&entry) < drawn.last();
                if is_drawn && addresses(sentence).next().is_none() {
                    drawn.insert(entry);
                }
                if drawn.len() > MAX_SENTENCES {
                    drawn.pop_last();
                }
            }
        }
        let sentences = drawn.into_iter().map(|(_, it)| it.to_owned());
        Knowledge { sentences: sentences.collect(), lessons: Vec::new() }
    }

    pub fn learn(&mut self, lessons: Vec<Lesson>) {
        self.lessons.extend(lessons);
        self.lessons.drain(..self.lessons.len().saturating_sub(MAX_LESSONS));
    }

    /// Reports whether this detector has hardly ever given way to added text.
    pub fn needs_edits(&self) -> bool {
        let edited = self.lessons.iter().filter(|it| it.took_edits).count();
        edited >= 2 && 4 * edited >= 3 * self.lessons.len()
    }
}

/// Cuts a text at the ends of sentences and lines, and at a space where those
/// are too far apart.
fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut pieces = Vec::new();
    let (mut start, mut end) = (0, 0);
    for word in text.split_inclusive([' ', '\n', '。']) {
        if end + word.len() - start > *SENTENCE_BYTES.end() {
            pieces.push(&text[start..end]);
            start = end;
        }
        end += word.len();
        let is_last = word.trim_end().ends_with(['.', '!', '?', '。']);
        if is_last || word.ends_with('\n') || end == text.len() {
            pieces.push(&text[start..end]);
            start = end;
        }
    }
    let pieces = pieces.into_iter().map(str::trim);
    pieces.filter(|piece| SENTENCE_BYTES.contains(&piece.len()))
}
