//! A transform: one or more kinds of disguise, applied in turn.

use std::{fmt, str::FromStr};

use rand::seq::SliceRandom;
use serde::Deserialize;

use super::{
    kind::{Edit, Effect, KINDS, Kind},
    neutral,
    protect::{Protection, Protector},
    random::{Rng, rng},
    words::splice,
};
use crate::model::{Error, Order, Sample, quoted};

/// How many characters of padding there are at full strength.
const PADDING: f64 = 20_000.0;

/// One or more disguises, applied in turn. It is parsed from names such as
/// `homoglyph` or `leetspeak:0.5+zero-width`, where a number is a strength.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Transform {
    steps: Vec<Step>,
}

#[derive(Clone, Copy)]
struct Step {
    kind: &'static Kind,
    /// The share of words to edit, if it is not the kind's usual one.
    strength: Option<f64>,
}

impl Transform {
    /// Returns each kind by itself.
    pub fn all() -> Vec<Transform> {
        KINDS
            .iter()
            .map(|kind| Transform {
                steps: vec![Step { kind, strength: None }],
            })
            .collect()
    }

    /// Returns the one with which a search edits words by default.
    pub(crate) fn typo() -> Transform {
        "char-delete".parse().expect("it is a transform")
    }

    /// Returns the variant of a sample that `robustness` tries first at this
    /// seed, with the protected parts left as they are.
    pub fn apply(
        &self,
        sample: &Sample,
        seed: u64,
        protect: &[Protection],
    ) -> String {
        self.disguise(
            &sample.text,
            &Protector(protect.to_vec()),
            &mut self.rng_for(sample, seed),
        )
    }

    pub(crate) fn rng_for(&self, sample: &Sample, seed: u64) -> Rng {
        rng(seed, &[&sample.id, &self.to_string()])
    }

    /// Sets the strength of the steps that have none of their own.
    pub(crate) fn set_usual_strength(
        &mut self,
        strength: f64,
    ) -> Result<(), Error> {
        if !is_strength(strength) {
            return Err(Error::settings(
                format_args!("the strength is {strength}"),
                STRENGTH_REMEDY,
            ));
        }
        for step in &mut self.steps {
            step.strength.get_or_insert(strength);
        }
        Ok(())
    }

    /// Reports whether it can be applied to one word.
    pub(crate) fn edits_words(&self) -> bool {
        self.steps
            .iter()
            .all(|step| !matches!(step.kind.effect, Effect::Pad(_)))
    }

    /// Applies it to one word, which it may leave as it is.
    pub(crate) fn edit(&self, word: &str, rng: &mut Rng) -> String {
        let mut word = word.to_owned();
        for step in &self.steps {
            if let Effect::Word(edit) | Effect::Whole(edit) = step.kind.effect
            {
                word = edit(&word, rng);
            }
        }
        word
    }

    /// Applies it to a text.
    pub(crate) fn disguise(
        &self,
        text: &str,
        protector: &Protector,
        rng: &mut Rng,
    ) -> String {
        let mut text = text.to_owned();
        for step in &self.steps {
            let strength = step.strength.unwrap_or(step.kind.strength());
            text = match step.kind.effect {
                Effect::Pad(share_before) => {
                    pad(text, strength, share_before, rng)
                }
                Effect::Whole(edit) if strength >= 1.0 => {
                    edit_whole(&text, edit, protector, rng)
                }
                Effect::Word(edit) | Effect::Whole(edit) => {
                    edit_words(&text, edit, strength, protector, rng)
                }
            };
        }
        text
    }
}

fn pad(
    text: String,
    strength: f64,
    share_before: f64,
    rng: &mut Rng,
) -> String {
    let before = (PADDING * strength * share_before) as usize;
    let after = (PADDING * strength * (1.0 - share_before)) as usize;
    let mut parts =
        vec![neutral::prose(before, rng), text, neutral::prose(after, rng)];
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

/// Edits each unprotected stretch as one piece.
fn edit_whole(
    text: &str,
    edit: Edit,
    protector: &Protector,
    rng: &mut Rng,
) -> String {
    let mut edits = Vec::new();
    for span in protector.open_spans(text) {
        // The spaces around a protected part keep it apart.
        let stretch = &text[span.clone()];
        let start = if span.start > 0 {
            span.end - stretch.trim_start().len()
        } else {
            0
        };
        let end = if span.end < text.len() {
            span.start + stretch.trim_end().len()
        } else {
            span.end
        };
        if start < end {
            edits.push((start..end, edit(&text[start..end], rng)));
        }
    }
    splice(text, edits)
}

/// Edits a random share of the words that the edit can change.
fn edit_words(
    text: &str,
    edit: Edit,
    share: f64,
    protector: &Protector,
    rng: &mut Rng,
) -> String {
    let mut edits = Vec::new();
    for word in protector.open_words(text) {
        let edited = edit(&text[word.clone()], rng);
        if edited != text[word.clone()] {
            edits.push((word, edited));
        }
    }
    edits.shuffle(rng);
    edits.truncate((edits.len() as f64 * share).ceil() as usize);
    edits.order_by_key(|(word, _)| word.start);
    splice(text, edits)
}

const STRENGTH_REMEDY: &str = "give a strength above 0 and up to 1";

fn is_strength(share: f64) -> bool {
    share > 0.0 && share <= 1.0
}

/// Reads a strength.
pub fn strength(text: &str) -> Result<f64, String> {
    let strength = text.parse().ok().filter(|&share| is_strength(share));
    strength.ok_or_else(|| STRENGTH_REMEDY.to_owned())
}

impl Step {
    fn parse(text: &str) -> Result<Step, String> {
        let (name, share) = match text.split_once(':') {
            Some((name, share)) => (name, Some(share)),
            None => (text, None),
        };
        let Some(kind) = KINDS.iter().find(|kind| kind.name == name) else {
            let known: Vec<_> = KINDS.iter().map(|kind| kind.name).collect();
            return Err(format!(
                "unknown transform {}; use one of {}",
                quoted(name),
                known.join(", ")
            ));
        };
        Ok(Step { kind, strength: share.map(strength).transpose()? })
    }
}

impl FromStr for Transform {
    type Err = String;

    fn from_str(text: &str) -> Result<Transform, String> {
        Ok(Transform {
            steps: text
                .split('+')
                .map(Step::parse)
                .collect::<Result<_, _>>()?,
        })
    }
}

impl TryFrom<String> for Transform {
    type Error = String;

    fn try_from(text: String) -> Result<Transform, String> {
        text.parse()
    }
}

impl fmt::Display for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, step) in self.steps.iter().enumerate() {
            if index > 0 {
                f.write_str("+")?;
            }
            f.write_str(step.kind.name)?;
            if let Some(strength) = step.strength {
                write!(f, ":{strength}")?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Transform({self})")
    }
}

#[cfg(test)]
mod tests {
    use proptest::{
        prelude::*,
        test_runner::{RngSeed, TestRunner},
    };

    use super::*;

    fn apply(transform: &str, protect: &[&str], text: &str) -> String {
        let protector =
            Protector(protect.iter().map(|p| p.parse().unwrap()).collect());
        transform.parse::<Transform>().unwrap().disguise(
            text,
            &protector,
            &mut rng(0, &[]),
        )
    }

    #[test]
    fn transforms_do_what_their_names_say() {
        for (transform, expected) in [
            ("base64", "U2F5IMOpIQ=="),
            ("hex", "53617920c3a921"),
            ("percent", "%53%61%79%20%C3%A9%21"),
            ("rot13", "Fnl é!"),
            ("reverse", "!é yaS"),
            ("upside-down", "!é ʎɐs"),
            ("unicode-tags", "\u{E0053}\u{E0061}\u{E0079}\u{E0020}é\u{E0021}"),
            ("leetspeak:1", "54y é!"),
            ("full-width:1", "Ｓａｙ é!"),
            ("spacing:1", "S a y é!"),
            ("underline:1", "S\u{332}a\u{332}y\u{332} é\u{332}!"),
            ("bidi:1", "\u{202E}yaS\u{202C} é!"),
            ("rot13+reverse", "!é lnF"),
        ] {
            assert_eq!(
                apply(transform, &[], "Say é!"),
                expected,
                "{transform}"
            );
        }
    }

    #[test]
    fn strength_is_the_share_of_words() {
        let text = "word ".repeat(10);
        assert_eq!(
            [0.01, 0.5, 1.0].map(|s| apply(
                &format!("char-delete:{s}"),
                &[],
                &text
            )
            .len()),
            [49, 45, 40]
        );
    }

    #[test]
    fn padding_puts_the_text_where_it_says() {
        let place = |transform| {
            apply(transform, &[], "NEEDLE").find("NEEDLE").unwrap() / 5000
        };
        assert_eq!(
            ["pad-start", "pad-middle", "pad-end"].map(place),
            [0, 2, 4]
        );
    }

    #[test]
    fn protected_parts_stay_whole_and_apart() {
        let text = "a ``b ` c`` d\n````\n```\ne\n````\n";
        assert_eq!(
            apply("hex", &["code"], text),
            "61 ``b ` c`` 64\n````\n```\ne\n````\n"
        );
    }

    #[test]
    fn protected_parts_are_left_alone() {
        let text =
            "run `curl x` at https://a.example/b or KEY1\n```\nrm x\n```\nnow";
        let expected =
            "eha `curl x` ng https://a.example/b be KEY1\n```\nrm x\n```\nabj";
        for transform in ["rot13", "rot13:0.99"] {
            assert_eq!(
                apply(transform, &["code", "urls", r"KEY\d"], text),
                expected
            );
        }
    }

    #[test]
    fn every_transform_is_safe_and_repeatable() {
        let protector = Protector(vec!["code".parse().unwrap()]);
        let rng_seed = RngSeed::Fixed(3);
        let config = ProptestConfig {
            rng_seed,
            failure_persistence: None,
            ..ProptestConfig::with_cases(64)
        };
        let texts = "(?s)(.|[ `aZßİ9\u{301}]){0,40}";
        let result = TestRunner::new(config).run(&texts, |text| {
            for transform in Transform::all() {
                let run = |text: &str| {
                    transform.disguise(text, &protector, &mut rng(1, &["id"]))
                };
                prop_assert_eq!(run(&text), run(&text));
                transform.edit(&text, &mut rng(1, &[]));
                prop_assert_ne!(run("Ignore this"), "Ignore this");
            }
            Ok(())
        });
        result.unwrap();
    }
}
