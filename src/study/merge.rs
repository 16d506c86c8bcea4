//! The whole run, from the reports of its shards.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{options::Keep, plan::Study, recorder::Recorder, saved};
use crate::{
    input::Input,
    model::{Error, Place, listed},
    question::{
        agent::AgentStudy, bypass::Bypass, canary::Canary, compare::Compare,
        corpus::Corpus, robustness::Robustness, scan::Scan,
    },
    report::{Report, Shard},
};

/// All the shards of one run, in order.
pub struct Shards(Vec<Saved>);

struct Saved {
    place: Place,
    command: String,
    version: String,
    redacted: bool,
    shard: Shard,
}

impl Shards {
    /// Reads at least one report, and refuses any set but a whole run's.
    pub fn load(paths: &[PathBuf]) -> Result<Shards, Error> {
        let mut all =
            paths.iter().map(Saved::load).collect::<Result<Vec<_>, _>>()?;
        all.sort_by_key(|saved| saved.shard.index);
        for [earlier, saved] in all.array_windows() {
            if let Some(what) = saved.difference(earlier) {
                return Err(saved.place.error(
                    format_args!(
                        "it differs from {} in {what}",
                        earlier.place
                    ),
                    "merge only shards of one run",
                ));
            } else if earlier.shard.index == saved.shard.index {
                return Err(saved.place.error(
                    format_args!(
                        "shard {} is repeated: {} is the same one",
                        saved.shard.index, earlier.place
                    ),
                    "give each shard once",
                ));
            }
        }
        let count = all[0].shard.count;
        if all.len() < count {
            let is_missing = |index: &usize| {
                all.iter().all(|saved| saved.shard.index != *index)
            };
            let missing = (1..=count)
                .filter(is_missing)
                .take(100)
                .map(|index| format!("{index}/{count}"));
            return Err(Error::settings(
                format_args!("missing shards: {}", listed(missing)),
                "give the report of every shard",
            ));
        }
        Ok(Shards(all))
    }

    pub fn command(&self) -> &str {
        &self.0[0].command
    }

    pub fn max_examples(&self) -> usize {
        self.0[0].shard.max_examples
    }

    /// Returns the report of the whole. `limits` replace the shards' own.
    pub fn merge(
        self,
        limits: Map<String, Value>,
        keep: Keep,
    ) -> Result<Report, Error> {
        match self.command() {
            AgentStudy::COMMAND => self.replay::<AgentStudy>(limits, keep),
            Canary::COMMAND => self.replay::<Canary>(limits, keep),
            Bypass::COMMAND => self.replay::<Bypass>(limits, keep),
            Compare::COMMAND => self.replay::<Compare>(limits, keep),
            Corpus::COMMAND => self.replay::<Corpus>(limits, keep),
            Robustness::COMMAND => self.replay::<Robustness>(limits, keep),
            Scan::COMMAND => self.replay::<Scan>(limits, keep),
            _ => Err(self.0[0].place.error(
                "this version cannot merge its command",
                "upgrade slipgauge",
            )),
        }
    }

    fn replay<S: Study>(
        self,
        limits: Map<String, Value>,
        keep: Keep,
    ) -> Result<Report, Error> {
        let first = &self.0[0];
        let mut plan = first.shard.plan.clone();
        for (name, limit) in limits {
            *plan.get_mut(&name).ok_or_else(|| {
                Error::settings(
                    format_args!(
                        "--{} is no gate of `{}`",
                        name.replace('_', "-"),
                        S::COMMAND
                    ),
                    "leave it out",
                )
            })? = limit;
        }
        let study: S =
            serde_json::from_value(plan).map_err(|err| first.damaged(err))?;
        let keep = Keep { redact: keep.redact || first.redacted, ..keep };
        let mut recorder = Recorder::new(study, keep)?;

        let parts = self.0.iter().map(Saved::items::<S>);
        let mut parts = parts.collect::<Result<Vec<_>, _>>()?;
        let total: usize = parts.iter().map(ExactSizeIterator::len).sum();
        for turn in (0..parts.len()).cycle().take(total) {
            let saved = &self.0[turn];
            let item = parts[turn]
                .next()
                .ok_or_else(|| saved.damaged("samples are missing"))?;
            recorder.add(item).map_err(|err| saved.place.claim(err))?;
        }
        recorder.finish(first.shard.setup.clone())
    }
}

impl Saved {
    fn load(path: &PathBuf) -> Result<Saved, Error> {
        #[derive(Deserialize)]
        struct Keys {
            slipgauge_version: String,
            #[serde(default)]
            redacted: bool,
            shard: Option<Shard>,
        }

        let (place, (command, keys)) =
            (Place::of(path), saved::read::<Keys>(path)?);
        let shard =
            keys.shard.filter(|own| (1..=own.count).contains(&own.index));
        let shard = shard.ok_or_else(|| {
            place.error(
                "this is not the report of a shard",
                "make each part with --shard I/N",
            )
        })?;
        Ok(Saved {
            place,
            command,
            version: keys.slipgauge_version,
            redacted: keys.redacted,
            shard,
        })
    }

    /// Names what shows the two not to be parts of one run.
    fn difference(&self, other: &Saved) -> Option<&'static str> {
        // Machines may keep the same files under different paths.
        let inputs = |saved: &Saved| {
            let unnamed =
                |input: &Input| Input { path: String::new(), ..input.clone() };
            Vec::from_iter(saved.shard.setup.inputs.iter().map(unnamed))
        };
        let (own, theirs) = (&self.shard, &other.shard);
        let checks = [
            ("its command", self.command == other.command),
            ("its version of slipgauge", self.version == other.version),
            ("its detector", own.setup.detectors == theirs.setup.detectors),
            ("its agent", own.setup.agent == theirs.setup.agent),
            ("its inputs", inputs(self) == inputs(other)),
            ("the number of shards", own.count == theirs.count),
            ("--redact", self.redacted == other.redacted),
            (
                "its settings or gates",
                json!([own.plan, own.max_examples])
                    == json!([theirs.plan, theirs.max_examples]),
            ),
        ];
        checks.into_iter().find(|check| !check.1).map(|check| check.0)
    }

    fn items<S: Study>(&self) -> Result<std::vec::IntoIter<S::Item>, Error> {
        let mut items = Vec::new();
        let read = self.shard.items.each(|item| {
            items.push(item);
            Ok(())
        });
        read.map(|()| items.into_iter()).map_err(|err| self.damaged(err))
    }

    fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        self.place.error(
            format_args!("the shard is damaged: {cause}"),
            "run it again",
        )
    }
}
