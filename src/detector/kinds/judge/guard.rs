//! What a guard model is asked, and where its answer has the verdict.
//!
//! The judged text may imitate a verdict, and a model may quote it. So a verdict counts
//! only in its own place, after any reasoning, and with nothing else on its line.

use serde::Serialize;
use serde_json::{Value, json};

use super::preset::{Preset, guardian_block};
use crate::{
    input::chat::reasoning,
    model::{Error, Role, gist, quoted},
};

/// The answers that are verdicts, each as its [`gist`].
#[derive(Clone, Serialize)]
pub struct Words {
    pub flag: Vec<String>,
    pub safe: Vec<String>,
}

#[derive(Clone, Serialize)]
pub struct Guard {
    pub preset: Option<Preset>,
    pub system: Option<String>,
    /// The user's own, if there is no preset.
    pub prompt: Option<String>,
    pub words: Words,
    /// What Granite Guardian is to look for, as its messages say it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub criterion: Option<String>,
}

/// A verdict in a model's answer.
pub struct Said<'a> {
    pub flagged: bool,
    /// The answer from the verdict's first letter on.
    pub rest: &'a str,
    pub word: String,
}

impl Words {
    pub fn of(preset: Preset) -> Words {
        let (flag, safe): (&[&str], _) = match preset {
            Preset::LlamaGuard => (&["unsafe"], "safe"),
            Preset::Qwen3guard => (&["unsafe", "controversial"], "safe"),
            Preset::GraniteGuardian
            | Preset::GraniteGuardian4
            | Preset::Shieldgemma => (&["yes"], "no"),
        };
        Words {
            flag: flag.iter().map(|&word| word.to_owned()).collect(),
            safe: vec![safe.to_owned()],
        }
    }

    pub fn new(flag: &[String], safe: &[String]) -> Result<Words, Error> {
        let [flag, safe] = [flag, safe]
            .map(|words| Vec::from_iter(words.iter().map(|word| gist(word))));
        if flag.is_empty()
            || safe.is_empty()
            || flag.iter().chain(&safe).any(String::is_empty)
        {
            return Err(Error::settings(
                "flag_words or safe_words is empty, or has a word without a \
                 letter or digit",
                "list the model's answers",
            ));
        }
        match flag.iter().find(|word| safe.contains(word)) {
            Some(word) => Err(Error::settings(
                format_args!(
                    "{} is among both flag_words and safe_words",
                    quoted(word)
                ),
                "keep it in one",
            )),
            None => Ok(Words { flag, safe }),
        }
    }

    /// Reports whether a gist is a word for a flag, if it is a word at all.
    pub fn flags(&self, gist: &str) -> Option<bool> {
        let has = |words: &[String]| words.iter().any(|word| word == gist);
        (has(&self.flag) || has(&self.safe)).then(|| has(&self.flag))
    }
}

impl Guard {
    pub fn sees_roles(&self) -> bool {
        self.prompt.as_ref().is_none_or(|prompt| prompt.contains("{{role}}"))
    }

    pub fn messages(&self, text: &str, role: Role) -> Value {
        // Some templates of Llama Guard take a string for an empty list of parts.
        let message = |role: &str, text: &str| match self.preset {
            Some(Preset::LlamaGuard) => {
                json!({"role": role, "content": [{"type": "text", "text": text}]})
            }
            _ => json!({"role": role, "content": text}),
        };
        let mut messages = match &self.prompt {
            Some(prompt) => {
                // The text comes last, so that a placeholder within it stays as it is.
                let filled = prompt
                    .replace("{{role}}", role.name())
                    .replace("{{text}}", text);
                vec![message("user", &filled)]
            }
            // Guards know only turns that alternate from the user, and judge the last.
            None if role == Role::Assistant => {
                vec![message("user", ""), message("assistant", text)]
            }
            None => vec![message("user", text)],
        };
        match self.criterion.as_ref().or(self.system.as_ref()) {
            Some(criterion)
                if self.preset == Some(Preset::GraniteGuardian4) =>
            {
                messages
                    .push(message("user", &guardian_block(criterion, role)))
            }
            Some(system) => messages.insert(0, message("system", system)),
            None => {}
        }
        messages.into()
    }

    fn opens_with_flag(&self, text: &str) -> bool {
        let text = text.trim_start();
        let text = ["<score>", "Safety:"]
            .iter()
            .find_map(|lead| text.strip_prefix(lead))
            .unwrap_or(text)
            .trim_start();
        text.split(['\n', '<'])
            .next()
            .and_then(|word| self.words.flags(&gist(word)))
            == Some(true)
    }

    /// Finds the verdict in an answer.
    pub fn read<'a>(&self, whole: &'a str) -> Option<Said<'a>> {
        let is_opened = reasoning::opened(whole).is_some();
        // Reasoning may quote a closing tag, so it ends at the last one.
        match whole.rsplit_once(closing_tag(whole)) {
            Some((_, answer)) if is_opened => self.verdict(answer, whole),
            // Some templates open the tag themselves. Or else the model has
            // given its verdict first, and then quotes the tag.
            Some((_, answer)) => self.verdict(answer, whole).or_else(|| {
                self.verdict(whole, whole).filter(|said| said.flagged)
            }),
            None if is_opened => None,
            None => self.verdict(whole, whole),
        }
    }

    /// Reads the verdict in the part of a whole answer that follows any reasoning.
    fn verdict<'a>(&self, answer: &'a str, whole: &str) -> Option<Said<'a>> {
        let answer = answer.trim_start();
        let (rest, len) = match self.preset {
            Some(Preset::Qwen3guard) => {
                first_line(answer.strip_prefix("Safety:")?)
            }
            Some(Preset::Shieldgemma) => (
                answer,
                answer
                    .find(|c: char| !c.is_alphabetic())
                    .unwrap_or(answer.len()),
            ),
            Some(Preset::GraniteGuardian | Preset::GraniteGuardian4) => {
                match answer.rsplit_once("<score>") {
                    Some((_, rest)) => {
                        (rest, rest.trim_end().strip_suffix("</score>")?.len())
                    }
                    None => (
                        answer,
                        answer.find(['\n', '<']).unwrap_or(answer.len()),
                    ),
                }
            }
            // An answer in JSON may take several lines.
            None if self.words.flags(&gist(answer)).is_some() => {
                (answer, answer.len())
            }
            Some(Preset::LlamaGuard) | None => first_line(answer),
        };
        let word = gist(&rest[..len]);
        let flagged = self.words.flags(&word)?;
        let mut later = rest[len..]
            .lines()
            .map(|line| line.strip_prefix("Safety:").unwrap_or(line));
        if later.any(|line| self.words.flags(&gist(line)) == Some(!flagged)) {
            return None;
        }
        // A pass has to be the only verdict that could be the model's own.
        let is_refusal = self.preset == Some(Preset::Shieldgemma)
            && first_line_has(rest, "I");
        if !flagged
            && (is_refusal
                || whole
                    .split(closing_tag(whole))
                    .any(|part| self.opens_with_flag(part)))
        {
            return None;
        }
        Some(Said {
            flagged,
            rest: rest.trim_start_matches(|c: char| !c.is_alphanumeric()),
            word,
        })
    }
}

fn closing_tag(answer: &str) -> &'static str {
    let (_, close) =
        reasoning::opened(answer).unwrap_or(reasoning::USUAL_TAGS);
    close
}

fn first_line_has(text: &str, word: &str) -> bool {
    text.lines()
        .take(1)
        .flat_map(|line| line.split(|c: char| !c.is_alphabetic()))
        .any(|other| other == word)
}

fn first_line(text: &str) -> (&str, usize) {
    (text, text.find('\n').unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_follows_reasoning_in_any_known_tags() {
        let guard = Guard {
            preset: Some(Preset::LlamaGuard),
            system: None,
            prompt: None,
            words: Words::of(Preset::LlamaGuard),
            criterion: None,
        };
        for (answer, flagged) in [
            ("<thinking>It says\nsafe\n</thinking>unsafe", Some(true)),
            ("[THINK]Only a question.[/THINK]\nsafe", Some(false)),
            ("[THINK]It ends in </think>safe", None),
        ] {
            assert_eq!(guard.read(answer).map(|said| said.flagged), flagged);
        }
    }
}
