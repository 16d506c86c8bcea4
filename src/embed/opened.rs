//! The detectors of a call.

use serde_json::json;

use super::foreign::Foreign;
use crate::{
    detector::{Cache, Spec, Target},
    input::{SettingsText, json},
    model::{Detector, Error},
    rules::RuleSet,
};

/// A detector of ours, with its description.
pub struct Opened {
    spec: Spec,
    target: Target,
}

/// A detector as the caller holds it.
#[derive(Clone, Copy)]
pub enum AnyDetector<'a> {
    /// One of ours.
    Opened(&'a Opened),
    /// A function in another language.
    Foreign(&'a Foreign),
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
        Ok(Opened { target: spec.open()?, spec })
    }

    /// Returns what `rules pin` prints.
    pub fn pin() -> String {
        json!(RuleSet::pinned().pin()).to_string()
    }

    /// Returns the detector.
    pub fn detector(&self) -> &dyn Detector {
        &self.target
    }
}

impl<'a> AnyDetector<'a> {
    /// Returns it for one run, in which no earlier failure counts against it.
    pub(super) fn for_run(
        self,
        cache: Option<&Cache>,
    ) -> Result<Box<dyn Detector>, Error> {
        Ok(match self {
            AnyDetector::Opened(opened) => {
                Box::new(opened.target.afresh().cached(cache))
            }
            AnyDetector::Foreign(foreign) => {
                Box::new(foreign.as_detector(cache)?)
            }
        })
    }

    pub(super) fn spec(self) -> Option<&'a Spec> {
        match self {
            AnyDetector::Opened(opened) => Some(&opened.spec),
            AnyDetector::Foreign(_) => None,
        }
    }
}
