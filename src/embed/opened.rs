//! The detectors of a call.

use serde_json::json;

use crate::{
    detector::{Cache, Spec, Target},
    input::{SettingsText, json},
    model::{Detector, Error, Identity},
    rules::RuleSet,
};

/// A detector, of ours or in another language.
pub struct Opened {
    /// `None` for one in another language.
    pub(super) spec: Option<Spec>,
    pub(super) target: Target,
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
        Ok(Opened { target: spec.open()?, spec: Some(spec) })
    }

    /// Returns what `rules pin` prints.
    pub fn pin() -> String {
        json!(RuleSet::pinned().pin()).to_string()
    }

    /// Returns the detector.
    pub fn detector(&self) -> &dyn Detector {
        &self.target
    }

    /// Returns it for one run, in which no earlier failure counts against it.
    pub(super) fn for_run(
        &self,
        cache: Option<&Cache>,
    ) -> Result<Target, Error> {
        // A hash of foreign code cannot see a model's weights, so only its
        // owner can say when its replies have gone stale.
        if cache.is_some() && self.spec.is_none() {
            let Identity { name, settings } = self.target.identity();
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
        Ok(self.target.afresh().cached(cache))
    }
}
