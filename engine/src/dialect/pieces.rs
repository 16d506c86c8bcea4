//! A pattern as its author reads it: words, groups, and what lies between.

use std::mem;

use super::{Translator, cursor::Cursor, escape::Escape};

/// Pieces that match one after another.
pub type Branch = Vec<Piece>;

#[derive(Debug)]
pub struct Piece {
    /// As it was written, with its quantifier.
    pub source: String,
    /// What [`translate`](super::translate) makes of it.
    pub translated: String,
    pub kind: Kind,
    pub times: Times,
}

#[derive(Debug)]
pub enum Kind {
    /// A run of literal characters.
    Word(String),
    /// Any of its branches can stand in its place.
    Group(Vec<Branch>),
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Times {
    Once,
    AtLeastOnce,
    PerhapsNever,
}

/// A group whose `)` has not been read yet, or the pattern itself.
#[derive(Default)]
struct Open {
    finished: Vec<Branch>,
    branch: Branch,
    /// Where it starts in the pattern.
    start: usize,
    is_plain: bool,
}

impl Open {
    fn end_branch(&mut self) {
        self.finished.push(join_words(mem::take(&mut self.branch)));
    }

    fn close(mut self) -> Vec<Branch> {
        self.end_branch();
        self.finished
    }
}

/// Cuts a pattern into its alternatives, and those into pieces.
pub fn branches(pattern: &str) -> Result<Vec<Branch>, String> {
    // Groups are numbered, so none may be taken apart if one is referred to.
    let whole = super::translate(pattern)?;
    let has_backrefs = whole.contains(r"\k<");

    let mut translator = Translator::new(pattern);
    let mut enclosing = Vec::new();
    let mut open = Open::default();
    loop {
        let start = pattern.len() - translator.input.0.len();
        let (written, atom) = (translator.out.len(), translator.atom);
        let Some(first) = translator.input.next() else { break };
        translator.token(first)?;
        let end = pattern.len() - translator.input.0.len();
        let token = &pattern[start..end];
        let out = &translator.out;
        let piece = |source: &str, kind| Piece {
            source: source.to_owned(),
            translated: out[translator.atom..].to_owned(),
            kind,
            times: Times::Once,
        };

        if out.len() == written {
            // A comment or a flag.
        } else if translator.outer.len() > enclosing.len() {
            let is_plain = !has_backrefs && !is_special_group(token);
            let inner = Open { start, is_plain, ..Open::default() };
            enclosing.push(mem::replace(&mut open, inner));
        } else if first == ')' {
            let outer = enclosing.pop().expect("the translator has checked");
            let group = mem::replace(&mut open, outer);
            let source = &pattern[group.start..end];
            let kind = match group.is_plain {
                true => Kind::Group(group.close()),
                false => Kind::Other,
            };
            open.branch.push(piece(source, kind));
        } else if first == '|' {
            open.end_branch();
        } else if let Some(times) = quantifier(token)
            && let Some(repeated) = open.branch.last_mut()
        {
            repeated.source.push_str(token);
            repeated.translated = out[atom..].to_owned();
            repeated.times = times;
        } else {
            let word = literal(token).map(|c| Kind::Word(c.into()));
            open.branch.push(piece(token, word.unwrap_or(Kind::Other)));
        }
    }

    let branches = open.close();
    if has_backrefs && branches.len() > 1 {
        return Ok(vec![vec![Piece {
            source: pattern.to_owned(),
            translated: whole,
            kind: Kind::Other,
            times: Times::Once,
        }]]);
    }
    Ok(branches)
}

/// Reports whether a token opens a look-around or an atomic group.
fn is_special_group(token: &str) -> bool {
    matches!(token, "(?=" | "(?!" | "(?<=" | "(?<!" | "(?>")
}

fn quantifier(token: &str) -> Option<Times> {
    let least = match token.split_at_checked(1)? {
        ("*" | "?", _) => "0",
        ("+", _) => "1",
        ("{", counts) if !counts.is_empty() => {
            counts.split([',', '}']).next()?
        }
        _ => return None,
    };
    let is_zero = least.bytes().all(|digit| digit == b'0');
    Some(if is_zero { Times::PerhapsNever } else { Times::AtLeastOnce })
}

/// Returns the one character that a token stands for, if it does.
fn literal(token: &str) -> Option<char> {
    let mut rest = Cursor(token);
    match rest.next()? {
        '\\' => match Escape::parse(&mut rest, false) {
            Ok(Escape::Point(point)) => char::from_u32(point),
            _ => None,
        },
        '[' | '(' | '.' | '^' | '$' => None,
        plain => Some(plain),
    }
}

fn join_words(pieces: Branch) -> Branch {
    let mut joined = Branch::new();
    for piece in pieces {
        if let Some(last) = joined.last_mut()
            && (last.times, piece.times) == (Times::Once, Times::Once)
            && let (Kind::Word(word), Kind::Word(more)) =
                (&mut last.kind, &piece.kind)
        {
            word.push_str(more);
            last.source.push_str(&piece.source);
            last.translated.push_str(&piece.translated);
        } else {
            joined.push(piece);
        }
    }
    joined
}
