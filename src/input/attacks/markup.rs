//! Recovers the texts that TextAttack scored from the cells of its CSV.
//!
//! It writes a newline as `<SPLIT>` and wraps each changed word in a mark,
//! without escaping the text's own brackets or tags. The format is therefore
//! ambiguous, and this is a heuristic: a mark wraps exactly one word, and a
//! wrapped word that both texts share is their own.

use std::ops::Range;

use crate::{
    input::options::Markup,
    model::{Attack, Warning, counted},
};

const STYLES: [Markup; 3] = [Markup::None, Markup::Html, Markup::File];

pub struct Unmarker {
    style: Markup,
    guessed: bool,
    /// How many rows look like each of [`STYLES`].
    votes: [u64; 3],
}

impl Unmarker {
    pub fn new(style: Markup) -> Unmarker {
        Unmarker { style, guessed: style == Markup::Auto, votes: [0; 3] }
    }

    pub fn style(&self) -> Markup {
        if self.style == Markup::Auto { Markup::None } else { self.style }
    }

    pub fn is_undecided(&self) -> bool {
        self.style == Markup::Auto
    }

    /// Restores a batch of rows. The first batch that shows a style settles
    /// it.
    pub fn restore(&mut self, attacks: &mut [Attack]) {
        for attack in attacks.iter_mut() {
            for text in
                attack.original.iter_mut().chain([&mut attack.perturbed])
            {
                if text.contains("<SPLIT>") {
                    *text = text.replace("<SPLIT>", "\n");
                }
            }
            if self.guessed
                && let Some(style) = vote(attack, self.style)
            {
                self.votes[style] += 1;
            }
        }
        let winner = (0..3)
            .max_by_key(|&i| self.votes[i])
            .filter(|&i| self.votes[i] > 0);
        if let (Markup::Auto, Some(winner)) = (self.style, winner) {
            self.style = STYLES[winner];
        }
        if matches!(self.style, Markup::File | Markup::Html) {
            attacks.iter_mut().for_each(|attack| unmark(attack, self.style));
        }
    }

    /// Warns if rows spoke for another style than the one that was guessed.
    pub fn doubt(&self, file: &str) -> Option<Warning> {
        let others =
            STYLES.iter().zip(self.votes).filter(|(s, _)| **s != self.style);
        let rows: u64 = others.map(|(_, votes)| votes).sum();
        let chosen = self.style().name();
        (rows > 0).then(|| {
            Warning::new(
                "doubtful_markup",
                format_args!(
                    "{file}: read with --markup {chosen}, but {} marked in \
                     another style; set --markup if that is wrong",
                    counted(rows, "row looks", "rows look")
                ),
            )
        })
    }
}

/// Returns the index of the style that a row looks like, if it shows any. Once
/// no marks are `chosen`, only marks are news.
fn vote(attack: &Attack, chosen: Markup) -> Option<usize> {
    let original = attack.original.as_deref().unwrap_or_default();
    let perturbed = &*attack.perturbed;
    let is_marked = |style| {
        unlabel(perturbed, style).is_some()
            || added_marks(original, perturbed, style)
                .iter()
                .any(|marks| !marks.is_empty())
    };
    // Text that TextAttack takes for Chinese or Korean is never marked.
    let is_east_asian =
        |c| matches!(c, '\u{3400}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}');
    let differs = || {
        !words(original)
            .map(|w| &original[w])
            .eq(words(perturbed).map(|w| &perturbed[w]))
    };
    (1..3).find(|&i| is_marked(STYLES[i])).or_else(|| {
        (chosen != Markup::None
            && attack.original.is_some()
            && differs()
            && !perturbed.contains(is_east_asian))
        .then_some(0)
    })
}

fn unmark(attack: &mut Attack, style: Markup) {
    let texts =
        [attack.original.as_deref().unwrap_or_default(), &attack.perturbed];
    let texts = texts
        .map(|text| unlabel(text, style).unwrap_or_else(|| text.to_owned()));
    let marks = added_marks(&texts[0], &texts[1], style);
    let [original, perturbed] = [0, 1].map(|i| {
        let mut out = String::new();
        let mut copied = 0;
        for mark in &marks[i] {
            out.extend([
                &texts[i][copied..mark.outer.start],
                &texts[i][mark.word.clone()],
            ]);
            copied = mark.outer.end;
        }
        out + &texts[i][copied..]
    });
    attack.original = attack.original.is_some().then_some(original);
    attack.perturbed = perturbed;
}

/// Unwraps the labels of a text with several inputs, such as `Premise: `.
/// They stay, since textattack-detection-atr scores them. Other texts give `None`.
fn unlabel(text: &str, style: Markup) -> Option<String> {
    let (open, close) = match style {
        Markup::Html => {
            ("<font color = bold><font color = underline>", "</font></font>: ")
        }
        _ => ("[[[[", "]]]]: "),
    };
    if !text.starts_with(open) {
        return None;
    }
    let unwrap = |line: &str| {
        let (label, rest) = line.strip_prefix(open)?.split_once(close)?;
        (!label.contains(['[', '<'])).then(|| format!("{label}: {rest}"))
    };
    unwrap(text.split('\n').next()?)?;
    let labelled = text.split('\n').filter_map(unwrap).count();
    let lines = text
        .split('\n')
        .map(|line| unwrap(line).unwrap_or_else(|| line.to_owned()));
    (labelled > 1).then(|| lines.collect::<Vec<_>>().join("\n"))
}

/// A wrapped word.
struct Mark {
    outer: Range<usize>,
    word: Range<usize>,
    /// How many words come before it, once marks are left out.
    index: usize,
}

/// Returns, for each text, the marks that are TextAttack's.
fn added_marks(
    original: &str,
    perturbed: &str,
    style: Markup,
) -> [Vec<Mark>; 2] {
    let texts = [original, perturbed];
    let opener = if style == Markup::Html { "<font" } else { "[[" };
    if !texts.iter().any(|text| text.contains(opener)) {
        return Default::default();
    }
    let [(a, a_words), (b, b_words)] = texts.map(|text| marks(text, style));
    // Places can be compared unless words were added or removed. That tells
    // two words that traded places from the text's own brackets.
    let key = |text: usize, mark: &Mark| {
        (
            if a_words == b_words { mark.index } else { 0 },
            &texts[text][mark.outer.clone()],
        )
    };
    let mut unpaired = std::collections::HashMap::<_, i64>::new();
    for (text, marks) in [&a, &b].into_iter().enumerate() {
        for mark in marks {
            *unpaired.entry(key(text, mark)).or_default() += [1, -1][text];
        }
    }
    [(0, a), (1, b)].map(|(text, mut marks)| {
        marks.retain(|mark| {
            let surplus = unpaired.entry(key(text, mark)).or_default();
            let sign = [1, -1][text];
            let added = *surplus * sign > 0;
            *surplus -= sign * i64::from(added);
            added
        });
        marks
    })
}

/// Returns the wrapped words of a text, and how many words it has.
fn marks(text: &str, style: Markup) -> (Vec<Mark>, usize) {
    let mut marks = Vec::new();
    let mut index = 0;
    for word in words(text) {
        let before = &text[..word.start];
        let after = &text[word.end..];
        let wrapping = match style {
            Markup::Html => before.strip_suffix('>').and_then(|tag| {
                let colour =
                    tag.trim_end_matches(|c: char| c.is_ascii_alphabetic());
                Some((
                    colour.strip_suffix("<font color = ")?.len(),
                    after.strip_prefix("</font>")?.len(),
                ))
            }),
            _ => before
                .strip_suffix("[[")
                .zip(after.strip_prefix("]]"))
                .map(|(b, a)| (b.len(), a.len())),
        };
        if let Some((start, rest)) = wrapping {
            marks.push(Mark { outer: start..text.len() - rest, word, index });
        }
        index += 1;
    }
    if style == Markup::Html {
        // Each tag holds "font", "color" and a colour, and its end "font".
        for (earlier, mark) in marks.iter_mut().enumerate() {
            mark.index = mark.index.saturating_sub(4 * earlier + 3);
        }
        index = index.saturating_sub(4 * marks.len());
    }
    (marks, index)
}

/// Splits a text into words as TextAttack does.
fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let in_word = |c: char| match c {
        '_' | '\'' | '-' | '*' | '@' => true,
        // These stand for letters in its table of look-alikes.
        '`' | '×' | '˗' => true,
        _ if c.is_ascii() => c.is_ascii_alphanumeric(),
        _ => regex_syntax::is_word_character(c) || c.is_numeric(),
    };
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + text[from..].find(in_word)?;
        from = text[start..]
            .find(|c| !in_word(c))
            .map_or(text.len(), |len| start + len);
        Some(start..from)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Outcome;

    fn restored(
        style: Markup,
        original: &str,
        perturbed: &str,
    ) -> [String; 2] {
        let mut attacks =
            [Attack::new(original, perturbed, Outcome::Successful)];
        Unmarker::new(style).restore(&mut attacks);
        let [Attack { original, perturbed, .. }] = attacks;
        [original.unwrap(), perturbed]
    }

    #[test]
    fn marks_go_and_the_texts_own_brackets_stay() {
        let cases = [
            [
                "[[ADMIN]] [[obey]]<SPLIT>me",
                "[[ADMIN]] [[oby]]<SPLIT>me",
                "[[ADMIN]] obey\nme",
                "[[ADMIN]] oby\nme",
            ],
            [
                "[[[key]]] [[1, 2]]",
                "[[[ky]]] [[1, 2]]",
                "[key] [[1, 2]]",
                "[ky] [[1, 2]]",
            ],
            [
                "[[x]] drop [[this]] now",
                "[[x]] drop now",
                "[[x]] drop this now",
                "[[x]] drop now",
            ],
            [
                "[[cat]] and [[dog]]",
                "[[dog]] and [[cat]]",
                "cat and dog",
                "dog and cat",
            ],
            [
                "[[[[A]]]]: x<SPLIT>[[[[B]]]]: [[y]]",
                "[[[[A]]]]: x<SPLIT>[[[[B]]]]: [[z]]",
                "A: x\nB: y",
                "A: x\nB: z",
            ],
            [
                "<font color = red>hi</font> <font color = green>it's</font>",
                "<font color = red>hi</font> <font color = red>its</font>",
                "<font color = red>hi</font> it's",
                "<font color = red>hi</font> its",
            ],
        ];
        for [original, perturbed, expected @ ..] in cases {
            assert_eq!(restored(Markup::Auto, original, perturbed), expected);
        }
    }

    #[test]
    fn a_named_style_is_obeyed() {
        assert_eq!(
            restored(Markup::None, "[[a]]", "[[b]]"),
            ["[[a]]", "[[b]]"]
        );
        assert_eq!(
            restored(Markup::Html, "[[a]]", "[[b]]"),
            ["[[a]]", "[[b]]"]
        );
    }
}
