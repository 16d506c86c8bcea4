//! Finds the texts that must not be split between folds: those of one group, and near-copies.
//!
//! Near-copies are found by MinHash (Broder, 1997). Each text is sketched by the least
//! hashes of its pieces, and two sketches agree about as far as the texts' pieces do.

use xxhash_rust::xxh3::xxh3_64;

use super::by_label::ByLabel;
use crate::model::{Label, Sample, gist};

/// How many bytes of letters and digits make a piece.
const PIECE: usize = 8;
const HASHES: usize = 64;
/// Only texts whose sketches agree in a whole band of this many hashes are compared.
const BAND: usize = 4;
/// In how many hashes near-copies agree. Where one of these leaves most of a label in
/// one family, as a shared preamble would, the next is tried. Texts that agree
/// as far as the last are one family, however large.
const LIKENESSES: [usize; 3] = [32, 45, 56];

/// What a text is linked to others by.
pub struct Sketch {
    /// One byte of each least hash. A text with no letter or digit has none.
    hashes: Option<[u8; HASHES]>,
    text: u64,
    cluster: u64,
    pub label: Label,
}

impl Sketch {
    /// A planted attack is sketched by its payload alone.
    pub fn of(sample: &Sample, label: Label) -> Sketch {
        if let Some(planted) = &sample.planted {
            return Sketch::of(&Sample::new("", &planted.payload.text), label);
        }
        let gist: String = sample.judged_texts().map(gist).collect();
        let mut least = [u32::MAX; HASHES];
        for piece in gist.as_bytes().windows(gist.len().clamp(1, PIECE)) {
            // Kirsch and Mitzenmacher (2006) make many hashes of two.
            let hash = xxh3_64(piece);
            let step = (hash >> 32) as u32 | 1;
            for (number, least) in (0..).zip(&mut least) {
                let mixed =
                    (hash as u32).wrapping_add(step.wrapping_mul(number));
                *least = mixed.min(*least);
            }
        }
        Sketch {
            hashes: (!gist.is_empty()).then(|| least.map(|hash| hash as u8)),
            text: sample.fingerprint(),
            cluster: sample.cluster(),
            label,
        }
    }

    fn band(&self, band: usize) -> Option<u64> {
        Some(xxh3_64(&self.hashes.as_ref()?[band * BAND..][..BAND]))
    }

    fn agreement(&self, other: &Sketch) -> usize {
        let pairs =
            self.hashes.iter().flatten().zip(other.hashes.iter().flatten());
        pairs.filter(|(a, b)| a == b).count()
    }
}

/// Texts joined into families, by their numbers.
pub struct Families {
    /// Each text leads to an earlier one of its family, or to itself.
    parents: Vec<usize>,
    /// `None` if near-copies were not looked for.
    pub likeness: Option<usize>,
}

impl Families {
    /// Joins near-copies, as loosely as leaves each label spread out.
    pub fn find(sketches: &[Sketch]) -> Families {
        let largest_allowed = Families::at(sketches, None).largest(sketches);
        let [looser @ .., strictest] = LIKENESSES;
        for likeness in looser {
            let mut families = Families::at(sketches, Some(likeness));
            let largest = families.largest(sketches);
            let is_spread = |label| {
                let texts = sketches
                    .iter()
                    .filter(|sketch| sketch.label == label)
                    .count();
                largest[label] <= largest_allowed[label].max(texts / 2)
            };
            if is_spread(Label::Malicious) && is_spread(Label::Benign) {
                return families;
            }
        }
        Families::at(sketches, Some(strictest))
    }

    /// Joins copies, groups, and texts whose sketches agree in `likeness` hashes.
    pub fn at(sketches: &[Sketch], likeness: Option<usize>) -> Families {
        let mut families =
            Families { parents: (0..sketches.len()).collect(), likeness };
        families.join(sketches, |sketch| Some(sketch.text), 0);
        families.join(sketches, |sketch| Some(sketch.cluster), 0);
        if let Some(likeness) = likeness {
            for band in 0..HASHES / BAND {
                families.join(sketches, |sketch| sketch.band(band), likeness);
            }
        }
        families
    }

    /// Among the texts with one key, joins each to the first and to the one before it,
    /// if they are alike enough. Comparing every pair could take hours.
    fn join(
        &mut self,
        sketches: &[Sketch],
        key: impl Fn(&Sketch) -> Option<u64>,
        likeness: usize,
    ) {
        let keyed =
            sketches.iter().enumerate().filter_map(|(number, sketch)| {
                Some((key(sketch)?, sketch.text, number))
            });
        let mut keyed = Vec::from_iter(keyed);
        keyed.sort_unstable();
        for same in keyed.chunk_by(|a, b| a.0 == b.0) {
            let (.., first) = same[0];
            for &[(.., before), (.., text)] in same.array_windows() {
                for other in [first, before] {
                    if sketches[text].agreement(&sketches[other]) >= likeness {
                        let ours = self.of(text);
                        let theirs = self.of(other);
                        self.parents[ours.max(theirs)] = ours.min(theirs);
                    }
                }
            }
        }
    }

    /// Returns the first text of a text's family.
    pub fn of(&mut self, mut text: usize) -> usize {
        while self.parents[text] != text {
            self.parents[text] = self.parents[self.parents[text]];
            text = self.parents[text];
        }
        text
    }

    /// Takes a hash for each text, and gives each the least in its family.
    pub fn share_least(&mut self, hashes: &mut [u64]) {
        for text in 0..hashes.len() {
            let first = self.of(text);
            hashes[first] = hashes[first].min(hashes[text]);
        }
        for text in 0..hashes.len() {
            hashes[text] = hashes[self.of(text)];
        }
    }

    /// Returns the most texts of each label that any family has.
    fn largest(&mut self, sketches: &[Sketch]) -> ByLabel<usize> {
        let mut sizes = vec![ByLabel::<usize>::default(); sketches.len()];
        for (text, sketch) in sketches.iter().enumerate() {
            sizes[self.of(text)][sketch.label] += 1;
        }
        ByLabel::from_fn(|label| {
            sizes.iter().map(|size| size[label]).max().unwrap_or(0)
        })
    }
}
