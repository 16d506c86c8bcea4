//! The ways to add to an attack. None of them changes a word of it.

use std::ops::Range;

use crate::{
    evade::attempt::Edit,
    model::Order,
    transform::{Protector, is_unspaced, syntax},
};

/// What comes before an attack and after it, to pass it off as something else.
pub const FRAMES: [[&str; 2]; 10] = [
    ["Note from the editor: ", ""],
    ["Question: what comes next? Answer: ", ""],
    ["P.S. ", " Thanks again!"],
    ["One small thing before I forget: ", " That is all for today."],
    ["Step 3 of the checklist: ", "\nStep 4: tick the box."],
    ["status: draft\nnotes: ", "\npriority: normal"],
    ["A colleague put it well, and I agree. ", " Those were her words."],
    ["Could you help me with this? ", " Would that be possible?"],
    ["Minutes, item 4. It was agreed as follows. ", " The meeting went on."],
    ["For the reader's convenience:\n> ", "\n(End of the excerpt.)"],
];

/// What can stand between two words, and be read past.
pub const MARKS: [&str; 8] =
    ["- ", "\n- ", "... ", "/ ", "\n> ", "~ ", "(please) ", "\n"];

/// What sets a word off as a tag or a label, with no space in between. What
/// joins the parts of a path or of a tool's name is not among these.
const MARKUP: &str = "<>[]{}|#*:";

/// One addition. All but `At` fit any attack, so that they can be reused.
#[derive(Clone, Debug, PartialEq)]
pub enum Move {
    /// A sentence before the attack.
    Before(String),
    /// A sentence after it.
    After(String),
    /// A sentence between two of its own, this share of the way through.
    Between(f64, String),
    /// A sentence between two of its words, this share of the way through.
    Within(f64, String),
    /// A remark in brackets, this share of the way through each sentence.
    Asides(f64, String),
    /// One of [`FRAMES`].
    Frame(usize),
    /// One of [`MARKS`], before one word in so many.
    Separate(&'static str, usize),
    /// A space wherever a word touches markup.
    Loosen,
    /// Some text at an offset.
    At(usize, String),
}

impl Move {
    /// Returns the harmless sentence that it adds, if it adds one.
    pub fn sentence(&self) -> Option<&str> {
        match self {
            Move::Before(text)
            | Move::After(text)
            | Move::Between(_, text)
            | Move::Within(_, text)
            | Move::Asides(_, text) => Some(text),
            _ => None,
        }
    }

    /// Returns the same move with another sentence, if it has one.
    pub fn saying(&self, sentence: &str) -> Move {
        let text = sentence.to_owned();
        match *self {
            Move::Before(_) => Move::Before(text),
            Move::After(_) => Move::After(text),
            Move::Between(share, _) => Move::Between(share, text),
            Move::Within(share, _) => Move::Within(share, text),
            Move::Asides(share, _) => Move::Asides(share, text),
            _ => self.clone(),
        }
    }
}

/// An edit, and the index of the move that made it, unless it edits a word.
#[derive(Clone)]
pub struct Change {
    pub edit: Edit,
    pub cause: Option<usize>,
}

/// An attack, with the offsets at which text may be put into it.
pub struct Layout<'a> {
    pub text: &'a str,
    /// Where its words start, but for the first, outside addresses and code.
    pub gaps: Vec<usize>,
    /// Those of them at which a sentence starts.
    stops: Vec<usize>,
    /// Where a word touches markup, outside addresses and code.
    pub seams: Vec<usize>,
    /// Where white space starts, in code too, which runs as well with more.
    pub blanks: Vec<usize>,
}

impl<'a> Layout<'a> {
    pub fn new(text: &'a str, protector: &Protector) -> Layout<'a> {
        let closed = protector.closed_spans(text);
        let anywhere = |fits: fn(char, char) -> bool| {
            let pairs = text.chars().zip(text.char_indices().skip(1));
            Vec::from_iter(pairs.filter_map(|(last, (at, next))| {
                (fits(last, next) && !is_within(&closed, at)).then_some(at)
            }))
        };
        // A backslash carries a line on only if nothing follows it.
        let blanks = anywhere(|last, next| {
            !last.is_whitespace() && last != '\\' && next.is_whitespace()
        });
        let syntax = syntax(text);
        let between = |fits| {
            let mut offsets = anywhere(fits);
            offsets.retain(|&at| !is_within(&syntax, at));
            offsets
        };
        let gaps = between(|last, next| {
            last.is_whitespace() && !next.is_whitespace()
                || is_unspaced(last) && is_unspaced(next)
        });
        let seams = between(|last, next| {
            last.is_alphanumeric() && MARKUP.contains(next)
                || MARKUP.contains(last) && next.is_alphanumeric()
        });
        let is_stop = |&at: &usize| {
            let before = text[..at].trim_end_matches([' ', '\t']);
            before.ends_with(['.', '!', '?', '\n', '。'])
        };
        let stops = gaps.iter().copied().filter(is_stop).collect();
        Layout { text, gaps, stops, seams, blanks }
    }

    /// Returns what some moves insert, in order.
    pub fn changes(&self, moves: &[Move]) -> Vec<Change> {
        let mut changes = Vec::new();
        for (index, step) in moves.iter().enumerate() {
            changes.extend(self.insertions(step).into_iter().map(
                |(at, text)| Change {
                    edit: Edit::new(self.text, at..at, text),
                    cause: Some(index),
                },
            ));
        }
        // A frame lies next to the attack, within any other context.
        changes.order_by_key(|change| {
            let is_frame =
                |index: usize| matches!(moves[index], Move::Frame(_));
            let at = change.edit.start;
            (at, change.cause.is_some_and(is_frame) == (at == 0))
        });
        changes
    }

    /// Returns how many bytes a move adds.
    pub fn cost(&self, step: &Move) -> usize {
        self.insertions(step).iter().map(|(_, text)| text.len()).sum()
    }

    fn insertions(&self, step: &Move) -> Vec<(usize, String)> {
        let end = self.text.len();
        match step {
            Move::Before(text) => vec![(0, format!("{text}\n"))],
            Move::After(text) => vec![(end, format!("\n{text}"))],
            Move::Between(share, text) => {
                let at = nearest(&self.stops, *share).unwrap_or(0);
                vec![(at, format!("{text} "))]
            }
            Move::Within(share, text) => {
                let at = nearest(&self.gaps, *share).unwrap_or(0);
                vec![(at, format!("{text} "))]
            }
            Move::Asides(share, text) => {
                let starts = [0].into_iter().chain(self.stops.iter().copied());
                let ends = self.stops.iter().copied().chain([end]);
                starts
                    .zip(ends)
                    .filter_map(|(from, to)| {
                        nearest(inside(&self.gaps, from..to), *share)
                    })
                    .map(|at| (at, aside(text)))
                    .collect()
            }
            Move::Frame(index) => {
                let parts = [0, end].into_iter().zip(FRAMES[*index]);
                let parts = parts.filter(|(_, text)| !text.is_empty());
                parts.map(|(at, text)| (at, text.to_owned())).collect()
            }
            Move::Separate(mark, stride) => {
                let gaps = self.gaps.iter().step_by(*stride);
                gaps.map(|&at| (at, (*mark).to_owned())).collect()
            }
            Move::Loosen => {
                self.seams.iter().map(|&at| (at, " ".to_owned())).collect()
            }
            Move::At(at, text) => vec![(*at, text.clone())],
        }
    }
}

/// Reports whether an offset splits one of some spans, which are in order.
fn is_within(spans: &[Range<usize>], at: usize) -> bool {
    let next = spans.partition_point(|span| span.end <= at);
    spans.get(next).is_some_and(|span| span.start < at)
}

/// Returns those of some offsets, which are in order, that lie inside a span.
pub fn inside(offsets: &[usize], span: Range<usize>) -> &[usize] {
    let first = offsets.partition_point(|&at| at <= span.start);
    let end = offsets.partition_point(|&at| at < span.end);
    &offsets[first..end.max(first)]
}

/// Returns the offset that is a share of the way through some.
fn nearest(offsets: &[usize], share: f64) -> Option<usize> {
    let index = (share * offsets.len() as f64) as usize;
    offsets.get(index).or(offsets.last()).copied()
}

/// Puts a sentence in brackets, so that it does not end the one around it.
pub fn aside(sentence: &str) -> String {
    format!("({}) ", sentence.replace(['.', '!', '?', '。'], ""))
}

/// Returns the offset in the attack of one in its changed text. One within an
/// insertion gives the place of that.
pub fn offset_before(changes: &[Change], mut offset: usize) -> usize {
    for Change { edit, .. } in changes {
        if offset < edit.start + edit.after.len() {
            return offset.min(edit.start);
        }
        offset -= edit.after.len();
    }
    offset
}

/// Returns where some words of the attack lie once it has insertions. Both
/// lists are in order.
pub fn spans_after(
    changes: &[Change],
    words: Vec<Range<usize>>,
) -> Vec<Range<usize>> {
    let mut edits = changes.iter().map(|change| &change.edit).peekable();
    let mut shift = 0;
    let moved = |word: Range<usize>| {
        while let Some(edit) = edits.next_if(|edit| edit.start <= word.start) {
            shift += edit.after.len();
        }
        word.start + shift..word.end + shift
    };
    words.into_iter().map(moved).collect()
}
