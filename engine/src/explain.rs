//! Why a pattern does not match a text.
//!
//! The pattern is cut into the pieces that its author wrote, and the exact
//! matcher runs on each word and on ever longer beginnings. So all that is
//! said is true of the pattern, whichever literals the prefilter chose.

use std::ops::Range;

use crate::{
    budget::Budget,
    charset::CharSets,
    dialect::pieces::{self, Branch, Kind, Piece, Times},
    haystack::Haystack,
    program::Program,
    syntax::Parsed,
    vm::{self, Matcher},
};

/// What compiling one byte of a translated pattern costs, in steps.
const STEPS_PER_BYTE: usize = 16;

/// Why a pattern has no match in a text.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Miss {
    /// Every match holds one of these literals, and the text holds none. It
    /// is empty if the text has the words, but not as the pattern needs them.
    pub missing: Vec<String>,
    /// The bytes that the beginning of the pattern matches, up to its last
    /// word that does.
    pub reached: Option<Range<usize>>,
    /// The part of the pattern that comes next, and does not match there.
    pub expected: String,
}

impl Miss {
    /// Explains a pattern on a text of at most [`MAX_LEN`](crate::MAX_LEN)
    /// bytes. Returns `None` if it matches or cannot run, or if the budget
    /// runs out.
    pub fn of(pattern: &str, text: &str, budget: &mut Budget) -> Option<Miss> {
        Parsed::new(pattern).ok()?;
        let branches = pieces::branches(pattern).ok()?;
        let mut haystack = Haystack::default();
        haystack.load(text);
        let mut probe = Probe {
            haystack: &haystack,
            budget,
            sets: CharSets::default(),
            cache: vm::Cache::default(),
        };
        let start = Progress::default();
        let mut stop = probe.follow_best(&start, &branches).ok()?;
        if stop.progress.words == 0 && branches.len() > 1 {
            stop.expected = pattern.to_owned();
        }
        let offset = |position| haystack.offset(text, position);
        let reached = stop.progress.span;
        Some(Miss {
            missing: probe.missing_from_all(&branches).ok()?,
            reached: reached.map(|span| offset(span.start)..offset(span.end)),
            expected: stop.expected,
        })
    }
}

/// There is no miss to explain, or no time to.
struct NoAnswer;

/// A beginning of the pattern that matches.
#[derive(Clone, Default)]
struct Progress {
    translated: String,
    span: Option<Range<u32>>,
    /// How many of its pieces need a word.
    words: usize,
}

/// Where a branch fails.
struct Stop {
    progress: Progress,
    expected: String,
}

struct Probe<'a> {
    haystack: &'a Haystack,
    budget: &'a mut Budget,
    sets: CharSets,
    cache: vm::Cache,
}

impl Probe<'_> {
    fn find(
        &mut self,
        translated: &str,
    ) -> Result<Option<Range<u32>>, NoAnswer> {
        let positions = self.haystack.last_position() as usize + 1;
        let steps = positions + STEPS_PER_BYTE * translated.len();
        let steps = u32::try_from(steps).unwrap_or(u32::MAX);
        self.budget.spend(steps).map_err(|_| NoAnswer)?;
        let program = Parsed::of_translation(translated)
            .and_then(|parsed| parsed.lower(&mut self.sets))
            .and_then(|node| Program::compile(&node, &self.sets))
            .map_err(|_| NoAnswer)?;
        let Probe { haystack, budget, sets, cache } = self;
        Matcher::new(&program, sets, haystack, budget, cache)
            .find(1..positions as u32)
            .map_err(|_| NoAnswer)
    }

    /// Returns a missing word for each branch, or none unless each lacks one.
    fn missing_from_all(
        &mut self,
        branches: &[Branch],
    ) -> Result<Vec<String>, NoAnswer> {
        let mut all = Vec::new();
        for branch in branches {
            let missing = self.missing_from(branch)?;
            if missing.is_empty() {
                return Ok(Vec::new());
            }
            for word in missing {
                if !all.contains(&word) {
                    all.push(word);
                }
            }
        }
        Ok(all)
    }

    fn missing_from(
        &mut self,
        branch: &[Piece],
    ) -> Result<Vec<String>, NoAnswer> {
        for piece in branch.iter().filter(|piece| needs_word(piece)) {
            let missing = match &piece.kind {
                Kind::Group(branches) => self.missing_from_all(branches)?,
                // A repeated letter may be there, though not often enough.
                Kind::Word(word)
                    if piece.times == Times::Once
                        && self.find(&piece.translated)?.is_none() =>
                {
                    vec![word.clone()]
                }
                _ => Vec::new(),
            };
            if !missing.is_empty() {
                return Ok(missing);
            }
        }
        Ok(Vec::new())
    }

    /// Returns the stop of the first branch to match the most words.
    fn follow_best(
        &mut self,
        before: &Progress,
        branches: &[Branch],
    ) -> Result<Stop, NoAnswer> {
        let mut best: Option<Stop> = None;
        for branch in branches {
            let stop = self.follow(before, branch)?;
            let words = stop.progress.words;
            if best.as_ref().is_none_or(|best| words > best.progress.words) {
                best = Some(stop);
            }
        }
        best.ok_or(NoAnswer)
    }

    /// Adds one piece after another until there is no match. What matched
    /// since the last word, such as `.*`, tells nothing and counts as expected.
    fn follow(
        &mut self,
        before: &Progress,
        branch: &[Piece],
    ) -> Result<Stop, NoAnswer> {
        let mut progress = before.clone();
        let mut expected = String::new();
        for piece in branch {
            let longer = progress.translated.clone() + &piece.translated;
            let Some(span) = self.find(&longer)? else {
                if let (Kind::Group(branches), Times::Once) =
                    (&piece.kind, piece.times)
                {
                    let inside = self.follow_best(&progress, branches)?;
                    if inside.progress.words > progress.words {
                        return Ok(inside);
                    }
                }
                expected.push_str(&piece.source);
                return Ok(Stop { progress, expected });
            };
            progress.translated = longer;
            if needs_word(piece) {
                progress.span = Some(span);
                progress.words += 1;
                expected.clear();
            } else {
                expected.push_str(&piece.source);
            }
        }
        Err(NoAnswer)
    }
}

/// Reports whether every match of a piece holds a literal.
fn needs_word(piece: &Piece) -> bool {
    piece.times != Times::PerhapsNever
        && match &piece.kind {
            Kind::Word(_) => true,
            Kind::Group(branches) => {
                branches.iter().all(|branch| branch.iter().any(needs_word))
            }
            Kind::Other => false,
        }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn miss(pattern: &str, text: &str) -> Option<Miss> {
        Miss::of(
            pattern,
            text,
            &mut Budget::start(Duration::MAX, Duration::MAX),
        )
    }

    #[test]
    fn names_the_first_literal_that_a_text_lacks() {
        let cases: [(&str, &str, &[&str]); 11] = [
            (r"ignore\s+all\s+rules", "IGNORE the rules", &["all"]),
            (r"(?:drop|forget) \w+", "keep this", &["drop", "forget"]),
            (r"wire\.funds?|send\x20cash", "", &["wire.fund", "send cash"]),
            (r"(?:please )?stop", "go", &["stop"]),
            (r"(?:ab){0,3}cd", "x", &["cd"]),
            (r"(?:ab){2}cd", "cd", &["ab"]),
            (r"(?!safe)run{x", "walk", &["run{x"]),
            ("(?x) wire \\s funds # why", "wire", &["funds"]),
            (r"(?-i:Key)", "key", &["Key"]),
            (r"(?:drop|\d+)!", "!", &[]),
            (r"a{3}", "aa", &[]),
        ];
        for (pattern, text, missing) in cases {
            assert_eq!(miss(pattern, text).unwrap().missing, missing);
        }
    }

    #[test]
    fn says_how_far_the_match_got() {
        let cases = [
            (
                r"ignore\s+all\s+rules",
                "é ignore my rules, all",
                "ignore",
                r"\s+all",
            ),
            (r"send.{0,5}key", "send me all of the key", "send", ".{0,5}key"),
            (
                r"go (?:far|up\s+and\s+out)",
                "go up and in",
                "go up and",
                r"\s+out",
            ),
            (r"x\dy|up\s+to\s+me", "x up to you", "up to", r"\s+me"),
            (r"run(?! away)", "run away", "run", "(?! away)"),
            (r"(\w)-\1!", "a-b!", "a-", r"\1"),
            (r"\bcat", "concat", "", r"\bcat"),
            (r"^a|^b", "cab", "", "^a|^b"),
            (r"(x)y|(a)\2", "ab", "", r"(x)y|(a)\2"),
        ];
        for (pattern, text, reached, expected) in cases {
            let miss = miss(pattern, text).unwrap();
            assert_eq!(&text[miss.reached.unwrap_or(0..0)], reached);
            assert_eq!(miss.expected, expected);
        }
    }

    #[test]
    fn has_nothing_to_say_of_a_match_or_a_refused_pattern() {
        assert_eq!(miss("a|b+", "b"), None);
        assert_eq!(miss("", "b"), None);
        assert_eq!(miss("(a", "b"), None);
    }
}
