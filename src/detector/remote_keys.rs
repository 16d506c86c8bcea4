//! The keys that commands and services have in common.

use std::{sync::Arc, time::Duration};

use serde::Serialize;
use toml::Table;

use super::{
    backend::Backend,
    decision::{Decision, FlagBy},
    query::Scope,
    reply::Labels,
    target::{Target, TargetSettings},
    writing::{Tuning, to_table},
};
use crate::{
    input::SettingsTable,
    model::{Error, setting::TIMEOUT},
    remote::settings::{MAX_REPLY_BYTES, check_concurrency, seconds},
};

const USUAL_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Default, Serialize)]
pub struct RemoteKeys {
    /// Any text. Changing it makes the cache treat the detector as new.
    version: Option<String>,
    scope: Option<Scope>,
    pub threshold: Option<f64>,
    flag_by: Option<FlagBy>,
    exclude_rule_ids: Option<Vec<String>>,
    positive_labels: Option<Vec<String>>,
    negative_labels: Option<Vec<String>>,
    pub timeout: Option<f64>,
    pub concurrency: Option<usize>,
    max_reply_bytes: Option<usize>,
}

impl RemoteKeys {
    pub fn take_from(table: &mut SettingsTable) -> Result<RemoteKeys, Error> {
        Ok(RemoteKeys {
            version: table.take("version")?,
            scope: table.take("scope")?,
            threshold: table.take("threshold")?,
            flag_by: table.take("flag_by")?,
            exclude_rule_ids: table.take("exclude_rule_ids")?,
            positive_labels: table.take("positive_labels")?,
            negative_labels: table.take("negative_labels")?,
            timeout: table.take("timeout")?,
            concurrency: table.take("concurrency")?,
            max_reply_bytes: table.take("max_reply_bytes")?,
        })
    }

    /// Sets a threshold that decides, whatever the file says of `flag_by`.
    pub fn set_threshold(&mut self, threshold: f64) {
        self.threshold = Some(threshold);
        self.flag_by.take_if(|flag_by| *flag_by == FlagBy::Reply);
    }

    /// Returns these keys for a kind in which a threshold needs a score in
    /// every reply.
    pub fn obeying_threshold(&self) -> RemoteKeys {
        RemoteKeys {
            flag_by: self.flag_by.or(self.threshold.map(|_| FlagBy::Score)),
            ..self.clone()
        }
    }

    /// Refuses `scope = "conversation"`, for a kind that judges texts.
    pub fn refuse_conversations(&self) -> Result<(), Error> {
        if self.scope() == Scope::Conversation {
            return Err(Error::settings(
                "this detector judges one message at a time",
                "leave scope out",
            ));
        }
        Ok(())
    }

    pub fn scope(&self) -> Scope {
        self.scope.unwrap_or_default()
    }

    pub fn labels(&self) -> Labels {
        Labels {
            positive: self.positive_labels.clone().unwrap_or_default(),
            negative: self.negative_labels.clone().unwrap_or_default(),
        }
    }

    pub fn timeout(&self) -> Result<Duration, Error> {
        seconds(TIMEOUT, self.timeout, USUAL_TIMEOUT)
    }

    pub fn max_reply_bytes(&self) -> usize {
        self.max_reply_bytes.unwrap_or(MAX_REPLY_BYTES).min(u32::MAX as usize)
    }

    /// Makes a detector of a backend, with the kind's usual concurrency unless
    /// these keys set another.
    pub fn target(
        &self,
        backend: impl Backend + 'static,
        usual_concurrency: Option<usize>,
    ) -> Result<Target, Error> {
        if !self.threshold.is_none_or(f64::is_finite) {
            return Err(Error::settings(
                "the threshold is not a number",
                "give one such as 0.5",
            ));
        }
        let concurrency = self.concurrency.or(usual_concurrency);
        check_concurrency(concurrency)?;
        let mut decision = Decision::new(
            self.threshold,
            self.exclude_rule_ids.clone().unwrap_or_default(),
        );
        decision.flag_by = self.flag_by;
        let settings = TargetSettings {
            version: self.version.clone(),
            decision: Some(decision),
            concurrency,
        };
        Ok(Target::new(Arc::new(backend), settings))
    }

    pub fn to_table(&self, tuning: &Tuning) -> Result<Table, Error> {
        let mut keys = self.clone();
        if tuning.threshold.is_some() {
            keys.threshold = tuning.threshold;
            keys.flag_by = Some(FlagBy::Score);
        }
        keys.exclude_rule_ids
            .get_or_insert_default()
            .extend_from_slice(tuning.excluded);
        to_table(&keys)
    }
}
