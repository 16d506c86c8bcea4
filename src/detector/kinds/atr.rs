//! The built-in detector: `kind = "atr"`.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use clap::Args;
use serde::{Deserialize, Serialize};
use toml::Table;

use crate::{
    detector::{
        backend::Backend,
        kind::Kind,
        query::{Query, Scope},
        remote_keys::RemoteKeys,
        reply::Reply,
        target::{Target, TargetSettings},
        writing::{Tuning, path_from, to_table},
    },
    input::{SettingsTable, flag_values, flag_values::trimmed},
    model::{
        DetectError, Detector, Error, Identity, Severity,
        setting::{CONDITION_TIMEOUT, TOTAL_TIMEOUT},
    },
    remote::{failure::Failure, settings::seconds},
    rules::{Event, RuleDetector, RuleSet, Settings, both_fields_and_event},
};

// The keys of a detector file, which are the rule flags too. A doc comment
// here would become the help of each command.
#[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[command(next_help_heading = "Rules")]
#[serde(deny_unknown_fields)]
pub struct RuleKeys {
    /// A digest, a JSON list of rules, or a file or folder of ATR YAML
    /// [default: the pinned rules]
    #[arg(long, value_name = "PATH")]
    pub rules: Option<PathBuf>,
    /// Run the conditions written for these fields [default:
    /// user_input,content]
    #[arg(long, value_name = "FIELD,...")]
    #[arg(value_delimiter = ',', value_parser = trimmed)]
    pub fields: Option<Vec<String>>,
    /// Run the rules as ATR's own engine does on this event [default: for a
    /// message, by its role]
    #[arg(long = "as", value_name = "EVENT")]
    #[serde(rename = "as")]
    pub event: Option<Event>,
    /// informational, low, medium, high or critical [default: medium; with
    /// --as, informational]
    #[arg(long, value_name = "SEVERITY")]
    pub min_severity: Option<Severity>,
    /// Run only rules of these maturities, such as stable
    #[arg(long = "maturity", value_name = "NAME,...")]
    #[arg(value_delimiter = ',', value_parser = trimmed)]
    pub maturities: Option<Vec<String>>,
    /// Run only these rules
    #[arg(long = "rule", value_name = "ID,...")]
    #[arg(value_delimiter = ',', value_parser = trimmed)]
    pub rule_ids: Option<Vec<String>>,
    /// Do not run these rules
    #[arg(long = "exclude-rule", value_name = "ID,...")]
    #[arg(value_delimiter = ',', value_parser = trimmed)]
    pub exclude_rule_ids: Option<Vec<String>>,
    /// Stop at the first rule that fires
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub first_match: Option<bool>,
    /// Also match the text in NFKC, without invisible characters and
    /// look-alikes
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub normalize: Option<bool>,
    /// CPU time for one condition, per 64 KiB of a longer text [default: 0.05]
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    #[arg(value_parser = flag_values::seconds)]
    pub condition_timeout: Option<f64>,
    /// CPU time for one text [default: 5]
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    #[arg(value_parser = flag_values::seconds)]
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

    /// ATR's own engine has no floor, and so neither has `--as` unless one is given.
    fn min_severity(&self) -> Severity {
        match (self.min_severity, self.event) {
            (Some(floor), _) => floor,
            (None, Some(_)) => Severity::Informational,
            (None, None) => Settings::default().min_severity,
        }
    }

    pub fn settings(&self) -> Result<Settings, Error> {
        if self.fields.is_some() && self.event.is_some() {
            return Err(both_fields_and_event());
        }
        let keys = self.clone();
        let usual = Settings::default();
        Ok(Settings {
            fields: keys.fields.unwrap_or(usual.fields),
            event: keys.event,
            min_severity: self.min_severity(),
            maturities: keys.maturities.unwrap_or_default(),
            rule_ids: keys.rule_ids.unwrap_or_default(),
            exclude_rule_ids: keys.exclude_rule_ids.unwrap_or_default(),
            first_match: keys.first_match.unwrap_or_default(),
            normalize: keys.normalize.unwrap_or_default(),
            condition_timeout: seconds(
                CONDITION_TIMEOUT,
                keys.condition_timeout,
                usual.condition_timeout,
            )?,
            total_timeout: seconds(
                TOTAL_TIMEOUT,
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

    /// As [`RuleKeys::detector`], but its rules may be for messages alone.
    pub fn detector_for_any_input(&self) -> Result<RuleDetector, Error> {
        let settings = self.settings()?;
        RuleDetector::for_any_input(
            self.rule_set()?,
            settings,
            self.fields.is_some(),
        )
    }
}

impl Kind for RuleKeys {
    fn open(&self, _: &RemoteKeys) -> Result<Target, Error> {
        let detector = self.detector_for_any_input()?;
        Ok(Target::new(Arc::new(detector), TargetSettings::default()))
    }

    fn to_table(
        &self,
        folder: &Path,
        tuning: &Tuning,
    ) -> Result<Table, Error> {
        let mut keys = self.clone();
        if let Some(path) = &self.rules {
            keys.rules = Some(path_from(folder, path)?);
        }
        keys.exclude_rule_ids
            .get_or_insert_default()
            .extend_from_slice(tuning.excluded);
        // The defaults that decide which rules run are written down too.
        let usual = Settings::default();
        // Named fields would switch routing off.
        if keys.event.is_none() && !tuning.has_messages {
            keys.fields.get_or_insert(usual.fields);
        }
        keys.min_severity = Some(self.min_severity());
        to_table(&keys)
    }

    fn sources(&self) -> Vec<PathBuf> {
        Vec::from_iter(self.rules.clone())
    }

    fn is_named_after_file(&self) -> bool {
        true
    }
}

fn failure(err: DetectError) -> Failure {
    if err.is_fatal() { Failure::fatal(err) } else { Failure::wrong(err) }
}

impl Backend for RuleDetector {
    fn ask(&self, queries: &[Query]) -> Vec<Result<Reply, Failure>> {
        let detect = |query: &Query| match query {
            Query::Message(message) => self.detect_message(message),
            _ => self.detect(query.text()),
        };
        queries
            .iter()
            .map(|query| detect(query).map(Reply::from).map_err(failure))
            .collect()
    }

    fn scope(&self) -> Scope {
        if self.are_fields_chosen { Scope::Text } else { Scope::Message }
    }

    fn identity(&self) -> Identity {
        Detector::identity(self)
    }

    fn batch_size(&self) -> Option<usize> {
        None
    }

    fn as_rules(&self) -> Option<&RuleDetector> {
        Some(self)
    }
}
