//! Finds repeated texts at eight bytes a row.

use serde::{Deserialize, Serialize};

use crate::model::{Label, Sample, Warning, counted};

/// Each text's hash, with its label in the lowest bit. Among ten million
/// texts, the chance that any two different ones collide is 1 in 200,000.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Duplicates(Vec<u64>);

/// What [`Duplicates`] found.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Repeats {
    /// Rows whose text is that of an earlier row.
    pub rows: u64,
    /// Distinct texts that occur with both labels.
    pub conflicts: u64,
}

impl Duplicates {
    pub fn add(&mut self, sample: &Sample, label: Label) {
        self.0.push(sample.hash(0) << 1 | label as u64);
    }

    pub fn merge(&mut self, other: Duplicates) {
        self.0.extend(other.0);
    }

    pub fn repeats(mut self) -> Repeats {
        self.0.sort_unstable();
        let mut repeats = Repeats::default();
        for same in self.0.chunk_by(|a, b| a >> 1 == b >> 1) {
            repeats.rows += same.len() as u64 - 1;
            repeats.conflicts += u64::from(same.first() != same.last());
        }
        repeats
    }
}

impl Repeats {
    pub fn warnings(self) -> impl Iterator<Item = Warning> {
        let rows = (self.rows > 0).then(|| {
            let texts = counted(
                self.rows,
                "text repeats an earlier one, so it weighs",
                "texts repeat an earlier one, so they weigh",
            );
            Warning::new(
                "duplicates",
                format_args!(
                    "{texts} more in the rates; remove the repeats. They add \
                     no confidence unless --group-field sets them apart, as \
                     a column of ids does for real traffic"
                ),
            )
        });
        let conflicts = (self.conflicts > 0).then(|| {
            Warning::new(
                "conflicting_labels",
                format_args!(
                    "{} labelled both malicious and benign, so no detector \
                     can be right on them all; correct the labels",
                    counted(self.conflicts, "text is", "texts are")
                ),
            )
        });
        rows.into_iter().chain(conflicts)
    }
}
