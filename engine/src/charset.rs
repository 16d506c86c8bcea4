//! Sets of characters, shared by all the patterns of an engine.

use std::collections::HashMap;

use regex_syntax::hir::{
    Class, ClassUnicode, ClassUnicodeRange, HirKind, Literal,
};
use serde::{Deserialize, Serialize};

use super::alphabet::{self, Mask};

/// The place of a set in [`CharSets`].
pub type SetId = u32;

/// A set of characters.
#[derive(Debug, Serialize, Deserialize)]
pub struct CharSet {
    /// The codes of the members: exact for ASCII, a superset beyond it.
    pub codes: Mask,
    /// The symbols of `codes`.
    pub symbols: Mask,
    /// Whether every character is a member.
    pub universal: bool,
    /// The members beyond ASCII, as sorted inclusive ranges.
    wide: Vec<(u32, u32)>,
}

impl CharSet {
    fn new(class: &ClassUnicode) -> CharSet {
        let codes = codes_of(class);
        CharSet {
            codes,
            symbols: codes.symbols(),
            universal: size(class) > char::MAX as usize - SURROGATES,
            wide: class
                .iter()
                .filter(|range| !range.end().is_ascii())
                .map(|range| (range.start().into(), range.end().into()))
                .collect(),
        }
    }

    /// Returns the pages of the members, unless some are ASCII.
    pub fn pages(&self) -> Option<Mask> {
        let blocks =
            self.wide.iter().flat_map(|&(start, end)| start >> 8..=end >> 8);
        (!self.codes.meets(Mask::ASCII))
            .then(|| blocks.map(|block| alphabet::page(block << 8)).collect())
    }

    /// Reports whether a character beyond ASCII is a member.
    pub fn has_wide(&self, c: u32) -> bool {
        let after = self.wide.partition_point(|&(start, _)| start <= c);
        after > 0 && c <= self.wide[after - 1].1
    }
}

const SURROGATES: usize = 0x800;

fn size(class: &ClassUnicode) -> usize {
    class.iter().map(|range| (range.start()..=range.end()).count()).sum()
}

fn codes_of(class: &ClassUnicode) -> Mask {
    /// Beyond this many members, a set fills its buckets anyway.
    const LISTABLE: usize = 2048;

    let members = class.iter().flat_map(|range| range.start()..=range.end());
    if size(class) <= LISTABLE {
        return members.map(alphabet::code).collect();
    }
    let mut codes: Mask =
        members.take_while(char::is_ascii).map(alphabet::code).collect();
    let meets = |mut other: ClassUnicode| {
        other.intersect(class);
        other.iter().any(|range| !range.end().is_ascii())
    };
    let named = |name| parse_class(name).expect("a built-in class parses");
    if meets(named(r"\w")) {
        codes = codes.union(alphabet::WORD_BUCKETS.collect());
        codes.add(alphabet::WIDE_DIGIT);
    }
    if meets(named(r"[^\w\s]")) {
        codes = codes.union(alphabet::OTHER_BUCKETS.collect());
    }
    if meets(named(r"\s")) {
        codes.add(alphabet::WIDE_SPACE);
    }
    for twin in alphabet::ASCII_TWINS {
        if meets(class_of(twin, twin)) {
            codes.add(alphabet::code(twin));
        }
    }
    codes
}

/// Returns the class of one inclusive range.
pub fn class_of(start: char, end: char) -> ClassUnicode {
    ClassUnicode::new([ClassUnicodeRange::new(start, end)])
}

/// Parses a pattern that matches exactly one character.
fn parse_class(source: &str) -> Result<ClassUnicode, String> {
    let hir = regex_syntax::parse(source).map_err(|err| match err {
        regex_syntax::Error::Translate(err) => err.kind().to_string(),
        regex_syntax::Error::Parse(err) => err.kind().to_string(),
        other => other.to_string(),
    })?;
    let class = match hir.into_kind() {
        HirKind::Class(Class::Unicode(class)) => Some(class),
        HirKind::Class(Class::Bytes(class)) => class.to_unicode_class(),
        HirKind::Literal(Literal(bytes)) => str::from_utf8(&bytes)
            .ok()
            .and_then(|text| text.parse().ok())
            .map(|c| class_of(c, c)),
        _ => None,
    };
    class.ok_or_else(|| format!("`{source}` is not a character class"))
}

/// The distinct sets of an engine's patterns.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct CharSets {
    sets: Vec<CharSet>,
    #[serde(skip)]
    ids: HashMap<String, SetId>,
}

impl CharSets {
    /// Returns the set that `source`, in the syntax of the `regex` crate,
    /// stands for.
    pub fn intern(&mut self, source: &str) -> Result<SetId, String> {
        if let Some(&id) = self.ids.get(source) {
            return Ok(id);
        }
        let id = self.sets.len() as SetId;
        self.sets.push(CharSet::new(&parse_class(source)?));
        self.ids.insert(source.to_owned(), id);
        Ok(id)
    }
}

impl std::ops::Index<SetId> for CharSets {
    type Output = CharSet;

    #[inline]
    fn index(&self, id: SetId) -> &CharSet {
        &self.sets[id as usize]
    }
}
