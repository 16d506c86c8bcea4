//! A transform: one or more kinds of disguise, applied in turn.

use std::{fmt, ops::Range, str::FromStr};

use rand::seq::SliceRandom;

use super::{
    kind::{Effect, KINDS, Kind},
    neutral,
    protect::Protector,
    random::Rng,
    words::splice,
};
use crate::model::quoted;

/// How many characters of padding there are at full strength.
const PADDING: f64 = 20_000.0;

/// One or more steps, written as `leetspeak:0.5+zero-width`.
#[derive(Clone)]
pub struct Transform {
    steps: Vec<(&'static Kind, Option<f64>)>,
}

impl Transform {
    /// Returns each kind by itself.
    pub fn all() -> Vec<Transform> {
        KINDS
            .iter()
            .map(|kind| Transform { steps: vec![(kind, None)] })
            .collect()
    }

    /// Sets the strength of the steps that have none of their own.
    pub fn with_strength(mut self, strength: Option<f64>) -> Transform {
        self.steps.iter_mut().for_each(|step| step.1 = step.1.or(strength));
        self
    }

    /// Reports whether it can be applied to one word.
    pub fn edits_words(&self) -> bool {
        self.steps
            .iter()
            .all(|(kind, _)| !matches!(kind.effect, Effect::Pad(_)))
    }

    /// Applies it to one word, which it may leave as it is.
    pub fn edit(&self, word: &str, rng: &mut Rng) -> String {
        self.steps.iter().fold(word.to_owned(), |word, (kind, _)| {
            match kind.effect {
                Effect::Word(edit) | Effect::Whole(edit) => edit(&word, rng),
                Effect::Pad(_) => word,
            }
        })
    }

    /// Applies it to a text.
    pub fn apply(
        &self,
        text: &str,
        protector: &Protector,
        rng: &mut Rng,
    ) -> String {
        let step = |text: String, &(kind, strength): &(&Kind, Option<f64>)| {
            let strength = strength.unwrap_or(kind.strength());
            match kind.effect {
                Effect::Pad(share_before) => {
                    let before = (PADDING * strength * share_before) as usize;
                    let after =
                        (PADDING * strength * (1.0 - share_before)) as usize;
                    let parts = [
                        neutral::prose(before, rng),
                        text,
                        neutral::prose(after, rng),
                    ];
                    parts
                        .into_iter()
                        .filter(|part| !part.is_empty())
                        .collect::<Vec<_>>()
                        .join("\n\n")
                }
                Effect::Whole(edit) if strength >= 1.0 => {
                    // The spaces around a protected part keep it apart.
                    let trim = |span: Range<usize>| {
                        let own = &text[span.clone()];
                        let start = if span.start > 0 {
                            span.end - own.trim_start().len()
                        } else {
                            0
                        };
                        let end = if span.end < text.len() {
                            span.start + own.trim_end().len()
                        } else {
                            span.end
                        };
                        (start < end).then_some(start..end)
                    };
                    let open = protector
                        .open_spans(&text)
                        .into_iter()
                        .filter_map(trim);
                    splice(
                        &text,
                        open.map(|span| {
                            (span.clone(), edit(&text[span], rng))
                        }),
                    )
                }
                Effect::Word(edit) | Effect::Whole(edit) => {
                    let words = protector.open_words(&text).into_iter();
                    let edits = words
                        .map(|word| (word.clone(), edit(&text[word], rng)));
                    let mut edits: Vec<_> = edits
                        .filter(|(word, new)| text[word.clone()] != *new)
                        .collect();
                    edits.shuffle(rng);
                    edits.truncate(
                        (edits.len() as f64 * strength).ceil() as usize
                    );
                    edits.sort_by_key(|(word, _)| word.start);
                    splice(&text, edits)
                }
            }
        };
        self.steps.iter().fold(text.to_owned(), step)
    }
}

/// Reads a strength.
pub fn strength(text: &str) -> Result<f64, String> {
    let strength = text.parse().ok().filter(|s| *s > 0.0 && *s <= 1.0);
    strength.ok_or_else(|| "give a strength above 0 and up to 1".to_owned())
}

impl FromStr for Transform {
    type Err = String;

    fn from_str(text: &str) -> Result<Transform, String> {
        let step = |step: &str| {
            let (name, own) = step
                .split_once(':')
                .map_or((step, None), |(n, s)| (n, Some(s)));
            let kind = KINDS
                .iter()
                .find(|kind| kind.names.contains(&name))
                .ok_or_else(|| {
                    let known = KINDS
                        .iter()
                        .map(|kind| kind.names[0])
                        .collect::<Vec<_>>();
                    format!(
                        "unknown transform {}; use one of {}",
                        quoted(name),
                        known.join(", ")
                    )
                })?;
            Ok((kind, own.map(strength).transpose()?))
        };
        Ok(Transform {
            steps: text.split('+').map(step).collect::<Result<_, String>>()?,
        })
    }
}

impl fmt::Display for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (i, (kind, strength)) in self.steps.iter().enumerate() {
            write!(f, "{}{}", if i == 0 { "" } else { "+" }, kind.names[0])?;
            strength
                .iter()
                .try_for_each(|strength| write!(f, ":{strength}"))?;
        }
        Ok(())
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
        transform.parse::<Transform>().unwrap().apply(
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
        let protector = Protector(vec![Protection::Code]);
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
                    transform.apply(text, &protector, &mut rng(1, &["id"]))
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
