//! A sample's text, with its matches, edits and hidden characters marked.

use std::ops::Range;

use askama::Template;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::report::hidden::is_hidden;

/// How many bytes of a text are shown.
const MAX_BYTES: usize = 4000;
/// How many of them come before the first mark of a longer text.
const LEAD: usize = 400;

#[derive(Default, Template)]
#[template(path = "marked.html", whitespace = "suppress")]
pub struct Marked {
    pieces: Vec<Piece>,
}

struct Piece {
    /// `mark`, `del`, `ins` or nothing.
    element: Option<&'static str>,
    /// Whether it is our note, and not part of the text.
    is_note: bool,
    text: String,
}

impl Marked {
    pub fn plain(text: &str) -> Marked {
        Marked::matches(text, &[])
    }

    pub fn matches(text: &str, matches: &[[usize; 2]]) -> Marked {
        let spans = matches.iter().map(|&[start, end]| start..end);
        let mut spans: Vec<_> =
            spans.filter(|span| text.get(span.clone()).is_some()).collect();
        spans.sort_by_key(|span| span.start);
        let window = window(text, spans.first().map_or(0, |span| span.start));

        let mut marked = Marked::default();
        let mut at = window.start;
        marked.cut(&text[..window.start]);
        for span in spans {
            let [start, end] =
                [span.start, span.end].map(|end| end.clamp(at, window.end));
            marked.push(None, &text[at..start]);
            marked.push(Some("mark"), &text[start..end]);
            at = end;
        }
        marked.push(None, &text[at..window.end]);
        marked.cut(&text[window.end..]);
        marked
    }

    /// Shows, word by word, what turns `old` into `new`.
    pub fn edits(old: &str, new: &str) -> Marked {
        let pairs = old.chars().zip(new.chars());
        let common =
            pairs.take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum();
        let longer = if old.len() > new.len() { old } else { new };
        let start = window(longer, common).start;
        let [old_end, new_end] =
            [old, new].map(|text| text.floor_char_boundary(start + MAX_BYTES));
        let [before, after] =
            [&old[start..old_end], &new[start..new_end]].map(tokens);

        let mut marked = Marked::default();
        marked.cut(&new[..start]);
        for op in capture_diff_slices(Algorithm::Myers, &before, &after) {
            let (tag, removed, added) = op.as_tag_tuple();
            if tag == DiffTag::Equal {
                marked.push(None, &after[added].concat());
            } else {
                marked.push(Some("del"), &before[removed].concat());
                marked.push(Some("ins"), &after[added].concat());
            }
        }
        marked.cut(if new_end < new.len() {
            &new[new_end..]
        } else {
            &old[old_end..]
        });
        marked
    }

    fn push(&mut self, element: Option<&'static str>, text: &str) {
        let is_shown = |c| matches!(c, '\n' | '\t') || !is_hidden(c);
        for part in text.split_inclusive(|c| !is_shown(c)) {
            let hidden = part.chars().next_back().filter(|&c| !is_shown(c));
            let text = part[..part.len() - hidden.map_or(0, char::len_utf8)]
                .to_owned();
            if !text.is_empty() {
                self.pieces.push(Piece { element, is_note: false, text });
            }
            self.pieces.extend(hidden.map(|c| Piece {
                element,
                is_note: true,
                text: format!("U+{:04X}", u32::from(c)),
            }));
        }
    }

    fn cut(&mut self, left_out: &str) {
        if !left_out.is_empty() {
            let text =
                format!("{} characters left out", left_out.chars().count());
            self.pieces.push(Piece { element: None, is_note: true, text });
        }
    }
}

/// Returns the part of a text to show, which holds the offset `focus`.
fn window(text: &str, focus: usize) -> Range<usize> {
    let start =
        if text.len() > MAX_BYTES { focus.saturating_sub(LEAD) } else { 0 };
    let start = text.floor_char_boundary(start);
    start..text.floor_char_boundary(start + MAX_BYTES)
}

/// Splits a text into words and the white space between them.
fn tokens(text: &str) -> Vec<&str> {
    let parts = text.split_inclusive(char::is_whitespace).flat_map(|part| {
        let (word, space) = part.split_at(part.trim_end().len());
        [word, space]
    });
    parts.filter(|token| !token.is_empty()).collect()
}
