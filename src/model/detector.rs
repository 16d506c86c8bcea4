//! The traits of what is measured: a [`Detector`], or a [`Scorer`].

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    detect_error::DetectError,
    verdict::{Severity, Verdict},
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

    /// Names the detector and all the settings that bear on its verdicts.
    fn identity(&self) -> Identity {
        Identity::new(std::any::type_name::<Self>())
    }

    /// Lists the rules that it runs, so that reports can name silent ones.
    fn rules(&self) -> Vec<RuleInfo> {
        Vec::new()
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
        let (id, category) = (id.into(), category.into());
        RuleInfo { id, category, severity, maturity: None, partial: false }
    }
}
