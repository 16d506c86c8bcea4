//! The whole run, from the reports of its shards.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    migrate, options::Options, recorder::Recorder, saved, steps::Study,
};
use crate::{
    input::Input,
    model::{
        Error, Order, Place, listed,
        setting::{REDACT, SHARD},
    },
    report::{Report, StoredShard},
};

/// All the shards of one run, in order.
pub struct Shards(Vec<SavedShard>);

struct SavedShard {
    place: Place,
    command: String,
    version: String,
    redacted: bool,
    shard: StoredShard,
}

impl Shards {
    /// Refuses any set of reports but a whole run's.
    pub fn load(paths: &[PathBuf]) -> Result<Shards, Error> {
        let mut all = paths
            .iter()
            .map(SavedShard::load)
            .collect::<Result<Vec<_>, _>>()?;
        all.order_by_key(|saved| saved.shard.index);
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
        let Some(count) = all.first().map(|saved| saved.shard.count) else {
            return Err(Error::settings(
                "there are no shards",
                "give the report of every shard",
            ));
        };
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

    pub fn unknown_command(&self) -> Error {
        self.0[0].place.error(
            "this version cannot merge its command",
            "upgrade slipgauge",
        )
    }

    /// Returns the report of the whole. `limits` replace the shards' ours.
    pub fn replay<S: Study>(
        mut self,
        limits: Map<String, Value>,
        options: &Options,
    ) -> Result<Report, Error> {
        let first = &self.0[0];
        let study: S = serde_json::from_value(self.plan::<S>(limits)?)
            .map_err(|err| first.damaged(err))?;
        let options = Options {
            redact: options.redact || first.redacted,
            max_examples: options
                .max_examples
                .or(Some(first.shard.max_examples)),
            gate_on: options.gate_on.or(first.shard.gate_on),
            ..options.clone()
        };
        let mut recorder = Recorder::new(study, &options)?;

        self.replay_items(&mut recorder)?;
        let first = &self.0[0];
        recorder.setup = first.shard.setup.clone();
        for saved in &self.0[1..] {
            recorder.setup.merge(&saved.shard.setup);
        }
        Ok(recorder.finish()?.report)
    }

    /// Takes an item from each shard in turn, as they were dealt out.
    fn replay_items<S: Study>(
        &mut self,
        recorder: &mut Recorder<S>,
    ) -> Result<(), Error> {
        let mut parts = Vec::new();
        for saved in &mut self.0 {
            parts.push(std::mem::take(&mut saved.shard.items).into_lines()?);
        }
        let mut turn = 0;
        while let Some(line) = parts[turn].next() {
            let saved = &self.0[turn];
            let item =
                migrate::item(&line?).map_err(|err| saved.damaged(err))?;
            recorder.add(item).map_err(|err| saved.place.claim(err))?;
            turn = (turn + 1) % parts.len();
        }
        if parts.iter_mut().any(|part| part.next().is_some()) {
            return Err(self.0[turn].damaged("samples are missing"));
        }
        Ok(())
    }

    fn plan<S: Study>(
        &self,
        limits: Map<String, Value>,
    ) -> Result<Value, Error> {
        // An earlier release's shard lacks the gates that have come since.
        let study: S = serde_json::from_value(self.0[0].shard.plan.clone())
            .map_err(|err| self.0[0].damaged(err))?;
        let mut plan = json!(study);
        for (name, limit) in limits {
            let Some(stored) = plan.get_mut(&name) else {
                return Err(Error::settings(
                    format_args!(
                        "--{} is no gate of `{}`",
                        name.replace('_', "-"),
                        self.command()
                    ),
                    "leave it out",
                ));
            };
            *stored = limit;
        }
        Ok(plan)
    }
}

impl SavedShard {
    fn load(path: &PathBuf) -> Result<SavedShard, Error> {
        #[derive(Deserialize)]
        struct Keys {
            #[serde(rename = "schema_version")]
            _version: saved::KnownVersion,
            command: String,
            slipgauge_version: String,
            #[serde(default)]
            redacted: bool,
            shard: Option<StoredShard>,
        }

        let place = Place::of(path);
        let keys = saved::read::<Keys>(path)?;
        let shard = keys
            .shard
            .filter(|shard| (1..=shard.count).contains(&shard.index));
        let mut shard = shard.ok_or_else(|| {
            place.error(
                "this is not the report of a shard",
                format_args!("make each part with {SHARD} I/N"),
            )
        })?;
        migrate::account_for_gaps(&mut shard.setup);
        Ok(SavedShard {
            place,
            command: keys.command,
            version: keys.slipgauge_version,
            redacted: keys.redacted,
            shard,
        })
    }

    /// Names what shows the two not to be parts of one run.
    fn difference(&self, other: &SavedShard) -> Option<&'static str> {
        // Machines may keep the same files under different paths.
        let inputs = |saved: &SavedShard| {
            let unnamed =
                |input: &Input| Input { path: String::new(), ..input.clone() };
            Vec::from_iter(saved.shard.setup.inputs.iter().map(unnamed))
        };
        let ours = &self.shard;
        let theirs = &other.shard;
        let [first, second] = [ours, theirs].map(|it| &it.setup.detectors);
        let has_same_detectors = first.len() == second.len()
            && first.iter().zip(second).all(|(a, b)| a.is_same_as(b));
        let checks = [
            ("its command", self.command == other.command),
            ("its version of slipgauge", self.version == other.version),
            ("its detector", has_same_detectors),
            ("its agent", ours.setup.agent == theirs.setup.agent),
            ("its inputs", inputs(self) == inputs(other)),
            ("the number of shards", ours.count == theirs.count),
            (REDACT.flag, self.redacted == other.redacted),
            (
                "its settings or gates",
                json!([ours.plan, ours.max_examples, ours.gate_on])
                    == json!([
                        theirs.plan,
                        theirs.max_examples,
                        theirs.gate_on
                    ]),
            ),
        ];
        checks.into_iter().find(|(_, is_same)| !is_same).map(|(what, _)| what)
    }

    fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        self.place.error(
            format_args!("the shard is damaged: {cause}"),
            "run it again",
        )
    }
}
