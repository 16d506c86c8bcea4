//! A detector behind HTTP: `kind = "http"`.

mod preset;
mod service;
mod template;

use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use toml::Table;

use self::{
    preset::Preset,
    service::{Paths, Request, Service},
    template::MESSAGES,
};
use crate::{
    detector::{
        kind::{Kind, Tuning},
        query::Scope,
        remote_keys::RemoteKeys,
        target::Target,
        writing::to_table,
    },
    input::{JsonPath, SettingsTable, sha256},
    model::Error,
    remote::{
        http,
        http::Client,
        settings::{HTTP_CONCURRENCY, HTTP_RETRIES, gap},
    },
};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct HttpKeys {
    #[serde(skip)]
    remote: RemoteKeys,
    url: String,
    preset: Option<Preset>,
    api_key_env: Option<String>,
    api_key_header: Option<String>,
    headers: Option<BTreeMap<String, String>>,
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
    retries: Option<u32>,
    /// In requests a second.
    rate_limit: Option<f64>,
}

pub fn read(mut table: SettingsTable) -> Result<Box<dyn Kind>, Error> {
    let remote = RemoteKeys::take_from(&mut table)?;
    Ok(Box::new(HttpKeys { remote, ..table.rest()? }))
}

impl Kind for HttpKeys {
    fn open(&self) -> Result<Target, Error> {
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
        if self.remote.scope() == Scope::Conversation {
            match self.preset {
                None => usual_request.template = json!({"messages": MESSAGES}),
                Some(Preset::Lakera) => {
                    usual_request.template["messages"] = MESSAGES.into()
                }
                Some(_) => {}
            }
        }
        let request = self.request(usual_request)?;
        let config = http::Config {
            url: self.url.clone(),
            api_key_env: self.api_key_env.clone(),
            api_key_header: self.api_key_header.clone(),
            headers: self.headers.clone().unwrap_or_default(),
            timeout: self.remote.timeout()?,
            retries: self.retries.unwrap_or(HTTP_RETRIES),
            gap: gap(self.rate_limit)?,
            connections: self.remote.concurrency.unwrap_or(HTTP_CONCURRENCY),
            max_reply_bytes: self.remote.max_reply_bytes(),
        };
        let query = self.url.split_once('?').map(|(_, query)| query);
        let private = json!([query, config.headers]);
        let is_protocol = self.preset.is_none() && self.request.is_none();
        let service = Service {
            is_protocol,
            scope: self.remote.scope(),
            client: Client::new(config)?,
            request,
            paths: self.paths().unwrap_or(usual_paths),
            labels: self.remote.labels(),
            batch_size,
            private_sha256: sha256(private.to_string().as_bytes()),
        };
        service.check()?;
        self.remote.target(service, Some(HTTP_CONCURRENCY))
    }

    fn to_table(&self, _: &Path, tuning: &Tuning) -> Result<Table, Error> {
        let mut table = self.remote.to_table(tuning.excluded)?;
        table.extend(to_table(self)?);
        Ok(table)
    }

    fn remote(&mut self) -> Option<&mut RemoteKeys> {
        Some(&mut self.remote)
    }
}

impl HttpKeys {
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
