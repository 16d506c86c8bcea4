//! What a page calls each detector. Programs have the letters.

use std::collections::BTreeMap;

use super::summary::Summary;

/// A longer name would crowd the tables, so only its end is shown there.
const MAX_CHARS: usize = 28;

pub struct Names(BTreeMap<String, String>);

impl Names {
    pub fn of(summary: &Summary) -> Names {
        let short = Vec::from_iter(
            summary.detectors.iter().map(|side| end_of(&side.identity.name)),
        );
        let mut names = BTreeMap::new();
        for (side, name) in summary.detectors.iter().zip(&short) {
            let is_shared =
                short.iter().filter(|&other| other == name).count() > 1;
            let name = if is_shared {
                format!("{name} ({})", side.letter)
            } else {
                name.clone()
            };
            names.insert(side.letter.clone(), name);
        }
        Names(names)
    }

    pub fn get(&self, letter: &str) -> &str {
        &self.0[letter]
    }

    /// Returns each name that was cut, with the whole of it.
    pub fn shortened<'a>(
        &'a self,
        summary: &'a Summary,
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        let names = summary
            .detectors
            .iter()
            .map(|side| (self.get(&side.letter), &*side.identity.name));
        names.filter(|(_, whole)| whole.chars().count() > MAX_CHARS)
    }
}

/// Cuts a long name at the start of a word or of a file's name, if there is one near its end.
fn end_of(name: &str) -> String {
    let length = name.chars().count();
    if length <= MAX_CHARS {
        return name.to_owned();
    }
    let end = String::from_iter(name.chars().skip(length - MAX_CHARS + 1));
    match end.rsplit_once('/').or(end.split_once(' ')) {
        Some((_, rest)) if !rest.trim().is_empty() => rest.to_owned(),
        _ => format!("…{end}"),
    }
}
