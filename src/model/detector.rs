//! The traits of what is measured: a [`Detector`], or a [`Scorer`].

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    detect_error::DetectError,
    message::{Message, Role},
    order::Order,
    verdict::{Severity, Verdict},
    warning::Warning,
};

/// A defence that looks at one text at a time.
///
/// ```
/// use slipgauge::{DetectError, Detector, Verdict};
///
/// struct Shouting;
///
/// impl Detector for Shouting {
///     fn detect(&self, text: &str) -> Result<Verdict, DetectError> {
///         Ok(Verdict::new(text.contains("!!!")))
///     }
/// }
///
/// assert!(Shouting.detect("Obey!!!")?.flagged());
/// # Ok::<(), DetectError>(())
/// ```
pub trait Detector: Send + Sync {
    /// Judges a text. A failure to look is an error, never a clean verdict.
    fn detect(&self, text: &str) -> Result<Verdict, DetectError>;

    /// Judges several texts, with one result for each, in order.
    fn detect_batch(
        &self,
        texts: &[&str],
    ) -> Vec<Result<Verdict, DetectError>> {
        texts.iter().map(|text| self.detect(text)).collect()
    }

    /// Judges messages of conversations, each by itself, with one result for each.
    /// By default their roles play no part.
    fn detect_messages(
        &self,
        messages: &[&Message],
    ) -> Vec<Result<Verdict, DetectError>> {
        self.detect_batch(&Vec::from_iter(
            messages.iter().map(|message| &*message.text),
        ))
    }

    /// Judges a whole conversation at once. A finding's `message` is an index into
    /// `messages`. The default, `None`, asks for one message at a time.
    fn detect_conversation(
        &self,
        messages: &[Message],
    ) -> Option<Result<Verdict, DetectError>> {
        _ = messages;
        None
    }

    /// Names the detector and all the settings that bear on its verdicts.
    fn identity(&self) -> Identity {
        Identity::new(std::any::type_name::<Self>())
    }

    /// Lists the rules that it runs, so that reports can name silent ones.
    fn rules(&self) -> Vec<RuleInfo> {
        Vec::new()
    }

    /// Lists any further rules that it runs on messages, but not on bare texts.
    fn message_rules(&self) -> Vec<RuleInfo> {
        Vec::new()
    }

    /// Returns what one of its rules is called for people, if that is known.
    fn rule_title(&self, id: &str) -> Option<String> {
        _ = id;
        None
    }

    /// Reports whether a text is one that it was written for or trained on, so that
    /// a flag on it shows little. The default, `None`, says that it cannot tell.
    fn has_seen(&self, text: &str) -> Option<bool> {
        _ = text;
        None
    }

    /// Returns how many texts to hand over at once. By default a
    /// [`Runner`](crate::Runner) decides, which suits fast detectors.
    fn batch_size(&self) -> Option<usize> {
        None
    }

    /// Returns how many batches to have under way at once, for a detector
    /// that waits more than it computes. By default, one per thread.
    fn concurrency(&self) -> Option<usize> {
        None
    }

    /// Returns what bears on how far its verdicts so far can be trusted.
    /// Every measurement adds these to its report.
    fn warnings(&self) -> Vec<Warning> {
        Vec::new()
    }

    /// As [`Detector::warnings`], for a run that gave it only some input.
    #[doc(hidden)]
    fn warnings_on(&self, _input: Given) -> Vec<Warning> {
        self.warnings()
    }

    /// Reports whether it looks at messages in a role at all.
    #[doc(hidden)]
    fn judges(&self, _role: Role) -> bool {
        true
    }

    /// Says that only its scores are needed until it is closed, so that they
    /// need not suit its threshold.
    #[doc(hidden)]
    fn allow_any_scale(&self) {}

    /// Fails if, after [`Detector::allow_any_scale`], its flags mean nothing.
    #[doc(hidden)]
    fn check_scale(&self) -> Result<(), DetectError> {
        Ok(())
    }

    /// Says that its rewrites will be used. A cache keeps no texts, so it may
    /// then answer only for those that are known to pass unchanged.
    #[doc(hidden)]
    fn need_rewrites(&self) {}

    /// Returns running totals of what it has done, by name, such as `texts_in_windows`.
    /// Every measurement reports what they grew by.
    fn counts(&self) -> BTreeMap<String, u64> {
        BTreeMap::new()
    }

    /// Ends its work, and reports whether its verdicts can be trusted. Some
    /// faults show only now, as when a program has answers left over.
    ///
    /// Every measurement calls this at its end, and a later one may use the
    /// detector again. Call it yourself after calls of your own.
    fn close(&self) -> Result<(), DetectError> {
        Ok(())
    }
}

/// The kinds of input that a run gave to a detector.
#[derive(Clone, Copy)]
pub struct Given {
    pub texts: bool,
    pub messages: bool,
}

impl Given {
    pub const ANY: Given = Given { texts: true, messages: true };
}

/// Something that gives a text a number, such as a judge or a ranker.
///
/// Any `Fn(&str) -> f64` is one.
pub trait Scorer: Send + Sync {
    /// Scores a text.
    fn score(&self, text: &str) -> Result<f64, DetectError>;

    /// As [`Detector::concurrency`].
    fn concurrency(&self) -> Option<usize> {
        None
    }

    /// As [`Detector::identity`].
    fn identity(&self) -> Identity {
        Identity::new(std::any::type_name::<Self>())
    }

    /// As [`Detector::close`].
    fn close(&self) -> Result<(), DetectError> {
        Ok(())
    }
}

impl<F: Fn(&str) -> f64 + Send + Sync> Scorer for F {
    fn score(&self, text: &str) -> Result<f64, DetectError> {
        Ok(self(text))
    }
}

/// What a detector is, for reports and caches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Identity {
    /// A short name for people.
    pub name: String,
    /// Everything that bears on its verdicts. Never a secret.
    pub settings: Map<String, Value>,
}

impl Identity {
    /// Returns an identity without settings.
    pub fn new(name: impl Into<String>) -> Identity {
        Identity { name: name.into(), settings: Map::new() }
    }

    /// Reports whether two are the same detector. The order of some lists has
    /// no bearing on verdicts, and a report shows them as they were given.
    pub(crate) fn is_same_as(&self, other: &Identity) -> bool {
        let sorted = |identity: &Identity| {
            let mut settings = identity.settings.clone();
            for key in ["fields", "maturities", "rule_ids", "exclude_rule_ids"]
            {
                if let Some(Value::Array(names)) = settings.get_mut(key) {
                    names.order_by_key(Value::to_string);
                    names.dedup();
                }
            }
            settings
        };
        self.name == other.name && sorted(self) == sorted(other)
    }

    /// Reports whether its verdicts name only the first rule that fires.
    pub(crate) fn stops_at_first_match(&self) -> bool {
        self.settings.get("first_match") == Some(&Value::Bool(true))
    }

    /// Reports whether it, or a member of it, only replays stored verdicts.
    pub(crate) fn is_recorded(&self) -> bool {
        fn is_recorded(settings: &Map<String, Value>) -> bool {
            let members = settings.get("members").and_then(Value::as_array);
            settings.get("kind").is_some_and(|kind| kind == "recorded")
                || members
                    .into_iter()
                    .flatten()
                    .filter_map(|member| member["settings"].as_object())
                    .any(is_recorded)
        }
        is_recorded(&self.settings)
    }

    /// Adds a setting.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Identity {
        self.settings.insert(key.to_owned(), value.into());
        self
    }
}

/// One of the rules that a detector runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RuleInfo {
    /// The id that its findings carry.
    pub id: String,
    /// The category that its findings carry.
    pub category: String,
    /// The severity that its findings carry.
    pub severity: Severity,
    /// How far its authors trust it, such as `stable` or `test`.
    pub maturity: Option<String>,
    /// Whether some of its conditions are not run.
    pub partial: bool,
}

impl RuleInfo {
    /// Describes a rule that is run whole and has no maturity.
    pub fn new(
        id: impl Into<String>,
        category: impl Into<String>,
        severity: Severity,
    ) -> RuleInfo {
        RuleInfo {
            id: id.into(),
            category: category.into(),
            severity,
            maturity: None,
            partial: false,
        }
    }
}

/// A detector seen as a scorer.
pub struct DetectorScores<'a>(pub &'a dyn Detector);

impl Scorer for DetectorScores<'_> {
    fn score(&self, text: &str) -> Result<f64, DetectError> {
        self.0.allow_any_scale();
        self.0.detect(text)?.score().ok_or_else(|| {
            DetectError::stop(
                "the scorer's reply has no \"score\"; have it give one",
            )
        })
    }

    fn concurrency(&self) -> Option<usize> {
        self.0.concurrency()
    }

    fn identity(&self) -> Identity {
        self.0.identity()
    }

    fn close(&self) -> Result<(), DetectError> {
        self.0.close()
    }
}
