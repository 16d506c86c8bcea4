//! The built-in detector: `kind = "atr"`.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use toml::Table;

use crate::{
    detector::{
        backend::Backend,
        kind::Kind,
        reply::Reply,
        target::{Target, TargetSettings},
        writing::{path_from, to_table},
    },
    input::SettingsTable,
    model::{Detector, Error, Identity, RuleInfo, Severity, Warning},
    remote::{failure::Failure, settings::seconds},
    rules::{RuleDetector, RuleSet, Settings},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleKeys {
    pub rules: Option<PathBuf>,
    pub fields: Option<Vec<String>>,
    pub min_severity: Option<Severity>,
    pub maturities: Option<Vec<String>>,
    pub rule_ids: Option<Vec<String>>,
    pub exclude_rule_ids: Option<Vec<String>>,
    pub first_match: Option<bool>,
    pub normalize: Option<bool>,
    pub condition_timeout: Option<f64>,
    pub total_timeout: Option<f64>,
}

pub fn read(table: SettingsTable) -> Result<Box<dyn Kind>, Error> {
    let mut keys: RuleKeys = table.rest()?;
    keys.rules = keys.rules.map(|path| table.resolve(&path));
    Ok(Box::new(keys))
}

impl RuleKeys {
    pub const KIND: &str = "atr";

    pub fn rule_set(&self) -> Result<RuleSet, Error> {
        match &self.rules {
            Some(path) => RuleSet::load(path),
            None => Ok(RuleSet::pinned()),
        }
    }

    pub fn settings(&self) -> Result<Settings, Error> {
        let keys = self.clone();
        let usual = Settings::default();
        Ok(Settings {
            fields: keys.fields.unwrap_or(usual.fields),
            min_severity: keys.min_severity.unwrap_or(usual.min_severity),
            maturities: keys.maturities.unwrap_or_default(),
            rule_ids: keys.rule_ids.unwrap_or_default(),
            exclude_rule_ids: keys.exclude_rule_ids.unwrap_or_default(),
            first_match: keys.first_match.unwrap_or_default(),
            normalize: keys.normalize.unwrap_or_default(),
            condition_timeout: seconds(
                "--condition-timeout",
                keys.condition_timeout,
                usual.condition_timeout,
            )?,
            total_timeout: seconds(
                "--total-timeout",
                keys.total_timeout,
                usual.total_timeout,
            )?,
        })
    }

    pub fn detector(&self) -> Result<RuleDetector, Error> {
        let settings = self.settings()?;
        let mut detector = RuleDetector::new(self.rule_set()?, settings)?;
        detector.are_fields_chosen = self.fields.is_some();
        Ok(detector)
    }
}

impl Kind for RuleKeys {
    fn open(&self) -> Result<Target, Error> {
        Ok(Target::new(Arc::new(self.detector()?), TargetSettings::default()))
    }

    fn to_table(
        &self,
        folder: &Path,
        excluded: &[String],
    ) -> Result<Table, Error> {
        let mut keys = self.clone();
        if let Some(path) = &self.rules {
            keys.rules = Some(path_from(folder, path)?);
        }
        keys.exclude_rule_ids
            .get_or_insert_default()
            .extend_from_slice(excluded);
        // The defaults that decide which rules run are written down too.
        let usual = Settings::default();
        keys.fields.get_or_insert(usual.fields);
        keys.min_severity.get_or_insert(usual.min_severity);
        to_table(&keys)
    }

    fn sources(&self) -> Vec<PathBuf> {
        Vec::from_iter(self.rules.clone())
    }

    fn is_named_after_file(&self) -> bool {
        true
    }
}

impl Backend for RuleDetector {
    fn ask(&self, texts: &[&str]) -> Vec<Result<Reply, Failure>> {
        texts
            .iter()
            .map(|text| {
                self.detect(text).map(Reply::from).map_err(Failure::wrong)
            })
            .collect()
    }

    fn identity(&self) -> Identity {
        Detector::identity(self)
    }

    fn batch_size(&self) -> Option<usize> {
        None
    }

    fn warnings(&self) -> Vec<Warning> {
        Detector::warnings(self)
    }

    fn is_built_in(&self) -> bool {
        true
    }

    fn rules(&self) -> Vec<RuleInfo> {
        Detector::rules(self)
    }
}
