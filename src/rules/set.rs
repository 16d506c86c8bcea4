//! A digest together with the engine that runs it.

use std::{
    cell::Cell,
    collections::BTreeMap,
    fmt,
    num::NonZero,
    ops::Range,
    path::Path,
    sync::{Arc, LazyLock, OnceLock},
};

use serde::Serialize;
use serde_json::json;
use slipgauge_engine::{Builder, Engine, Exhausted, PatternId};

use super::{
    digest,
    digest::{Digest, Logic, Rule},
    event::Event,
    import, pinned,
    route::{Route, Routing},
    test_cases::Finder,
};
use crate::{
    input::sha256,
    model::{Error, Finding, Verdict},
};

thread_local! {
    /// How many threads may compile rules. By default there is one per core.
    static THREADS: Cell<Option<NonZero<usize>>> = const { Cell::new(None) };
}

/// Holds the rules that `work` loads, however deep in a detector's file, to a
/// number of threads.
pub(crate) fn compiling_on<R>(threads: usize, work: impl FnOnce() -> R) -> R {
    let before = THREADS.replace(NonZero::new(threads));
    let result = work();
    THREADS.set(before);
    result
}

/// Rules that are ready to run. Clones are cheap and share everything.
#[derive(Clone)]
pub struct RuleSet(Arc<Loaded>);

struct Loaded {
    /// Only an outline for the pinned rules. It lacks their routing and their
    /// test cases, which are read only if they are needed.
    digest: Digest,
    sha256: String,
    routing_sha256: OnceLock<String>,
    /// `None` if no test cases are known.
    finder: OnceLock<Option<Finder>>,
    engine: Engine,
    /// For each rule, the engine's number for each of its conditions.
    patterns: Vec<Vec<PatternId>>,
}

/// Says exactly what a rule set is.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Pin {
    /// The version of the package that the rules came from.
    pub atr_version: Option<String>,
    /// The commit that the package was made from.
    pub atr_commit: Option<String>,
    /// The SHA-256 of the digest as `rules export` writes it, but without
    /// `routing` and `test_cases`.
    pub digest_sha256: String,
    /// How many rules were read, not counting those in `skipped`.
    pub rules_seen: usize,
    /// How many of them are in the digest.
    pub rules_emitted: usize,
    /// How many conditions those have.
    pub condition_count: usize,
    /// The same, by field.
    pub conditions_by_field: BTreeMap<String, usize>,
    /// Rules (`ID`) and conditions (`ID#N`) that cannot run, with the reason.
    pub excluded: BTreeMap<String, String>,
    /// Draft and deprecated rules, with their status.
    pub skipped: BTreeMap<String, String>,
    /// Conditions that need a whole conversation, and so never run here.
    pub needs_conversation: Vec<String>,
}

impl RuleSet {
    /// Returns the Agent Threat Rules that are built in.
    pub fn pinned() -> RuleSet {
        static PINNED: LazyLock<RuleSet> = LazyLock::new(|| {
            let digest = pinned::outline();
            let mut ids = 0..;
            let number = |rule: &Rule| {
                ids.by_ref().take(rule.conditions.len()).collect()
            };
            RuleSet(Arc::new(Loaded {
                patterns: digest.rules.iter().map(number).collect(),
                sha256: pinned::SHA256.to_owned(),
                finder: OnceLock::new(),
                routing_sha256: OnceLock::new(),
                engine: pinned::engine(),
                digest,
            }))
        });
        PINNED.clone()
    }

    /// Reports whether a digest's hash is that of the pinned rules.
    pub(crate) fn is_pinned(digest_sha256: &str) -> bool {
        pinned::SHA256 == digest_sha256
    }

    /// Loads a digest, a JSON list of rules, or a file or folder of ATR YAML.
    ///
    /// A pattern that cannot run is no error: see [`Pin::excluded`].
    pub fn load(path: impl AsRef<Path>) -> Result<RuleSet, Error> {
        import::digest(path.as_ref()).map(RuleSet::compile)
    }

    /// Compiles the patterns, and moves those that fail to `excluded`.
    pub(super) fn compile(mut digest: Digest) -> RuleSet {
        let conditions = digest.rules.iter().flat_map(|rule| &rule.conditions);
        let written = Vec::from_iter(conditions.map(|c| c.pattern.as_str()));
        let mut builder = Builder::default();
        let mut results = (0..).zip(builder.add_all(&written, THREADS.get()));
        let mut patterns = Vec::new();
        digest.rules.retain_mut(|rule| {
            let written = rule.conditions.len();
            let mut compiled = Vec::new();
            rule.conditions.retain(|condition| {
                let (id, added) = results.next().expect("each has a result");
                let key = || format!("{}#{}", rule.id, condition.index);
                added
                    .map(|()| compiled.push(id))
                    .map_err(|reason| digest.excluded.insert(key(), reason))
                    .is_ok()
            });
            if rule.logic != Logic::Any && compiled.len() < written {
                let reason = "it needs all its conditions, and one cannot run";
                digest.excluded.insert(rule.id.clone(), reason.to_owned());
                compiled.clear();
            }
            let runs = !compiled.is_empty();
            patterns.extend(runs.then_some(compiled));
            runs
        });
        let routing = std::mem::take(&mut digest.routing);
        let test_cases = std::mem::take(&mut digest.test_cases);
        let sha256 = sha256(digest.to_json().as_bytes());
        if !RuleSet::is_pinned(&sha256) || test_cases != *pinned::TEST_CASES {
            digest.test_cases = test_cases;
        }
        if !RuleSet::is_pinned(&sha256) || routing != *pinned::ROUTING {
            digest.routing = routing;
        }
        RuleSet(Arc::new(Loaded {
            digest,
            finder: OnceLock::new(),
            routing_sha256: OnceLock::new(),
            sha256,
            engine: builder.build(),
            patterns,
        }))
    }

    /// Returns the rules, in the order in which they are tried.
    pub fn rules(&self) -> &[Rule] {
        if self.is_built_in() { &pinned::DIGEST.rules } else { self.outline() }
    }

    /// Returns the rules at no cost, but perhaps without titles and patterns.
    pub(super) fn outline(&self) -> &[Rule] {
        &self.0.digest.rules
    }

    pub(super) fn is_built_in(&self) -> bool {
        RuleSet::is_pinned(&self.0.sha256)
    }

    /// Returns the set's provenance and counts.
    pub fn pin(&self) -> Pin {
        let digest = &self.0.digest;
        let mut conditions_by_field = BTreeMap::new();
        let mut needs_conversation = Vec::new();
        for rule in &digest.rules {
            for condition in &rule.conditions {
                *conditions_by_field.entry(&condition.field).or_default() += 1;
                if digest::needs_conversation(&condition.field) {
                    needs_conversation
                        .push(format!("{}#{}", rule.id, condition.index));
                }
            }
        }
        Pin {
            atr_version: digest.atr_version.clone(),
            atr_commit: digest.atr_commit.clone(),
            digest_sha256: self.0.sha256.clone(),
            rules_seen: digest.rules_seen,
            rules_emitted: digest.rules.len(),
            condition_count: conditions_by_field.values().sum(),
            conditions_by_field: conditions_by_field
                .into_iter()
                .map(|(field, count)| (field.clone(), count))
                .collect(),
            excluded: digest.excluded.clone(),
            skipped: digest.skipped.clone(),
            needs_conversation,
        }
    }

    /// Returns the text of a digest of the rules at `path`, or of the pinned
    /// ones. A version or commit that is given replaces the source's own.
    pub(crate) fn export(
        path: Option<&Path>,
        atr_version: Option<String>,
        atr_commit: Option<String>,
    ) -> Result<(String, Pin), Error> {
        let mut digest = match path {
            Some(path) => import::digest(path)?,
            None => Digest {
                routing: pinned::ROUTING.clone(),
                test_cases: pinned::TEST_CASES.clone(),
                ..pinned::DIGEST.clone()
            },
        };
        digest.atr_version = atr_version.or(digest.atr_version);
        digest.atr_commit = atr_commit.or(digest.atr_commit);
        let set = RuleSet::compile(digest);
        Ok((set.0.digest.to_json(), set.pin()))
    }

    /// Reports whether any condition of a rule was excluded.
    pub(super) fn lost_conditions(&self, rule: &Rule) -> bool {
        self.excluded_conditions(rule).next().is_some()
    }

    /// Lists the excluded conditions of a rule: the index, and the reason.
    pub(super) fn excluded_conditions(
        &self,
        rule: &Rule,
    ) -> impl Iterator<Item = (usize, &str)> {
        let prefix = format!("{}#", rule.id);
        let after = self.0.digest.excluded.range(prefix.clone()..);
        after.map_while(move |(key, reason)| {
            Some((key.strip_prefix(&prefix)?.parse().ok()?, reason.as_str()))
        })
    }

    fn routing(&self) -> &Routing {
        if self.0.digest.routing.is_empty() && self.is_built_in() {
            &pinned::ROUTING
        } else {
            &self.0.digest.routing
        }
    }

    /// Reports whether a text is or holds one of the rules' test cases, if
    /// any are known.
    pub(super) fn has_test_case(&self, text: &str) -> Option<bool> {
        let own = &self.0.digest.test_cases;
        let finder = self.0.finder.get_or_init(|| match own {
            cases if !cases.is_empty() => Some(Finder::new(cases)),
            _ => self.is_built_in().then(|| Finder::new(&pinned::TEST_CASES)),
        });
        Some(finder.as_ref()?.finds(text))
    }

    pub(super) fn route(&self, rule: &Rule) -> &Route {
        static ANYWHERE: LazyLock<Route> = LazyLock::new(Route::default);
        self.routing().get(&rule.id).unwrap_or(&ANYWHERE)
    }

    pub(crate) fn routing_sha256(&self) -> &str {
        self.0.routing_sha256.get_or_init(|| {
            sha256(json!(self.routing()).to_string().as_bytes())
        })
    }

    pub(super) fn engine(&self) -> &Engine {
        &self.0.engine
    }

    /// Returns the engine's numbers for the conditions of the `rule`th rule.
    pub(super) fn patterns(&self, rule: usize) -> &[PatternId] {
        &self.0.patterns[rule]
    }
}

/// Reports whether a flag rests only on pinned rules that ATR's own engine does
/// not run on a prompt.
pub fn is_off_prompt(verdict: &Verdict) -> bool {
    let is_off = |finding: &Finding| {
        pinned::ROUTING
            .get(&finding.rule_id)
            .is_some_and(|route| !route.admits(Event::LlmInput))
    };
    !verdict.findings().is_empty() && verdict.findings().iter().all(is_off)
}

/// A pattern's leftmost match, if it could be looked for.
pub(super) type Search = Result<Option<Range<usize>>, Exhausted>;

impl fmt::Debug for RuleSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RuleSet").field(&self.0.sha256).finish()
    }
}
