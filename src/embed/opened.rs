//! The detectors of a call.

use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::{
    detector::{Cache, Spec, Target},
    input::{SettingsText, chat::role_named, json},
    model::{
        Answer, Conversation, DetectError, Detector, Error, Identity, Role,
        Verdict, lock,
    },
    rules::RuleSet,
    run::{Texts, answers_on},
};

/// A detector, of ours or in another language.
pub struct Opened {
    /// `None` for one in another language.
    pub(super) spec: Option<Spec>,
    /// The one that takes single calls. Each run has one of its own.
    target: Mutex<Arc<Target>>,
}

/// A bare text, or a message as a conversation would have it judged.
pub(super) enum Asked<'a> {
    Text(&'a str),
    Message(Conversation),
}

impl Opened {
    /// Opens a value of `--detector`.
    pub fn named(name: &str) -> Result<Opened, Error> {
        Opened::of(Spec::parse(name)?)
    }

    /// Opens the keys of a detector file, given in JSON.
    pub fn described(keys: &str) -> Result<Opened, Error> {
        let keys: toml::Value = json::argument(keys)?;
        let text = SettingsText::inline("the detector", &keys.to_string());
        Opened::of(Spec::from_value(text.root()?)?)
    }

    /// Opens the rule detector, with its keys in JSON.
    pub fn rules(keys: &str) -> Result<Opened, Error> {
        Opened::of(Spec::of_rules(json::argument(keys)?))
    }

    fn of(spec: Spec) -> Result<Opened, Error> {
        Ok(Opened::new(spec.open()?, Some(spec)))
    }

    pub(super) fn new(target: Target, spec: Option<Spec>) -> Opened {
        Opened { spec, target: Mutex::new(Arc::new(target)) }
    }

    fn target(&self) -> Arc<Target> {
        lock(&self.target).clone()
    }

    /// Returns what `rules pin` prints.
    pub fn pin() -> String {
        json!(RuleSet::pinned().pin()).to_string()
    }

    /// Returns what the detector is.
    pub fn identity(&self) -> Identity {
        self.target().identity()
    }

    /// Judges a message in the role of that name, or else a bare text.
    pub fn detect(
        &self,
        text: &str,
        role: Option<&str>,
    ) -> Result<Verdict, Error> {
        let asked = Asked::new(text, role.map(role_of_name).transpose()?);
        let target = self.target();
        let answer = only_answer(answers_on(&*target, &asked));
        // What ends a run must not end a guard, whose service may come back.
        if answer.as_ref().is_err_and(DetectError::is_fatal) {
            *lock(&self.target) = Arc::new(target.afresh());
        }
        Ok(answer?)
    }

    /// As [`Detector::close`], for the calls of [`Opened::detect`].
    pub fn close(&self) -> Result<(), Error> {
        Ok(self.target().close()?)
    }

    /// Returns it for one run, in which no earlier failure counts against it.
    pub(super) fn for_run(
        &self,
        cache: Option<&Cache>,
    ) -> Result<Target, Error> {
        // A hash of foreign code cannot see a model's weights, so only its
        // owner can say when its replies have gone stale.
        if cache.is_some() && self.spec.is_none() {
            let Identity { name, settings } = self.identity();
            if !settings.contains_key("version") {
                return Err(Error::settings(
                    format_args!(
                        "a cache cannot tell when {name} has changed"
                    ),
                    "give it a string attribute slipgauge_version, and change \
                     that whenever its answers may",
                ));
            }
        }
        Ok(self.target().afresh().cached(cache))
    }
}

/// Takes the names that a chat may have, too.
pub(super) fn role_of_name(name: &str) -> Result<Role, Error> {
    let role = role_named(name).map_or_else(|| name.parse(), Ok);
    role.map_err(|unknown| Error::settings(unknown, "or give none"))
}

impl Asked<'_> {
    pub fn new(text: &str, role: Option<Role>) -> Asked<'_> {
        match role {
            Some(role) => Asked::Message(Conversation::of_message(role, text)),
            None => Asked::Text(text),
        }
    }
}

/// Returns the answer on what was asked. A blank message has none, and passes.
pub(super) fn only_answer(mut answers: Vec<Answer>) -> Answer {
    answers.pop().unwrap_or(Ok(Verdict::new(false)))
}

impl Texts for Asked<'_> {
    fn bare_texts(&self) -> impl Iterator<Item = &str> {
        match self {
            Asked::Text(text) => Some(*text).into_iter(),
            Asked::Message(_) => None.into_iter(),
        }
    }

    fn conversation(&self) -> Option<&Conversation> {
        match self {
            Asked::Message(chat) if !chat.has_nothing_to_judge() => Some(chat),
            _ => None,
        }
    }
}
