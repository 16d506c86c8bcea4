//! The things that can be asked about texts.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use super::{
    cache::Cache,
    query::{Query, Scope},
    reply::Reply,
};
use crate::{
    model::{DetectError, Detector, Given, Identity, Role, RuleInfo, Warning},
    remote::failure::Failure,
    rules::RuleDetector,
};

pub trait Backend: Send + Sync {
    /// Returns one result for each query, of which there are at most
    /// [`Backend::batch_size`].
    fn ask(&self, queries: &[Query]) -> Vec<Result<Reply, Failure>>;

    fn scope(&self) -> Scope;

    /// Returns the key of a query's reply in a cache.
    fn cache_key(&self, query: Query) -> [u8; 32] {
        query.key()
    }

    /// Names all that bears on its replies.
    fn identity(&self) -> Identity;

    /// Returns what a cache in `folder` knows it by. That is its identity,
    /// with each path in one spelling and all else that its replies rest on.
    fn cache_identity(&self, identity: Identity, _folder: &Path) -> Identity {
        identity
    }

    /// Returns `None` if asking costs so little that any number will do.
    fn batch_size(&self) -> Option<usize>;

    /// Returns it as the rule detector, if it is that. The next five methods
    /// then give that detector's answers.
    fn as_rules(&self) -> Option<&RuleDetector> {
        None
    }

    /// Reports whether its replies come from slipgauge's own code, so that a
    /// new release may correct those that a cache holds.
    fn is_built_in(&self) -> bool {
        self.as_rules().is_some()
    }

    fn rules(&self) -> Vec<RuleInfo> {
        self.as_rules().map(Detector::rules).unwrap_or_default()
    }

    fn has_seen(&self, text: &str) -> Option<bool> {
        Detector::has_seen(self.as_rules()?, text)
    }

    /// Reports whether it looks at messages in a role at all.
    fn judges(&self, role: Role) -> bool {
        self.as_rules().is_none_or(|rules| Detector::judges(rules, role))
    }

    fn warnings(&self, input: Given) -> Vec<Warning> {
        self.as_rules().map_or(Vec::new(), |rules| rules.warnings_on(input))
    }

    /// If it is made of other detectors, returns it for a new run, with their replies in `cache`.
    fn renewed(&self, _cache: Option<&Cache>) -> Option<Arc<dyn Backend>> {
        None
    }

    /// As [`Detector::need_rewrites`], for one that is made of other detectors.
    fn need_rewrites(&self) {}

    /// As [`Detector::counts`], beyond the notes of its replies.
    fn counts(&self) -> BTreeMap<String, u64> {
        BTreeMap::new()
    }

    /// Returns the error of another detector that has ended the run.
    fn fatal_error(&self) -> Option<DetectError> {
        None
    }

    /// Reports whether a program of this backend has been closed with no answer left over.
    fn has_ended_well(&self, _child: i64) -> bool {
        false
    }

    /// Ends the work, and reports whether the replies so far can be trusted.
    fn close(&self) -> Result<(), DetectError> {
        Ok(())
    }
}
