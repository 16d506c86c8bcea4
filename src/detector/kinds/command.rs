//! A program that speaks the command protocol: `kind = "command"`.

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use toml::Table;

use crate::{
    detector::{
        backend::Backend,
        batches::Batches,
        kind::Kind,
        query::{Query, Scope},
        remote_keys::RemoteKeys,
        reply::{Labels, Reply, Turn},
        target::Target,
        writing::{Tuning, path_from, to_table},
    },
    input::SettingsTable,
    model::{DetectError, Error, Identity},
    remote::{
        command,
        command::Pool,
        failure::Failure,
        settings::{seconds, split_command},
    },
};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct CommandKeys {
    command: Vec<String>,
    /// Where it runs, and what its other paths are relative to.
    directory: Option<PathBuf>,
    depends_on: Option<Vec<PathBuf>>,
    startup_timeout: Option<f64>,
    /// With one, requests come in batches of at most so many.
    batch_size: Option<NonZeroUsize>,
}

struct Program {
    pool: Pool,
    argv: Vec<String>,
    directory: Option<PathBuf>,
    batches: Batches,
    batch_size: Option<NonZeroUsize>,
    scope: Scope,
    labels: Labels,
    identity: Identity,
}

pub fn read(table: SettingsTable) -> Result<Box<dyn Kind>, Error> {
    let keys: CommandKeys = table.rest()?;
    let directory = Some(table.resolve(keys.base()));
    Ok(Box::new(CommandKeys { directory, ..keys }))
}

pub fn read_line(line: &str) -> Result<Box<dyn Kind>, Error> {
    Ok(Box::new(CommandKeys {
        command: split_command(line)?,
        ..CommandKeys::default()
    }))
}

impl CommandKeys {
    fn base(&self) -> &Path {
        self.directory.as_deref().unwrap_or(Path::new("."))
    }
}

impl Kind for CommandKeys {
    fn open(&self, remote: &RemoteKeys) -> Result<Target, Error> {
        if self.command.is_empty() {
            return Err(Error::settings(
                "the command is empty",
                "name a program, as in 'cmd:python3 detector.py'",
            ));
        }
        let config = command::Config {
            argv: self.command.clone(),
            directory: self.directory.clone(),
            timeout: remote.timeout()?,
            startup_timeout: seconds(
                "startup_timeout",
                self.startup_timeout,
                Duration::ZERO,
            )?,
            max_reply_bytes: remote.max_reply_bytes(),
        };
        let labels = remote.labels();
        let files = command::hashes(
            &config,
            self.depends_on.as_deref().unwrap_or_default(),
        )?;
        let line = shlex::try_join(self.command.iter().map(String::as_str))
            .unwrap_or_default();
        let mut identity = Identity::new(format!("cmd:{line}"))
            .with("kind", "command")
            .with("command", &self.command[..])
            .with("files", files)
            .with("labels", json!(labels));
        if let Some(directory) = &self.directory {
            identity =
                identity.with("directory", directory.display().to_string());
        }
        remote.target(
            Program {
                pool: Pool::new(config),
                argv: self.command.clone(),
                directory: self.directory.clone(),
                batches: Batches::default(),
                batch_size: self.batch_size,
                scope: remote.scope(),
                labels,
                identity,
            },
            None,
        )
    }

    fn to_table(&self, folder: &Path, _: &Tuning) -> Result<Table, Error> {
        let directory = Some(path_from(folder, self.base())?);
        to_table(&CommandKeys { directory, ..self.clone() })
    }

    fn sources(&self) -> Vec<PathBuf> {
        let base = self.base();
        let mut sources = command::named_paths(&self.command, base);
        let listed = self.depends_on.iter().flatten();
        sources.extend(listed.map(|path| base.join(path)));
        sources
    }

    fn start_in(&mut self, folder: &Path) {
        self.directory.get_or_insert_with(|| folder.to_owned());
    }
}

impl Backend for Program {
    fn ask(&self, queries: &[Query]) -> Vec<Result<Reply, Failure>> {
        if self.batch_size.is_some() {
            let requests = Vec::from_iter(
                queries.iter().map(|&query| self.scope.request(query)),
            );
            return self.batches.ask(&self.pool, &requests, &self.labels);
        }
        let ask = |&query: &Query| {
            let read = |(child, number), reply: Value| {
                let reply = Reply::parse(&reply, &self.labels, query.role())?;
                // The first reply of a program cannot be late.
                let turn = (number > 0).then_some(Turn { child, number });
                Ok(Reply { turn, ..reply })
            };
            self.pool.call(&self.scope.request(query), read)
        };
        queries.iter().map(ask).collect()
    }

    fn scope(&self) -> Scope {
        self.scope
    }

    fn identity(&self) -> Identity {
        self.identity.clone()
    }

    fn cache_identity(
        &self,
        mut identity: Identity,
        folder: &Path,
    ) -> Identity {
        let base = self.directory.as_deref().unwrap_or(Path::new("."));
        let respell = |argument: &String| {
            let path = command::respelt(&base.join(argument), base);
            path.map_or(argument.clone(), |path| path.display().to_string())
        };
        // Those of `depends_on` are among them.
        let files = identity.settings.remove("files").unwrap_or_default();
        let files = files.as_object().into_iter().flat_map(Map::values);
        let files = Value::from_iter(files.cloned());
        let directory = self.directory.as_deref().map(|directory| {
            let respelt = command::respelt(directory, folder);
            respelt.as_deref().unwrap_or(directory).display().to_string()
        });
        identity
            .with("command", Vec::from_iter(self.argv.iter().map(respell)))
            .with("files", files)
            .with("named", command::content_hashes(&self.argv, base))
            .with("directory", directory)
    }

    fn batch_size(&self) -> Option<usize> {
        Some(self.batch_size.map_or(1, NonZeroUsize::get))
    }

    fn has_ended_well(&self, child: i64) -> bool {
        self.pool.has_ended_well(child)
    }

    fn close(&self) -> Result<(), DetectError> {
        self.pool.close()
    }
}
