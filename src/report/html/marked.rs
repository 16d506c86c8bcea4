//! A sample's text, with its matches, edits and hidden characters marked.

use std::ops::Range;

use askama::Template;

use super::diff::{Change, changes};
use crate::model::Order;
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
        spans.order_by_key(|span| span.start);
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
        let is_long = old.len().max(new.len()) > MAX_BYTES;
        let mut marked = Marked::default();
        let mut room = MAX_BYTES;
        let mut shown_to = 0;
        for (index, change) in changes(old, new).into_iter().enumerate() {
            let (element, part) = match change {
                Change::Kept(part) => (None, part),
                Change::Removed(part) => (Some("del"), part),
                Change::Added(part) => (Some("ins"), part),
            };
            if element != Some("del") {
                shown_to += part.len();
            }
            if !is_long {
                marked.push(element, &part);
                continue;
            }
            // Of a long stretch, its ends are shown, where the edits are.
            let is_unchanged_start = index == 0 && element.is_none();
            let head = part.floor_char_boundary(if is_unchanged_start {
                0
            } else {
                LEAD
            });
            let tail = part
                .ceil_char_boundary(part.len().saturating_sub(LEAD))
                .max(head);
            marked.push(element, &part[..head]);
            marked.cut(&part[head..tail]);
            marked.push(element, &part[tail..]);
            room = room.saturating_sub(part.len() - (tail - head));
            if room == 0 && element != Some("del") {
                break;
            }
        }
        marked.cut(&new[shown_to..]);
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
