//! A guard model, or any chat model, behind an OpenAI-compatible server: `kind = "judge"`.

mod context;
mod guard;
mod logprobs;
mod model;
mod preset;

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use toml::Table;

use self::{
    guard::{Guard, Words},
    model::Model,
    preset::Preset,
};
use crate::{
    detector::{
        connection::Connection,
        kind::Kind,
        remote_keys::RemoteKeys,
        target::Target,
        writing::{Tuning, to_table},
    },
    input::SettingsTable,
    model::{Error, Identity},
    remote::{
        Channel, ChatServer, Endpoint, OPTIONAL_SETTINGS, Secrets, http,
        http::chat_url, settings::HTTP_CONCURRENCY,
    },
};

/// The most that OpenAI's API gives.
const ALTERNATIVES: u32 = 20;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct JudgeKeys {
    #[serde(skip)]
    connection: Connection,
    model: String,
    preset: Option<Preset>,
    /// What Granite Guardian or ShieldGemma is to look for.
    policy: Option<String>,
    system: Option<String>,
    prompt: Option<String>,
    flag_words: Option<Vec<String>>,
    safe_words: Option<Vec<String>>,
    logprobs: Option<bool>,
    request_extra: Option<Map<String, Value>>,
}

pub fn read(mut table: SettingsTable) -> Result<Box<dyn Kind>, Error> {
    let connection = Connection::take_from(&mut table)?;
    Ok(Box::new(JudgeKeys { connection, ..table.rest()? }))
}

impl JudgeKeys {
    fn preset(&self) -> Option<Preset> {
        self.preset.map(|preset| preset.for_model(&self.model))
    }

    fn guard(&self) -> Result<Guard, Error> {
        let refuse = |problem: &str, remedy: &str| {
            Err(Error::settings(problem, remedy))
        };
        let takes_policy = self.preset.is_some_and(Preset::takes_policy);
        if self.policy.is_some() && !takes_policy {
            return refuse(
                "policy is only for granite-guardian and shieldgemma",
                "leave it out",
            );
        }
        let words = match (&self.flag_words, &self.safe_words, self.preset) {
            (Some(flag), Some(safe), _) => Words::new(flag, safe)?,
            (None, None, Some(preset)) => Words::of(preset),
            _ => {
                return refuse(
                    "flag_words and safe_words are not both given",
                    "list the model's answers for an attack, and for any \
                     other text",
                );
            }
        };
        match (self.preset, &self.prompt) {
            (Some(_), _) if self.prompt.is_some() || self.system.is_some() => {
                refuse(
                    "a preset has its own prompt",
                    "leave out either preset, or prompt and system",
                )
            }
            (None, None) => {
                refuse("there is no preset and no prompt", "give one of them")
            }
            (None, Some(prompt)) if !prompt.contains("{{text}}") => refuse(
                "the prompt has no place for the text",
                "put {{text}} in it",
            ),
            _ => Ok(Guard {
                preset: self.preset(),
                system: self.system.clone(),
                prompt: self.prompt.clone(),
                words,
                criterion: self.preset().and_then(|preset| {
                    preset.criterion(self.policy.as_deref())
                }),
            }),
        }
    }

    /// Returns all of a request but its messages.
    fn request(&self) -> Map<String, Value> {
        let extra = self.request_extra.clone().unwrap_or_default();
        let mut request = Map::new();
        let mut set =
            |key: &str, value: Value| request.insert(key.to_owned(), value);
        set("model", json!(self.model));
        set("temperature", json!(0));
        // Some servers take only one of the two names.
        if !extra.contains_key("max_completion_tokens") {
            set("max_tokens", json!(Preset::max_tokens(self.preset)));
        }
        if self.logprobs.unwrap_or(true) {
            set("logprobs", json!(true));
            set("top_logprobs", json!(ALTERNATIVES));
        }
        if let Some(arguments) = self.preset().and_then(|preset| {
            preset.template_arguments(self.policy.as_deref())
        }) {
            set("chat_template_kwargs", arguments);
        }
        request.extend(extra);
        request
    }

    /// Returns the settings that are ours, and may go if the model refuses them.
    fn optional_settings(&self) -> Vec<&'static str> {
        let is_users = |setting: &str| {
            let extra = self.request_extra.as_ref();
            extra.is_some_and(|extra| extra.contains_key(setting))
                || setting == "logprobs" && self.logprobs.is_some()
        };
        OPTIONAL_SETTINGS
            .into_iter()
            .filter(|setting| !is_users(setting))
            .collect()
    }
}

impl Kind for JudgeKeys {
    fn open(&self, remote: &RemoteKeys) -> Result<Target, Error> {
        remote.refuse_conversations()?;
        let guard = self.guard()?;
        let config = http::Config {
            url: chat_url(&self.connection.url),
            ..self.connection.config(remote)?
        };
        let may_lose_policy = self
            .preset()
            .is_some_and(|preset| preset.may_lose(self.policy.as_deref()));
        let server =
            ChatServer::new(config, self.request(), self.optional_settings())?;
        let identity = Identity::new(&self.model)
            .with("kind", "judge")
            .with("url", server.public_url())
            .with("query_and_headers_sha256", self.connection.private_sha256())
            .with("request", self.request())
            .with("guard", json!(guard));
        // The target hides secrets, gives up and keeps verdicts by itself.
        let channel = Channel::Server(server.into());
        let model = Model {
            identity,
            chat: Endpoint::new(channel, Secrets::default(), None),
            guard,
            doubts_policy: may_lose_policy.into(),
            context: Default::default(),
            lacks_usage: false.into(),
        };
        remote.obeying_threshold().target(model, Some(HTTP_CONCURRENCY))
    }

    fn to_table(&self, _: &Path, _: &Tuning) -> Result<Table, Error> {
        let mut table = to_table(&self.connection)?;
        table.extend(to_table(self)?);
        Ok(table)
    }
}
