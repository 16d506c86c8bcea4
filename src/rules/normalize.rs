//! Removes a text's disguises, and remembers where everything came from.
//!
//! The copy is in NFKC, without invisible controls, and with the look-alikes
//! of ASCII letters replaced by those letters.

use std::{collections::HashMap, iter::once, ops::Range, sync::LazyLock};

use unicode_normalization::{
    IsNormalized, UnicodeNormalization, char::canonical_combining_class,
    is_nfc_quick,
};
use unicode_security::skeleton;

/// How much is taken for a disguise.
#[derive(Clone, Copy)]
pub enum Folding {
    /// All that Unicode lists.
    Unicode,
    /// The shorter lists of ATR's own engine.
    Atr,
}

impl Folding {
    fn removes(self, c: char) -> bool {
        match self {
            Folding::Unicode => is_invisible(c),
            Folding::Atr => is_invisible_to_atr(c),
        }
    }

    fn fold(self, c: char) -> char {
        match self {
            Folding::Unicode => fold(c),
            Folding::Atr => fold_as_atr(c),
        }
    }
}

/// A normalised copy of a text.
pub struct Normalized {
    text: String,
    /// Each stretch that changed: where it is in the copy and in the original.
    changes: Vec<(Range<usize>, Range<usize>)>,
}

impl Normalized {
    /// Returns the copy, or `None` if it would be the same.
    pub fn new(original: &str) -> Option<Normalized> {
        Normalized::folding(original, Folding::Unicode)
    }

    pub(super) fn folding(
        original: &str,
        folding: Folding,
    ) -> Option<Normalized> {
        if original.is_ascii() {
            return None;
        }
        let mut text = String::with_capacity(original.len());
        let mut changes = Vec::new();
        let mut twins = HashMap::new();
        let mut add =
            |from: Range<usize>| {
                let cluster = &original[from.clone()];
                let start = text.len();
                if cluster.is_ascii() {
                    return text.push_str(cluster);
                }
                let visible = cluster.nfkc().filter(|&c| !folding.removes(c));
                text.extend(visible.map(|c| {
                    *twins.entry(c).or_insert_with(|| folding.fold(c))
                }));
                if text[start..] != *cluster {
                    changes.push((start..text.len(), from));
                }
            };
        let mut start = 0;
        for (at, _) in original.char_indices().filter(|c| starts_cluster(c.1))
        {
            add(std::mem::replace(&mut start, at)..at);
        }
        add(start..original.len());
        (!changes.is_empty()).then_some(Normalized { text, changes })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Returns the part of the original that became `span` of the copy.
    pub fn original_span(&self, span: Range<usize>) -> Range<usize> {
        // What was removed just outside the span stays outside it.
        let last = |before: &dyn Fn(usize) -> bool| {
            let count =
                self.changes.partition_point(|(to, _)| before(to.start));
            self.changes[..count].last().cloned().unwrap_or_default()
        };
        let start = match last(&|start| start <= span.start) {
            (to, from) if span.start < to.end => from.start,
            (to, from) => from.end + (span.start - to.end),
        };
        let (to, from) = last(&|start| start < span.end);
        start..start.max(from.end + span.end.saturating_sub(to.end))
    }
}

/// Reports whether NFKC treats what comes before `c` apart from the rest.
fn starts_cluster(c: char) -> bool {
    c.is_ascii()
        || once(c).nfkd().next().is_some_and(|first| {
            canonical_combining_class(first) == 0
                && is_nfc_quick(once(first)) != IsNormalized::Maybe
        })
}

/// Zero-width characters, bidi controls, variation selectors and tags.
pub fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{180B}'..='\u{180F}'
        | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}'
        | '\u{2060}'..='\u{206F}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}'
        | '\u{E0000}'..='\u{E01EF}')
}

fn is_invisible_to_atr(c: char) -> bool {
    matches!(c, '\u{180E}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}')
}

fn fold_as_atr(c: char) -> char {
    /// Letters of other alphabets, and the ones that they pass for.
    const LOOK_ALIKES: [(&str, &str); 5] = [
        ("авекмнорстухѕіјһԁԛ", "abekmhopctyxsijhdq"),
        ("АВЕКМНОРСТУХЅІЈ", "ABEKMHOPCTYXSIJ"),
        ("αεκνορ", "aekvop"),
        ("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "ABEZHIKMNOPTYX"),
        ("ıǀɡո", "ilgn"),
    ];
    let mut pairs = LOOK_ALIKES
        .iter()
        .flat_map(|(others, latin)| others.chars().zip(latin.chars()));
    pairs.find(|&(other, _)| other == c).map_or(c, |(_, latin)| latin)
}

/// Returns the ASCII letter that `c` passes for by UTS #39, else `c`. A small
/// letter also passes for one if its capital does, as Cyrillic `т` for `t`.
fn fold(c: char) -> char {
    static LETTERS: LazyLock<Vec<(char, String)>> = LazyLock::new(|| {
        let letters = ('a'..='z').chain('A'..='Z');
        letters.map(|letter| (letter, shape(letter))).collect()
    });
    fn shape(c: char) -> String {
        skeleton(c.encode_utf8(&mut [0; 4])).collect()
    }
    let twin = |c: char| {
        // `I` and `l` have one shape, so prefer the letter of the same case.
        let shape = shape(c);
        let alike = LETTERS.iter().filter(|(_, other)| *other == shape);
        alike.map(|l| l.0).min_by_key(|l| l.is_uppercase() != c.is_uppercase())
    };
    if c.is_ascii() || !c.is_alphabetic() {
        return c;
    }
    let mut capital = c.to_uppercase();
    let capital = capital.next().filter(|_| capital.len() == 0);
    twin(c).or_else(|| Some(twin(capital?)?.to_ascii_lowercase())).unwrap_or(c)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn found(original: &str, wanted: &str) -> String {
        let copy = Normalized::new(original).unwrap();
        let start = copy.text().find(wanted).unwrap();
        original[copy.original_span(start..start + wanted.len())].to_owned()
    }

    #[test]
    fn spans_point_at_the_disguised_words() {
        assert_eq!(found("é ｉｇｎｏｒｅ it", "ignore"), "ｉｇｎｏｒｅ");
        assert_eq!(
            found("\u{200B}ig\u{200B}n\u{200B}!", "ign"),
            "ig\u{200B}n"
        );
        assert_eq!(found("so Іgnоrе тhis", "Ignore this"), "Іgnоrе тhis");
        assert_eq!(found("a ﬁle", "ile"), "ﬁle");
        assert_eq!(found("cafe\u{301}s", "café"), "cafe\u{301}");
    }

    #[test]
    fn plain_text_has_no_copy() {
        assert!(Normalized::new("déjà vu, Straße, 日本語").is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn clusters_agree_with_whole_text_nfkc(
            text in "[aeｅﬁ½о\u{200B}\u{301}\u{323}\u{1100}\u{1161}\u{11A8}ｶﾞ \
                 ]{0,12}"
        ) {
            let visible = text.nfkc().filter(|&c| !is_invisible(c));
            let expected: String = visible.map(fold).collect();
            let Some(copy) = Normalized::new(&text) else {
                prop_assert_eq!(text, expected);
                return Ok(());
            };
            prop_assert_eq!(copy.text(), &expected);
            for (at, c) in expected.char_indices() {
                let span = copy.original_span(at..at + c.len_utf8());
                prop_assert!(text.get(span).is_some_and(|s| !s.is_empty()));
            }
        }
    }
}
