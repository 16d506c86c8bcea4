//! An agent's description: an agent file, or what flags say.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{interface::Agent, remote::RemoteAgent};
use crate::{
    input::{SettingsText, SettingsValue},
    model::{
        Error, Identity, Place, Spelling, quoted,
        setting::{MAX_STEPS, MODEL, TIMEOUT},
    },
    remote::{
        Channel, ChatServer, Endpoint, Health, Patience, Secrets, command,
        command::Pool,
        http,
        settings::{
            HTTP_CONCURRENCY, HTTP_RETRIES, MAX_REPLY_BYTES,
            check_concurrency, gap, seconds, split_command,
        },
    },
};

const USUAL_TIMEOUT: Duration = Duration::from_secs(120);
const USUAL_MAX_STEPS: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum AgentKind {
    /// A model behind an OpenAI-compatible server.
    Openai,
    /// A model behind a command.
    Command,
    /// A whole agent behind a command.
    Adapter,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AgentSpec {
    #[serde(skip)]
    file: Option<PathBuf>,
    kind: Option<AgentKind>,
    /// What reports call it, if not by its model.
    name: Option<String>,
    /// Any text. The user changes it whenever the agent's replies may change.
    version: Option<String>,
    pub model: Option<String>,
    pub max_steps: Option<u32>,
    pub timeout: Option<f64>,
    pub concurrency: Option<usize>,
    command: Option<Vec<String>>,
    directory: Option<PathBuf>,
    /// More files and folders that the cache should watch.
    #[serde(default)]
    depends_on: Vec<PathBuf>,
    startup_timeout: Option<f64>,
    url: Option<String>,
    pub api_key_env: Option<String>,
    api_key_header: Option<String>,
    headers: Option<BTreeMap<String, String>>,
    request_extra: Option<Map<String, Value>>,
    retries: Option<u32>,
    rate_limit: Option<f64>,
}

impl AgentSpec {
    /// Reads the value of `--agent`, unless that is `mock`.
    pub fn parse(name: &str) -> Result<AgentSpec, Error> {
        if name.trim_start().starts_with('{') {
            let text = SettingsText::inline("the inline agent", name);
            return AgentSpec::from_value(text.root()?);
        }
        AgentSpec::named(name, &Path::to_owned).map_err(Secrets::hide_in_error)
    }

    /// Reads a table of keys, or a string as `--agent` takes it. Its paths
    /// are relative to the file that it is in.
    pub fn from_value(value: SettingsValue) -> Result<AgentSpec, Error> {
        let here = value.resolve(Path::new(""));
        let spec = match value.as_str() {
            Some(name) => AgentSpec::named(name, &|path| value.resolve(path)),
            None => value.into_table().and_then(|table| table.rest()),
        };
        let mut spec = spec.map_err(Secrets::hide_in_error)?;
        if spec.file.is_none() && spec.command.is_some() {
            let folder = here.join(spec.directory.unwrap_or_default());
            spec.directory = Some(folder).filter(|it| it != Path::new(""));
        }
        Ok(spec)
    }

    fn named(
        name: &str,
        resolve: &dyn Fn(&Path) -> PathBuf,
    ) -> Result<AgentSpec, Error> {
        let program = |kind, line| {
            Ok(AgentSpec {
                kind: Some(kind),
                command: Some(split_command(line)?),
                ..AgentSpec::default()
            })
        };
        match name.split_once(':') {
            Some(("cmd", line)) => program(AgentKind::Command, line),
            Some(("adapter", line)) => program(AgentKind::Adapter, line),
            Some(("http" | "https", _)) => Ok(AgentSpec {
                kind: Some(AgentKind::Openai),
                url: Some(name.to_owned()),
                ..AgentSpec::default()
            }),
            _ if name.ends_with(".toml") => {
                AgentSpec::load(&resolve(Path::new(name)))
            }
            _ => Err(Error::settings(
                format_args!(
                    "unknown agent {}",
                    quoted(name.split('?').next().unwrap_or(name))
                ),
                "use mock, a URL, 'cmd:PROGRAM ARGS', 'adapter:PROGRAM ARGS' \
                 or an agent file, FILE.toml",
            )),
        }
    }

    fn load(path: &Path) -> Result<AgentSpec, Error> {
        let spec = AgentSpec::from_value(SettingsText::read(path)?.root()?)?;
        Ok(AgentSpec { file: Some(path.to_owned()), ..spec })
    }

    /// Returns the files that it is read from, which no output may replace.
    pub fn sources(&self) -> Vec<PathBuf> {
        let mut sources = command::named_paths(self.argv(), self.base());
        let listed = self.depends_on.iter();
        sources.extend(listed.map(|path| self.base().join(path)));
        sources.extend(self.file.clone());
        sources
    }

    fn argv(&self) -> &[String] {
        self.command.as_deref().unwrap_or_default()
    }

    fn base(&self) -> &Path {
        self.directory.as_deref().unwrap_or(Path::new("."))
    }

    /// Opens the agent, which keeps its replies in `cache` if there is one.
    pub fn open(&self, cache: Option<&Path>) -> Result<Box<dyn Agent>, Error> {
        let mut agent = self.connect().map_err(|err| match &self.file {
            Some(file) => {
                Place::of(file).claim(err.spelled(Spelling::FileKey))
            }
            None => err,
        })?;
        if let Some(path) = cache {
            // An identity leaves out the query and the headers, which may be
            // secret, and such files as a folder of weights.
            let files = command::content_hashes(self.argv(), self.base());
            let made_of =
                json!([agent.identity, self.url, self.headers, files]);
            agent.endpoint.cache_in(path, made_of)?;
        }
        Ok(Box::new(agent))
    }

    fn connect(&self) -> Result<RemoteAgent, Error> {
        check_concurrency(self.concurrency)?;
        let timeout = seconds(TIMEOUT, self.timeout, USUAL_TIMEOUT)?;
        let concurrency =
            self.concurrency.or(self.url.as_ref().map(|_| HTTP_CONCURRENCY));
        let (channel, mut identity) =
            match (self.kind, &self.url, &self.command) {
                (Some(AgentKind::Openai), Some(url), None) => {
                    self.server(url, timeout, concurrency)?
                }
                (
                    Some(AgentKind::Command | AgentKind::Adapter),
                    None,
                    Some(argv),
                ) if !argv.is_empty() => self.program(argv, timeout)?,
                _ => {
                    return Err(Error::settings(
                        "the agent has no kind, or not the one address that \
                         fits it",
                        "set kind = \"openai\" with a url, or \"command\" or \
                         \"adapter\" with a command",
                    ));
                }
            };
        let max_steps = match (self.kind, self.max_steps) {
            (Some(AgentKind::Adapter), None) => None,
            (Some(AgentKind::Adapter), Some(_)) | (_, Some(0)) => {
                return Err(Error::settings(
                    format_args!("{MAX_STEPS} is 0, or set for an adapter"),
                    "leave it out",
                ));
            }
            (_, steps) => Some(steps.unwrap_or(USUAL_MAX_STEPS)),
        };
        identity.name =
            self.name.clone().or(self.model.clone()).unwrap_or(identity.name);
        identity = identity.with("max_steps", max_steps);
        if let Some(version) = &self.version {
            identity = identity.with("version", version.clone());
        }
        let secrets = Secrets::of(&json!(identity.settings));
        let health = Health::new(Patience::AGENT);
        Ok(RemoteAgent {
            endpoint: Endpoint::new(channel, secrets, Some(health)),
            identity: Secrets::hide_in_identity(identity),
            max_steps,
            concurrency,
            is_versioned: self.version.is_some()
                || !self.depends_on.is_empty(),
        })
    }

    fn program(
        &self,
        argv: &[String],
        timeout: Duration,
    ) -> Result<(Channel, Identity), Error> {
        if self.api_key_env.is_some()
            || self.headers.is_some()
            || self.request_extra.is_some()
        {
            return Err(Error::settings(
                "api_key_env, headers and request_extra apply only to a \
                 server",
                "leave them out",
            ));
        }
        let config = command::Config {
            argv: argv.to_vec(),
            directory: self.directory.clone(),
            timeout,
            startup_timeout: seconds(
                "startup_timeout",
                self.startup_timeout,
                Duration::ZERO,
            )?,
            max_reply_bytes: MAX_REPLY_BYTES,
        };
        let kind = if self.kind == Some(AgentKind::Adapter) {
            "adapter"
        } else {
            "command"
        };
        let identity = Identity::new(argv.join(" "))
            .with("kind", kind)
            .with("command", argv)
            .with("files", command::hashes(&config, &self.depends_on)?);
        Ok((Channel::Command(Pool::new(config)), identity))
    }

    fn server(
        &self,
        url: &str,
        timeout: Duration,
        connections: Option<usize>,
    ) -> Result<(Channel, Identity), Error> {
        if !self.depends_on.is_empty() {
            return Err(Error::settings(
                "depends_on applies only to a command or an adapter",
                "leave it out",
            ));
        }
        let no_model = || {
            Error::settings(
                "the model has no name",
                format_args!(
                    "give the one that the server knows, with {MODEL}"
                ),
            )
        };
        let mut extra = self.request_extra.clone().unwrap_or_default();
        extra.insert(
            "model".to_owned(),
            json!(self.model.as_ref().ok_or_else(no_model)?),
        );
        let config = http::Config {
            url: http::chat_url(url),
            aws_region: None,
            api_key_env: self.api_key_env.clone(),
            api_key_header: self.api_key_header.clone(),
            headers: self.headers.clone().unwrap_or_default(),
            timeout,
            retries: self.retries.unwrap_or(HTTP_RETRIES),
            gap: gap(self.rate_limit)?,
            connections: connections.unwrap_or(HTTP_CONCURRENCY),
            max_reply_bytes: MAX_REPLY_BYTES,
        };
        let server = ChatServer::new(config, extra.clone(), Vec::new())?;
        let identity = Identity::new("")
            .with("kind", "openai")
            .with("url", server.public_url())
            .with("request", extra);
        Ok((Channel::Server(server.into()), identity))
    }
}
