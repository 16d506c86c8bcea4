//! A detector behind HTTP: `kind = "http"`.

mod aws;
mod cloud;
mod gateway;
mod preset;
mod service;
mod template;
mod turns;

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use toml::Table;

use self::{
    cloud::Cloud,
    gateway::Gateway,
    preset::Preset,
    service::{Paths, Request, Service},
    template::MESSAGES,
};
use crate::{
    detector::{
        connection::Connection,
        kind::Kind,
        query::Scope,
        remote_keys::RemoteKeys,
        target::Target,
        writing::{Tuning, to_table},
    },
    input::{JsonPath, SettingsTable},
    model::Error,
    remote::{http, http::Client, settings::HTTP_CONCURRENCY},
};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct HttpKeys {
    #[serde(skip)]
    connection: Connection,
    preset: Option<Preset>,
    /// For Azure: whether a bare text is a document, and no prompt.
    as_document: Option<bool>,
    /// For Bedrock, if its address does not say.
    aws_region: Option<String>,
    flag_statuses: Option<Vec<u16>>,
    flag_body: Option<String>,
    /// A table, or a string of JSON for what TOML cannot say.
    request: Option<Value>,
    request_extra: Option<Map<String, Value>>,
    batch_item: Option<Value>,
    batch_size: Option<usize>,
    results_path: Option<JsonPath>,
    flag_path: Option<JsonPath>,
    safe_path: Option<JsonPath>,
    score_path: Option<JsonPath>,
    labels_path: Option<JsonPath>,
    text_path: Option<JsonPath>,
}

pub fn read(mut table: SettingsTable) -> Result<Box<dyn Kind>, Error> {
    let connection = Connection::take_from(&mut table)?;
    Ok(Box::new(HttpKeys { connection, ..table.rest()? }))
}

impl Kind for HttpKeys {
    fn open(&self, remote: &RemoteKeys) -> Result<Target, Error> {
        let batch_size = self
            .batch_size
            .or(self.preset.map(Preset::batch_size))
            .unwrap_or(1);
        if batch_size == 0 {
            return Err(Error::settings(
                "batch_size is not positive",
                "raise it, or leave it out",
            ));
        }
        let (mut usual_request, usual_paths) =
            Preset::protocol(self.preset, batch_size > 1);
        if remote.scope() == Scope::Conversation {
            match self.preset {
                None => usual_request.template = json!({"messages": MESSAGES}),
                Some(Preset::Lakera) => {
                    usual_request.template["messages"] = MESSAGES.into()
                }
                Some(_) => {}
            }
        }
        let request = self.request(usual_request)?;
        let config = self.config(remote)?;
        let is_protocol = self.preset.is_none() && self.request.is_none();
        let service = Service {
            is_protocol,
            screens_last_turn: self.preset == Some(Preset::Lakera)
                && remote.scope() == Scope::Conversation,
            scope: remote.scope(),
            client: Client::new(config)?,
            request,
            paths: self.paths().unwrap_or(usual_paths),
            text_path: self.text_path.clone(),
            labels: remote.labels(),
            batch_size,
            private_sha256: self.connection.private_sha256(),
            cloud: self.cloud()?,
            gateway: Gateway::new(
                self.flag_statuses.as_deref(),
                self.flag_body.as_deref(),
            )?,
        };
        service.check()?;
        let remote = if service.cloud.is_some() {
            remote.obeying_threshold()
        } else {
            remote.clone()
        };
        remote.target(service, Some(HTTP_CONCURRENCY))
    }

    fn to_table(&self, _: &Path, _: &Tuning) -> Result<Table, Error> {
        let mut table = to_table(&self.connection)?;
        table.extend(to_table(self)?);
        Ok(table)
    }
}

impl HttpKeys {
    fn config(&self, remote: &RemoteKeys) -> Result<http::Config, Error> {
        let mut config = self.connection.config(remote)?;
        let host = config.url.split('/').nth(2).unwrap_or_default();
        let has_key = config.api_key_env.is_some();
        let is_keyless_cloud = !has_key
            && config.headers.is_empty()
            && [".azure.com", ".googleapis.com"]
                .iter()
                .any(|domain| host.ends_with(domain));
        match self.preset {
            Some(Preset::AzurePromptShields | Preset::ModelArmor)
                if is_keyless_cloud =>
            {
                return Err(Error::settings(
                    "this service needs a key",
                    "name the environment variable that has it in api_key_env",
                ));
            }
            Some(Preset::AzurePromptShields) => {
                _ = config.api_key_header.get_or_insert_with(|| {
                    "Ocp-Apim-Subscription-Key".to_owned()
                });
            }
            Some(Preset::Bedrock) if !has_key => {
                config.aws_region =
                    aws::region(self.aws_region.as_deref(), host)?;
            }
            _ => {}
        }
        Ok(config)
    }

    /// Returns the service whose replies take more than a path to read, if it is one.
    fn cloud(&self) -> Result<Option<Cloud>, Error> {
        let misplaced = |key: &str, preset: &str| {
            Err(Error::settings(
                format_args!("{key} is only for the preset {preset}"),
                "leave it out",
            ))
        };
        if self.as_document.is_some()
            && self.preset != Some(Preset::AzurePromptShields)
        {
            return misplaced("as_document", "azure-prompt-shields");
        }
        if self.aws_region.is_some() && self.preset != Some(Preset::Bedrock) {
            return misplaced("aws_region", "bedrock");
        }
        Ok(match self.preset {
            Some(Preset::AzurePromptShields) => Some(Cloud::PromptShields {
                as_document: self.as_document.unwrap_or(false),
            }),
            Some(Preset::Bedrock) => Some(Cloud::Bedrock),
            Some(Preset::ModelArmor) => Some(Cloud::ModelArmor),
            _ => None,
        })
    }

    /// Returns the preset's request, with what these keys change in it.
    fn request(&self, mut request: Request) -> Result<Request, Error> {
        if let Some(written) = &self.request {
            request.template = template::read(written)?;
        }
        if let Some(written) = &self.batch_item {
            request.item = template::read(written)?;
        }
        request.results = self.results_path.clone().or(request.results);
        if let Some(extra) = &self.request_extra {
            let Value::Object(members) = &mut request.template else {
                return Err(Error::settings(
                    "request_extra needs a request that is a table",
                    "leave it out",
                ));
            };
            members.extend(extra.clone());
        }
        Ok(request)
    }

    /// Returns the paths to the answer, if the keys give any.
    fn paths(&self) -> Option<Paths> {
        let paths = Paths {
            flag: self.flag_path.clone(),
            safe: self.safe_path.clone(),
            score: self.score_path.clone(),
            labels: self.labels_path.clone(),
        };
        (paths != Paths::default()).then_some(paths)
    }
}
