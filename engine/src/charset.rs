//! Sets of characters, shared by all the patterns of an engine.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use regex_syntax::hir::{
    Class, ClassUnicode, ClassUnicodeRange, HirKind, Literal,
};

use super::{
    alphabet::{self, Mask},
    table::{self, Lists, Table},
};

/// The place of a set in [`CharSets`].
pub type SetId = u32;

/// A set of characters.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct CharSet {
    /// The codes of the members: exact for ASCII, a superset beyond it.
    pub codes: Mask,
    /// The symbols of `codes`.
    pub symbols: Mask,
    /// How many members it has.
    size: u32,
    /// How many of them are beyond ASCII.
    wide_size: u32,
    id: SetId,
    padding: u32,
}

impl CharSet {
    /// Reports whether every character is a member.
    #[inline]
    pub fn is_universal(&self) -> bool {
        self.size as usize > char::MAX as usize - SURROGATES
    }

    /// Reports whether every character beyond ASCII is a member, as for `.`
    /// and `[^"]`. The codes are then exact.
    #[inline]
    pub fn has_all_wide(&self) -> bool {
        self.wide_size as usize > char::MAX as usize - SURROGATES - 128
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
#[derive(Debug, Default)]
pub struct CharSets {
    sets: Table<CharSet>,
    /// The members of each beyond ASCII, as sorted inclusive ranges.
    wide: Lists<[u32; 2]>,
    /// By source. An engine that was loaded has none.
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
        let class = parse_class(source)?;
        let codes = codes_of(&class);
        let size = size(&class) as u32;
        let wide_size =
            size - codes.iter().filter(u8::is_ascii).count() as u32;
        let symbols = codes.symbols();
        self.sets.to_mut().push(CharSet {
            codes,
            symbols,
            size,
            wide_size,
            id,
            padding: 0,
        });
        let wide = class.iter().filter(|range| !range.end().is_ascii());
        self.wide.push(&Vec::from_iter(
            wide.map(|range| [range.start().into(), range.end().into()]),
        ));
        self.ids.insert(source.to_owned(), id);
        Ok(id)
    }

    /// Returns the pages of a set's members, unless some are ASCII.
    pub fn pages(&self, id: SetId) -> Option<Mask> {
        let ranges = self.wide.get(id).iter();
        let pages = ranges.flat_map(|&[start, end]| {
            alphabet::page(start)..=alphabet::page(end)
        });
        (!self[id].codes.meets(Mask::ASCII)).then(|| pages.collect())
    }

    /// Returns a set's only member, if it shares its symbol with a bucket.
    pub fn only_wide(&self, id: SetId) -> Option<u32> {
        let set = &self[id];
        (set.size == 1 && !set.symbols.meets(Mask::ASCII))
            .then(|| self.wide.get(id)[0][0])
    }

    /// Reports whether a character beyond ASCII is in a set.
    pub fn has_wide(&self, set: &CharSet, c: u32) -> bool {
        let ranges = self.wide.get(set.id);
        let after = ranges.partition_point(|&[start, _]| start <= c);
        after > 0 && c <= ranges[after - 1][1]
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        table::write(&self.sets, out);
        self.wide.write(out);
    }

    pub fn read(bytes: &mut &'static [u8]) -> CharSets {
        let sets = table::read(bytes);
        CharSets { sets, wide: Lists::read(bytes), ids: HashMap::new() }
    }
}

impl std::ops::Index<SetId> for CharSets {
    type Output = CharSet;

    #[inline]
    fn index(&self, id: SetId) -> &CharSet {
        &self.sets[id as usize]
    }
}
